"""`simulate`, `init`, `score`, `sweep`, `probe` and `compare` against physics, and against their commands."""

import copy
import gc
import json

import numpy as np
import pytest

import radarchain
from support import EXAMPLE_CHAIN, EXAMPLE_SCENE, RADAR, ROOT, read, write_json
from support import radarchain as command

CHAIN = json.loads(EXAMPLE_CHAIN.read_text())
SMALL = {
    "radar": RADAR,
    "cpis": 3,
    "pulses": 18,
    "samples": 256,
    "targets": [
        {"range_m": 9000, "range_rate_mps": -21, "snr_db": 0},
        {"range_m": 15000, "range_rate_mps": 0, "snr_db": 0},
    ],
}
SCANNING = {
    "radar": RADAR | {"prf_hz": [990, 1260], "pulse_width_s": 8e-6, "scan_s": 1, "beamwidth_deg": 12},
    "scans": 5,
    "pulses": 8,
    "samples": 96,
    "targets": [{"east_m": 6000, "north_m": 7000, "east_mps": 60, "north_mps": 25, "snr_db": 8}],
}
TRACKING = {"stages": [CHAIN["stages"][0], {"type": "mtd", "window": "hamming"}, *CHAIN["stages"][3:]]}
TRACKING["stages"] += [{"type": "reports"}, {"type": "track"}]


def printed(*arguments, status=0):
    return json.loads(command(*arguments, "--json", status=status).stdout) | {"warnings": []}


@pytest.fixture(scope="module")
def small():
    return radarchain.simulate(SMALL, backend="cpu")


@pytest.fixture(scope="module")
def scanning():
    return radarchain.simulate(SCANNING, backend="cpu")


@pytest.mark.parametrize(
    "scene, changes",
    [
        ("scene", {"cpis": 2, "pulses": 4}),
        ("scene", {"cpis": 2, "pulses": [4, 6], "adc_bits": 12, "noise_power": 100}),
        ("scene", {"cpis": 2, "pulses": 4, "targets": []}),
        ("fmcw-scene", {"cpis": 1, "pulses": 4}),
        ("fmcw-scene", {"cpis": 1, "pulses": 4, "real": True, "targets": []}),
        ("tdoa-scene", {"samples": 256, "emitters[0].count": 2}),
    ],
)
def test_a_capture_has_the_samples_and_truth_of_the_commands_file(tmp_path, scene, changes):
    path, made = ROOT / "config" / "examples" / f"{scene}.json", tmp_path / "capture.h5"
    settings = [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]
    command("simulate", path, "-o", made, "--backend", "cpu", *settings)
    capture, stored = radarchain.simulate(path, set=changes, backend="cpu"), read(made, "iq")
    assert np.array_equal(capture.iq, stored["r"] + 1j * stored["i"] if stored.dtype.names else stored)
    assert capture.truth.dtype.names == read(made, "truth").dtype.names
    for name in capture.truth.dtype.names:
        np.testing.assert_array_equal(capture.truth[name], read(made, "truth")[name])


def test_a_temporary_capture_goes_with_its_object_and_its_samples_stay():
    capture = radarchain.simulate(SMALL, backend="cpu", set={"targets": []})
    path, samples = capture.path, capture.iq
    del capture
    gc.collect()
    assert not path.parent.exists() and samples.var() == pytest.approx(1, rel=0.05)


def test_simulate_guards_files_warns_and_can_be_cancelled(tmp_path):
    def cancel(done, total):
        raise KeyboardInterrupt(total)

    notes = write_json(tmp_path / "notes.h5", "mine")
    with pytest.raises(radarchain.Error, match="force"):
        radarchain.simulate(SMALL, notes)
    with pytest.raises(KeyboardInterrupt, match="3"):
        radarchain.simulate(SMALL, notes, backend="cpu", force=True, progress=cancel)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['"mine"']
    with pytest.warns(radarchain.RadarWarning, match=r"targets\[0\] starts at 100 m"):
        radarchain.simulate(SMALL, backend="cpu", set={"targets[0].range_m": 100})


