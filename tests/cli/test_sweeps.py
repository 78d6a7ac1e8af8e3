"""FMCW as boards make it: a slope, real samples and triangles, from echoes that are mixed here."""

import re

import numpy as np
import pytest

from support import PATHS, noise, radarchain, read, refusal, write_capture, write_json

C = 299792458.0
BOARD = {"carrier_hz": 24e9, "sample_rate_hz": 64e3, "prf_hz": 1000, "slope_hz_per_s": 200e9}
TRIANGLE = BOARD | {"sweep": "triangle"}
BIN_M, FASTEST_MPS = C / 400e6, 1000 * C / 24e9 / 4
STAGES = [
    {"type": "range_fft"},
    {"type": "mtd", "window": "hann"},
    {"type": "square_law"},
    {"type": "cfar", "guard": 3, "train": 6, "pfa": 1e-8},
    {"type": "plots"},
]


def beats(targets, signs, rows=32, middle=32, samples=64):
    """Of targets that have a range at row 15.5, a rate and an SNR. The ramps pass the carrier at sample `middle`."""
    fast_s, slow_s = (np.arange(samples) - middle) / 64e3, (np.arange(rows)[:, None] - 15.5) / 1000
    slope = 200e9 * np.resize(signs, rows)[:, None]

    def sent(time_s):
        return np.exp(2j * np.pi * (24e9 * time_s + slope * time_s**2 / 2))

    echoes = [10 ** (db / 20) * sent(fast_s - 2 * (m + mps * (slow_s + fast_s)) / C) for m, mps, db in targets]
    return sent(fast_s) * np.conj(sum(echoes)) + noise(rows, samples)


def codes(samples):
    """Of a real ADC that has an offset."""
    return np.round(8 * samples.real - 700).astype("<i2")


@pytest.fixture
def run(tmp_path):
    def table(samples, radar, *options, name="plots", stages=STAGES, path="cpu", **source):
        np.save(tmp_path / "c.npy", samples.astype("c8") if np.iscomplexobj(samples) else samples)
        source["real"] = not np.iscomplexobj(samples)
        chain = write_json(tmp_path / "chain.json", {"radar": radar, "input": source, "stages": stages})
        table.said = radarchain(
            "run", chain, tmp_path / "c.npy", "-o", tmp_path / "r.h5", *PATHS[path], *options
        ).stderr
        return read(tmp_path / "r.h5", name)

    return table


def assert_found(plots, targets):
    assert plots["range_m"] == pytest.approx([target[0] for target in targets], abs=0.06 * BIN_M)
    assert plots["range_rate_mps"] == pytest.approx([target[1] for target in targets], abs=0.015)


@pytest.mark.parametrize("form", [np.asarray, codes])
@pytest.mark.parametrize(
    ("signs", "radar"),
    [
        ([1], BOARD),
        ([-1], BOARD | {"slope_hz_per_s": -200e9}),
        ([-1], BOARD | {"sweep": "down", "bandwidth_hz": 200e6, "pulse_width_s": 1e-3}),
        ([1, -1], TRIANGLE),
        ([-1, 1], TRIANGLE | {"slope_hz_per_s": -200e9}),
    ],
)
def test_range_and_rate_for_every_sweep(run, signs, radar, form):
    targets = [(6.1, -2.4, 15), (16.7, 1.1, 15)]
    assert_found(run(form(beats(targets, signs)), radar), targets)
    assert "warning" not in run.said


def test_inverting_the_doppler_of_real_samples(run):
    assert_found(run(codes(beats([(9, 1, 6)], [1])), BOARD, invert_doppler=True), [(9, -1)])


