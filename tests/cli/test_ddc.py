"""The down-converter: its filter, its oscillator, and chains that start with it."""

import json
import os
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import h5py
import numpy as np
import pytest

from support import PATHS, PROGRAM, ROOT, radarchain, read, refusal, write_capture, write_json

C = 299792458.0
RATE_HZ = 8e6
RADAR = {"carrier_hz": 3e9, "sample_rate_hz": RATE_HZ, "prf_hz": 1500, "bandwidth_hz": 1.6e6, "pulse_width_s": 40e-6}
FMCW = {"carrier_hz": 24e9, "sample_rate_hz": RATE_HZ, "prf_hz": 5000, "bandwidth_hz": 150e6, "pulse_width_s": 128e-6}
DETECT = [
    {"type": "square_law"},
    {"type": "cfar", "guard": 4, "pfa": 1e-8, "calibration": "textbook"},
    {"type": "plots"},
]
PULSED = [{"type": "pulse_compression", "window": "hamming"}, {"type": "mtd", "window": "hann"}, *DETECT]


def ddc(frequency_hz, decimation=4, **settings):
    return {"type": "ddc", "frequency_hz": frequency_hz, "decimation": decimation} | settings


def arguments(folder, samples, stages, radar=RADAR, datasets=None, **source):
    is_real = not np.iscomplexobj(samples)
    capture = write_capture(folder / "in.h5", samples.astype("f4" if is_real else "c8"), attributes=radar)
    with h5py.File(capture, "a") as file:
        file.update(datasets or {})
    chain = write_json(folder / "chain.json", {"input": {"real": is_real} | source, "stages": stages})
    return ["run", chain, capture, "-o", folder / "out.h5"]


def run(folder, *chain, name="plots", path="cpu", **source):
    radarchain(*arguments(folder, *chain, **source), *PATHS[path])
    return read(folder / "out.h5", name)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal((*shape, 2)) @ [1, 1j] / np.sqrt(2)


def echo(pulse_s, fast_s, range_m=20000, rate_mps=-20):
    """The chirp at baseband, for pulses sent at `pulse_s` and sampled `fast_s` later."""
    delay = 2 * (range_m + rate_mps * (pulse_s - np.mean(pulse_s) + fast_s)) / C
    t, width = fast_s - delay, RADAR["pulse_width_s"]
    turns = RADAR["bandwidth_hz"] / width * (t - width / 2) ** 2 / 2 - RADAR["carrier_hz"] * delay
    return ((t >= 0) & (t < width)) * np.exp(2j * np.pi * turns)


def pulses_at(frequency_hz, continuous=True, amplitude=1):
    pulse_s, fast_s = np.arange(32)[:, None] / RADAR["prf_hz"], np.arange(2000) / RATE_HZ
    carrier = np.exp(2j * np.pi * frequency_hz * (continuous * pulse_s + fast_s))
    return amplitude * echo(pulse_s, fast_s) * carrier + noise(32, 2000)


def assert_one_target(plots, range_m=20000, rate_mps=-20, within_m=6):
    assert list(plots["range_m"]) == pytest.approx([range_m], abs=within_m)
    assert list(plots["range_rate_mps"]) == pytest.approx([rate_mps], abs=0.3)


@pytest.mark.parametrize(
    ("frequency_hz", "real", "oscillator", "path"),
    [
        (2.1003e6, True, "continuous", "fused"),
        (2.1003e6, True, "per_pulse", "cpu"),
        (-2.1003e6, True, "continuous", "cpu"),  # an inverted spectrum
        (70.0007e6, True, "continuous", "general"),  # bandpass sampling, which inverts it here
        (-0.9001e6, False, "continuous", "fused"),
    ],
)
def test_a_target_has_its_range_and_rate(tmp_path, frequency_hz, real, oscillator, path):
    x = pulses_at(frequency_hz, oscillator == "continuous")
    stages = [ddc(frequency_hz, oscillator=oscillator), *PULSED]
    assert_one_target(run(tmp_path, x.real if real else x, stages, path=path))


