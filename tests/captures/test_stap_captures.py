"""Adaptive beams on the Mountaintop radar's 14 channels, whose target shares its Doppler with the clutter."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat

from stap_support import COMPRESS, DETECT, MTD, beams, decibels, files, run, stap
from support import PATHS, noise, radarchain, read, write_json

RECORDING = Path(os.environ["CAPTURES"]) / "as-published" / "mountaintop.mat"
RADAR = {
    "carrier_hz": 435e6,
    "sample_rate_hz": 1e6,
    "prf_hz": 625.0,
    "bandwidth_hz": 5e5,
    "pulse_width_s": 1e-4,
    "element_spacing_m": 0.333,
}
TARGET_DEG, TARGET_BIN, TARGET_ROW, WHOLE_COLUMNS = 14, 146, 12, 304
NOISE_DB = 48
STAGES = [COMPRESS, MTD, stap(TARGET_DEG)]


@pytest.fixture(scope="module")
def samples():
    return loadmat(RECORDING)["cpi1"].T.reshape(14, 16, 403)


def jammer(angle_deg, level_db, seed):
    turns = np.arange(14) * RADAR["element_spacing_m"] * RADAR["carrier_hz"] / 299792458 * np.sin(np.radians(angle_deg))
    amplitude = 10 ** ((NOISE_DB + level_db) / 20) / np.sqrt(2)
    return np.exp(2j * np.pi * turns)[:, None, None] * amplitude * noise(16, 403, seed=seed)


def margin_db(beam):
    """Of the target over the strongest cell of its row that is more than four away."""
    power = np.abs(beam[TARGET_ROW, :WHOLE_COLUMNS]) ** 2
    distance = np.abs(np.arange(WHOLE_COLUMNS) - TARGET_BIN)
    return decibels(power[distance <= 1].max() / power[distance > 4].max())


@pytest.mark.parametrize("path", ["cpu", "fused"])
def test_the_target_stands_over_the_clutter(tmp_path, path):
    layout = {"shape": [403, 16, 14], "axes": ["sample", "pulse", "channel"]}
    chain = write_json(tmp_path / "chain.json", {"radar": RADAR, "input": layout, "stages": STAGES})
    radarchain("run", chain, RECORDING, "-o", tmp_path / "result.h5", *PATHS[path])
    margin = margin_db(read(tmp_path / "result.h5", "stages/stap")[0, 0])
    print(f"{margin:.1f} dB")
    assert margin >= 8


@pytest.mark.parametrize("path", ["cpu", "fused"])
@pytest.mark.parametrize("away_deg", [-40, -32, -25, 25, 32, 40])
def test_and_over_a_jammer(tmp_path, samples, away_deg, path):
    for seed, level_db in enumerate([10, 20, 30, 40, 50, 60, 70]):
        jammed = samples + jammer(TARGET_DEG + away_deg, level_db, (seed, away_deg + 90))
        margin = margin_db(beams(tmp_path, jammed, STAGES, *PATHS[path], radar=RADAR)[0])
        print(f"{level_db} dB from {away_deg} degrees away: {margin:.1f} dB")
        assert margin >= 8


@pytest.mark.parametrize("neighbours", [0, 1])
def test_it_is_one_plot_on_both_back_ends(tmp_path, samples, neighbours):
    """With neighbours there are 42 weights, and more tiles in a covariance than a work-group has items."""
    stages = [COMPRESS, MTD, stap(TARGET_DEG, neighbours=neighbours), DETECT[0], DETECT[1] | {"guard": 4}, DETECT[2]]
    jammed = samples + jammer(-15, 50, 1)
    plots = read(run(tmp_path, jammed, stages, *PATHS["fused"], radar=RADAR), "plots")
    (plot,) = plots[plots["doppler_bin"] == 4]
    assert plot["range_bin"] in (TARGET_BIN, TARGET_BIN + 1) and plot["angle_deg"] == TARGET_DEG  # it lies between them
    radarchain("compare", *files(tmp_path, jammed, stages, RADAR))
