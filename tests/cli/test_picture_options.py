"""`plot`: file formats, limits, colours and aspect, the picture of plots alone, and spectrograms."""

import xml.etree.ElementTree as ET

import h5py
import numpy as np
import pytest
from PIL import Image

from support import EXAMPLE_CHAIN, RADAR, noise, radarchain, read, refusal, write_capture, write_json

FRAME, LIGHTEST = (93, 104, 119), (255, 246, 140)
BIN_M = 299792458 / 2 / RADAR["sample_rate_hz"]
PRF_HZ = RADAR["prf_hz"]
MTD = [{"type": "mtd", "window": "hann"}, {"type": "square_law"}]


def run(folder, samples, stages, *options, datasets=None):
    capture = write_capture(folder / "capture.h5", samples.astype("c8"))
    with h5py.File(capture, "a") as file:
        file.update(datasets or {})
    chain = write_json(folder / "chain.json", {"stages": stages})
    radarchain("run", chain, capture, "-o", folder / "result.h5", "--backend", "cpu", *options)
    return folder / "result.h5"


def whole_picture(result, *options):
    radarchain("plot", result, "-o", result.with_name("out.png"), *options)
    return np.asarray(Image.open(result.with_name("out.png")).convert("RGB")).astype(int)


def framed(result, *options):
    """The pixels inside the frame, whose top left corner is always in one place."""
    pixels = whole_picture(result, *options)[62:, 78:]
    outline = (pixels == FRAME).all(axis=2)
    return pixels[: np.argmax(outline[:, :60].mean(axis=1) > 0.7), : np.argmax(outline[:60].mean(axis=0) > 0.7)]


def place_of(pixels, colour):
    """Where a colour lies, as shares of the way across and up."""
    y, x = np.argwhere((pixels == colour).all(axis=2)).mean(axis=0) + 0.5
    return x / pixels.shape[1], 1 - y / pixels.shape[0]


@pytest.fixture(scope="module")
def tone(tmp_path_factory):
    """In range bin 30 and Doppler bin 4 of 16, where it is 20 dB over a floor of 0 dB. That range has nothing else."""
    x = np.zeros((16, 100), complex)
    x[0] = 4
    x[:, 30] = 2.5 * np.exp(2j * np.pi * 4 / 16 * np.arange(16))
    return run(tmp_path_factory.mktemp("tone"), x, [{"type": "mtd", "window": "none"}, {"type": "square_law"}])


def test_zoom_shows_the_cells_within_the_limits(tone):
    near_m, far_m = RADAR["range_start_m"] + BIN_M * np.array([28, 37])
    pixels = framed(tone, "--xlim", f"{near_m},{far_m}", "--ylim", f"{-PRF_HZ / 16},{6 * PRF_HZ / 16}")
    assert place_of(pixels, LIGHTEST) == pytest.approx((2.5 / 10, 5.5 / 8), abs=0.003)


def test_limits_and_a_colour_map_set_each_level(tone):
    pixels = framed(tone, "--colour-map", "grey", "--clim", "-10,40")
    assert set(pixels.ravel()) == {0, round(255 * 10 / 50), round(255 * 30 / 50)}


def test_a_title_changes_only_the_first_line(tone):
    changed = (whole_picture(tone, "--title", "<b>Trial %s & 7") != whole_picture(tone)).any(axis=(1, 2))
    assert changed.any() and not changed[32:].any()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--xlim", "5"], "FROM,TO"),
        (["--clim", "3,-3"], "FROM,TO"),
        (["--ylim", "5000,6000"], "--ylim: the map covers only -750"),
        (["--colour-map", "hot"], "viridis"),
        (["--aspect", "equal"], "no common scale"),
        (["--clim", "0,9", "--dynamic-range", "9"], "not both"),
        (["--spectrogram", "--cut"], "a spectrogram takes none of"),
        (["--stft-pulses", "8"], "has Doppler bins, not pulses"),
    ],
)
def test_bad_options_are_refused(tone, tmp_path, options, words):
    assert words in refusal("plot", tone, "-o", tmp_path / "x.png", *options)


def test_a_picture_has_the_format_of_its_name(tone, tmp_path):
    for name in ("a.svg", "a.PDF"):
        radarchain("plot", tone, "-o", tmp_path / name)
    svg, pdf = ET.parse(tmp_path / "a.svg").getroot(), (tmp_path / "a.PDF").read_bytes()
    assert svg.get("viewBox") == "0 0 1280 720" and len(svg.findall(".//{*}path")) > 20
    assert pdf.startswith(b"%PDF-") and pdf.endswith(b"%%EOF\n") and b"/Font" in pdf
    assert pdf[int(pdf.split()[-2]) :].startswith(b"xref")
    assert "a .png, .svg or .pdf file, not .jpg" in refusal("plot", tone, "-o", tmp_path / "a.jpg")