@pytest.mark.parametrize("amplitude", [30, 1000])
def test_a_strong_target_is_one_plot(tmp_path, amplitude):
    assert_one_target(run(tmp_path, pulses_at(2.1e6, amplitude=amplitude).real, [ddc(2.1e6), *PULSED]))


def test_inverting_doppler_keeps_the_range(tmp_path):
    plots = run(tmp_path, pulses_at(2.1003e6).real, [ddc(2.1003e6), *PULSED], invert_doppler=True)
    assert_one_target(plots, rate_mps=20)


def test_a_range_gate_changes_nothing_well_within_it(tmp_path):
    x, stages = pulses_at(2.1003e6).real, [ddc(2.1003e6), PULSED[0]]
    step_m = C / (2 * RATE_HZ)
    whole = run(tmp_path, x, stages, name="stages/pulse_compression")
    gated = run(tmp_path, x, stages, name="stages/pulse_compression", range_gate_m=[804 * step_m, 1203 * step_m])
    assert gated.shape[-1] == 100
    np.testing.assert_allclose(gated[..., 14:], whole[..., 201 + 14 : 301], atol=1e-4)


@pytest.mark.parametrize(("frequency_hz", "oscillator"), [(2.1003e6, "continuous"), (10.1e6, "per_pulse")])
def test_a_stream_whose_pulses_start_between_samples(tmp_path, frequency_hz, oscillator):
    t = np.arange(16 * 5334) / RATE_HZ
    pulse_s = np.floor(t * 1500) / 1500
    carrier = np.exp(2j * np.pi * frequency_hz * (t - (oscillator == "per_pulse") * pulse_s))
    x = (echo(pulse_s, t - pulse_s) * carrier + noise(len(t))).real
    chain = x, [ddc(frequency_hz, oscillator=oscillator), *PULSED], RADAR | {"prf_hz": 1500.1}
    assert_one_target(run(tmp_path, *chain, samples_per_pri=RATE_HZ / 1500, pulses_per_cpi=16))
    message = refusal(*arguments(tmp_path, *chain, samples_per_pri=RATE_HZ / 1500, alignment="nearest"))
    assert "scrambles its phase" in message


@pytest.mark.parametrize("path", ["cpu", "fused"])
def test_the_oscillator_is_exact_across_gaps_prfs_and_transmitters(tmp_path, path):
    """After a week, an IF of 70 MHz has made 4e13 turns. Fractions give the carrier's true phase."""
    frequency_hz, starts_s, prfs_hz, step_s = 70000123.25, [0.1, 3.7, 600000.3], [1500, 1731.5, 1500], 1.23e-4
    exact = np.vectorize(Fraction, otypes=[object])
    pulse_s = exact(starts_s)[:, None, None] + np.arange(4).astype(object) / exact(prfs_hz)[:, None, None]
    row_turns = (Fraction(frequency_hz) * (pulse_s + exact([[0], [step_s]])) % 1).astype(float)
    x = 3 * np.cos(2 * np.pi * (row_turns[..., None] + frequency_hz / RATE_HZ * np.arange(200)))
    radar = {"sample_rate_hz": RATE_HZ, "transmitter_step_s": step_s}
    chain = x, [ddc(frequency_hz)], radar, {"time_s": starts_s, "prf_hz": prfs_hz}
    radarchain(*arguments(tmp_path, *chain, transmitters=2), *PATHS[path])
    for mode in (0, 1):
        np.testing.assert_allclose(read(tmp_path / "out.h5", f"mode_{mode}/stages/ddc")[..., 14:-14], 3, atol=1e-3)


