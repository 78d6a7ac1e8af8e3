"""Scenes whose CPIs differ or have gaps: their samples, truth and scores, and what `init` and `info` make of them."""

import json
from dataclasses import replace

import h5py
import numpy as np
import pytest

from physics import PULSED, C
from support import ROOT, noise, radarchain, read, refusal, relative_rms, write_capture, write_json

CPU = ["--backend", "cpu"]
TARGET = {"range_m": 12000, "range_rate_mps": -41, "snr_db": 0}
STAGES = [
    {"type": "pulse_compression", "window": "hamming"},
    {"type": "mtd", "window": "hamming"},
    {"type": "square_law"},
    {"type": "cfar", "guard": 4, "pfa": 1e-9, "calibration": "textbook"},
    {"type": "plots"},
]
# PRFs, pulses and the period
TIMINGS = {
    "prfs": ([1000, 1300], 16, None),
    "bursts": ([1000, 1300, 1700], [16, 21, 32], None),
    "lengths": (1300, [16, 16, 24], None),
    "near prfs": ([1300, 1305, 1305], [16, 24, 24], None),
    "gaps": (1300, 16, 0.5),
    "prfs and gaps": ([1000, 1300], 16, 0.5),
    "bursts and gaps": ([1000, 1300], [16, 24], 0.5),
}
every_timing = pytest.mark.parametrize("timing", TIMINGS.values(), ids=TIMINGS)


def write_scene(folder, timing, radar=None, **more):
    prfs, pulses, period_s = timing
    radar = PULSED.attributes | {"prf_hz": prfs} | ({"cpi_period_s": period_s} if period_s else {}) | (radar or {})
    scene = {"radar": radar, "cpis": 5, "pulses": pulses, "samples": PULSED.samples, "targets": [TARGET]}
    return write_json(folder / "scene.json", scene | more)


def simulate(folder, timing, radar=None, name="c.h5", options=CPU, **more):
    radarchain("simulate", write_scene(folder, timing, radar, **more), "-o", folder / name, *options)
    return folder / name


def run(folder, *captures, stages=STAGES, **source):
    chain = write_json(folder / "chain.json", {"input": source, "stages": stages})
    return radarchain("run", chain, *captures, "-o", folder / "r.h5", *CPU), folder / "r.h5"


def timeline(timing, cpis=5):
    """Each CPI's PRF, pulses, start and middle."""
    prfs, pulses = np.resize(timing[0], cpis), np.resize(timing[1], cpis)
    starts = np.arange(cpis) * timing[2] if timing[2] else np.cumsum(pulses / prfs) - pulses / prfs
    return prfs, pulses, starts, starts + (pulses - 1) / 2 / prfs


def range_at(time_s):
    return TARGET["range_m"] + TARGET["range_rate_mps"] * time_s


def pulse_rows(capture):
    return read(capture, "iq")[:, 0].reshape(-1, PULSED.samples)


# The simulator


@every_timing
def test_echoes_are_those_of_a_target_that_moves_by_true_time(tmp_path, timing):
    prfs, pulses, _, middles = timeline(timing)
    doppler_hz = -2 * TARGET["range_rate_mps"] * PULSED.carrier_hz / C
    bursts = zip(prfs, pulses, middles, strict=True)
    echoes = [replace(PULSED, prf_hz=prf, pulses=n).echo(range_at(t), doppler_hz) for prf, n, t in bursts]
    assert relative_rms(pulse_rows(simulate(tmp_path, timing, noise_power=0)), np.vstack(echoes)) < 1e-3


def test_clutter_turns_and_decorrelates_by_each_prf(tmp_path):
    timing, wavelength_m = ([500, 2000], [12, 20], None), C / PULSED.carrier_hz
    patch = {"cnr_db": 0, "range_rate_mps": 5, "spread_mps": 4}
    short = {"pulse_width_s": 0.5e-6, "bandwidth_hz": 0}
    rows = pulse_rows(simulate(tmp_path, timing, short, cpis=8, targets=[], clutter=[patch], noise_power=0))
    rounds = rows.reshape(4, 32, -1)
    for prf_hz, x in ((500, rounds[:, :12]), (2000, rounds[:, 12:])):
        radians_per_mps = 4 * np.pi / wavelength_m / prf_hz
        expected = np.exp(-5j * radians_per_mps - (4 * radians_per_mps) ** 2 / 2)
        assert abs(np.mean(x[:, 1:] * x[:, :-1].conj()) / np.mean(abs(x) ** 2) - expected) < 0.02


