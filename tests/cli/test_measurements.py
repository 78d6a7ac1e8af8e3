"""A plot's range, Doppler and SNR, against echoes from first principles."""

import json
from dataclasses import replace

import numpy as np
import pytest

from physics import PULSED, WINDOWS, C, Radar, Target, plots_of
from support import noise, radarchain, read, write_json

BACK_ENDS = pytest.mark.parametrize("path", ["cpu", "fused"])
SWEEPS = pytest.mark.parametrize("sweep", ["up", "down"])


@pytest.mark.parametrize("width_s", [40e-6, 40.2e-6, 40.3e-6])
def test_range_is_that_of_the_leading_edge(width_s, tmp_path):
    radar = replace(PULSED, pulse_width_s=width_s)
    ranges = 20000 + np.arange(16) / 16 * radar.bin_m
    plots = plots_of(radar, [Target(radar, range_m, 0, 50).echo for range_m in ranges], tmp_path)
    errors = (plots["range_m"] - ranges) / radar.bin_m
    assert abs(errors.mean()) < 0.005 and abs(errors).max() < 0.04


@SWEEPS
@pytest.mark.parametrize(
    "radar",
    [Radar(3e9, 1e6, 1200, 5e5, 200e-6, 0, "up", 32, 800), Radar(24e9, 2e5, 1000, 24e7, 1e-3, 0, "up", 32, 200, True)],
    ids=["pulsed", "fmcw"],
)
def test_range_is_corrected_for_doppler(radar, sweep, tmp_path):
    radar = replace(radar, sweep=sweep)
    doppler_hz = np.linspace(-0.45, 0.45, 7) * radar.prf_hz
    plots = plots_of(radar, [Target(radar, 60.3 * radar.bin_m, each, 50).echo for each in doppler_hz], tmp_path)
    assert C / 2 * doppler_hz[-1] / abs(radar.slope_hz_per_s) > 0.2 * radar.bin_m
    assert plots["range_m"] / radar.bin_m == pytest.approx(60.3, abs=0.04)
    assert plots["doppler_hz"] == pytest.approx(doppler_hz, abs=0.03 * radar.prf_hz / radar.pulses)


@SWEEPS
def test_a_replica_is_corrected_as_its_chirp_is(sweep, tmp_path):
    radar = Radar(3e9, 1e6, 1200, 5e5, 200e-6, 0, sweep, 32, 800)
    np.save(tmp_path / "pulse.npy", radar.echo(0, 0)[0, :200])
    stages = radar.stages()
    stages[0]["replica"] = {"file": str(tmp_path / "pulse.npy")}
    echoes = [Target(radar, 60.3 * radar.bin_m, doppler_hz, 50).echo for doppler_hz in (-550, 0, 550)]
    assert plots_of(radar, echoes, tmp_path, stages=stages)["range_m"] / radar.bin_m == pytest.approx(60.3, abs=0.04)


@SWEEPS
@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_the_simulator_agrees_with_first_principles(backend, sweep, tmp_path):
    radar = replace(PULSED, pulse_width_s=40.3e-6, range_start_m=3000, sweep=sweep, pulses=1)
    targets = [{"range_m": 3000 + column * radar.bin_m, "snr_db": 0} for column in (100.3, 200.8, 300.5)]
    scene = {"radar": radar.attributes, "pulses": 1, "samples": 500, "noise_power": 0, "targets": targets}
    radarchain("simulate", write_json(tmp_path / "s.json", scene), "-o", tmp_path / "c.h5", "--backend", backend)
    wanted = sum(radar.echo(target["range_m"], 0) for target in targets)
    assert abs(read(tmp_path / "c.h5", "iq").ravel() - wanted.ravel()).max() < 1e-3