@pytest.mark.parametrize(
    ("frequency_hz", "decimation", "width_hz", "rejection_db"),
    [(2.1e6, 4, 1.6e6, 80), (0.9e6, 2, 1e6, 100), (2e6, 2, 1e5, 80), (0.3e6, 25, 2e5, 50)],
)
def test_the_filter_is_flat_and_rejects_all_that_would_alias(
    tmp_path, frequency_hz, decimation, width_hz, rejection_db
):
    """Each row is a real tone. Of what comes out within the band, all but the wanted tone itself must be rejected."""
    tones_hz, t = np.linspace(0, RATE_HZ / 2, 801)[:, None], np.arange(100 * decimation) / RATE_HZ
    stage = ddc(frequency_hz, decimation, oscillator="per_pulse", passband_hz=width_hz, rejection_db=rejection_db)
    x = np.cos(2 * np.pi * tones_hz * t)
    y = run(tmp_path, x, [stage], {"sample_rate_hz": RATE_HZ}, name="stages/ddc")[0, 0, :, 50]
    offsets_hz, rate_hz, limit = tones_hz[:, 0] - frequency_hz, RATE_HZ / decimation, 10 ** (-rejection_db / 20)
    wanted = abs(offsets_hz) <= width_hz / 2
    aliased = ~wanted & (abs((offsets_hz + rate_hz / 2) % rate_hz - rate_hz / 2) <= width_hz / 2)
    assert abs(y - np.exp(2j * np.pi * offsets_hz * t[50 * decimation]))[wanted].max() < 2 * limit  # with its image
    assert abs(y[aliased]).max(initial=0) < 2 * limit and abs(y[0]) < 2 * limit


@pytest.mark.parametrize(("sweep", "frequency_hz", "real"), [("up", 0, True), ("down", 3e6, True), ("up", -1e6, False)])
def test_before_range_fft_the_beats_of_one_side_are_kept(tmp_path, sweep, frequency_hz, real):
    """The output's rate is that of a beat at 256 m. Without the filter, a target at 300 m would show at 44."""
    t = np.arange(1024) / RATE_HZ - 64e-6
    slope = (1 if sweep == "up" else -1) * FMCW["bandwidth_hz"] / FMCW["pulse_width_s"]
    x = noise(16, 1024)
    for range_m in (20, 190, 300):
        delay = 2 * (range_m + 3 * ((np.arange(16)[:, None] - 7.5) / FMCW["prf_hz"] + t)) / C
        x += np.exp(2j * np.pi * ((FMCW["carrier_hz"] + slope * t) * delay + frequency_hz * t))
    stages = [ddc(frequency_hz, oscillator="per_pulse"), {"type": "range_fft"}, *PULSED[1:]]
    plots = run(tmp_path, x.real if real else x, stages, FMCW | {"sweep": sweep})
    assert list(plots["range_m"]) == pytest.approx([20, 190], abs=0.1)
    assert list(plots["range_rate_mps"]) == pytest.approx([3, 3], abs=0.1)


@pytest.mark.lengthy
@pytest.mark.parametrize("compress", [True, False])
def test_cfar_holds_its_rate_beside_a_strong_neighbour(tmp_path, compress):
    """The band is a quarter of the output's rate, so cells are correlated. Noise 50 dB up fills a band beside it."""
    shape, pfa = (3, 64, 4000), 2e-3
    frequencies_hz = np.fft.fftfreq(shape[-1], 1 / RATE_HZ)
    x = np.fft.ifft(np.fft.fft(noise(*shape)) * np.where(abs(frequencies_hz - 3e6) < 2e5, 300, 1)) + noise(
        *shape, seed=1
    )
    stages = [ddc(5e5), *PULSED[not compress : 2], {"type": "square_law"}, {"type": "cfar", "guard": 8, "pfa": pfa}]
    found = run(tmp_path, x.real, stages, RADAR | {"bandwidth_hz": 5e5}, name="detections")
    inner = found[(found["range_bin"] >= 50) & (found["range_bin"] < 850)]
    assert len(inner) / (3 * 64 * 800) == pytest.approx(pfa, rel=0.25)


def test_the_default_decimation_follows_the_bandwidth(tmp_path):
    stage = {"type": "ddc", "frequency_hz": 2e6}
    assert run(tmp_path, noise(2, 100), [stage], RADAR | {"bandwidth_hz": 1e6}, name="stages/ddc").shape[-1] == 17
    with h5py.File(tmp_path / "out.h5") as file:
        assert json.loads(file.attrs["config"])["stages"][0]["decimation"] == 6
        assert file["range_ddc"][:2] == pytest.approx([0, 6 * C / (2 * RATE_HZ)])