@pytest.mark.parametrize("changes", [{}, {"adc_bits": 14, "noise_power": 100}])
def test_changed_samples_keep_their_truth(changes):
    capture = radarchain.simulate(SMALL | changes, backend="cpu")
    mirrored = capture.with_iq(capture.iq[:, :, ::-1])  # in Doppler
    scores = [radarchain.score(radarchain.run(CHAIN, one, "cpu")) for one in (capture, mirrored)]
    assert [(score.detected, score.false_plots) for score in scores] == [(3, 0), (0, 3)]
    with pytest.raises(ValueError, match="expected"):
        capture.with_iq(capture.iq[0])


def test_init_gives_the_commands_config_for_a_file_and_for_an_array(small, tmp_path):
    command("init", small.path, "-o", tmp_path / "chain.json")
    config = radarchain.init(small)
    assert config == json.loads((tmp_path / "chain.json").read_text()) == copy.deepcopy(config)
    assert config.verdict == "ready" and "The echoes match the pulse." in config.notes

    transposed = small.iq[:, 0].transpose(0, 2, 1)
    of_array = radarchain.init(transposed, radar=small.radar)
    assert of_array["input"]["axes"].index("sample") == 1
    plots = radarchain.run(radarchain.init(small.iq, radar=small.radar), small.iq, "cpu").plots
    assert plots["range_m"] == pytest.approx([9000] * 3, abs=20)


def test_init_names_what_it_needs(small):
    config = radarchain.init(small.iq, radar={"carrier_hz": 3e9}, set={"cfar.pfa": 1e-4})
    assert config.verdict == "incomplete" and config["radar"]["prf_hz"] is None
    assert set(config.needs) == {
        f"radar.{key}" for key in ("sample_rate_hz", "prf_hz", "bandwidth_hz", "pulse_width_s")
    }
    assert "radar.prf_hz" in repr(config) and "pfa: 0.0001" in repr(config)


def test_a_result_in_memory_scores_as_its_file_does(small, tmp_path):
    score = radarchain.score(radarchain.run(CHAIN, small, "cpu"))
    assert list(score.targets["pd"]) == [1, 0] and score.range_error_m.rms < 20  # MTI cancels the second
    stored = radarchain.run(CHAIN, small, "cpu", output=tmp_path / "result.h5")
    assert score == printed("score", tmp_path / "result.h5")
    assert score == radarchain.score(stored) == radarchain.score(tmp_path / "result.h5")


def test_reports_and_tracks_are_scored_in_memory(scanning, tmp_path):
    result = radarchain.run(TRACKING, scanning, "cpu")
    command(
        "run", write_json(tmp_path / "chain.json", TRACKING), scanning.path, "-o", tmp_path / "r.h5", "--backend=cpu"
    )
    score = radarchain.score(result, from_scan=1, cover_m=(0, 2e4), cutoff_m=900)
    assert score == printed("score", tmp_path / "r.h5", "--from-scan=1", "--cover-m=0,2e4", "--cutoff-m=900")
    assert score.pd == 1 and score.tracks.confirmed_tracks == 1 and "GOSPA" in repr(score)
    assert radarchain.score(result, plots=True) == printed("score", tmp_path / "r.h5", "--plots")
    assert radarchain.compare(result, tmp_path / "r.h5")


def test_a_probe_says_where_a_target_was_lost(small, tmp_path):
    lost = radarchain.probe(CHAIN, small, target=1, backend="cpu")
    assert (lost.fate, lost.lost_in) == ("blind speed", "mti") and "Lost in mti" in repr(lost)
    assert lost == printed("probe", EXAMPLE_CHAIN, small.path, "--target=1", "--backend=cpu")
    mirrored = radarchain.probe(CHAIN | {"radar": RADAR}, small.iq, range_m=9000, range_rate_mps=21, backend="cpu")
    assert mirrored.fate == "wrong sign"


def test_a_probe_follows_a_pass_to_its_track_and_can_be_cancelled(scanning):
    def cancel(done, total):
        raise KeyboardInterrupt

    found = radarchain.probe(TRACKING, scanning, target=0, scan=2, backend="cpu")
    assert (found.fate, found.track.fate) == ("reported", "tracked") and np.nanmax(found.cpis["margin_db"]) > 3
    with pytest.raises(KeyboardInterrupt):
        radarchain.probe(TRACKING, scanning, target=0, backend="cpu", progress=cancel)


