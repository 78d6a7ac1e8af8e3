"""Taps, replay, mixed back ends, comparison and the timeline."""

import json
import shutil

import h5py
import numpy as np
import pytest

from support import EXAMPLE_CHAIN, EXAMPLE_SCENE, PATHS, radarchain, read, refusal, write_capture, write_json

STAGES = ["pulse_compression", "mti", "mtd", "square_law", "cfar", "plots"]
TAIL = {"stages": json.loads(EXAMPLE_CHAIN.read_text())["stages"][4:]}


def test_chosen_cpis_and_channels_keep_their_numbers_through_a_replay(tmp_path):
    radarchain("simulate", EXAMPLE_SCENE, "-o", tmp_path / "c.h5", "--set", "channels=3")
    run = ["run", EXAMPLE_CHAIN, tmp_path / "c.h5", "--tap", "mti", "--backend", "cpu", "--batch", 3]
    radarchain(*run, "-o", tmp_path / "all.h5")
    radarchain(*run, "-o", tmp_path / "some.h5", "--tap-cpis", "3,0-1", "--tap-channels", "2")
    assert np.array_equal(
        read(tmp_path / "some.h5", "stages/mti"), read(tmp_path / "all.h5", "stages/mti")[[0, 1, 3], 2:]
    )
    assert read(tmp_path / "some.h5", "cpi").tolist() == [0, 1, 3]
    plots = read(tmp_path / "all.h5", "plots")
    assert read(tmp_path / "some.h5", "plots").tobytes() == plots.tobytes()

    radarchain(
        "run", EXAMPLE_CHAIN, tmp_path / "some.h5", "--from", "mti", "-o", tmp_path / "again.h5", "--backend", "cpu"
    )
    kept = plots[(plots["cpi"] != 2) & (plots["channel"] == 2)]
    assert read(tmp_path / "again.h5", "plots").tobytes() == kept.tobytes()


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("stage", ["input", *STAGES[:4]])
def test_a_replay_gives_the_plots_of_a_straight_run(demo_capture, tmp_path, path, stage):
    options = ["--set", "input.invert_doppler=true", *PATHS[path]]
    radarchain("run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "straight.h5", *options)
    radarchain("run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "half.h5", "--stop-after", stage, *options)
    with h5py.File(tmp_path / "half.h5") as file:
        assert list(file["stages"]) == [stage] and "plots" not in file
    radarchain("run", EXAMPLE_CHAIN, tmp_path / "half.h5", "--from", stage, "-o", tmp_path / "rest.h5", *PATHS[path])
    replayed, straight = read(tmp_path / "rest.h5", "plots"), read(tmp_path / "straight.h5", "plots")
    assert len(straight) == 20
    for column in straight.dtype.names:  # a split fused group may round differently
        assert replayed[column] == pytest.approx(straight[column], abs=1e-2 if path == "fused" else 0, nan_ok=True)


def test_a_replay_may_name_only_the_stages_that_follow(demo_capture, demo_result, tmp_path):
    options = ["--backend", "cpu", "--set", "cfar.pfa=1e-3"]
    radarchain("run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "straight.h5", *options)
    tail = write_json(tmp_path / "tail.json", TAIL)
    radarchain("run", tail, demo_result, "--from", "square_law", "-o", tmp_path / "replay.h5", *options)
    with h5py.File(tmp_path / "straight.h5") as straight, h5py.File(tmp_path / "replay.h5") as replay:
        assert len(straight["plots"]) > 100
        assert straight["plots"][...].tobytes() == replay["plots"][...].tobytes()
        assert straight.attrs["config"] == replay.attrs["config"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            ["--from", "mtd", "--set", "mti.pulses=4"],
            "stages[1].pulses: differs from the config that made the stored cube",
        ),
        (["--from", "mtd", "--set", "radar.prf_hz=1000"], "radar.prf_hz: differs"),
        (["--from", "cfar"], "a replay starts from a cube"),
        (["--from", "mtd", "--tap", "mti"], "not among the stages that run"),
        ([], "give --from"),
    ],
)
def test_a_replay_refuses_a_stale_or_unfit_start(demo_result, options, message):
    assert message in refusal("run", EXAMPLE_CHAIN, demo_result, *options)


def test_a_replay_names_the_tap_that_it_lacks(demo_capture, tmp_path):
    radarchain("run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "r.h5", "--backend", "cpu")
    assert "run with --tap mtd" in refusal("run", EXAMPLE_CHAIN, tmp_path / "r.h5", "--from", "mtd")


@pytest.mark.parametrize(("chain_side", "stage_side"), [("opencl", "cpu"), ("cpu", "opencl")])
@pytest.mark.parametrize("stage", STAGES)
def test_any_stage_can_change_sides(demo_capture, demo_result, tmp_path, stage, chain_side, stage_side):
    options = ["--backend", chain_side, "--set", f"{stage}.backend={stage_side}", "--batch", 1]
    steps = [line.split()[:2] for line in radarchain("plan", EXAMPLE_CHAIN, demo_capture, *options).stdout.splitlines()]
    before = steps[steps.index([stage_side, stage]) - 1][0]
    assert before == {"cpu": "download", "opencl": "upload"}[stage_side] or stage == STAGES[0]
    radarchain("run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "r.h5", *options)
    radarchain("compare", tmp_path / "r.h5", demo_result)


def test_compare_checks_each_stage_and_the_fused_group(demo_capture):
    report = json.loads(radarchain("compare", EXAMPLE_CHAIN, demo_capture, "--json").stdout)
    assert report["passed"] and report["tested"] in radarchain("devices").stdout
    checks = {check["name"]: check for check in report["stages"]}
    assert set(checks) == {*STAGES, "mti + mtd + square_law", "cfar/noise", "cfar/threshold"}
    fused = checks["mti + mtd + square_law"]
    assert fused["method"].startswith("fused") and fused["speed_up"] > 0
    assert 0 < fused["own"]["rms_error"] < 1e-6 and 0 < fused["accumulated"]["peak_error"] < 1e-5
    assert "Hz" in fused["own"]["worst_cell"]["position"]
    assert checks["plots"]["accumulated"]["tested_rows"] == 20
    table = radarchain("compare", EXAMPLE_CHAIN, demo_capture, "--tolerance", "1e-9", status=1).stdout
    assert report["tested"] in table and "the first stage at fault is pulse_compression" in table


@pytest.mark.parametrize("options", [[], ["--no-fuse"]])
def test_compare_allows_for_rounding_under_clutter(tmp_path, options):
    clutter = [{"range_m": 7000 + 5000 * index, "snr_db": 60} for index in range(15)]
    radarchain("simulate", EXAMPLE_SCENE, "-o", tmp_path / "c.h5", "--set", f"targets={json.dumps(clutter)}")
    radarchain("compare", EXAMPLE_CHAIN, tmp_path / "c.h5", *options)


def test_compare_allows_for_the_rounding_that_a_strong_target_spreads(tmp_path):
    target = {"range_m": 30000, "range_rate_mps": 20, "snr_db": 45}
    radarchain("simulate", EXAMPLE_SCENE, "-o", tmp_path / "c.h5", "--set", f"targets={json.dumps([target])}")
    radarchain("compare", EXAMPLE_CHAIN, tmp_path / "c.h5")
    for path in ("cpu", "fused"):
        radarchain("run", EXAMPLE_CHAIN, tmp_path / "c.h5", "-o", tmp_path / f"{path}.h5", *PATHS[path])
    radarchain("compare", tmp_path / "fused.h5", tmp_path / "cpu.h5")


def test_compare_blames_no_stage_for_detections_of_rounding_error(tmp_path):
    target = {"range_m": 30000, "range_rate_mps": 20, "snr_db": 150}
    scene = ["--set", f"targets={json.dumps([target])}", "--set", "cpis=1"]
    radarchain("simulate", EXAMPLE_SCENE, "-o", tmp_path / "c.h5", *scene)
    report = json.loads(radarchain("compare", EXAMPLE_CHAIN, tmp_path / "c.h5", "--json", status=1).stdout)
    assert report["first_guilty_stage"] is None and "rounding adds up" in report["objection"]


def test_compare_never_passes_nan(demo_capture, tmp_path):
    iq = read(demo_capture, "iq")
    iq[3, 0, 5, 6] = np.nan
    assert "not finite" in radarchain("compare", EXAMPLE_CHAIN, write_capture(tmp_path / "c.h5", iq), status=1).stdout


def test_compare_holds_two_results_against_each_other(demo_capture, demo_result, tmp_path):
    def verdict(path, status):
        return json.loads(radarchain("compare", path, demo_result, "--json", status=status).stdout)

    other = tmp_path / "other.h5"
    radarchain(
        "run", EXAMPLE_CHAIN, demo_capture, "-o", other, "--tap", "all", "--tap-cpis", "1-2", "--backend", "opencl"
    )
    assert verdict(other, 0)["note"].endswith("input")
    with h5py.File(other, "r+") as file:
        file["stages/mtd"][1, 0, 40, 500] += 1
    report = verdict(other, 1)
    assert report["first_guilty_stage"] == "mtd"
    worst = report["stages"][2]["accumulated"]["worst_cell"]
    assert (worst["cpi"], worst["range_bin"], worst["doppler_bin"]) == (2, 500, 8)

    changes = [("plots", column, np.nan) for column in ("snr_db", "range_rate_mps", "doppler_hz", "time_s")]
    changes += [("plots", "range_m", 5), ("plots", "range_rate_mps", 0.5), ("plots", "time_s", 1e-3)]
    for table, column, change in [*changes, ("detections", "power", 1)]:
        shutil.copy(demo_result, other)
        with h5py.File(other, "r+") as file:
            rows = file[table][...]
            rows[column][0] += change
            file[table][...] = rows
        assert verdict(other, 1)["first_guilty_stage"] == {"plots": "plots", "detections": "cfar"}[table]


def test_equal_cubes_on_other_axes_do_not_agree(demo_capture, demo_result, tmp_path):
    options = ["-o", tmp_path / "r.h5", "--backend", "cpu", "--stop-after", "mtd", "--set", "radar.range_start_m=6001"]
    radarchain("run", EXAMPLE_CHAIN, demo_capture, *options)
    assert "the shapes or axes differ: mtd" in radarchain("compare", tmp_path / "r.h5", demo_result, status=1).stdout


def test_compare_keeps_to_the_cpis_that_both_results_cover(demo_capture, demo_result, tmp_path):
    for name, cpis in [("early", "0"), ("late", "2-3")]:
        radarchain("run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "t.h5", "--tap", "mtd", "--tap-cpis", cpis)
        radarchain("run", EXAMPLE_CHAIN, tmp_path / "t.h5", "--from", "mtd", "-o", tmp_path / f"{name}.h5")
    assert "only 2 of 4 CPIs" in radarchain("compare", tmp_path / "late.h5", demo_result).stdout
    assert "no CPI in common" in refusal("compare", tmp_path / "late.h5", tmp_path / "early.h5")


def test_a_device_with_work_groups_of_one_item_finds_the_same_plots(demo_result, tmp_path):
    options = ["--from", "square_law", "--backend", "opencl", "-o", tmp_path / "r.h5"]
    radarchain("run", EXAMPLE_CHAIN, demo_result, *options, env={"POCL_MAX_WORK_GROUP_SIZE": "1"}, timeout=300)
    columns = ["cpi", "range_bin", "doppler_bin", "cells"]
    ours, twins = (read(path, "plots")[columns].tolist() for path in (tmp_path / "r.h5", demo_result))
    assert ours and ours == twins


def test_a_replay_refuses_power_in_decibels(demo_result, tmp_path):
    shutil.copy(demo_result, tmp_path / "r.h5")
    with h5py.File(tmp_path / "r.h5", "r+") as file:
        file["stages/square_law"][1, 0, 5, 7:10] = -3
    message = refusal("run", EXAMPLE_CHAIN, tmp_path / "r.h5", "--from", "square_law")
    assert '"square_law" is negative in 3 cells of CPI 1; a replay needs linear power' in message


def test_a_result_from_a_later_release_is_refused(demo_result, tmp_path):
    shutil.copy(demo_result, tmp_path / "r.h5")
    with h5py.File(tmp_path / "r.h5", "r+") as file:
        file.attrs["format_version"] = 2
    assert "format version 2" in refusal("compare", tmp_path / "r.h5", demo_result)


def test_the_trace_has_every_batch_in_order(demo_capture, tmp_path):
    name = 'odd "name" \\'
    options = ["--backend", "opencl", "--batch", 1, "--trace", tmp_path / "t.json", "--set", f"mti.name={name}"]
    summary = radarchain("run", EXAMPLE_CHAIN, demo_capture, *options).stderr
    assert all(words in summary for words in ["Msample/s", "times real time", "bound by"])
    events = [event for event in json.loads((tmp_path / "t.json").read_text())["traceEvents"] if event["ph"] == "X"]
    assert all(event["dur"] >= 0 and event["ts"] >= 0 for event in events)
    threads = sorted((event["tid"], event["ts"], event["ts"] + event["dur"]) for event in events)
    assert all(a[0] != b[0] or a[2] <= b[1] + 0.002 for a, b in zip(threads, threads[1:], strict=False))
    for cpi in range(4):
        batch = [event for event in events if event["args"]["first_cpi"] == cpi]
        assert {event["cat"] for event in batch} == {"read", "upload", "kernel", "download", "cpu", "write"}
        assert [event["name"] for event in batch if event["cat"] == "cpu"] == ["finish"]
        kernels = [event for event in batch if event["cat"] == "kernel"]
        assert [event["name"] for event in kernels[:2]] == ["compress_fused", "doppler_fused"]
        assert kernels[1]["args"]["stage"] == f"{name} + mtd + square_law"
        (upload,) = [event for event in batch if event["cat"] == "upload"]
        starts = [event["ts"] for event in [batch[0], upload, *kernels]]
        assert starts == sorted(starts)