def test_both_sides_and_any_batch_give_one_capture(tmp_path):
    timing = ([1000, 1300, 1000], [4, 6, 4], None)
    busy = {
        "cpis": 7,
        "channels": 2,
        "clutter": [{"cnr_db": 3, "spread_mps": 2}],
        "targets": [TARGET | {"swerling": 1}],
    }
    host = read(simulate(tmp_path, timing, **busy), "iq")
    device = [read(simulate(tmp_path, timing, options=["--backend", "opencl", *batch], **busy), "iq")
              for batch in ([], ["--batch", 3])]  # fmt: skip
    assert relative_rms(device[0], host) < 1e-6
    assert np.array_equal(*device)
    assert len(np.unique(host[0, :, :, 0])) == 2 * 32  # no noise is drawn twice


@every_timing
def test_a_capture_runs_with_a_config_that_says_nothing_of_timing(tmp_path, timing):
    done, result = run(tmp_path, simulate(tmp_path, timing, {"scan_s": 4, "start_azimuth_deg": 358}))
    prfs, _, _, middles = timeline(timing)
    plots, truth = read(result, "plots"), read(result, "truth")
    assert "warning" not in done.stderr
    assert plots["prf_hz"] == pytest.approx(prfs)
    assert plots["azimuth_deg"] == pytest.approx((358 + 90 * middles) % 360)
    for table in plots, truth:
        assert table["time_s"] == pytest.approx(middles, abs=1e-12)
    assert truth["range_m"] == pytest.approx(range_at(middles), abs=1e-9)
    assert plots["doppler_hz"] == pytest.approx((truth["doppler_hz"] + prfs / 2) % prfs - prfs / 2, abs=5)
    assert [line.split("|")[1].split()[1] for line in done.stdout.splitlines()[1:]] == 5 * ["-41.00"]


def test_a_scene_may_end_before_its_cycle_does(tmp_path):
    assert read(run(tmp_path, simulate(tmp_path, TIMINGS["bursts"], cpis=2))[1], "modes")["pulses"].tolist() == [16, 21]


@pytest.mark.parametrize(
    ("timing", "words"),
    [
        (([1000, 1300], [8, 9, 10], None), "pulses: lists 3 bursts, but radar.prf_hz lists 2"),
        (([1000, 500], 16, 0.02), "radar.cpi_period_s (0.02) is less than the 0.032 s"),
        (([1000, 30000], 16, None), "radar.pulse_width_s (4e-05) is longer than"),
        ((list(range(1000, 1033)), 16, None), "33 modes, more than the limit of 32"),
    ],
)
def test_timing_that_no_radar_has_is_refused(tmp_path, timing, words):
    assert words in refusal("simulate", write_scene(tmp_path, timing), "-o", tmp_path / "c.h5")


@pytest.mark.parametrize("scene", ["sar-scene.json", "tdoa-scene.json"])
@pytest.mark.parametrize("setting", ["radar.prf_hz=[100,130]", "radar.cpi_period_s=9", "radar.scan_s=4"])
def test_other_kinds_of_scene_refuse_timing(tmp_path, scene, setting):
    message = refusal("simulate", ROOT / "config" / "examples" / scene, "-o", tmp_path / "c.h5", "--set", setting)
    assert setting.split("=")[0] + ": a " in message


@pytest.mark.parametrize(
    ("lengths", "words"),
    [([16, 8], "24 pulses in all"), ([16, 20], "value 1 is 20"), ([15.5, 16.5], "value 0 is 15.5")],
)
def test_lengths_of_bursts_must_fill_the_samples(tmp_path, lengths, words):
    capture = record(tmp_path, noise(32, 500), PULSED.attributes, burst_pulses=lengths)
    assert words in refusal("run", write_json(tmp_path / "chain.json", {"stages": STAGES}), capture)


def record(folder, samples, attributes, **datasets):
    with h5py.File(write_capture(folder / "c.h5", samples.astype("c8"), attributes=attributes), "a") as file:
        file.update(datasets)
    return folder / "c.h5"


# Truth and scores


@pytest.mark.parametrize("name", ["prfs", "gaps", "prfs and gaps", "lengths", "bursts and gaps"])
@pytest.mark.parametrize("restart", [False, True])
def test_truth_follows_cpis_that_are_cut_again(tmp_path, name, restart):
    _, result = run(tmp_path, simulate(tmp_path, TIMINGS[name], restart=restart), pulses_per_cpi=8, cpis="1-8")
    bursts = zip(*timeline(TIMINGS[name])[:3], strict=True)
    starts, within = np.array([(t, (p + 3.5) / prf) for prf, n, t in bursts for p in range(0, n, 8)])[1:9].T
    truth = read(result, "truth")
    assert truth["cpi"].tolist() == list(range(1, 9))
    assert truth["time_s"] == pytest.approx(starts + within, abs=1e-12)
    assert truth["range_m"] == pytest.approx(range_at(within if restart else starts + within), abs=1e-9)


