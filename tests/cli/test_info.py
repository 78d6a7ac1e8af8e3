"""`info` describes any format, and points at trouble without crying wolf."""

import numpy as np
import pytest

import writers
from support import noise, radarchain

NOISE = noise(40, 500).astype("c16")
CODES = np.round(300 * NOISE)


def info(written, *options):
    return " ".join(radarchain("info", written[0], *options).stdout.split())


def signs(tmp_path, samples):
    path, _ = writers.npy(tmp_path / "c", samples)
    return [line[4:] for line in radarchain("info", path).stdout.splitlines() if line.startswith("  ! ")]


def planted(samples, where, value):
    samples = samples.copy()
    samples[where] = value
    return samples


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("hdf5 I and Q", "Format: HDF5 Datasets: /rx/I 2 x 20 x 500 int8 /rx/Q 2 x 20 x 500 int8"),
        ("hdf5 I and Q", "Samples of /rx/I and /rx/Q, 2 x 20 x 500, all examined"),
        ("npy Fortran", "Format: NumPy, in Fortran order Datasets: /iq 2 x 20 x 500 complex float64"),
        ("mat 4", "Format: MATLAB 4 Datasets: /x 500 x 40 complex float64"),
        ("mat 7 struct", "/run/rx/iq 2 x 20 x 500 complex float64"),
        ("mat 7.3", "Format: MATLAB 7.3 Datasets: /x 2 x 20 x 500 complex float64"),
        ("sigmf ci16_be", "/iq 20000 complex int16 Attributes: carrier_hz 3000000000"),
    ],
)
def test_every_format_is_described(tmp_path, form, expected):
    cube = np.round(20 * NOISE).reshape(2, 20, 500)
    text = info(writers.FORMS[form](tmp_path / "c", cube))
    assert expected in text
    assert f"RMS {np.sqrt(np.mean(abs(cube) ** 2)):.4g}" in text and "no sign of trouble" in text


def test_a_raw_file_needs_its_type(tmp_path):
    written = writers.raw(tmp_path / "c", CODES, "i2")
    assert "--set input.raw_type=int16" in radarchain("info", written[0], status=2).stderr
    assert "/iq 20000 complex int16" in info(written, "--set", "input.raw_type=int16")


@pytest.mark.parametrize(
    "samples",
    [
        NOISE,
        NOISE[:1, :7],
        writers.pairs(np.round(2 * NOISE), "i1"),
        writers.pairs(np.round(32767 * np.exp(1j * np.arange(20000) ** 2 / 7e4)), "i2"),  # a chirp at full scale
        np.sign(NOISE.view("f8")).view("c16"),  # one-bit samples
        np.tile(NOISE[:1], (40, 1)),  # the same pulse every time
    ],
)
def test_sound_samples_raise_nothing(tmp_path, samples):
    assert signs(tmp_path, samples) == []


@pytest.mark.parametrize(
    ("samples", "sign"),
    [
        (0 * NOISE, "all zeros"),
        (planted(NOISE, slice(4, 8), 0), "pulse 4 and the 3 after it"),
        (planted(NOISE, (3, slice(5)), np.nan), "5 samples are not finite"),
        (NOISE + 0.5j, "a DC offset"),
        (NOISE.view("f8").clip(-3, 3).view("c16"), "the limit of 3. "),
        (writers.pairs(CODES / 5, "i2").clip(-128, 127).astype("i1"), "the limit of 127. "),
        (planted(writers.pairs(CODES, "i2"), (0, 0), -32768), "1 sample of that CPI and channel has -32768"),
        (planted(NOISE, 7, -9999 - 9999j), "500 samples of that CPI and channel have -9999"),
        (writers.pairs(CODES, "u2", 2048), '"offset_binary" with input.code_bits 12'),
        ((CODES.view("f8") % 65536).view("c16"), '"twos_complement" with input.code_bits 16'),
    ],
)
def test_each_sign_of_trouble_is_named_alone(tmp_path, samples, sign):
    (found,) = signs(tmp_path, samples)
    assert sign in found


def test_a_large_file_is_sampled_to_its_end(tmp_path):
    samples = np.tile(writers.pairs(np.round(9 * noise(1024, 1024)), "i1"), (40, 1, 1))
    samples[-1] = 0
    text = info(writers.npy(tmp_path / "c", samples))
    assert "judged by 33554432 of the 41943040" in text and "only zeros in pulse 40959" in text
