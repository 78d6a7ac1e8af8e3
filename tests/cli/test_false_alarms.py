"""Counted false alarms against the rate asked for, where the noise is not white, equal and the same all along a row."""

import json

import h5py
import numpy as np
import pytest
from scipy.signal import fftconvolve, firwin

from support import PATHS, RADAR, noise, radarchain, read, refusal, write_capture, write_json

PFA = 1e-3
UNCORRELATED = {"real": [1], "imag": [0]}
WHITE = {
    "channel_powers": 1,
    "channel_correlation": UNCORRELATED,
    "range_correlation": UNCORRELATED,
    "pulse_correlation": UNCORRELATED,
}
COMPRESS = {"type": "pulse_compression", "window": "hamming"}
POWER = [{"type": "mtd"}, {"type": "square_law"}]
INTEGRATED = [*POWER, {"type": "integrate"}]
PLANE = {"method": "ca", "guard": [2, 1], "train": [4, 2]}


def chirp(samples, band=0.8):
    return np.exp(1j * np.pi * band / samples * (np.arange(samples) - (samples - 1) / 2) ** 2)


def filtered(samples, taps, axis):
    shape = [len(taps) if each == axis % samples.ndim else 1 for each in range(samples.ndim)]
    return fftconvolve(samples, taps.reshape(shape), "valid", axes=axis).astype("c8")


def with_echoes(samples):
    """Ground clutter 40 dB up, and three targets 50 dB up, which are stronger in the first channel."""
    pulses, length = samples.shape[-2:]
    echoes = 100 * noise(1, length, seed=5) * np.ones((pulses, 1))
    for start, turns in (100, 0.2), (250, -0.3), (400, 0.41):
        echoes[:, start : start + 80] += 300 * np.exp(2j * np.pi * turns * np.arange(pulses))[:, None] * chirp(80)
    return (samples + echoes / np.arange(1, samples.shape[1] + 1)[:, None, None]).astype("c8")


class Bench:
    def __init__(self, folder, samples):
        self.folder, self.samples = folder, samples
        self.capture = write_capture(folder / "c.h5", samples)
        self.chain, self.result = folder / "chain.json", folder / "r.h5"

    def run(self, stages, cfar=None, *options, **sections):
        write_json(
            self.chain, {"stages": [*stages, {"type": "cfar", "guard": 4, "pfa": PFA} | (cfar or {})]} | sections
        )
        radarchain("run", self.chain, self.capture, "-o", self.result, *(options or PATHS["cpu"]))
        self.found = read(self.result, "detections")
        with h5py.File(self.result) as file:
            self.config = json.loads(file.attrs["config"])
        return self

    def rate(self, first=0, end=None):
        """Over that asked for, in these columns."""
        end, bins = end or self.samples.shape[-1], self.found["range_bin"]
        rows = len(self.samples) * self.samples.shape[-2]
        return np.count_nonzero((bins >= first) & (bins < end)) / (rows * (end - first) * PFA)


@pytest.mark.parametrize("method", ["os", "ca", "go", "so"])
def test_one_channel_is_noisier(tmp_path, method):
    bench = Bench(tmp_path, noise(30, 4, 16, 1000) * np.float32([1, 1, 2, 0.7])[:, None, None])
    assert bench.run(INTEGRATED, {"method": method, "train": 8}).rate() == pytest.approx(1, abs=0.2)
    assert bench.config["noise"]["channel_powers"] == pytest.approx(np.array([1, 1, 4, 0.49]) * 4 / 6.49, rel=0.03)
    if method == "ca":
        assert bench.run(INTEGRATED, {"method": method}, noise=WHITE).rate() > 5


def test_overlapping_beams_of_unequal_channels_are_integrated(tmp_path):
    bench = Bench(tmp_path, noise(30, 4, 16, 1000) * np.float32([1, 3, 1, 0])[:, None, None])
    beams = {"type": "beamform", "angles_deg": [-10, 0, 10, 40], "window": "hamming"}
    bench.run([beams, *INTEGRATED], {"method": "ca"}, radar={"element_spacing_m": 0.05})
    assert bench.rate() == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("inverted", [False, True])
