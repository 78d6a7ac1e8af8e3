"""`score`, and what it shows of the chain: Pd against theory, accuracy, and one plot for a target."""

import json
import shutil

import h5py
import numpy as np
import pytest
from PIL import Image
from scipy import integrate, optimize, signal, stats

from support import EXAMPLE_CHAIN, EXAMPLE_SCENE, RADAR, radarchain, read, refusal, write_capture, write_json

C = 299792458.0
PRF, START = RADAR["prf_hz"], RADAR["range_start_m"]
BIN_M = C / (2 * RADAR["sample_rate_hz"])
MPS_PER_HZ = -C / RADAR["carrier_hz"] / 2
PULSE = 80  # samples
HAMMING = [{"type": "pulse_compression", "window": "hamming"}, {"type": "mtd", "window": "hamming"}]


def target(range_bin, doppler_hz, snr_db, **more):
    return {
        "range_m": START + (range_bin - 0.5) * BIN_M,
        "range_rate_mps": doppler_hz * MPS_PER_HZ,
        "snr_db": snr_db,
    } | more


def write_scene(folder, radar=None, **scene):
    return write_json(folder / "scene.json", {"version": 1, "radar": RADAR | (radar or {})} | scene)


def write_chain(folder, filters, **cfar):
    stages = [*filters, {"type": "square_law"}, {"type": "cfar"} | cfar, {"type": "plots"}]
    return write_json(folder / "chain.json", {"version": 1, "stages": stages})


def score(*arguments):
    return json.loads(radarchain("score", *arguments, "--json").stdout)


def run(chain, scene, *options):
    capture, result = scene.with_name("c.h5"), scene.with_name("r.h5")
    radarchain("simulate", scene, "-o", capture)
    radarchain("run", chain, capture, "-o", result, *options)
    return result


def gain_db(*windows):
    """For a target on a bin. Between bins, its peak cell has less."""
    return sum(10 * np.log10(window.sum() ** 2 / (window**2).sum()) for window in windows)


# Probability of detection. A pulse of one sample and an unweighted FFT leave every cell independent.

CELLS, RANK, PFA, PULSES = 16, 12, 1e-4, 4
INDEPENDENT = [{"type": "mtd", "window": "none"}]


def independent_scene(folder, targets, **scene):
    radar = {"bandwidth_hz": 0, "pulse_width_s": 1 / RADAR["sample_rate_hz"]}
    return write_scene(folder, radar, **{"pulses": PULSES, "samples": 24, "targets": targets} | scene)


def theory_pd(method, swerling, snr_db, looks=1):
    """The chance that the cell passes a given threshold, averaged over the density of the noise estimate."""
    cell = stats.gamma(looks, scale=1 / looks)

    def density(x):
        if method == "ca":
            return stats.gamma.pdf(x, CELLS * looks, scale=1 / (CELLS * looks))
        return stats.beta.pdf(cell.cdf(x), RANK, CELLS - RANK + 1) * cell.pdf(x)

    x, snr = np.linspace(0, 6, 601), 10 ** (snr_db / 10)
    weights = density(x)
    scale = optimize.brentq(lambda s: integrate.simpson(weights * cell.sf(s * x), x=x) - PFA, 1, 100)
    if swerling == 1 and looks == 1:
        return integrate.simpson(weights * np.exp(-scale * x / (1 + snr)), x=x)
    shape = (swerling + 1) / 2
    powers = stats.gamma.ppf((np.arange(200) + 0.5) / 200, shape, scale=1 / shape) if swerling else np.ones(1)
    passing = stats.ncx2.sf(2 * looks * scale * x, 2 * looks, 2 * looks * snr * powers[:, None]).mean(axis=0)
    return integrate.simpson(weights * passing, x=x)