def test_a_device_is_compared_with_the_twins_on_an_array(demo_capture):
    comparison = radarchain.compare(CHAIN | {"radar": RADAR}, read(demo_capture, "iq")[:1])
    assert comparison and "the two agree" in repr(comparison)
    assert 0 < np.nanmax(comparison.stages["accumulated_rms_error"]) < 1e-5


def test_results_in_memory_are_compared_as_their_files_are(small, tmp_path):
    louder, files = small.with_iq(small.iq * 1.01), [tmp_path / "a.h5", tmp_path / "b.h5"]
    kept = [radarchain.run(CHAIN, capture, "cpu", ["mtd", "cfar"]) for capture in (louder, small)]
    stored = [
        radarchain.run(CHAIN, one, "cpu", ["mtd", "cfar"], output=to)
        for one, to in zip((louder, small), files, strict=True)
    ]
    comparison = radarchain.compare(*kept)
    assert not comparison and comparison.first_guilty_stage == "mtd"
    assert comparison.stages["accumulated_rms_error"][0] == pytest.approx(0.01, rel=1e-3)
    assert comparison["stages"] == printed("compare", *files, status=1)["stages"]
    assert comparison["stages"] == radarchain.compare(kept[0], stored[1])["stages"]
    assert radarchain.compare(files[0], kept[0])


def test_a_sweep_gives_the_commands_rows_and_the_command_draws_them(tmp_path):
    scene, settings = write_json(tmp_path / "scene.json", SMALL), {"targets[0].swerling": 1, "cfar.pfa": 1e-4}
    steps = []
    curves = radarchain.sweep(
        EXAMPLE_CHAIN, SMALL, [8, 24], 20, set=settings, backend="cpu", progress=lambda *step: steps.append(step)
    )
    options = ["--sweep=8,24,16", "--trials=20", "--backend=cpu", *(f"--set={k}={v}" for k, v in settings.items())]
    curves.save(tmp_path / "saved.json")
    rows = json.loads(command("score", EXAMPLE_CHAIN, scene, *options, "--json").stdout)
    assert rows == json.loads((tmp_path / "saved.json").read_text()) and steps[-1] == (40, 40)
    assert curves.rows["pd"][0] < 0.5 < curves.rows["pd"][1]
    command("score", "--overlay", tmp_path / "saved.json", "-o", tmp_path / "pd.png")
    curves.save(tmp_path / "saved.json")
    with pytest.raises(radarchain.Error, match="force"):
        curves.save(scene)


def test_mistakes_are_named_in_pythons_spelling(small):
    result = radarchain.run(CHAIN | {"radar": RADAR}, small.iq, "cpu")
    for call, error, message in [
        (lambda: radarchain.score(result), radarchain.Error, "has no /truth"),
        (lambda: radarchain.score(result, from_scan=2), radarchain.Error, "`from_scan` and `cover_m` are for reports"),
        (lambda: radarchain.score(result, cover_m=(2, 1)), radarchain.Error, "the nearer first"),
        (lambda: radarchain.probe(CHAIN, small), radarchain.Error, "either `range_m` or `range_bin`"),
        (lambda: radarchain.sweep(CHAIN, EXAMPLE_SCENE, [9, 8]), radarchain.Error, "rising"),
        (lambda: radarchain.simulate(SMALL | {"pulse": 3}), radarchain.Error, 'did you mean "pulses"'),
        (lambda: radarchain.sweep([CHAIN], SMALL, 9), TypeError, "configs by name"),
        (lambda: radarchain.probe(CHAIN, small, set={"stages+": "trak"}), radarchain.Error, 'value "trak"'),
        (lambda: radarchain.init([small, small]), radarchain.Error, "one file"),
        (lambda: radarchain.compare(CHAIN, result), TypeError, "not on a Result"),
        (lambda: radarchain.compare(result, small.iq), TypeError, "another Result"),
        (lambda: radarchain.compare(result, result, device=0), radarchain.Error, 'unknown key "device"'),
    ]:
        with pytest.raises(error, match=message):
            call()