def test_a_jammer_is_in_every_channel(tmp_path, inverted):
    bearing = np.exp(1j * np.pi * np.sin(np.radians(25)) * np.arange(4))[:, None, None]
    bench = Bench(tmp_path, (noise(30, 4, 16, 1000) + 3 * bearing * noise(30, 1, 16, 1000, seed=1)).astype("c8"))
    cfar, sections = {"method": "ca"}, {"radar": {"element_spacing_m": 0.05}, "input": {"invert_doppler": inverted}}
    for beams in [], [{"type": "beamform", "angles_deg": [25, 0, -55]}]:
        assert bench.run([*beams, *INTEGRATED], cfar, **sections).rate() == pytest.approx(1, abs=0.2)
    assert bench.run(INTEGRATED, cfar, noise=WHITE).rate() > 5


@pytest.mark.parametrize(
    ("taps", "stages", "cfar"),
    [
        (chirp(160, 0.4) * np.hamming(160), POWER, {}),
        (chirp(160, 0.3) * np.hamming(160), POWER, PLANE | {"guard": [6, 1]}),
        (firwin(33, 0.3) * np.exp(0.6j * np.arange(33)), [COMPRESS, *POWER], {"method": "ca"}),
    ],
    ids=["came compressed", "2-D", "a narrow receiver, off centre"],
)
def test_noise_is_correlated_along_range(tmp_path, taps, stages, cfar):
    bench = Bench(tmp_path, filtered(noise(60, 1, 16, 1200), taps, -1))
    assert bench.run(stages, cfar).rate() == pytest.approx(1, abs=0.2)
    if cfar:
        assert bench.run(stages, cfar, noise=WHITE).rate() > 1.8


@pytest.mark.parametrize("taps", [np.array([1, -2, 1]), 0.8 ** np.arange(25)], ids=["a canceller", "a low pass"])
def test_noise_came_filtered_along_the_pulses(tmp_path, taps):
    bench = Bench(tmp_path, filtered(noise(80, 1, 31 + len(taps), 1000), taps, -2))
    assert bench.run(POWER, PLANE).rate() == pytest.approx(1, abs=0.2)
    rows = np.bincount(bench.found["doppler_bin"] % 32 // 4, minlength=8) / (80 * 4 * 1000 * PFA)
    assert rows == pytest.approx(1, abs=0.35)
    assert bench.run(POWER, PLANE, noise=WHITE).rate() != pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    "cfar", [{}, {"method": "ca", "edge": "wrap"}, {"method": "ca", "edge": "mirror"}, PLANE], ids=str
)
@pytest.mark.lengthy
def test_each_part_of_a_short_row(tmp_path, cfar):
    """The last 79 columns have only part of the pulse."""
    bench = Bench(tmp_path, noise(500, 1, 32, 160)).run([COMPRESS, *POWER], cfar)
    for first in range(0, 160, 20):
        assert bench.rate(first, first + 20) == pytest.approx(1, abs=0.35), first


def test_noise_fades_before_the_padding(tmp_path):
    bench = Bench(tmp_path, np.pad(noise(300, 1, 32, 160), [(0, 0)] * 3 + [(0, 96)])).run([COMPRESS, *POWER])
    assert bench.config["noise"]["empty_samples"] == 96
    assert bench.rate(80, 130) == pytest.approx(1, abs=0.3)
    assert bench.rate(130, 160) < 1.3


@pytest.mark.parametrize("path", ["cpu", "fused"])
@pytest.mark.parametrize("cfar", [{"method": "so"}, {"rank": 10}], ids=str)
def test_padding_is_no_estimate_of_the_noise(tmp_path, cfar, path):
    bench = Bench(tmp_path, np.pad(noise(20, 1, 32, 160), [(0, 0)] * 3 + [(0, 96)]))
    assert bench.run([COMPRESS, *POWER], cfar, *PATHS[path]).rate(155, 160) == 0
    assert "before the padding" in radarchain("plan", bench.chain, bench.capture).stdout


def test_a_long_window_on_a_short_row(tmp_path):
    bench = Bench(tmp_path, noise(200, 1, 32, 300)).run([COMPRESS, *POWER], {"method": "ca", "train": 100})
    for first in range(0, 300, 30):
        assert bench.rate(first, first + 30) == pytest.approx(1, abs=0.3), first


@pytest.mark.parametrize("pulses", [1, 4])
def test_a_row_full_of_targets_is_not_a_jammer(tmp_path, pulses):
    """Every other one is 30 dB stronger. They are alike in all channels, and so few pulses cannot filter them out."""
    samples, starts = noise(6, 4, pulses, 1000), range(20, 900, 60)
    for index, start in enumerate(starts):
        tone = np.exp(2j * np.pi * 0.37 * index * np.arange(pulses))[:, None]
        samples[..., start : start + 80] += (1.3 if index % 2 else 40) / np.sqrt(pulses) * tone * chirp(80)
    stages = [COMPRESS, *INTEGRATED[pulses == 1 :]]
    bench = Bench(tmp_path, samples).run(stages, {"pfa": 1e-6})
    assert bench.config["noise"].items() >= WHITE.items()
    assert set(starts) <= set(bench.found["range_bin"])


