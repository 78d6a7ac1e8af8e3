"""CFAR's measured calibration: counted false alarms in spiky clutter, against the rate asked for."""

import json

import h5py
import numpy as np
import pytest

from mpi_support import on_ranks
from support import PATHS, RADAR, noise, radarchain, read, refusal, write_capture, write_json

CPIS, PULSES, SAMPLES, PFA = 120, 16, 256, 1e-3
TEXTURES = {
    "rayleigh": lambda rng, shape: np.ones(shape),
    "k": lambda rng, shape: rng.gamma(0.7, 1 / 0.7, shape),
    "weibull": lambda rng, shape: rng.weibull(0.8, shape),
    "log-normal": lambda rng, shape: rng.lognormal(0, 1.2, shape),
}
STAGES = [{"type": "mtd", "window": "hann"}, {"type": "square_law"}]


def clutter(texture="k", cpis=CPIS, seed=0, narrow=False, fixed=False):
    """20 dB over the noise, and already compressed. If narrow, it is at zero Doppler, and so in three rows."""
    power = TEXTURES[texture](np.random.default_rng(seed), (1 if fixed else cpis, 1, SAMPLES))
    speckle = noise(cpis, 1 if narrow else PULSES, SAMPLES, seed=seed + 100)
    return (10 * np.sqrt(power) * speckle + noise(cpis, PULSES, SAMPLES, seed=seed + 200)).astype("c8")


def with_targets(samples, snr_db, steady):
    """Three in each CPI, over the mean of wide clutter after the Doppler filter."""
    samples, rng = samples.copy(), np.random.default_rng(3)
    for cpi in samples:
        rng = np.random.default_rng(3) if steady else rng
        for column in rng.integers(SAMPLES, size=3):
            amplitude = np.sqrt(202 * 1.5 / PULSES * 10 ** (rng.uniform(*snr_db) / 10))
            cpi[:, column] += amplitude * np.exp(2j * np.pi * rng.random() * np.arange(PULSES))
    return samples


class Run:
    def __init__(self, folder, samples, *options, radar=RADAR, program=radarchain, **settings):
        self.capture = write_capture(folder / "c.h5", samples, attributes={})
        cfar = {"type": "cfar", "pfa": PFA, "calibration": "measured"} | settings
        self.chain = write_json(folder / "chain.json", {"radar": radar, "stages": [*STAGES, cfar]})
        self.result = folder / "r.h5"
        self.warnings = program("run", self.chain, self.capture, "-o", self.result, "--backend=cpu", *options).stderr
        self.found, self.measured = read(self.result, "detections"), measured_in(self.result)
        self.scales = np.array([mode["scales"] for mode in self.measured["modes"]]) if self.measured else None
        self.rate = len(self.found) / samples.size / cfar["pfa"]


def measured_in(result):
    with h5py.File(result) as file:
        return json.loads(file.attrs["config"])["stages"][-1].get("measured")


@pytest.mark.parametrize(
    ("texture", "settings"),
    [
        ("k", {"method": "os"}),
        ("weibull", {"method": "go"}),
        ("log-normal", {"method": "so"}),
        ("k", {"method": "ca", "pfa": 0.02}),
        ("log-normal", {"method": "ca", "guard": [1, 2], "train": [4, 1]}),
    ],
)
@pytest.mark.lengthy
def test_the_rate_holds_where_the_default_gives_far_more(tmp_path, texture, settings):
    samples = clutter(texture)
    assert 0.8 < Run(tmp_path, samples, **settings).rate < 1.25
    assert Run(tmp_path, samples, calibration="correlated", **settings).rate > 2


def test_a_tail_is_extrapolated_to_a_rate_that_the_recording_cannot_count(tmp_path):
    short = Run(tmp_path, clutter(cpis=25), pfa=5e-5)
    assert "warning" not in short.warnings
    assert "extrapolated as" in radarchain("plan", short.chain, short.capture, "--backend=cpu").stdout
    long = Run(tmp_path, clutter(cpis=500, seed=1), pfa=5e-5, measured=short.measured)
    assert long.measured == short.measured
    assert 1 / 3 < long.rate < 3