@pytest.mark.parametrize(
    ("method", "swerling", "looks"), [("ca", 0, 1), ("ca", 1, 1), ("os", 0, 1), ("os", 1, 1), ("ca", 3, 2)]
)
@pytest.mark.lengthy
def test_pd_follows_the_theory_of_a_finite_window(tmp_path, method, swerling, looks):
    cfar = {"method": method, "guard": 1, "train": CELLS // 2, "pfa": PFA} | ({"rank": RANK} if method == "os" else {})
    chain = write_chain(tmp_path, INDEPENDENT, **cfar)
    if looks > 1:
        config = json.loads(chain.read_text())
        config["stages"].insert(2, {"type": "integrate"})
        write_json(chain, config)
    scene = independent_scene(tmp_path, [target(12, PRF / PULSES, 0, swerling=swerling)], channels=looks)
    rows = score(chain, scene, "--sweep", "9,13,4", "--trials", 20000)
    assert [row["cell_snr_db"] for row in rows] == [9, 13]
    for row in rows:
        snr_db = row["sample_snr_db"] + 10 * np.log10(PULSES)
        theory = theory_pd(method, swerling, snr_db, looks)
        print(f"{method}, Swerling {swerling}, {snr_db:.2f} dB: {row['pd']:.4f} against {theory:.4f}")
        assert snr_db == pytest.approx(row["cell_snr_db"], abs=0.03)
        assert row["pd"] == pytest.approx(theory, abs=0.02)
        assert row["theory_pd"] == pytest.approx(theory, abs=0.005)


def test_os_keeps_a_weak_target_that_ca_loses_beside_a_strong_one(tmp_path):
    scene = independent_scene(tmp_path, [target(10, PRF / 4, 14), target(15, PRF / 4, 34)], cpis=500)
    pd = {}
    for method in "os", "ca":
        chain = write_chain(tmp_path, INDEPENDENT, method=method, guard=1, train=8, pfa=PFA)
        pd[method] = [row["pd"] for row in score(run(chain, scene))["targets"]]
    assert pd["os"] == pytest.approx([1, 1], abs=0.01)
    assert pd["ca"] == pytest.approx([0, 1], abs=0.01)


def test_errors_at_25_db_are_under_a_tenth_of_a_cell(tmp_path):
    pulses = 32
    snr_db = 25 - gain_db(np.hamming(PULSE), np.hamming(pulses))
    # Within the band; at and around its edge; and so fast that coupling moves the echo by half a cell.
    bins = [5.3, -9.5, 16, 15.7, -15.6, 8.5 * pulses]
    targets = [target(60.3 + 130.17 * t, doppler * PRF / pulses, snr_db) for t, doppler in enumerate(bins)]
    scene = write_scene(tmp_path, cpis=100, pulses=pulses, samples=850, targets=targets)
    rows = score(run(write_chain(tmp_path, HAMMING, guard=3, pfa=1e-6), scene))["targets"]
    folded = rows.pop()  # 8 or 9 times, each of which leaves its range short by PRF x pulse width cells
    assert (folded["pd"], folded["range_rate_error_cells"]["rms"] < 0.1) == (1, True)
    assert -9 < folded["range_error_cells"]["bias"] / (PRF * RADAR["pulse_width_s"]) < -8
    for row in rows:
        print(row["range_error_cells"], row["range_rate_error_cells"])
        assert row["pd"] == 1
        assert row["range_error_cells"]["rms"] < 0.1
        assert row["range_rate_error_cells"]["rms"] < 0.1


def test_the_example_chain_gives_a_target_one_plot(tmp_path):
    """Each CPI has a target of each strength, in a stretch of range that no other's sidelobes reach."""
    levels, stretch, scenes, cpis = [20, 30, 40, 50, 60], 190, 25, 4
    gain = gain_db(np.hamming(PULSE), signal.windows.chebwin(64, 80))
    random, parts = np.random.default_rng(1), []
    for seed in range(scenes):
        targets = [
            target(
                (t + 0.5) * stretch + random.random(),
                (random.uniform(0.25, 0.75) + random.integers(-2, 2)) * PRF,
                db - gain,
            )
            for t, db in enumerate(levels)
        ]
        scene = write_scene(tmp_path, cpis=cpis, pulses=66, samples=1024, seed=seed, targets=targets)
        radarchain("simulate", scene, "-o", tmp_path / "c.h5", "--backend", "cpu")
        parts.append(read(tmp_path / "c.h5", "iq"))
    radarchain("run", EXAMPLE_CHAIN, write_capture(tmp_path / "c.h5", np.concatenate(parts)), "-o", tmp_path / "r.h5")
    plots, counts = read(tmp_path / "r.h5", "plots"), np.zeros((scenes * cpis, len(levels) + 1))
    np.add.at(counts, (plots["cpi"], plots["range_bin"] // stretch), 1)
    single = np.mean(counts[:, : len(levels)] == 1, axis=0)
    print(single, "missed", np.mean(counts[:, : len(levels)] == 0, axis=0))
    assert single.min() >= 0.95


def test_a_target_is_found_and_scored_in_its_own_beam(tmp_path):
    angles = np.degrees(np.arcsin([-0.5, -0.25, 0, 0.25, 0.5])).tolist()  # each beam is in the others' nulls
    targets = [target(100, 400, -15, angle_deg=angles[4]), target(100, 400, -15, angle_deg=angles[1])]
    targets.append(target(220, -300, -15, angle_deg=angles[3]))
    scene = write_scene(
        tmp_path, {"element_spacing_m": 0.05}, cpis=3, channels=8, pulses=16, samples=360, targets=targets
    )
    chain = write_chain(tmp_path, [{"type": "beamform", "angles_deg": angles}, *HAMMING], guard=3, pfa=1e-8)
    result = run(chain, scene)
    plots = read(result, "plots")
    assert plots[["channel", "range_bin"]].tolist() == 3 * [(1, 100), (3, 220), (4, 100)]
    assert sorted(plots["angle_deg"]) == pytest.approx(sorted(read(result, "truth")["angle_deg"]))
    whole = score(result)
    assert [(row["trials"], row["detected"]) for row in whole["targets"]] == 3 * [(3, 3)]
    assert (whole["maps"], whole["false_plots"], whole["extra_plots"]) == (15, 0, 0)
    assert [(row["trials"], row["detected"]) for row in score(result, "--channel", 3)["targets"]] == [
        (3, 0),
        (3, 0),
        (3, 3),
    ]
    (row,) = score(chain, scene, "--sweep", "25,25,1", "--trials", 5)
    assert row["pd"] == 1
    assert 25 - row["sample_snr_db"] == pytest.approx(
        gain_db(np.ones(8), np.hamming(PULSE), np.hamming(16)) - 0.3, abs=0.3
    )


def test_misses_false_plots_extra_plots_and_errors_are_counted(demo_result, tmp_path):
    path = shutil.copy(demo_result, tmp_path / "r.h5")
    with h5py.File(path, "r+") as file:
        plots, truth = file["plots"][...], file["truth"][...]
        plots["range_m"] = truth["range_m"] + np.where(truth["cpi"] % 2, 7, -1)
        plots["doppler_hz"] = truth["doppler_hz"] + 4
        plots["range_m"][0] += 500  # near nothing
        plots[6] = plots[7]  # a second plot of target 2 takes the place of target 1's
        plots["range_m"][6] += 50
        file["plots"][...] = plots
    result = score(path)
    assert [row["pd"] for row in result["targets"]] == [0.75, 0.75, 1, 1, 1]
    assert (result["pd"], result["false_plots"], result["extra_plots"]) == (0.9, 1, 1)
    row = result["targets"][2]
    assert row["range_error_m"] == pytest.approx({"bias": 3, "rms": 5})
    assert row["range_error_cells"]["rms"] == pytest.approx(5 / (C / 2 / RADAR["bandwidth_hz"]))
    assert row["range_rate_error_mps"]["bias"] == pytest.approx(4 * MPS_PER_HZ)
    assert row["range_rate_error_cells"]["rms"] == pytest.approx(4 / (PRF / 66))
    assert "1 false plots and 1 extra plots" in radarchain("score", path).stdout


def test_a_replay_is_scored_on_the_maps_that_it_had(tmp_path):
    scene = write_scene(tmp_path, cpis=3, channels=3, pulses=16, samples=300, targets=[target(100, 400, -5)])
    chain = write_chain(tmp_path, HAMMING, guard=3)
    part = run(chain, scene, "--tap", "mtd", "--tap-cpis", "0,2", "--tap-channels", "1-2")
    radarchain("run", chain, part, "--from", "mtd", "-o", tmp_path / "again.h5")
    assert [(row["trials"], row["pd"]) for row in (score(part), score(tmp_path / "again.h5"))] == [(9, 1), (4, 1)]
    assert "no such channel" in refusal("score", tmp_path / "again.h5", "--channel", 0)


def test_a_sweep_is_drawn_and_is_the_same_on_both_sides(tmp_path):
    scene = independent_scene(tmp_path, [target(12, 0, 0, swerling=1)], pulses=1)
    sweep = [write_chain(tmp_path, [], guard=1, train=8), scene, "--sweep", "6,24,6"]
    host = score(*sweep, "--backend", "cpu", "-o", tmp_path / "pd.png")
    assert [row["pd"] for row in score(*sweep, "--backend", "opencl")] == pytest.approx(
        [row["pd"] for row in host], abs=0.006
    )
    assert host[0]["pd"] < 0.2 < 0.8 < host[-1]["pd"]
    assert (tmp_path / "pd.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweep_ignores_how_a_capture_would_be_read():
    sweep = ["score", EXAMPLE_CHAIN, EXAMPLE_SCENE, "--sweep", "20,20,1", "--trials", 4, "--backend", "cpu"]
    gated = radarchain(*sweep, "--set", "input.gate_samples=[50,900]", "--set", "input.conjugate=true")
    assert gated.stdout == radarchain(*sweep).stdout
    assert "`input` is ignored" in gated.stderr


def test_what_cannot_be_scored(demo_capture, demo_result, tmp_path):
    bare, sweep = shutil.copy(demo_result, tmp_path / "bare.h5"), [EXAMPLE_CHAIN, EXAMPLE_SCENE, "--sweep"]
    with h5py.File(bare, "r+") as file:
        del file["truth"]
    radarchain("run", EXAMPLE_CHAIN, demo_capture, "--stop-after", "cfar", "-o", tmp_path / "early.h5")
    for arguments, message in [
        ([bare], "has no /truth"),
        ([tmp_path / "early.h5"], "has no /plots"),
        ([demo_capture], "not a result file"),
        ([demo_result, "--trials", 5], "a sweep needs CHAIN.json SCENE.json"),
        (sweep[:2], "need --sweep"),
        ([*sweep, "8,20"], "expected FROM,TO,STEP"),
        ([*sweep, "20,8,1"], "rising levels"),
        ([*sweep, "8,20,1", "--trials", 0], "--trials: expected 1 to"),
        ([EXAMPLE_CHAIN, independent_scene(tmp_path, []), "--sweep", "8,20,1"], "needs a target and noise"),
    ]:
        assert message in refusal("score", *arguments)


# Several curves, and settings for the scene


@pytest.fixture
def small_sweep(tmp_path):
    scene = independent_scene(tmp_path, [target(12, 0, 0)], pulses=1)
    return [write_chain(tmp_path, [], guard=1, train=8, pfa=1e-3), scene, "--sweep", "12,12,1", "--backend", "cpu"]


def test_settings_reach_the_scene_and_the_chain(small_sweep):
    (steady,) = score(*small_sweep)
    for setting in "targets[0].swerling=1", "scene.targets[0].swerling=1":
        (row,) = score(*small_sweep, "--set", setting)
        assert row["theory_pd"] < steady["theory_pd"] - 0.2 and row["pd"] == pytest.approx(row["theory_pd"], abs=0.1)
    for setting in "cfar.pfa=1e-8", "chain.cfar.pfa=1e-8":
        assert score(*small_sweep, "--set", setting)[0]["theory_pd"] < 0.1
    (row,) = score(*small_sweep, "--set", "pulses=2", "--set", "radar.prf_hz=900")
    assert (row["pulses"], row["prf_hz"]) == (2, 900)
    assert score(*small_sweep, "--set", "chain.radar.prf_hz=900")[0]["prf_hz"] == PRF
    assert 'no "3"' in refusal("score", *small_sweep, "--set", "targets[3].swerling=1")


def test_several_chains_and_saved_curves_share_a_picture(small_sweep, tmp_path):
    first, picture = small_sweep[0], tmp_path / "pd.png"
    strict = write_json(tmp_path / "strict.json", json.loads(first.read_text().replace("0.001", "1e-6")))
    rows = score(strict, *small_sweep)
    assert [row["curve"] for row in rows] == [str(strict), str(first)] and rows[0]["pd"] < rows[1]["pd"]
    assert rows[1:] == score(*small_sweep)

    def colours():
        drawn = {colour for _, colour in Image.open(picture).convert("RGB").getcolors(1 << 16)}
        return [colour in drawn for colour in [(0x1F, 0x5F, 0xA8), (0xD6, 0x2F, 0x27), (0x3D, 0x99, 0x70)]]

    saved = write_json(tmp_path / "saved.json", rows)
    radarchain("score", "--overlay", saved, "-o", picture)
    assert colours() == [True, True, False]
    radarchain("score", *small_sweep, "--overlay", saved, "-o", picture)
    assert colours() == [True, True, True]
    for arguments, message in [
        (["--overlay", saved], "name that with -o"),
        (["--overlay", saved, "-o", saved, "--force"], "input"),
        (["--overlay", first, "-o", picture], "expected the list of rows"),
        (["--overlay", write_json(tmp_path / "bad.json", [rows[0] | {"pd": 80}]), "-o", picture], "row 0: expected"),
        ([], "usage"),
    ]:
        assert message in refusal("score", *arguments)