def test_score_shows_the_range_error_that_folded_doppler_leaves(tmp_path):
    rates = [-20, -20 - 3 * PULSED.prf_hz * C / 6e9]
    targets = [{"range_m": 1e4 * (1 + n), "range_rate_mps": rate, "snr_db": 10} for n, rate in enumerate(rates)]
    scene = {"radar": PULSED.attributes, "cpis": 20, "pulses": 32, "samples": 500, "targets": targets}
    radarchain("simulate", write_json(tmp_path / "s.json", scene), "-o", tmp_path / "c.h5")
    chain = write_json(tmp_path / "chain.json", {"stages": PULSED.stages()})
    radarchain("run", chain, tmp_path / "c.h5", "-o", tmp_path / "r.h5", "--backend", "cpu")
    scores = json.loads(radarchain("score", tmp_path / "r.h5", "--json").stdout)["targets"]
    assert [score["pd"] for score in scores] == [1, 1]
    short_m = C / 2 * 3 * PULSED.prf_hz / PULSED.slope_hz_per_s
    assert [score["range_error_m"]["bias"] for score in scores] == pytest.approx([0, -short_m], abs=2.5)


@BACK_ENDS
@pytest.mark.parametrize("canceller", [0, 3])
def test_snr_is_against_the_noise_however_strong_the_target(canceller, path, tmp_path):
    radar = replace(PULSED, canceller=canceller)
    targets = [Target(radar, 20000, 300, snr_db) for snr_db in (30, 40, 50, 60, 70)]
    plots = plots_of(radar, [target.echo for target in targets], tmp_path, path)
    assert plots["snr_db"] == pytest.approx([target.snr_db for target in targets], abs=1)
    assert plots["power"] == pytest.approx([target.power.max() for target in targets], rel=0.1)


def test_snr_follows_noise_that_changes_with_range(tmp_path):
    radar = replace(PULSED, samples=3000)
    near, far = Target(radar, 300 * radar.bin_m, 300, 60), Target(radar, 2500 * radar.bin_m, 300, 60)
    x = near.echo + far.echo + noise(32, 3000) / np.sqrt(2) * np.where(np.arange(3000) < 1500, 10, 1)
    assert plots_of(radar, [x], tmp_path, noise_power=0)["snr_db"] == pytest.approx([40, 60], abs=1)


def test_snr_of_integrated_channels_is_that_of_one(tmp_path):
    stages = PULSED.stages()
    stages.insert(3, {"type": "integrate"})
    x = np.broadcast_to(Target(PULSED, 20000, 300, 50).echo, (1, 6, 32, 500))
    assert plots_of(PULSED, x, tmp_path, stages=stages)["snr_db"] == pytest.approx([50], abs=0.5)


@pytest.mark.parametrize("pulses", [12, 18, 40])
def test_doppler_beside_a_notch_is_right_or_flagged(pulses, tmp_path):
    radar = replace(PULSED, pulses=pulses)
    doppler_hz = np.arange(-740, 750, 20)
    stages = radar.stages()
    stages[1]["notch_hz"] = 30
    plots = plots_of(radar, [10 * radar.echo(15000, each) for each in doppler_hz], tmp_path, stages=stages)
    assert len(set(plots["cpi"])) == len(plots)
    errors = abs((plots["doppler_hz"] - doppler_hz[plots["cpi"]] + 750) % 1500 - 750) * pulses / 1500
    flagged = plots["flags"] & 8 > 0
    assert errors[~flagged].max() < 0.25 and errors[flagged].max() > 0.5
    assert not flagged[abs(doppler_hz[plots["cpi"]]) > 30 + 4 * 1500 / pulses].any()


@pytest.mark.parametrize("path", ["cpu", "fused", "general"])
@pytest.mark.parametrize("weighting", ["time", "band"])
def test_a_gate_keeps_the_whole_echo_of_its_farthest_range(weighting, path, tmp_path):
    radar = replace(PULSED, range_window=WINDOWS[2])
    stages = radar.stages()
    stages[0]["weighting"] = weighting
    echoes = [Target(radar, 29800, 400, 30).echo]
    (whole,) = plots_of(radar, echoes, tmp_path, path, stages)
    (gated,) = plots_of(radar, echoes, tmp_path, path, stages, {"range_gate_m": [15000, 30000]})
    assert (gated["range_m"], gated["power"]) == pytest.approx((whole["range_m"], whole["power"]), rel=1e-5)
    assert not gated["flags"] & 1
    beyond = [Target(radar, 31000, 400, 30).echo]
    assert not len(plots_of(radar, beyond, tmp_path, path, stages, {"range_gate_m": [15000, 30000]}))
