"""`plot`, judged by the pixels of its pictures."""

import os
import shutil

import h5py
import numpy as np
import pytest
from PIL import Image

from support import EXAMPLE_CHAIN, EXAMPLE_SCENE, RADAR, radarchain, read, refusal, write_capture, write_json

DARKEST, LIGHTEST, NAN, INFINITE = (7, 11, 30), (255, 246, 140), (255, 0, 255), (138, 138, 138)
FRAME, DETECTION, THRESHOLD, LEVEL = (93, 104, 119), (255, 59, 48), (214, 47, 39), (31, 95, 168)
WHITE, TRUTH = (255, 255, 255), (255, 157, 46)
BIN_M = 299792458 / 2 / RADAR["sample_rate_hz"]


@pytest.fixture
def plot(tmp_path):
    """Draws a picture, and gives the pixels inside its frame."""

    def draw(result, *options):
        radarchain("plot", result, "-o", tmp_path / "out.png", *options)
        pixels = np.asarray(Image.open(tmp_path / "out.png").convert("RGB")).astype(int)
        outline = (pixels == FRAME).all(axis=2)
        top, bottom = np.flatnonzero(outline.mean(axis=1) > 0.4)
        left, right = np.flatnonzero(outline[top:bottom].mean(axis=0) > 0.6)[:2]
        return pixels[top + 1 : bottom, left + 1 : right]

    return draw


def where(pixels, colour, tolerance=0):
    """The (y, x) of each pixel of a colour."""
    return np.argwhere(np.abs(pixels - colour).max(axis=2) <= tolerance)


def run(folder, samples, *options, stages=({"type": "square_law"},), name="result", attributes=RADAR):
    capture = write_capture(folder / "capture.h5", samples.astype("c8"), attributes=attributes)
    chain = write_json(folder / "chain.json", {"version": 1, "stages": stages})
    radarchain("run", chain, capture, "-o", folder / f"{name}.h5", "--backend", "cpu", *options)
    return folder / f"{name}.h5"


def run_demo(capture, folder, *options):
    radarchain("run", EXAMPLE_CHAIN, capture, "-o", folder / "result.h5", "--backend", "cpu", *options)
    return folder / "result.h5"


def demo_pixel(pixels, range_m, doppler_hz):
    column, row = (range_m - 6000) / BIN_M, (doppler_hz / 1500 * 64 + 32.5) % 64
    return np.array([(1 - row / 64) * pixels.shape[0], (column + 0.5) / 1024 * pixels.shape[1]])


def centre_near(points, place):
    near = points[np.abs(points - place).max(axis=1) < 20]
    return (near.min(axis=0) + near.max(axis=0) + 1) / 2


@pytest.mark.parametrize(
    "shape, cell", [((4, 30000), (1, 0)), ((4, 30000), (2, 17777)), ((4, 30000), (3, 29999)), ((3000, 2000), (901, 77))]
)
def test_one_cell_survives_shrinking_at_the_right_pixel(tmp_path, plot, shape, cell):
    samples = np.ones(shape)
    samples[cell] = 100
    pixels = plot(run(tmp_path, samples))
    (height, width), bright = pixels.shape[:2], where(pixels, LIGHTEST)
    assert set(bright[:, 1]) == {int((cell[1] + 0.5) / shape[1] * width)}
    assert bright[:, 0].mean() + 0.5 == pytest.approx((1 - (cell[0] + 0.5) / shape[0]) * height, abs=0.51)