@pytest.mark.parametrize("name", ["prfs", "bursts", "lengths", "prfs and gaps"])
def test_truth_follows_several_files(tmp_path, name):
    timing = TIMINGS[name]
    prfs, pulses, _, middles = timeline(timing)
    captures = [simulate(tmp_path, timing, name=f"{seed}.h5", seed=seed) for seed in range(2)]
    _, result = run(tmp_path, *captures)
    lasts_s = 5 * timing[2] if timing[2] else sum(pulses / prfs)
    assert read(result, "truth")["time_s"] == pytest.approx([*middles, *(lasts_s + middles)], abs=1e-12)
    assert read(result, "truth")["range_m"] == pytest.approx(np.tile(range_at(middles), 2), abs=1e-9)
    assert json.loads(radarchain("score", result, "--json").stdout)["detected"] == 10


def test_a_result_is_scored_by_each_mode(tmp_path):
    timing, speed = ([1000, 1300], [16, 48], None), 1000 * C / PULSED.carrier_hz / 2  # which is blind at the first PRF
    capture = simulate(tmp_path, timing, cpis=6, targets=[TARGET, TARGET | {"range_m": 20000, "range_rate_mps": speed}])
    _, result = run(tmp_path, capture, stages=[STAGES[0], {"type": "mti", "pulses": 2}, *STAGES[1:]])
    score = json.loads(radarchain("score", result, "--json").stdout)
    assert [(mode["prf_hz"], mode["pulses"], mode["pd"]) for mode in score["modes"]] == [(1000, 16, 0.5), (1300, 48, 1)]
    assert ([target["pd"] for target in score["targets"]], score["false_plots"]) == ([1, 0.5], 0)
    for mode in score["modes"]:
        cell_mps = mode["prf_hz"] / mode["pulses"] * C / PULSED.carrier_hz / 2
        assert mode["range_rate_error_cells"]["rms"] == pytest.approx(mode["range_rate_error_mps"]["rms"] / cell_mps)
        assert mode["range_rate_error_cells"]["rms"] < 0.2
    assert "16 pulses at 1000 Hz: Pd is 0.500 in 6 trials" in radarchain("score", result).stdout


def test_a_sweep_measures_each_mode_against_theory(tmp_path):
    plain = {"pulse_width_s": 0.5e-6, "bandwidth_hz": 0}
    target = {"range_m": 2400, "snr_db": 0, "swerling": 1}
    scene = write_scene(tmp_path, ([1000, 1300], [4, 16], 0.1), plain, samples=64, targets=[target])
    cfar = {"type": "cfar", "method": "ca", "guard": 1, "train": 8, "pfa": 1e-4}
    stages = [{"type": "mtd", "window": "none"}, {"type": "square_law"}, cfar, {"type": "plots"}]
    sweep = ["score", write_json(tmp_path / "chain.json", {"stages": stages}), scene, "--sweep", "13,13,1", *CPU]
    rows = json.loads(radarchain(*sweep, "--trials", 2000, "--json", "-o", tmp_path / "pd.png").stdout)
    assert [(row["prf_hz"], row["pulses"]) for row in rows] == [(1000, 4), (1300, 16)]
    for row in rows:
        assert row["sample_snr_db"] == pytest.approx(13 - 10 * np.log10(row["pulses"]), abs=0.05)
        assert row["pd"] == pytest.approx((1 + (1e-4 ** (-1 / 16) - 1) / (1 + 10**1.3)) ** -16, abs=0.04)
    assert "radar.prf_hz is not the scene's" in refusal(*sweep, "--set", "chain.radar.prf_hz=1000")


# init and info

NO_PRF = {key: value for key, value in PULSED.attributes.items() if key != "prf_hz"}
QUIET_CFAR = ["--set", "cfar.calibration=textbook", "--set", "cfar.pfa=1e-11"]


def init(capture):
    """What it prints, the config that it writes, and the result of running that."""
    chain, result = capture.with_name("new.json"), capture.with_name("r.h5")
    words = radarchain("init", capture, "-o", chain, *QUIET_CFAR).stdout
    radarchain("run", chain, capture, "-o", result, *CPU)
    return words, json.loads(chain.read_text()), result


def stack(timing, cpis):
    """Bursts end to end, and the time of each pulse."""
    bursts = list(zip(*timeline(timing, cpis)[:3], strict=True))
    rows = np.vstack([replace(PULSED, prf_hz=prf, pulses=n).echo(12000, 400) for prf, n, _ in bursts])
    return 8 * rows + noise(*rows.shape), np.concatenate([t + np.arange(n) / prf for prf, n, t in bursts])


