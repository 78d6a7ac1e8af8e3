"""What results draw on Matplotlib's axes, and how they show themselves in a notebook."""

import json
import re

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import radarchain
from support import EXAMPLE_CHAIN, RADAR, ROOT

EXAMPLES = ROOT / "config" / "examples"
CHAIN = json.loads(EXAMPLE_CHAIN.read_text())
PLAIN = [CHAIN["stages"][0], {"type": "mtd", "window": "hamming"}, *CHAIN["stages"][3:]]
WAVELENGTH_M = 299792458 / RADAR["carrier_hz"]
SCENE = {
    "radar": RADAR,
    "cpis": 2,
    "pulses": 18,
    "samples": 3000,
    "targets": [{"range_m": 90e3, "range_rate_mps": -96, "snr_db": 0}],  # which folds once
}


@pytest.fixture(autouse=True)
def no_window():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def result():
    return radarchain.run(CHAIN, radarchain.simulate(SCENE, backend="cpu"), "cpu", ["mtd", "square_law"])


def brightest(ax):
    """Where the image's peak is drawn, its level, and the width of a pixel."""
    levels, (left, right, bottom, top) = ax.images[0].get_array(), ax.images[0].get_extent()
    row, column = np.unravel_index(levels.argmax(), levels.shape)
    width, height = (right - left) / levels.shape[1], (top - bottom) / levels.shape[0]
    return left + (column + 0.5) * width, bottom + (row + 0.5) * height, levels.max(), width


@pytest.mark.parametrize("name", ["mtd", "square_law"])
def test_a_map_has_its_target_at_full_strength_in_its_place_at_any_zoom(result, name):
    ax = result.plot(name, cpi=1)
    doppler_hz = 2 * 96 / WAVELENGTH_M - RADAR["prf_hz"]
    for limits, widest_m in [(ax.get_xlim(), 600), ((85e3, 95e3), 75)]:
        ax.set_xlim(limits)
        range_m, found_hz, level_db, width_m = brightest(ax)
        assert width_m < widest_m and abs(range_m - 90e3) < width_m and abs(found_hz - doppler_hz) < 50
        assert level_db == pytest.approx(10 * np.log10(result.plots["power"][1]), abs=1e-3)
        assert ax.get_xlim() == limits
    for marks in ax.collections:  # plots and truth
        assert marks.get_offsets()[0].tolist() == pytest.approx([90e3, doppler_hz], abs=30)
    assert len(ax.collections) == 2 and (ax.get_xlabel(), ax.get_ylabel()) == ("range (m)", "Doppler (Hz)")


def test_plots_go_on_the_given_axes_in_the_given_style(result):
    _, ax = pyplot.subplots()
    assert result.plot("plots", ax, cpi=0, marks=False, color="k") is ax and len(ax.figure.axes) == 1
    (points,) = ax.collections
    assert points.get_offsets().tolist() == [list(result.plots[["range_m", "range_rate_mps"]][0])]


def test_what_cannot_be_drawn_is_named(result):
    for arguments, error, message in [
        ({"name": "mti"}, KeyError, "no cube 'mti'"),
        ({"cpi": 7}, KeyError, "no CPI 7"),
        ({"channel": 1}, KeyError, "no channel 1"),
        ({"name": "cpis"}, ValueError, "cpis cannot be drawn"),
    ]:
        with pytest.raises(error, match=message):
            result.plot(**arguments)
    assert not pyplot.get_fignums()


def test_silence_draws_without_complaint():
    silent = {"radar": RADAR, "stages": PLAIN}
    with pytest.warns(radarchain.RadarWarning):
        result = radarchain.run(silent, np.zeros((8, 200), "c8"), "cpu", ["mtd"])
    for name in "mtd", "plots", "detections":
        result.plot(name).figure.canvas.draw()


def test_a_track_is_drawn_along_its_flight():
    radar = RADAR | {"pulse_width_s": 8e-6, "scan_s": 1, "beamwidth_deg": 12}
    target = {"east_m": 6000, "north_m": 7000, "east_mps": 20, "north_mps": 10, "snr_db": 15}
    scene = {"radar": radar, "scans": 5, "pulses": 8, "samples": 96, "targets": [target]}
    stages = [*PLAIN, {"type": "reports"}, {"type": "track"}]
    ax = radarchain.run({"stages": stages}, radarchain.simulate(scene, backend="cpu"), "cpu").plot()
    (line,) = ax.lines
    assert line.get_xydata()[-1] == pytest.approx([6080, 7040], abs=100) and ax.get_aspect() == 1


def test_a_point_cloud_is_drawn_from_above_or_in_three_dimensions():
    capture = radarchain.simulate(EXAMPLES / "fmcw-scene.json", set={"cpis": 1}, backend="cpu")
    stages = json.loads((EXAMPLES / "fmcw.json").read_text())["stages"]
    stages = [*stages[:3], {"type": "integrate"}, *stages[3:], {"type": "angle"}]
    result = radarchain.run({"stages": stages}, capture, "cpu")
    assert result.plot().name == "3d"
    points, truth = result.plot(ax=pyplot.subplots()[1]).collections
    assert np.abs(points.get_offsets() - truth.get_offsets()).max() < 0.3
    assert points.get_offsets()[0].tolist() == pytest.approx([-1.34, 2.87], abs=0.1)  # 3.2 m, -25 and 8 degrees


def test_names_stay_text_in_a_notebook_and_in_a_picture(tmp_path):
    name = r"<img src=x> $\bad$"
    small = SCENE | {"samples": 200, "targets": [{"range_m": 9e3, "range_rate_mps": -21, "snr_db": 0}]}
    capture = radarchain.simulate(small, tmp_path / f"{name}.h5", backend="cpu")
    stored = radarchain.run(CHAIN, capture, "cpu", ["mtd"], output=tmp_path / f"{name}-result.h5")
    stored.warnings.append(name)
    curves = radarchain.sweep({name: CHAIN}, small, [10, 20], 2, backend="cpu")
    for shown in capture, radarchain.init(capture), stored, radarchain.compare(stored, stored), curves:
        assert "&lt;img src=x&gt;" in shown._repr_html_() and "<img" not in shown._repr_html_()
    for shown in radarchain.score(stored), radarchain.probe(CHAIN, capture, target=0, backend="cpu"):
        assert "<table>" in shown._repr_html_() and "{" not in repr(shown)
    curves.plot().figure.canvas.draw()


@pytest.mark.lengthy
def test_the_manual_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    exec("".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "analysis.md").read_text(), re.DOTALL)), {})