def test_one_cell_survives_in_a_cut_that_finds_its_row(tmp_path, plot):
    samples = np.ones((4, 30000))
    samples[2, 17777] = 100
    result = run(tmp_path, samples)
    pixels = plot(result, "--cut")
    spike = where(pixels[: len(pixels) // 4], LEVEL, 60)
    assert spike[:, 1].mean() == pytest.approx(17777 / 30000 * pixels.shape[1], abs=1.5)
    assert np.ptp(where(plot(result, "--doppler-bin", 1), LEVEL, 120)[:, 0]) <= 2


def test_colour_is_linear_in_decibels_over_the_dynamic_range(tmp_path, plot):
    levels_db = np.array([[0, -10, -20, -40, -50, -70]])
    pixels = plot(run(tmp_path, 10 ** (levels_db / 20)), "--dynamic-range", 50)
    colours = pixels[0, ((np.arange(6) + 0.5) / 6 * pixels.shape[1]).astype(int)]
    expected = [LIGHTEST, (155, 211, 90), (35, 163, 150), (23, 48, 107), DARKEST, DARKEST]
    np.testing.assert_allclose(colours, expected, atol=1)


def test_range_window_size_cpi_and_channel(tmp_path, plot):
    samples = np.zeros((3, 2, 1, 100))
    samples[2, 1, 0, 42] = 1
    result = run(tmp_path, samples, "--tap-cpis", "1-2")
    window = ["--range-m", f"{6000 + 40 * BIN_M},{6000 + 49 * BIN_M}", "--width", 682, "--height", 300]
    pixels = plot(result, "--cpi", 2, "--channel", 1, *window)
    assert Image.open(tmp_path / "out.png").size == (682, 300)
    assert set(where(pixels, LIGHTEST)[:, 1]) == set(range(100, 150))
    for options in [], ["--cpi", 2], ["--channel", 1]:
        assert (plot(result, *options) == DARKEST).all()
    assert "do not include CPI 0" in refusal("plot", result, "-o", tmp_path / "x.png", "--cpi", 0)


def test_plots_are_ringed_where_the_table_has_them(demo_result, plot):
    pixels, plots = plot(demo_result, "--cpi", 2), read(demo_result, "plots")
    assert (plots["cpi"] == 2).sum() == 5
    for found in plots[plots["cpi"] == 2]:
        place = demo_pixel(pixels, found["range_m"], found["doppler_hz"])
        np.testing.assert_allclose(centre_near(where(pixels, WHITE, 60), place), place, atol=1.5)


def test_truth_is_folded_into_the_doppler_interval(tmp_path, plot):
    targets = [{"range_m": 30000, "range_rate_mps": -95, "snr_db": -60}]
    scene = {"version": 1, "radar": RADAR, "cpis": 1, "pulses": 66, "samples": 1024, "seed": 1, "targets": targets}
    radarchain("simulate", write_json(tmp_path / "scene.json", scene), "-o", tmp_path / "capture.h5")
    pixels = plot(run_demo(tmp_path / "capture.h5", tmp_path, "--tap", "mtd"))
    place = demo_pixel(pixels, 30000, 95 * 2 * 3e9 / 299792458 - 1500)
    np.testing.assert_allclose(centre_near(where(pixels, TRUTH, 40), place), place, atol=1.5)


def test_the_cfar_stage_marks_each_detection(demo_result, plot):
    pixels, detections = plot(demo_result, "--stage", "cfar"), read(demo_result, "detections")
    marked, detections = where(pixels, DETECTION), detections[detections["cpi"] == 0]
    assert 0 < len(marked) <= 9 * len(detections)
    for found in detections:
        place = demo_pixel(pixels, 6000 + found["range_bin"] * BIN_M, found["doppler_bin"] * 1500 / 64)
        assert np.abs(marked - place).max(axis=1).min() <= 1


def test_a_cut_crosses_its_threshold_only_at_the_strongest_plot(demo_result, plot):
    pixels, plots = plot(demo_result, "--cut"), read(demo_result, "plots")
    best = max(plots[plots["cpi"] == 0], key=lambda found: found["snr_db"])
    threshold, level = where(pixels, THRESHOLD, 40), where(pixels, LEVEL, 50)
    assert len(set(threshold[:, 1])) > 0.9 * pixels.shape[1]
    above = level[level[:, 0] < threshold[:, 0].min(), 1]
    assert len(above) and np.abs(above - demo_pixel(pixels, best["range_m"], 0)[1]).max() < 4
    folded = best["range_rate_mps"] + 2 * 1500 * 299792458 / 6e9
    assert (plot(demo_result, "--doppler-bin", best["doppler_bin"]) == pixels).all()
    assert (plot(demo_result, "--range-rate-mps", folded) == pixels).all()
    assert (plot(demo_result, "--doppler-bin", -5) != pixels).any()


def test_every_stage_is_drawn_and_the_default_is_the_power(demo_result, plot):
    names = ["input", "pulse_compression", "mti", "mtd", "cfar", "cfar/noise", "cfar/threshold"]
    assert len({plot(demo_result, "--stage", name, "--cut").tobytes() for name in names}) == len(names)
    *others, noise, threshold = [plot(demo_result, "--stage", name).tobytes() for name in names]
    assert len({*others, noise}) == len({*others, threshold}) == len(names) - 1  # those two differ only in scale
    assert (plot(demo_result) == plot(demo_result, "--stage", "square_law")).all()
    assert (plot(demo_result) == plot(demo_result, "--stage", "plots")).all()


def test_the_threshold_is_the_noise_map_on_a_higher_scale(demo_result, plot, tmp_path):
    maps, bars = [], []
    for name in "cfar/noise", "cfar/threshold":
        maps.append(plot(demo_result, "--stage", name))
        bars.append(np.asarray(Image.open(tmp_path / "out.png"))[100:-100, -120:])
    width = maps[0].shape[1]  # near the ends of a row, each column has a scale of its own
    assert (maps[0] == maps[1])[:, width // 20 : width * 17 // 20].mean() > 0.999
    assert (bars[0] != bars[1]).any()


def test_a_difference_shows_an_error_of_phase(tmp_path, plot):
    samples = np.ones((1, 10), "c8")
    first = run(tmp_path, samples, "--tap", "input", name="first")
    samples[0, 3] = 1j
    second = run(tmp_path, samples, "--tap", "input", name="second")
    pixels = plot(first, "--minus", second, "--stage", "input")
    assert set((where(pixels, LIGHTEST)[:, 1] + 0.5) * 10 // pixels.shape[1]) == {3}
    assert (plot(first, "--minus", second) == DARKEST).all()
    other = run(tmp_path, np.ones((2, 10)), name="other")
    assert "2 pulse x 10 range" in refusal("plot", first, "-o", tmp_path / "x.png", "--minus", other)


def test_ignored_zones_are_grey_and_no_difference(demo_capture, tmp_path, plot):
    result = run_demo(demo_capture, tmp_path, "--tap", "cfar", "--set", "cfar.ignore_doppler_bins=1")
    pixels = plot(result, "--stage", "cfar/threshold")
    assert (pixels == INFINITE).all(axis=2).mean() == pytest.approx(3 / 64, abs=0.003)
    pixels = plot(result, "--stage", "cfar/threshold", "--minus", result)
    assert (pixels == DARKEST).all(axis=2).mean() > 0.99


def test_nan_and_infinity_survive_shrinking(tmp_path, plot):
    result = run(tmp_path, np.ones((1, 30000)))
    with h5py.File(result, "r+") as file:
        file["stages/square_law"][0, 0, 0, [3000, 15010]] = np.nan, np.inf
    pixels = plot(result)
    assert set(where(pixels, NAN)[:, 1]) == {int(3000.5 / 30000 * pixels.shape[1])}
    assert set(where(pixels, INFINITE)[:, 1]) == {int(15010.5 / 30000 * pixels.shape[1])}
    assert set(where(plot(result, "--cut"), NAN)[:, 1]) == {int(3000.5 / 30000 * 1172)}


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 1)])
@pytest.mark.parametrize("level, colour", [(0, DARKEST), (1, LIGHTEST)])
def test_flat_and_thin_maps_of_an_unknown_radar(tmp_path, plot, shape, level, colour):
    result = run(tmp_path, np.full(shape, level), attributes={})
    assert (plot(result) == colour).all()
    assert len(where(plot(result, "--cut"), LEVEL, 120))
    assert "sample_rate_hz" in refusal("plot", result, "-o", tmp_path / "x.png", "--range-m", "0,1")


def test_a_path_need_not_be_utf8(demo_result, tmp_path, plot):
    path = shutil.copy(demo_result, tmp_path / os.fsdecode(b"\xff\xfe" + b"long" * 55 + b".h5"))
    assert (plot(path) == plot(demo_result)).all()


def test_what_is_not_stored_is_refused_with_its_tap(demo_capture, tmp_path, plot):
    result, out = run_demo(demo_capture, tmp_path), tmp_path / "x.png"
    for options, tap in (["--cut"], "square_law"), (["--stage", "mtd"], "mtd"), (["--stage", "cfar/noise"], "cfar"):
        assert refusal("plot", result, "-o", out, *options).endswith(f"--tap {tap}")
    result = run_demo(demo_capture, tmp_path, "--tap", "square_law")
    assert refusal("plot", result, "-o", out, "--stage", "cfar", "--cut").endswith("--tap cfar")
    assert len(where(plot(result, "--cut"), THRESHOLD, 20)) == 0


@pytest.mark.parametrize(
    "options, message",
    [
        (["--stage", "doppler"], 'no stage is named "doppler"'),
        (["--stage", "cfar/floor"], "it has noise, threshold"),
        (["--stage", "input/noise"], 'no map called "noise"'),
        (["--channel", 1], "do not include channel 1"),
        (["--doppler-bin", 32], "from -32 to 31"),
        (["--doppler-bin", 0.5], "whole number"),
        (["--doppler-bin", 1, "--range-rate-mps", 1], "not both"),
        (["--stage", "mti", "--range-rate-mps", 1], "has pulses"),
        (["--range-m", "9000"], "FROM,TO"),
        (["--range-m", "9000,8000"], "FROM,TO"),
        (["--range-m", "0,100"], "covers only 5962.5"),
        (["--dynamic-range", 0], "--dynamic-range"),
        (["--width", 10], "--width"),
        (["--height", 100000], "--height"),
        (["--minus", EXAMPLE_SCENE], "scene.json"),
    ],
)
def test_a_refusal_leaves_an_earlier_picture(demo_result, tmp_path, options, message):
    out = tmp_path / "out.png"
    out.write_text("earlier")
    assert message in refusal("plot", demo_result, "-o", out, "--force", *options)
    assert out.read_text() == "earlier" and list(tmp_path.iterdir()) == [out]


def test_inputs_are_not_overwritten(demo_result, tmp_path):
    other = shutil.copy(demo_result, tmp_path / "other.h5")
    assert "overwrite" in refusal("plot", other, "-o", other)
    assert "overwrite" in refusal("plot", demo_result, "--minus", other, "-o", other)
    assert "-o FILE" in refusal("plot", demo_result)