@pytest.mark.parametrize("timing", [([1000, 1300], 300, None), TIMINGS["bursts"], TIMINGS["lengths"]])
def test_init_leaves_the_timing_to_the_file_and_tries_every_mode(tmp_path, timing):
    cpis = 2 if timing[1] == 300 else 18
    words, config, result = init(simulate(tmp_path, timing, cpis=cpis))
    prfs, pulses, _, _ = timeline(timing, cpis)
    assert (config["radar"], list(config["input"])) == ({}, ["axes"])
    assert "It is ready for `radarchain run`." in words
    for prf_hz, length in set(zip(prfs, pulses, strict=True)):
        assert f"The first CPI of {length} pulses at {prf_hz} Hz gives 1 plot." in words
    assert read(result, "cpis")["pulses"].tolist() == pulses.tolist()


@pytest.mark.parametrize(
    ("name", "cut"), [("prfs", 16), ("gaps", 16), ("bursts", [16, 21, 32]), ("bursts and gaps", [16, 24])]
)
def test_init_finds_bursts_and_their_prfs_in_the_times_of_pulses(tmp_path, name, cut):
    rows, times = stack(TIMINGS[name], 6)
    _, config, result = init(record(tmp_path, rows, NO_PRF, time_s=times))
    assert (config["radar"], config["input"]["pulses_per_cpi"]) == ({}, cut)
    assert read(result, "plots")["doppler_hz"] == pytest.approx(6 * [400], abs=5)
    assert "not evenly spaced" in run(tmp_path, tmp_path / "c.h5")[0].stderr  # as one CPI


def test_init_cuts_stacked_pulses_by_a_prf_for_each_cpi(tmp_path):
    _, config, result = init(record(tmp_path, stack(TIMINGS["prfs"], 4)[0], NO_PRF, prf_hz=2 * [1000, 1300]))
    assert (config["radar"], config["input"]["pulses_per_cpi"]) == ({}, 16)
    assert read(result, "plots")["doppler_hz"] == pytest.approx(4 * [400], abs=5)


def test_init_still_asks_for_a_prf_that_times_of_cpis_cannot_give(tmp_path):
    capture = record(tmp_path, noise(2, 16, 500), NO_PRF, time_s=[0, 1])
    assert "radar.prf_hz" in radarchain("init", capture, "-o", tmp_path / "new.json").stdout


def test_init_names_a_mode_that_its_chain_does_not_suit(tmp_path):
    words = radarchain("init", simulate(tmp_path, ([1000, 1300], [16, 2], None)), "-o", tmp_path / "new.json").stdout
    assert "It does not run yet" in words
    assert "CPIs of 2 pulses at 1300 Hz" in words


def timing_lines(capture):
    return radarchain("info", capture).stdout.split("Timing:\n")[1].split("Samples of")[0].strip().split("\n  ")


def test_info_gives_the_modes_the_gaps_and_the_rate_of_turn(tmp_path):
    assert timing_lines(simulate(tmp_path, TIMINGS["bursts and gaps"], {"scan_s": -4, "start_azimuth_deg": 90})) == [
        "3 CPIs of 16 pulses at 1000 Hz",
        "2 CPIs of 24 pulses at 1300 Hz",
        f"4 gaps between CPIs, of {0.5 - 24 / 1300:.4g} to 0.484 s",
        f"the antenna points at {90 - 90 * 0.0075:.2f} deg in the first CPI, "
        "and turns anticlockwise at 90 deg/s, once in 4 s",
    ]
    capture = record(tmp_path, noise(3, 10, 500), NO_PRF, prf_hz=3 * [1000], azimuth_deg=[359.5, 0.1, 0.7])
    assert timing_lines(capture)[1:] == [
        "no gaps between CPIs",
        "the antenna points at 359.50 deg in the first CPI, and turns clockwise at 60 deg/s, once in 6 s",
    ]
    assert (
        "time goes backwards" in timing_lines(record(tmp_path, noise(2, 8, 500), PULSED.attributes, time_s=[1, 0]))[0]
    )
    assert "Timing" not in radarchain("info", record(tmp_path, noise(2, 8, 500), PULSED.attributes)).stdout


def test_timing_is_not_taken_for_samples(tmp_path):
    pairs = noise(2, 16, 500).view("f4").reshape(2, 16, 500, 2)
    with h5py.File(write_capture(tmp_path / "c.h5", pairs, "echoes", NO_PRF), "a") as file:
        file["prf_hz"] = np.tile([1000.0, 1300.0], (16, 1))  # which ends in a pair, as I and Q do
    assert "Samples of /prf_hz" not in radarchain("info", tmp_path / "c.h5").stdout
    assert read(init(tmp_path / "c.h5")[2], "cpis")["prf_hz"].tolist() == [1000, 1300]