@pytest.mark.parametrize(("name", "word"), [("a.svg", b"viewBox"), ("a.pdf", b"MediaBox")])
def test_only_an_unedited_picture_is_replaced(tone, tmp_path, name, word):
    path = tmp_path / name
    radarchain("plot", tone, "-o", path)
    radarchain("plot", tone, "-o", path, "--cut")
    edited = path.read_bytes().replace(word, word + b" ")
    path.write_bytes(edited)
    assert "a picture that radarchain did not draw" in refusal("plot", tone, "-o", path)
    assert path.read_bytes() == edited


def test_a_sar_image_is_true_to_scale(tmp_path):
    result = tmp_path / "result.h5"
    radar = RADAR | {"platform_speed_mps": 7000, "range_start_m": 8e5}
    capture = write_capture(tmp_path / "capture.h5", noise(1024, 200), attributes=radar)
    chain = write_json(tmp_path / "chain.json", {"stages": [{"type": "sar_focus"}]})
    radarchain("run", chain, capture, "-o", result, "--backend", "cpu")
    ranges, azimuths = read(result, "range"), read(result, "azimuth")
    ratio = len(ranges) * np.diff(ranges)[0] / (len(azimuths) * np.diff(azimuths)[0])
    for options in [], ["--width", "900", "--height", "900"]:
        height, width, _ = framed(result, *options).shape
        assert width / height == pytest.approx(ratio, rel=0.01)
    assert framed(result, "--aspect", "auto").shape[:2] == (580, 1098)


def test_without_a_tap_the_plots_are_drawn(demo_capture, tmp_path):
    radarchain("run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "result.h5", "--backend", "cpu")
    plots = read(tmp_path / "result.h5", "plots")
    top = plots[np.argmax(plots["snr_db"])]
    pixels = framed(tmp_path / "result.h5", "--cpi", top["cpi"], "--xlim", "0,100000", "--ylim", "-1000,1000")
    assert place_of(pixels, LIGHTEST) == pytest.approx((top["range_m"] / 1e5, top["doppler_hz"] / 2e3 + 0.5), abs=0.003)


def swinging(times_s):
    """In range bin 1, a Doppler that swings by 500 Hz twice a second. Bin 3 has a stronger one at -600 Hz."""
    x = 0.01 * noise(*times_s.shape, 4)
    x[..., 1] += np.exp(250j * np.sin(4 * np.pi * times_s))
    x[..., 3] += 10 * np.exp(-2j * np.pi * 600 * times_s)
    return x


def ridge(result, *options, span_s):
    """The time of each column of pixels, its brightest Doppler, and whether it has any."""
    limits = ["--xlim", "{},{}".format(*span_s), "--ylim", "-1000,1000", "--colour-map", "grey"]
    levels = framed(result, "--spectrogram", "--range-m", RADAR["range_start_m"] + BIN_M, *limits, *options)[..., 0]
    is_peak = levels == levels.max(axis=0)
    rows = (np.arange(len(levels)) + 0.5) @ is_peak / is_peak.sum(axis=0)
    times_s = np.interp(np.arange(levels.shape[1]) + 0.5, [0, levels.shape[1]], span_s)
    return times_s, 1000 - 2000 * rows / len(levels), levels.max(axis=0) > 0


@pytest.mark.parametrize(
    ("options", "within_hz"), [(["--stage", "input", "--stft-pulses", "40"], 12), (["--stage", "square_law"], 85)]
)
def test_a_spectrogram_follows_the_doppler_at_its_range(tmp_path, options, within_hz):
    """A short-time FFT is longer than a CPI here."""
    result = run(tmp_path, swinging(np.arange(1504).reshape(-1, 16) / PRF_HZ), MTD, "--tap", "input")
    times_s, doppler_hz, _ = ridge(result, *options, span_s=(0.05, 0.95))
    assert abs(doppler_hz - 500 * np.cos(4 * np.pi * times_s)).max() < within_hz


def test_a_spectrogram_and_the_cubes_have_each_cpis_own_time_and_prf(tmp_path):
    starts_s, prfs_hz = np.array([10, 10.3, 10.6]), np.array([1500, 1900, 1500])
    pulses_s = starts_s[:, None] + np.arange(200) / prfs_hz[:, None]
    result = run(tmp_path, swinging(pulses_s), MTD, "--tap", "input", datasets={"time_s": starts_s, "prf_hz": prfs_hz})
    times_s, doppler_hz, is_drawn = ridge(result, "--stage", "input", "--stft-pulses", "32", span_s=(10, 10.8))
    assert abs(doppler_hz - 500 * np.cos(4 * np.pi * times_s))[is_drawn].max() < 12
    assert is_drawn[abs(times_s - 10.35) < 0.03].all() and not is_drawn[abs(times_s - 10.5) < 0.09].any()

    xarray = pytest.importorskip("xarray")
    pytest.importorskip("h5netcdf")
    with xarray.open_dataset(result, group="mode_0/labelled", engine="h5netcdf") as cubes:
        assert cubes["square_law"].coords["time"].values == pytest.approx(pulses_s.mean(axis=1)[::2])
        assert (cubes["input"].start_time + cubes["input"].pulse).values == pytest.approx(pulses_s[::2])
