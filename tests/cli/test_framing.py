"""Cutting recordings into CPIs, against NumPy indexing."""

import json
import resource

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


def test_cpis_count_on_across_files(tmp_path):
    files = [noise(pulses, 5, seed=pulses) for pulses in (9, 3, 4)]
    cubes, messages = frame(tmp_path, files, {"pulses_per_cpi": 4})
    assert np.array_equal(cubes[:, 0], [files[0][:4], files[0][4:8], files[2]])
    assert "c0.h5 and 2 more: 4 pulses are left over" in messages
    listed = [(path.decode(), first, count) for path, first, count in read(tmp_path / "r.h5", "inputs").tolist()]
    assert listed == [(f"{tmp_path}/c0.h5", 0, 2), (f"{tmp_path}/c1.h5", 2, 0), (f"{tmp_path}/c2.h5", 2, 1)]


def test_two_files_are_one_after_the_other(demo_capture, demo_result, tmp_path):
    plots, once = run_example(tmp_path / "r.h5", demo_capture, demo_capture), read(demo_result, "plots")
    for table, single in [(plots, once), (read(tmp_path / "r.h5", "truth"), read(demo_capture, "truth"))]:
        assert np.array_equal(table["range_m"], np.tile(single["range_m"], 2))
        assert np.array_equal(table["cpi"], [*single["cpi"], *single["cpi"] + 4])
        assert table["time_s"] == pytest.approx([*single["time_s"], *single["time_s"] + 4 * 66 / 1500], rel=1e-12)
    question = ["--cpi", 5, "--range-m", 15000, "--range-rate-mps", -21, "--backend", "cpu"]
    assert "reported" in radarchain("probe", EXAMPLE_CHAIN, demo_capture, demo_capture, *question).stdout


def test_more_files_than_descriptors(tmp_path):
    samples = noise(200, 2, 3)
    paths = [write_capture(tmp_path / f"{n}.h5", cpi) for n, cpi in enumerate(samples)]
    chain = write_json(tmp_path / "chain.json", {"stages": [{"type": "square_law"}]})
    options = ["-o", tmp_path / "r.h5", "--tap", "input", "--backend", "cpu"]
    radarchain("run", chain, *paths, *options, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    assert np.array_equal(read(tmp_path / "r.h5", "stages/input")[:, 0], samples)


def test_files_that_disagree(demo_capture, tmp_path):
    def message(samples, *options, **changes):
        other = write_capture(tmp_path / "other.h5", samples, attributes=RADAR | changes)
        return refusal("run", EXAMPLE_CHAIN, demo_capture, other, *options)

    fitting = noise(1, 1, 66, 1024)
    assert "other.h5: its CPIs are 1 x 66 x 99 (channels x pulses x samples), but" in message(noise(2, 1, 66, 99))
    assert "other.h5: its samples are complex int16, but" in message(
        np.zeros(fitting.shape, [("r", "i2"), ("i", "i2")])
    )
    assert "other.h5: its sweep is not that of" in message(fitting, sweep="down")
    assert "would overwrite the input" in message(fitting, "-o", tmp_path / "other.h5")
    assert "other.h5: its prf_hz is not that of" in message(fitting, prf_hz=1000)
    radarchain("plan", EXAMPLE_CHAIN, demo_capture, tmp_path / "other.h5", "--set", "radar.prf_hz=1500")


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
