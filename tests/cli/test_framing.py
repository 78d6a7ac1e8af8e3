"""Cutting recordings into CPIs, against NumPy indexing."""

import json

import h5py
import numpy as np
import pytest

from support import EXAMPLE_CHAIN, RADAR, noise, radarchain, read, refusal, write_capture, write_json


def frame(tmp_path, captures, settings, *options, radar=RADAR):
    """The cube that the chain is given, and the warnings. A capture is a path or an array."""
    captures = captures if isinstance(captures, list) else [captures]
    paths = [
        write_capture(tmp_path / f"c{n}.h5", capture, attributes=radar) if isinstance(capture, np.ndarray) else capture
        for n, capture in enumerate(captures)
    ]
    chain = write_json(tmp_path / "chain.json", {"input": settings, "stages": [{"type": "square_law"}]})
    done = radarchain("run", chain, *paths, "-o", tmp_path / "r.h5", "--tap", "input", "--backend", "cpu", *options)
    return read(tmp_path / "r.h5", "stages/input"), done.stderr


def run_example(result, *arguments):
    radarchain("run", EXAMPLE_CHAIN, *arguments, "-o", result, "--backend", "cpu")
    return read(result, "plots")


def stored_config(result, path):
    with h5py.File(result) as file:
        return write_json(path, json.loads(file.attrs["config"]))


def test_overlapping_cpis(tmp_path):
    samples = noise(2, 3, 12, 5)
    cubes, messages = frame(tmp_path, samples, {"pulses_per_cpi": 5, "overlap_pulses": 2})
    assert np.array_equal(cubes, [record[:, first : first + 5] for record in samples for first in (0, 3, 6)])
    assert "2 pulses are left over" in messages


@pytest.mark.parametrize(("overlap", "starts"), [(0, [0, 30]), (18, [0, 12, 24, 36])])
def test_time_and_truth_follow_the_cut(demo_capture, tmp_path, overlap, starts):
    result = tmp_path / "r.h5"
    cut = ["--set", "input.pulses_per_cpi=30", "--set", f"input.overlap_pulses={overlap}"]
    plots = run_example(result, demo_capture, *cut, "--tap", "mti")
    times_s = np.array([66 * record + first + 14.5 for record in range(4) for first in starts]) / 1500
    assert set(plots["cpi"]) == set(range(len(times_s)))
    assert plots["time_s"] == pytest.approx(times_s[plots["cpi"]], rel=1e-12)

    truth, simulated = read(result, "truth"), read(demo_capture, "truth")[:5]
    assert truth["cpi"].tolist() == np.repeat(range(len(times_s)), 5).tolist()
    assert truth["time_s"] == pytest.approx(times_s[truth["cpi"]], rel=1e-12)
    first = simulated[truth["target"]]
    moved_m = first["range_rate_mps"] * (truth["time_s"] - first["time_s"])
    assert truth["range_m"] == pytest.approx(first["range_m"] + moved_m, abs=1e-6)

    assert run_example(tmp_path / "replay.h5", result, "--from", "mti").tobytes() == plots.tobytes()


def test_truth_is_dropped_by_reshaping(demo_capture, tmp_path):
    run_example(tmp_path / "r.h5", demo_capture, "--set", "input.shape=[2,132,1024]")
    with h5py.File(tmp_path / "r.h5") as file:
        assert "truth" not in file


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"overlap_pulses": 1}, "input.overlap_pulses: needs pulses_per_cpi"),
        ({"pulses_per_cpi": 8, "overlap_pulses": 8}, "input.overlap_pulses: 8 is not less than the 8 pulses"),
    ],
    ids=str,
)
def test_impossible_framing(demo_capture, settings, message):
    assert message in refusal("run", EXAMPLE_CHAIN, demo_capture, "--set", f"input={json.dumps(settings)}")