@pytest.mark.parametrize("snr_db", [0, 20, 45])
def test_a_triangle_gives_one_plot_at_any_rate(run, snr_db):
    rates = np.linspace(-0.95, 0.95, 24) * FASTEST_MPS
    targets = [(10 + 1.037 * n, rate, snr_db) for n, rate in enumerate(rates)]
    plots = run(np.stack([beats([target], [1, -1]) for target in targets]), TRIANGLE)
    assert plots["cpi"].tolist() == list(range(24))
    assert plots["range_m"] == pytest.approx([target[0] for target in targets], abs=0.1 * BIN_M)
    assert plots["range_rate_mps"] == pytest.approx(rates, abs=0.02)


@pytest.mark.parametrize("path", PATHS)
def test_cpis_that_start_on_a_falling_sweep(run, path):
    samples = beats([(12, 0.3, 10)], [1, -1], rows=500)
    chosen = [0, 1, 3, 4, *range(5, 70, 2), 70, 71]
    cuts = {"pulses_per_cpi": 15, "overlap_pulses": 10, "cpis": ",".join(map(str, chosen))}
    plots = run(samples, TRIANGLE, "--batch", 64, path=path, **cuts)
    assert plots["cpi"].tolist() == chosen
    assert plots["range_m"] == pytest.approx(12 + 0.3 * (plots["time_s"] - 0.0155), abs=0.05)
    assert plots["range_rate_mps"] == pytest.approx(0.3, abs=0.03)


def test_frames_of_an_odd_length_run_on_unless_there_are_gaps(run):
    samples = beats([(12, 0, 10)], [1, -1], rows=62).reshape(2, 31, 64)
    assert_found(run(samples, TRIANGLE), [(12, 0)] * 2)
    assert "if each starts anew, give radar.cpi_period_s" in run.said
    assert_found(run(samples[[0, 0]], TRIANGLE | {"cpi_period_s": 0.1}), [(12, 0)] * 2)


def test_each_file_starts_upwards(tmp_path):
    files = [write_capture(tmp_path / n, beats([(12, 1, 10)], [1, -1], 31), attributes=TRIANGLE) for n in ("a", "b")]
    chain = write_json(tmp_path / "chain.json", {"stages": STAGES})
    radarchain("run", chain, *files, "-o", tmp_path / "r.h5", *PATHS["cpu"])
    assert_found(read(tmp_path / "r.h5", "plots"), [(12, 1)] * 2)


def test_a_triangle_that_is_sampled_late_or_gated(run):
    targets = [(6.1, -2.4, 6), (29, 0, 6)]
    late = TRIANGLE | {"pulse_width_s": 1e-3, "adc_start_s": 5.3 / 64e3}
    samples = beats(targets, [1, -1], middle=26.7, samples=58)
    assert_found(run(samples, late), targets)
    assert_found(run(samples, late, gate_samples=[3, 55]), targets)


@pytest.mark.parametrize(
    ("form", "signs", "targets", "ending"),
    [
        (np.asarray, [1, -1], [(9, 0.7, 10)], 'Set radar.sweep to "triangle"\n'),
        (np.asarray, [-1, 1], [(9, 0.7, 10)], "negative since the first seems to fall"),
        (codes, [1, -1], [(9, 0.7, 10)], "negative if the first falls"),
        (codes, [1, -1], [(5.003, 0, 10), (11.004, 0, 10), (17.005, 0, 10)], "read backwards"),
    ],
)
def test_a_triangle_is_noticed(run, form, signs, targets, ending):
    run(form(beats(targets, signs)), BOARD)
    assert "up and down in turn" in run.said and ending in run.said


@pytest.mark.parametrize("form", [np.asarray, codes])
@pytest.mark.parametrize(("late", "signs"), [(1, [1, -1]), (-1.8, [-1, 1]), (2.1, [1, -1])])
def test_the_advice_for_sweeps_out_of_phase_cures_them(run, form, late, signs):
    targets, radar = [(5.5, -0.9, 15)], TRIANGLE | {"slope_hz_per_s": 200e9 * signs[0]}
    samples = form(beats(targets, signs, middle=32 - late))
    run(samples, radar)
    start_s = float(re.search(r"radar.adc_start_s of (\S+)", run.said)[1])
    assert start_s * 64e3 == pytest.approx(late, abs=0.05)
    assert_found(run(samples, radar | {"adc_start_s": start_s}), targets)
    assert "warning" not in run.said


