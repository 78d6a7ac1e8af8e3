"""Angles and point clouds, from echoes made here from first principles. The wavelength is 1 m."""

import json
import re

import numpy as np
import pytest

from support import PATHS, ROOT, noise, radarchain, read, refusal, write_capture, write_json

RADAR = {"carrier_hz": 299792458, "sample_rate_hz": 1e6, "prf_hz": 1000}
PULSES, APART = 16, 8  # a target in every eighth column
MTD, SQUARE, INTEGRATE = {"type": "mtd", "window": "none"}, {"type": "square_law"}, {"type": "integrate"}
PLOTS = [{"type": "cfar", "guard": 1, "train": 6, "rank": 6, "scale": 30}, {"type": "plots"}]
CHAIN = [MTD, SQUARE, INTEGRATE, *PLOTS, {"type": "angle"}]


class Array:
    """Receivers and transmitters at x + jz, of which the latter take even turns."""

    def __init__(self, receivers, transmitters=(0,)):
        self.receivers, self.transmitters = np.array(receivers, complex), np.array(transmitters, complex)
        self.places = np.add.outer(self.transmitters, self.receivers).ravel()
        self.step_s = 1 / (RADAR["prf_hz"] * len(transmitters))
        self.delays_s = self.step_s * np.repeat(range(len(transmitters)), len(receivers))

    def config(self, stages=CHAIN):
        lists = {"element_positions_m": self.receivers, "transmitter_positions_m": self.transmitters}
        radar = {key: [[p.real, p.imag] if p.imag else p.real for p in places] for key, places in lists.items()}
        radar["transmitter_step_s"] = self.delays_s[-1] and self.step_s
        return {"radar": radar, "input": {"transmitters": len(self.transmitters)}, "stages": stages}

    def phases(self, angle_deg, elevation_deg):
        angle, elevation = np.radians(angle_deg), np.radians(elevation_deg)
        return 2 * np.pi * (self.places.real * np.sin(angle) * np.cos(elevation) + self.places.imag * np.sin(elevation))

    def echo(self, angle_deg, elevation_deg=0, doppler_hz=125, snr_db=40):
        """Channels x pulses, with that SNR in the nearest Doppler bin of each channel."""
        times_s = self.delays_s[:, None] + np.arange(PULSES) / RADAR["prf_hz"]
        x = np.exp(1j * self.phases(angle_deg, elevation_deg)[:, None] + 2j * np.pi * doppler_hz * times_s)
        return x * 10 ** (snr_db / 20) / abs(np.fft.fft(x[0], norm="ortho")).max()

    def bound_deg(self, angle_deg, elevation_deg, snr_db):
        """From the Fisher information of the phases' slopes, less the common part that the echo's phase hides."""
        slopes = [
            (self.phases(angle_deg + a, elevation_deg + e) - self.phases(angle_deg - a, elevation_deg - e)) / 2e-4
            for a, e in ([(1e-4, 0), (0, 1e-4)] if self.places.imag.any() else [(1e-4, 0)])
        ]
        information = 2 * 10 ** (snr_db / 10) * len(self.places) * np.atleast_2d(np.cov(slopes, bias=True))
        return np.sqrt(np.diag(np.linalg.inv(information)))


LINE = Array(np.arange(8) / 2)
IN_TURN = Array(np.arange(4) / 2, [0, 2, 4])
RAISED = Array(np.arange(4) / 2, [0, 1 + 0.5j, 2])  # as on many boards
ARRAYS = {
    "pair": Array([0, 0.5]),
    "line": LINE,
    "sparse": Array([0, 0.5, 2, 4.5, 5.5]),
    "square": Array(np.add.outer(np.arange(4) / 2, 0.5j * np.arange(4)).ravel()),
    "in turn": IN_TURN,
    "raised": RAISED,
}


def capture(folder, echoes):
    samples = noise(1, len(echoes[0]), PULSES, APART * (len(echoes) + 2)) / np.float32(np.sqrt(2))
    samples[0, :, :, APART:-APART:APART] += np.stack(echoes, -1)
    return write_capture(folder / "capture.h5", samples, attributes=RADAR)


def run(folder, config, *options, path="cpu"):
    """The plots in the targets' columns, and the warnings."""
    chain, result = write_json(folder / "chain.json", config), folder / "result.h5"
    done = radarchain("run", chain, folder / "capture.h5", "-o", result, *PATHS[path], *options)
    plots = read(result, "plots")
    return plots[plots["range_bin"] % APART == 0], re.findall(r"warning: (?:angle|beamform): (.*)", done.stderr)