@pytest.mark.parametrize(
    ("stages", "words"),
    [
        ([ddc(2e6, 6)], "stages[0].decimation: leaves a rate of 1.33333e+06 Hz, at which the band of 1.6e+06 Hz would"),
        ([ddc(3.5e6)], "overlaps its own mirror image"),
        ([ddc(2.1)], "overlaps its own mirror image"),
        ([ddc(2e4, 1, passband_hz=3e4)], "too little for so narrow a band"),
        ([{"type": "mti", "pulses": 2}, ddc(2e6)], 'must come before "mti"'),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, stages, words):
    assert words in refusal(*arguments(tmp_path, noise(4, 100).real, stages))


def test_a_band_that_nearly_aliases_gets_a_warning(tmp_path):
    done = radarchain(*arguments(tmp_path, noise(4, 100), [ddc(2e6, 5)]), *PATHS["cpu"])
    assert "from its alias" in done.stderr


def init(folder, samples, *settings):
    capture = arguments(folder, samples, [])[2]
    settings = ["input.real=true"] * (not np.iscomplexobj(samples)) + list(settings)
    options = [word for setting in settings for word in ("--set", setting)]
    said = radarchain("init", capture, "-o", folder / "new.json", "--force", *options).stdout
    return json.loads((folder / "new.json").read_text())["stages"][0], said


@pytest.mark.parametrize(
    ("frequency_hz", "real", "continuous"), [(2.15e6, True, True), (-1.3e6, True, False), (-2.5e6, False, True)]
)
def test_init_finds_the_if_and_how_its_oscillator_runs(tmp_path, frequency_hz, real, continuous):
    """From an echo that stands still, beside the mover, a DC offset and a spur."""
    pulse_s, fast_s = np.arange(32)[:, None] / RADAR["prf_hz"], np.arange(2000) / RATE_HZ
    x = 5 * echo(pulse_s, fast_s, 7000, 0) + echo(pulse_s, fast_s)
    x = x * np.exp(2j * np.pi * frequency_hz * (continuous * pulse_s + fast_s)) + noise(32, 2000)
    x += 3 + 3 * np.exp(2j * np.pi * 3.7e6 * (pulse_s + fast_s))
    stage, said = init(tmp_path, x.real if real else x)
    assert stage == {"type": "ddc", "frequency_hz": frequency_hz} | ({} if continuous else {"oscillator": "per_pulse"})
    assert "The echoes match the pulse" in said
    radarchain("run", tmp_path / "new.json", tmp_path / "in.h5", "-o", tmp_path / "out.h5", *PATHS["cpu"])
    assert_one_target(read(tmp_path / "out.h5", "plots"), within_m=15)


def test_init_asks_for_an_if_that_the_data_does_not_show(tmp_path):
    stage, said = init(tmp_path, noise(32, 2000).real)
    assert stage["frequency_hz"] is None and "ddc.frequency_hz" in said
    assert init(tmp_path, pulses_at(0))[0]["type"] == "pulse_compression"


@pytest.mark.lengthy
def test_the_manuals_recording_gives_its_targets(tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "sdr.md").read_text(), re.DOTALL))
    (tmp_path / "config").symlink_to(ROOT / "config")
    environment = os.environ | {"PATH": f"{PROGRAM.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, check=True)
    plots = read(tmp_path / "result.h5", "plots")
    assert list(plots["range_m"]) == pytest.approx([42000, 77500], abs=50)
    assert list(plots["range_rate_mps"]) == pytest.approx([-45, 52], abs=0.2)


def test_probe_reads_each_stage_at_the_targets_range(tmp_path):
    _, chain, capture, *_ = arguments(tmp_path, pulses_at(2.1e6, amplitude=10), [ddc(2.1e6), *PULSED])
    said = radarchain("probe", chain, capture, "--range-m", 20000, "--range-rate-mps", -20, *PATHS["cpu"]).stdout
    assert float(re.search(r"^input +(\S+)", said, re.MULTILINE)[1]) == pytest.approx(20, abs=0.5)
