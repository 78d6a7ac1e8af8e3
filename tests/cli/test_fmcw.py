"""Dechirped FMCW, from echoes that are mixed here from first principles."""

import json

import h5py
import numpy as np
import pytest

from support import PATHS, ROOT, noise, radarchain, read, refusal, write_capture, write_json

CHAIN = ROOT / "config" / "examples" / "fmcw.json"
RADAR = json.loads(CHAIN.read_text())["radar"]
LIGHT_MPS = 299792458
TARGETS = [(0.9, 1.5), (2.2, -0.8)]  # range and range rate


def dechirped(path, sweep="up"):
    slope = RADAR["bandwidth_hz"] / RADAR["pulse_width_s"] * (1 if sweep == "up" else -1)
    fast_s = (np.arange(64) - 31.5) / RADAR["sample_rate_hz"]
    slow_s = (np.arange(16)[:, None] - 7.5) / RADAR["prf_hz"]

    def sent(time_s):
        return np.exp(2j * np.pi * (RADAR["carrier_hz"] * time_s + slope * time_s**2 / 2))

    echo = sum(sent(fast_s - 2 * (range_m + rate * (slow_s + fast_s)) / LIGHT_MPS) for range_m, rate in TARGETS)
    return write_capture(path, sent(fast_s) * echo.conj() + 0.5 * noise(16, 64), attributes={})


@pytest.mark.parametrize("sweep", ["up", "down"])
@pytest.mark.parametrize("path", ["cpu", "fused"])
def test_range_and_the_sign_of_doppler(tmp_path, sweep, path):
    capture, result = dechirped(tmp_path / "c.h5", sweep), tmp_path / "r.h5"
    for sign, invert in [(1, "false"), (-1, "true")]:
        settings = ["--set", f"radar.sweep={sweep}", "--set", f"input.invert_doppler={invert}"]
        radarchain("run", CHAIN, capture, "-o", result, *settings, *PATHS[path])
        plots = read(result, "plots")
        assert plots["range_m"] == pytest.approx([range_m for range_m, _ in TARGETS], abs=0.01)
        assert plots["range_rate_mps"] == pytest.approx([sign * rate for _, rate in TARGETS], abs=0.05)


def test_the_debugging_tools_follow(tmp_path):
    capture, result = dechirped(tmp_path / "c.h5"), tmp_path / "r.h5"
    radarchain("compare", CHAIN, capture)
    padded = ["--set", "range_fft.fft_size=256", "--set", "cfar.guard=8", "--backend", "cpu"]
    found = json.loads(
        radarchain("probe", CHAIN, capture, "--range-m", 2.2, "--range-rate-mps", -0.8, "--json", *padded).stdout
    )
    assert found["fate"] == "reported" and found["cell"]["range_bin"] == 90
    before, after = (level["level_db"] for level in found["levels"][:2])
    assert before == pytest.approx(10 * np.log10(2.5), abs=0.3)
    assert after == pytest.approx(10 * np.log10(63 / 1.5), abs=0.5)

    gate = ["--set", "input.gate_samples=[4,63]"]
    radarchain("run", CHAIN, capture, "-o", result, "--tap", "all", "--tap", "input", *gate, *padded)
    with h5py.File(result) as file:
        assert file["stages/input"].dims[3].label == "sample"
        assert file["sample"][...].tolist() == list(range(4, 64))
        assert file["range"][1] == pytest.approx(LIGHT_MPS * 2.5e6 / (2 * 60e12 * 256))
    for stage in "input", "range_fft", "square_law":
        radarchain("plot", result, "--stage", stage, "-o", tmp_path / "map.png")
    radarchain("report", result, "-o", tmp_path / "report.html")


def test_a_picture_of_dechirped_samples_has_no_ranges(tmp_path):
    capture, result, picture = dechirped(tmp_path / "c.h5"), tmp_path / "r.h5", tmp_path / "map.png"
    pictures = []
    for ending in [], ["--stop-after", "range_fft"]:
        radarchain("run", CHAIN, capture, "-o", result, "--tap", "input", "--backend", "cpu", *ending)
        radarchain("plot", result, "--stage", "input", "-o", picture)
        pictures.append(picture.read_bytes())
    assert pictures[0] == pictures[1], "plots were marked among the samples"
    assert "samples across it, not ranges" in refusal(
        "plot", result, "--stage", "input", "--range-m", "1,3", "-o", picture
    )


@pytest.mark.parametrize("sweep", ["up", "down"])
def test_false_alarms_are_calibrated_for_the_window_and_padding(tmp_path, sweep):
    capture = write_capture(tmp_path / "c.h5", noise(4000, 128), attributes=RADAR | {"sweep": sweep})

    def rate(**settings):
        cfar = {"type": "cfar", "method": "ca", "guard": 4, "train": 8, "pfa": 1e-3, "edge": "wrap"} | settings
        stages = [{"type": "range_fft", "fft_size": 256}, {"type": "square_law"}, cfar | {"max_detections": 10**5}]
        chain = write_json(tmp_path / "chain.json", {"stages": stages})
        radarchain("run", chain, capture, "-o", tmp_path / "r.h5", "--backend", "cpu")
        return len(read(tmp_path / "r.h5", "detections")) / (4000 * 256)

    assert rate() == pytest.approx(1e-3, rel=0.15)
    assert rate(calibration="textbook") > 5e-3


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("range_fft.fft_size=63", "stages[0].fft_size: 63 is less than the 64 samples"),
        ("range_fft.bins=65", "stages[0].bins: 65 is more than the fft_size of 64"),
        ("radar.bandwidth_hz=0", "needs a sweep"),
        ("radar.pulse_width_s=1e-3", "radar.pulse_width_s (0.001) is longer than"),
        ("input.range_gate_m=[0,1]", "input.range_gate_m: dechirped samples are not ranges"),
        ("mtd.type=range_fft", 'needs dechirped samples, but "range_fft" gives range bins'),
        ('stages=[{"type": "mtd"}, {"type": "range_fft"}]', "needs pulses"),
        ('stages=[{"type": "beamform", "weights": [1], "angles_deg": [9]}, {"type": "range_fft"}]', "would mirror"),
    ],
)
def test_misuse(tmp_path, setting, message):
    assert message in refusal("run", CHAIN, dechirped(tmp_path / "c.h5"), "--set", setting)


def test_a_mixer_that_forms_the_opposite_product(tmp_path):
    samples = read(dechirped(tmp_path / "c.h5"), "iq").conj()
    options = ["-o", tmp_path / "r.h5", "--set", "input.conjugate=true", "--backend", "cpu"]
    radarchain("run", CHAIN, write_capture(tmp_path / "c.h5", samples, attributes={}), *options)
    plots = read(tmp_path / "r.h5", "plots")[["range_m", "range_rate_mps"]]
    assert np.allclose(plots.tolist(), TARGETS, atol=0.05)
