"""The CFAR family and its calibration, as a user meets them."""

import re

import numpy as np
import pytest

from support import EXAMPLE_CHAIN, PATHS, noise, radarchain, read, refusal, write_capture, write_json

PLANE = ["--set", "cfar.guard=[3,4]", "--set", "cfar.train=[3,1]"]


def detector(tmp_path, *stages, **settings):
    return write_json(
        tmp_path / "chain.json", {"stages": [*stages, {"type": "square_law"}, {"type": "cfar"} | settings]}
    )


def test_plan_prints_both_scales_the_notch_and_a_narrow_guard(demo_capture):
    done = radarchain("plan", EXAMPLE_CHAIN, demo_capture, "--set", "cfar.pfa=1e-6")
    calibrated, textbook = re.search(r"scale ([\d.]+) .* the textbook scale is ([\d.]+)", done.stdout).groups()
    assert float(textbook) == 14.3985 < float(calibrated)
    assert re.search(r"MTI notch .* bins -(\d+) to \1\n", done.stdout) and done.stderr == ""
    for command in ("plan", "run"):
        narrow = radarchain(command, EXAMPLE_CHAIN, demo_capture, "--set", "cfar.guard=0").stderr
        assert "warning: cfar: a guard of 0 in range is narrower than the main lobe" in narrow


def test_a_scale_is_cached_and_does_not_depend_on_that(demo_capture, tmp_path):
    def plan(cache, threads):
        environment = {"XDG_CACHE_HOME": str(tmp_path / cache), "OMP_NUM_THREADS": threads}
        text = radarchain("plan", EXAMPLE_CHAIN, demo_capture, "--set", "cfar.pfa=0.01", env=environment).stdout
        entries = sorted((tmp_path / cache / "radarchain").iterdir())
        assert len(entries) == 2  # the scale, and the factors on it near the ends
        return text, [entry.read_bytes() for entry in entries], [entry.stat().st_ino for entry in entries]

    first = plan("a", "1")
    assert plan("a", "1") == first
    assert plan("b", "3")[:2] == first[:2]


@pytest.mark.parametrize("method", ["os", "ca", "go", "so"])
@pytest.mark.parametrize("window", [[], PLANE], ids=["1-D", "2-D"])
def test_every_detector_passes_compare(demo_capture, method, window):
    settings = [f"cfar.method={method}", "cfar.rank=null", "cfar.pfa=null", "cfar.scale=12"]
    radarchain("compare", EXAMPLE_CHAIN, demo_capture, *window, *(f"--set={setting}" for setting in settings))


@pytest.mark.parametrize("path", PATHS)
def test_sums_stay_right_beside_a_target_120_db_up(tmp_path, path):
    iq = noise(1, 400)
    iq[0, 100] = 1e6
    chain = detector(tmp_path, method="ca", guard=1, train=8)
    radarchain(
        "run", chain, write_capture(tmp_path / "c.h5", iq), "-o", tmp_path / "r.h5", "--tap", "cfar", *PATHS[path]
    )
    expected = np.convolve(abs(iq[0].astype(complex)) ** 2, np.r_[[1] * 8, [0] * 3, [1] * 8] / 16, "valid")
    assert read(tmp_path / "r.h5", "stages/cfar/noise")[0, 0, 0, 9:-9] == pytest.approx(expected, rel=1e-6)


def test_a_2d_window_follows_the_noise_through_the_mti_notch(tmp_path):
    stages = {"type": "mti"}, {"type": "mtd", "window": "blackman"}
    chain = detector(tmp_path, *stages, method="ca", guard=[1, 2], train=[4, 4], scale=20)
    radarchain("run", chain, write_capture(tmp_path / "c.h5", noise(34, 4000)), "-o", tmp_path / "r.h5", "--tap", "all")
    power, estimate = (
        read(tmp_path / "r.h5", f"stages/{name}")[0, 0].mean(axis=1) for name in ("square_law", "cfar/noise")
    )
    assert power.max() / power.min() > 1000
    assert estimate == pytest.approx(power, rel=0.06)


def test_a_row_of_rounding_error_is_left_out(tmp_path):
    stages = {"type": "mti", "remove_mean": True}, {"type": "mtd", "window": "none"}
    chain = detector(tmp_path, *stages, pfa=0.1)
    radarchain("run", chain, write_capture(tmp_path / "c.h5", noise(8, 500)), "-o", tmp_path / "r.h5")
    assert set(read(tmp_path / "r.h5", "detections")["doppler_bin"]) == {-4, -3, -2, -1, 1, 2, 3}


def test_a_long_window_has_the_scale_that_noise_asks_for(tmp_path):
    compress = {"type": "pulse_compression", "window": "hamming"}
    chain = detector(tmp_path, compress, method="ca", guard=8, train=150, pfa=1e-3)
    capture = write_capture(tmp_path / "c.h5", noise(150, 20000))
    radarchain("run", chain, capture, "-o", tmp_path / "r.h5", "--set", "radar.bandwidth_hz=4e5", "--backend", "cpu")
    bins = read(tmp_path / "r.h5", "detections")["range_bin"]
    assert np.count_nonzero((bins >= 200) & (bins < 19700)) / (150 * 19500) == pytest.approx(1e-3, rel=0.12)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "ca", "rank": 3}, "rank: applies to the os method"),
        ({"guard": [1, 1]}, "both as numbers, or both as pairs"),
        ({"guard": [1, 1], "train": [2, 40]}, "span 83 Doppler bins"),
        ({"guard": [1, 1], "train": [70, 1]}, "at most 64 cells"),
        ({"guard": [1, 1], "train": [60, 20]}, "may have 2 to 2048"),
        ({"train": 0}, "has 0 training cells"),
    ],
    ids=str,
)
def test_a_bad_window(demo_capture, tmp_path, settings, message):
    assert message in refusal("plan", detector(tmp_path, {"type": "mtd", "fft_size": 66}, **settings), demo_capture)