@pytest.mark.parametrize(("signs", "rate"), [([1], 0), ([1, -1], 15)])
def test_a_beat_that_half_the_sweeps_lack_is_reported(run, signs, rate):
    run(beats([(12, rate, 10)], signs), TRIANGLE)
    assert "is in only one of the two" in run.said


def test_info_and_init_say_what_to_set_until_it_is(tmp_path):
    samples, advice = beats([(9, 0.7, 10)], [1, -1]), 'Set radar.sweep to "triangle"'
    for radar in BOARD, TRIANGLE:
        capture = write_capture(tmp_path / "c.h5", samples, attributes=radar)
        init = radarchain("init", capture, "-o", tmp_path / "chain.json", "--force")
        assert (advice in radarchain("info", capture).stdout) == (advice in init.stdout) == (radar is BOARD)
    radarchain("run", tmp_path / "chain.json", capture, "-o", tmp_path / "r.h5", *PATHS["cpu"])
    assert_found(read(tmp_path / "r.h5", "plots"), [(9, 0.7)])


@pytest.mark.lengthy
@pytest.mark.parametrize(("method", "fft_size"), [("os", 64), ("ca", 128)])
def test_real_samples_hold_the_false_alarm_rate_near_their_offset(run, method, fft_size):
    cfar = {"type": "cfar", "method": method, "guard": 4, "train": 6, "pfa": 3e-3, "max_detections": 1000}
    stages = [{"type": "range_fft", "fft_size": fft_size}, *STAGES[1:3], cfar]
    drift = 30 * noise(500, 64, 1, seed=1)
    found = run(codes(noise(500, 64, 64) + drift), BOARD, name="detections", stages=stages)
    rates = np.bincount(found["range_bin"], minlength=fft_size // 2) / (500 * 64)
    assert len(rates) == fft_size // 2 and rates[0] == 0
    assert rates[1:12].mean() == pytest.approx(3e-3, rel=0.15) and rates[12:].mean() == pytest.approx(3e-3, rel=0.15)
    assert rates.max() < 5e-3


@pytest.mark.parametrize(
    ("radar", "settings", "message"),
    [
        (BOARD | {"bandwidth_hz": 250e6, "pulse_width_s": 1e-3}, [], "which is 2.5e+11 Hz/s; the slope alone"),
        (BOARD | {"slope_hz_per_s": 0.2}, [], "it is in Hz/s"),
        (BOARD | {"slope_hz_per_s": 0}, [], "radar.slope_hz_per_s is 0"),
        (BOARD | {"transmitter_step_s": 1e-3}, [], "counts the pulses of one transmitter"),
        (BOARD, ["range_fft.bins=33"], "more than the 32 that real samples have"),
        (TRIANGLE | {"pulse_width_s": 1e-3, "adc_start_s": 3e-4}, [], "share too few frequencies"),
        (TRIANGLE, ["input.gate_samples=[4,63]"], "needs radar.pulse_width_s"),
        (TRIANGLE, ["input.pulses_per_cpi=[15,16]"], "each needs an even number of sweeps"),
        (TRIANGLE, ['stages=[{"type": "range_fft"}, {"type": "mti"}]'], "use remove_mean"),
        (TRIANGLE, ['stages=[{"type": "mti", "remove_mean": true}, {"type": "range_fft"}]'], "must come before"),
    ],
)
def test_misuse(tmp_path, radar, settings, message):
    np.save(tmp_path / "c.npy", codes(noise(32, 64)))
    chain = write_json(tmp_path / "chain.json", {"radar": radar, "input": {"real": True}, "stages": STAGES})
    assert message in refusal("run", chain, tmp_path / "c.npy", *[word for s in settings for word in ("--set", s)])