@pytest.mark.lengthy
@pytest.mark.parametrize("name", ARRAYS)
@pytest.mark.parametrize("snr_db", [15, 45])
def test_errors_are_near_the_bound(tmp_path, name, snr_db):
    """Dopplers are anywhere between bins. With 300 trials, an RMS is good to 4%."""
    array, rng = ARRAYS[name], np.random.default_rng(snr_db)
    truth = np.stack([rng.uniform(-55, 55, 300), rng.uniform(-25, 25, 300) * array.places.imag.any()], 1)
    capture(tmp_path, [array.echo(*direction, rng.uniform(-500, 500), snr_db) for direction in truth])
    plots, warnings = run(tmp_path, array.config(), "--set", "cfar.scale=12", "--set", "plots.resolve=false")
    truth = truth[plots["range_bin"] // APART - 1]
    strongest = [
        own[plots["power"][own].argmax()] for own in map(np.flatnonzero, np.unique(truth[:, :1], axis=0) == truth[:, 0])
    ]
    plots, truth = plots[strongest], truth[strongest]
    bounds = np.array([array.bound_deg(*direction, snr_db) for direction in truth]).T
    assert len(plots) > 290 and not warnings
    for column, true, bound in zip(["angle_deg", "elevation_deg"], truth.T, bounds, strict=False):
        assert 0.85 < np.sqrt(np.mean(((plots[column] - true) / bound) ** 2)) < 1.2
    assert np.median(plots["sigma_angle_deg"] / bounds[0]) == pytest.approx(1, abs=0.1)
    assert not (plots["flags"] & 32).any()


@pytest.mark.parametrize("path", PATHS)
def test_a_planar_array_gives_a_point_cloud(tmp_path, path):
    truth = np.array([[-50, 20], [0, 0], [33, -12]])
    capture(tmp_path, [RAISED.echo(*direction, -310, 60) for direction in truth])
    run(tmp_path, RAISED.config(), "--csv", tmp_path / "points.csv", "--set", "mtd.fft_size=32", path=path)
    points = np.genfromtxt(tmp_path / "points.csv", delimiter=",", names=True)
    angle, elevation = np.radians(truth.T)
    places = [np.sin(angle) * np.cos(elevation), np.cos(angle) * np.cos(elevation), np.sin(elevation)]
    np.testing.assert_allclose([points[name] / points["range_m"] for name in ("x_m", "y_m", "z_m")], places, atol=1e-3)


def test_only_measured_angles_add_columns_and_any_form_replaces_another(tmp_path):
    capture(tmp_path, [RAISED.echo(10)])
    csv, headings = tmp_path / "points.csv", []
    for config in RAISED.config(), IN_TURN.config(), IN_TURN.config(CHAIN[:-1]), RAISED.config():
        run(tmp_path, config, "--csv", csv)
        headings.append(csv.read_text().split()[0])
    assert headings[1] == headings[2] + ",sigma_angle_deg,angle_fit,doppler_folds,x_m,y_m"
    assert headings[0] == headings[2] + ",sigma_angle_deg,angle_fit,doppler_folds,elevation_deg,x_m,y_m,z_m"


@pytest.mark.parametrize("array", [IN_TURN, RAISED, Array(np.arange(4) / 2, [0, 2])])
def test_folded_dopplers_are_found(tmp_path, array):
    reach_hz = 500 * len(array.transmitters)
    dopplers_hz = np.array([0, 495, -495, 520, -700, 0.95 * reach_hz, -0.95 * reach_hz])
    capture(tmp_path, [array.echo(-25, 0, hz, 25) for hz in dopplers_hz])
    plots, _ = run(tmp_path, array.config(), "--set", "mtd.window=hamming")
    np.testing.assert_allclose(plots["doppler_hz"] + 1000 * plots["doppler_folds"], dopplers_hz, atol=5)
    np.testing.assert_allclose(plots["angle_deg"], -25, atol=0.6)
    plots, _ = run(tmp_path, array.config(), "--set", "mtd.window=hamming", "--set", "angle.doppler_span=1")
    assert list(plots["flags"] & 32 > 0) == list(abs(dopplers_hz) > 500) and not plots["doppler_folds"].any()


@pytest.mark.parametrize("path", ["cpu", "fused"])
def test_a_weak_target_at_half_the_prf_is_not_thrown_off_by_the_side_that_noise_picks(tmp_path, path):
    """The wrong side moves the angle by about 10 degrees, and the bound is 0.6."""
    capture(tmp_path, [IN_TURN.echo(20, 0, 499, 6)] * 60)
    plots, _ = run(tmp_path, IN_TURN.config(), "--set", "cfar.scale=3", path=path)
    plots = plots[abs(plots["doppler_hz"]) > 450]
    assert len(plots) > 40 and (plots["doppler_hz"] < 0).sum() > 10
    assert (abs(plots["angle_deg"] - 20) > 2).sum() <= 2


def test_of_two_targets_in_a_cell_the_stronger_is_given_and_flagged(tmp_path):
    capture(tmp_path, [IN_TURN.echo(30) + 0.6 * IN_TURN.echo(-10), IN_TURN.echo(30)])
    plots, _ = run(tmp_path, IN_TURN.config())
    np.testing.assert_allclose(plots["angle_deg"], 30, atol=1)
    np.testing.assert_allclose(plots["angle_fit"], [1 / 1.36, 1], atol=0.03)
    assert list(plots["flags"] & 32) == [32, 0]
    probed = radarchain(
        "probe", tmp_path / "chain.json", tmp_path / "capture.h5", "--range-bin", APART, "--doppler-bin", 2
    )
    assert re.search(r"angle (29|30)\.\d\d deg.*explains only 7\d%", probed.stdout)


def test_calibration_from_a_file_undoes_gains_and_leaves_out_a_dead_channel(tmp_path):
    gains = np.array([1, 0.7j, -1.2, 1, 0.9 - 0.5j, 1j, 1, -0.8j])
    capture(tmp_path, [LINE.echo(17) * np.where(np.arange(8) == 3, 0, gains)[:, None]])
    np.save(tmp_path / "factors.npy", np.where(np.arange(8) == 3, 0, 1 / gains))
    assert run(tmp_path, LINE.config())[0]["flags"] & 32
    (plot,), _ = run(tmp_path, LINE.config([*CHAIN[:-1], {"type": "angle", "calibration": {"file": "factors.npy"}}]))
    assert plot["angle_deg"] == pytest.approx(17, abs=0.1) and plot["angle_fit"] > 0.999


@pytest.mark.parametrize(
    "stages, options",
    [
        ([{"type": "mti", "pulses": 2}, MTD | {"window": "hamming"}, *CHAIN[1:]], []),
        ([MTD, {"type": "beamform", "angles_deg": 35}, *CHAIN[1:]], []),
        (CHAIN, ["--set", "input.channels=1,2,4,7,8,11"]),
        (CHAIN, ["--set", "input.invert_doppler=true"]),
        ([*CHAIN, {"type": "binary_integration", "m": 1, "n": 1}], []),
    ],
)
def test_other_chains_give_the_same_angle(tmp_path, stages, options):
    capture(tmp_path, [IN_TURN.echo(38, 0, 375)])
    (plot,), _ = run(tmp_path, IN_TURN.config(stages), *options)
    assert plot["angle_deg"] == pytest.approx(38, abs=0.1)
    assert plot["x_m"] == pytest.approx(plot["range_m"] * np.sin(np.radians(38)), rel=0.003)


def test_without_integration_each_channel_has_its_plot(tmp_path):
    capture(tmp_path, [LINE.echo(-20)])
    plots, warnings = run(tmp_path, LINE.config([MTD, SQUARE, *CHAIN[3:]]))
    np.testing.assert_allclose(plots["angle_deg"], [-20] * 8, atol=0.1)
    assert "put integrate before cfar" in warnings[0]


@pytest.mark.parametrize("ending", [["track"], ["reports", "track"]])
def test_tracks_follow_the_measured_angle(tmp_path, ending):
    samples = noise(8, 8, PULSES, 40)
    samples[..., 20] += LINE.echo(-30, 0, 0)
    write_capture(tmp_path / "capture.h5", samples, attributes=RADAR | {"bandwidth_hz": 1e6, "pulse_width_s": 1e-6})
    run(tmp_path, LINE.config(CHAIN + [{"type": name} for name in ending]))
    last = read(tmp_path / "result.h5", "tracks")[-1]
    assert last["status"] == 1
    assert np.degrees(np.arctan2(last["east_m"], last["north_m"])) == pytest.approx(-30, abs=0.2)


def test_ambiguous_angles_are_reported_and_the_nearest_to_broadside_is_given(tmp_path):
    wide = Array(np.arange(4))
    capture(tmp_path, [wide.echo(20), wide.echo(45)])
    plots, warnings = run(tmp_path, wide.config())
    np.testing.assert_allclose(plots["angle_deg"], [20, np.degrees(np.arcsin(np.sqrt(0.5) - 1))], atol=0.1)
    assert "angles beyond 30 degrees ambiguous" in warnings[0]
    assert not run(tmp_path, wide.config(), "--set", "angle.max_angle_deg=30")[1]
    assert "elevations beyond 14.4 degrees" in run(tmp_path, Array([0, 0.5, 2j, 0.5 + 2j]).config())[1][0]


@pytest.mark.parametrize(
    "places, angle_deg, lobe",
    [(np.arange(4), 20, "-41.1"), (0.6 * np.arange(4), 0, None), ([0, 1, 2.5, 4.25], 20, None)],
)
def test_beamform_reports_a_grating_lobe(tmp_path, places, angle_deg, lobe):
    capture(tmp_path, [Array(places).echo(0)])
    _, warnings = run(tmp_path, Array(places).config([{"type": "beamform", "angles_deg": angle_deg}, SQUARE, *PLOTS]))
    assert [warning.split("has a grating lobe at ")[1] for warning in warnings] == ([lobe] if lobe else [])


@pytest.mark.parametrize("path", ["cpu", "fused"])
def test_beamform_keeps_a_movers_gain_after_mtd_and_warns_before(tmp_path, path):
    shuffled, beam = Array(np.arange(4) / 2, [0, 4, 2]), {"type": "beamform", "angles_deg": 25, "window": "hamming"}
    capture(tmp_path, [shuffled.echo(25, 0, -437.5, 60)])
    (plot,), warnings = run(tmp_path, shuffled.config([MTD, beam, SQUARE, *PLOTS]), path=path)
    taper = np.hamming(12)
    assert plot["power"] == pytest.approx(1e6 * taper.sum() ** 2 / (taper**2).sum(), rel=0.003) and not warnings
    assert "only after mtd" in run(tmp_path, shuffled.config([beam, MTD, SQUARE, *PLOTS]))[1][0]


@pytest.mark.parametrize(
    "settings, message",
    [
        (["radar.element_positions_m=null"], "needs radar.element_spacing_m or radar.element_positions_m"),
        (["radar.element_positions_m=[0,1,2]"], "has 3 positions, but the input has 4 receivers"),
        (["radar.transmitter_positions_m=null"], "give radar.transmitter_positions_m too"),
        (["input.transmitters=1"], 'name their axis "transmitter"'),
        (
            ["radar.element_positions_m=[[0,0],[0,1],[0,2],[0,3]]", "radar.transmitter_positions_m=[0,0,0]"],
            "not along x",
        ),
        (["radar.element_positions_m=[0,1e6,2e6,3e6]"], "positions are in metres"),
        (["angle.calibration=[1,1]"], "has 2 factors, but the array has 12 channels"),
        ([f"angle.calibration={[[1] * 3] * 4}"], "or 3 x 4 for transmitters by receivers"),
        ([f"angle.calibration={[0] * 12}"], "fewer than 2 channels"),
        (["input.channels=[2]"], "needs at least 2 channels, but is given 1"),
        (["angle.iq=input"], "does not have the cells"),
        ([f"stages={json.dumps([{'type': 'beamform', 'angles_deg': [0, 9]}, *CHAIN])}"], "just before square_law"),
    ],
)
def test_refusals(tmp_path, settings, message):
    chain, source = write_json(tmp_path / "chain.json", IN_TURN.config()), capture(tmp_path, [IN_TURN.echo(0)])
    assert message in refusal("plan", chain, source, *(f"--set={setting}" for setting in settings))


def test_steering_a_single_channel_gets_a_warning(tmp_path):
    config = {"radar": {"element_spacing_m": 0.05}, "stages": [{"type": "beamform", "angles_deg": 20}]}
    source = write_capture(tmp_path / "capture.h5", np.ones((8, 4, 16), "c8"), attributes=RADAR)
    done = radarchain(
        "run", write_json(tmp_path / "chain.json", config), source, "-o", tmp_path / "r.h5", *PATHS["cpu"]
    )
    assert "a single channel cannot be steered" in done.stderr


def test_init_score_compare_and_replay_on_a_simulated_board(tmp_path):
    source, chain, result = tmp_path / "board.h5", tmp_path / "chain.json", tmp_path / "result.h5"
    radarchain("simulate", ROOT / "config/examples/fmcw-scene.json", "-o", source, "--set", "pulses=32", *PATHS["cpu"])
    radarchain("init", source, "--fmcw", "-o", chain)
    types = [stage["type"] for stage in json.loads(chain.read_text())["stages"]]
    assert types == ["range_fft", "mtd", "square_law", "integrate", "cfar", "plots", "angle"]
    radarchain("run", chain, source, "-o", result, "--tap", "mtd", *PATHS["cpu"])
    score = json.loads(radarchain("score", result, "--json").stdout)
    assert score["pd"] == 1
    for errors in score["angle_error_deg"], score["elevation_error_deg"]:
        assert 0.4 < errors["rms"] / errors["bound"] < 1.8  # of only 16 plots
    radarchain("compare", chain, source, "--set", "input.cpis=0")
    again, turned = tmp_path / "again.h5", tmp_path / "turned.h5"
    radarchain("run", chain, result, "--from", "mtd", "-o", again, *PATHS["cpu"])
    assert read(again, "plots").tobytes() == read(result, "plots").tobytes()
    radarchain("run", chain, result, "--from", "mtd", "-o", turned, "--set", "angle.max_angle_deg=20", *PATHS["cpu"])
    assert "differ in direction" in radarchain("compare", result, turned, status=1).stdout