@pytest.mark.parametrize("texture", ["rayleigh", "k"])
@pytest.mark.parametrize(("snr_db", "steady"), [((22, 45), False), ((13, 18), True), ((60, 90), False)])
@pytest.mark.lengthy
def test_targets_do_not_raise_the_scale(tmp_path, texture, snr_db, steady):
    samples = clutter(texture)
    alone = Run(tmp_path, samples).scales
    assert alone.any() == (texture != "rayleigh")
    assert Run(tmp_path, with_targets(samples, snr_db, steady)).scales == pytest.approx(alone, rel=0.1)


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("method", ["os", "ca"])
def test_clear_rows_keep_their_sensitivity_on_both_back_ends(tmp_path, method, fixed):
    samples = clutter(cpis=2 * CPIS, narrow=True, fixed=fixed)
    default = Run(tmp_path, samples, method=method, calibration="correlated").found
    measured = Run(tmp_path, samples, method=method)
    found = measured.found
    assert found[abs(found["doppler_bin"]) > 2].tobytes() == default[abs(default["doppler_bin"]) > 2].tobytes()
    assert 0.7 < (abs(found["doppler_bin"]) <= 1).sum() / (2 * CPIS * 3 * SAMPLES * PFA) < 1.4
    if not fixed:
        on_device = Run(tmp_path, samples, *PATHS["fused"], method=method)
        assert on_device.measured == measured.measured
        cells = [set(run.found[["cpi", "range_bin", "doppler_bin"]].tolist()) for run in (measured, on_device)]
        assert len(cells[0] ^ cells[1]) <= 2


def test_each_mode_has_its_own_scales_however_the_run_is_cut(tmp_path):
    samples, radar = clutter(), RADAR | {"prf_hz": [1500, 1200]}
    samples[1::2] = clutter("rayleigh")[1::2]
    whole = Run(tmp_path, samples, radar=radar)
    assert whole.scales[0].all() and not whole.scales[1].any()
    assert 0.8 < whole.rate < 1.25
    assert Run(tmp_path, samples, "--batch=7", radar=radar).found.tobytes() == whole.found.tobytes()
    assert Run(tmp_path, samples, radar=radar, program=on_ranks(2)).found.tobytes() == whole.found.tobytes()
    part = Run(tmp_path, samples, "--set", "input.cpis=4", radar=radar)
    assert part.found.tobytes() == whole.found[whole.found["cpi"] == 4].tobytes()


@pytest.mark.parametrize("stage", ["mtd", "square_law"])
def test_a_replay_keeps_the_scales_until_a_setting_changes(tmp_path, stage):
    first, again = Run(tmp_path, clutter(), "--tap", stage, "--set", 'input.cpis="0-59"'), tmp_path / "again.h5"
    replay = ["run", first.chain, first.result, "--from", stage, "-o", again, "--backend=cpu"]
    radarchain(*replay)
    assert read(again, "detections").tobytes() == first.found.tobytes()
    radarchain(*replay, "--set", "cfar.pfa=0.01")
    assert 0.85 < len(read(again, "detections")) / (60 * PULSES * SAMPLES * 0.01) < 1.15


def test_what_cannot_be_known_is_said(tmp_path):
    run = Run(tmp_path, clutter(cpis=10), pfa=1e-8)
    assert "pfa 1e-08 cannot be known from" in run.warnings and "to a pfa of 1e-05" in run.warnings
    assert "pfa 1e-05 may be several dB off" in Run(tmp_path, clutter(cpis=10), pfa=1e-5).warnings
    command = ["plan", run.chain, run.capture, "--backend=cpu"]
    assert "stages[2].measured: expected what a run" in refusal(*command, "--set", "cfar.measured=3")
    write_capture(run.capture, clutter(cpis=1))
    assert "cells of background, and it takes 5000" in refusal(*command)


@pytest.mark.parametrize(
    ("texture", "cpis", "calibration", "words"),
    [("k", 60, "measured", "dB higher"), ("k", 8, None, "too short"), ("rayleigh", 60, None, "ready for")],
)
def test_init_measures_where_the_recording_calls_for_it(tmp_path, texture, cpis, calibration, words):
    chirp = np.exp(1j * np.pi * 0.8 / 16 * (np.arange(16) - 7.5) ** 2)
    samples = np.fft.ifft(np.fft.fft(clutter(texture, cpis)) * np.fft.fft(chirp, SAMPLES)).astype("c8")
    write_capture(tmp_path / "c.h5", samples, attributes=RADAR | {"pulse_width_s": 8e-6})
    text = radarchain("init", "c.h5", cwd=tmp_path).stdout
    stages = {stage["type"]: stage for stage in json.loads((tmp_path / "chain.json").read_text())["stages"]}
    assert stages["cfar"].get("calibration") == calibration
    assert words in text and ("may be several dB off" in text if calibration else "warning" not in text)