@pytest.mark.parametrize("pulses", [1, 4])
def test_a_narrow_jammer_is_measured_in_few_pulses(tmp_path, pulses):
    jammer = filtered(noise(20, 1, pulses, 1007, seed=1), np.ones(8), -1)
    stages = INTEGRATED[pulses == 1 :]
    measured = Bench(tmp_path, noise(20, 2, pulses, 1000) + jammer).run(stages, {"method": "ca"}).config["noise"]
    assert measured["channel_correlation"]["real"][0][1] == pytest.approx(8 / 9, abs=0.02)


def test_echoes_are_not_taken_for_noise(tmp_path):
    white = noise(4, 3, 32, 600)
    assert (
        Bench(tmp_path, with_echoes(white)).run(INTEGRATED, {"method": "ca"}).config["noise"].items() >= WHITE.items()
    )

    coloured = filtered(white, np.ones(2), -1) * np.float32([1, 1, 2])[:, None, None]
    measured = Bench(tmp_path, with_echoes(coloured)).run(INTEGRATED, {"method": "ca"}).config["noise"]
    assert measured["channel_powers"] == pytest.approx([0.5, 0.5, 2], rel=0.05)
    assert np.ravel(measured["range_correlation"]["real"])[:2] == pytest.approx([1, 0.5], abs=0.02)
    assert measured["pulse_correlation"] == UNCORRELATED


def test_the_measurement_is_part_of_the_result(tmp_path):
    bench = Bench(tmp_path, filtered(noise(7, 2, 16, 400), np.ones(3), -1) * np.float32([1, 2])[:, None, None])
    stages, cfar = [COMPRESS, *INTEGRATED], {"method": "ca"}
    whole = bench.run(stages, cfar, "--backend", "cpu", "--tap", "mtd").found
    assert len(whole) > 10
    radarchain("run", bench.chain, bench.result, "--from", "mtd", "-o", tmp_path / "replay.h5", "--backend", "cpu")
    assert np.array_equal(read(tmp_path / "replay.h5", "detections"), whole)
    radarchain("compare", bench.chain, bench.capture)

    assert np.array_equal(bench.run(stages, cfar, "--backend", "cpu", "--batch", 2).found, whole)
    assert np.array_equal(bench.run(stages, cfar, noise=bench.config["noise"]).found, whole)
    assert np.array_equal(bench.run(stages, cfar, input={"cpis": "3"}).found, whole[whole["cpi"] == 3])


def test_what_the_config_gives_is_not_measured(tmp_path):
    np.save(tmp_path / "lags.npy", [1, 0.25j])
    bench = Bench(tmp_path, noise(4, 2, 16, 400) * np.float32([1, 2])[:, None, None])
    given = ["--set", 'noise.range_correlation={"file": "lags.npy"}']
    used = bench.run(POWER, {"method": "ca"}, *PATHS["cpu"], *given).config["noise"]
    assert used["range_correlation"] == {"real": [1, 0], "imag": [0, 0.25]}
    assert used["channel_powers"] == pytest.approx([0.4, 1.6], rel=0.05)


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"channel_powers": [1, 2, 3]}, "noise.channel_powers: lists 3, but a CPI has 2 channels"),
        ({"channel_powers": [0, 0]}, "noise.channel_powers: all are zero"),
        ({"channel_correlation": [[1, 0.5], [0.2, 1]]}, "noise.channel_correlation[1][0]: expected a Hermitian"),
        ({"channel_correlation": np.eye(3).tolist()}, "noise.channel_correlation: has 3 rows, but a CPI has 2"),
        ({"range_correlation": [0.5, 0.2]}, "noise.range_correlation: starts at lag 0"),
        ({"pulse_correlation": [1, 2]}, "noise.pulse_correlation[1]: no correlation is larger than 1"),
    ],
    ids=str,
)
def test_noise_that_cannot_be(tmp_path, section, message):
    chain = write_json(tmp_path / "chain.json", {"radar": RADAR, "noise": section, "stages": POWER})
    assert message in refusal("plan", chain, write_capture(tmp_path / "c.h5", noise(1, 2, 8, 50)))
