"""Captures in their many forms must give the same samples."""

import itertools

import h5py
import numpy as np
import pytest

from support import EXAMPLE_CHAIN, PATHS, RADAR, noise, radarchain, read, refusal, write_capture, write_json

CODES = np.random.default_rng(0).integers(-128, 128, (2, 3, 2, 6, 10))
CUBE = CODES[0] + 1j * CODES[1]  # cpi, channel, pulse, sample


def as_read(tmp_path, samples, settings=None, backend="cpu", **options):
    chain = write_json(tmp_path / "chain.json", {"input": settings or {}, "stages": [{"type": "square_law"}]})
    capture = write_capture(tmp_path / "c.h5", samples, **options)
    done = radarchain("run", chain, capture, "-o", tmp_path / "r.h5", "--tap", "input", "--backend", backend)
    return read(tmp_path / "r.h5", "stages/input"), done.stderr


def compound(dtype, real, imaginary, offset=0):
    samples = np.zeros(CUBE.shape, dtype)
    samples[real], samples[imaginary] = CODES[0] + offset, CODES[1] + offset
    return samples


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
@pytest.mark.parametrize("number", ["i1", "<i2", ">i2", "<i4", "<i8", "<f2", "<f4", ">f4", "<f8", ">f8"])
def test_every_number_type(tmp_path, number, backend):
    assert np.array_equal(
        as_read(tmp_path, compound([("r", number), ("i", number)], "r", "i"), backend=backend)[0], CUBE
    )


@pytest.mark.parametrize(("real", "imaginary"), [("real", "imag"), ("Re", "Im"), ("I", "Q"), ("R", "I")])
def test_member_names_in_either_order_and_with_padding(tmp_path, real, imaginary):
    for offsets, size in [([0, 2], 4), ([2, 0], 4), ([6, 2], 12)]:
        dtype = {"names": [real, imaginary], "formats": ["i2", "i2"], "offsets": offsets, "itemsize": size}
        assert np.array_equal(as_read(tmp_path, compound(dtype, real, imaginary))[0], CUBE)


@pytest.mark.parametrize("bits", [8, 16, 32])
def test_unsigned_codes_must_be_explained(tmp_path, bits):
    dtype = [("r", f"u{bits // 8}"), ("i", f"u{bits // 8}")]
    offset = compound(dtype, "r", "i", 1 << bits - 1)
    assert np.array_equal(as_read(tmp_path, offset, {"unsigned_codes": "offset_binary"})[0], CUBE)
    assert np.array_equal(as_read(tmp_path, compound(dtype, "r", "i"), {"unsigned_codes": "twos_complement"})[0], CUBE)
    assert "input.unsigned_codes: needed" in refusal("run", EXAMPLE_CHAIN, tmp_path / "c.h5")


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))), ids=str)
def test_any_axis_order_with_reshaping_and_cutting(tmp_path, order):
    stored = CUBE.transpose(order).astype("c8")
    settings = {"axes": [["cpi", "channel", "pulse", "sample"][axis] for axis in order], "pulses_per_cpi": 3}
    expected = CUBE.reshape(3, 2, 2, 3, 10).transpose(0, 2, 1, 3, 4).reshape(6, 2, 3, 10)
    assert np.array_equal(as_read(tmp_path, stored, settings)[0], expected)
    settings["shape"] = [-1, *stored.shape[1:]]
    assert np.array_equal(as_read(tmp_path, stored.reshape(5, 8, 9), settings)[0], expected)


def test_axes_default_by_rank(tmp_path):
    assert np.array_equal(as_read(tmp_path, CUBE[0, 0])[0], CUBE[:1, :1])
    assert np.array_equal(as_read(tmp_path, CUBE[:, 0])[0], CUBE[:, :1])


def test_compressed_chunks_and_an_unusual_name(tmp_path):
    options = {"name": "deep/down", "chunks": (2, 1, 4, 7), "compression": "gzip", "shuffle": True}
    assert np.array_equal(as_read(tmp_path, CUBE.astype("c8"), **options)[0], CUBE)


def test_leftover_pulses_are_reported(tmp_path):
    samples, messages = as_read(tmp_path, CUBE, {"pulses_per_cpi": 4})
    assert np.array_equal(samples, CUBE[:, :, :4])
    assert "6 pulses are left over" in messages


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_non_finite_samples_are_located_and_zeroed(tmp_path, backend):
    spoilt, expected = CUBE.copy(), CUBE.copy()
    spoilt[1, 0, 2, 7], spoilt[2, 1, 0, 0] = np.nan, complex(1, np.inf)
    expected[1, 0, 2, 7] = expected[2, 1, 0, 0] = 0
    samples, messages = as_read(tmp_path, spoilt, backend=backend)
    assert np.array_equal(samples, expected)
    assert "2 samples are not finite" in messages and "CPI 1, channel 0, pulse 2, sample 7" in messages


@pytest.mark.parametrize("path", PATHS)
def test_conjugate_and_invert_doppler_undo_a_mirrored_receiver(demo_capture, demo_result, tmp_path, path):
    expected = read(demo_result, "plots")
    for sweep, setting in [("up", "input.conjugate=true"), ("down", "input.invert_doppler=true")]:
        capture = write_capture(tmp_path / "c.h5", read(demo_capture, "iq").conj(), attributes=RADAR | {"sweep": sweep})
        radarchain("run", EXAMPLE_CHAIN, capture, "-o", tmp_path / "r.h5", "--set", setting, *PATHS[path])
        plots = read(tmp_path / "r.h5", "plots")
        assert plots["range_m"] == pytest.approx(expected["range_m"], abs=0.01)
        assert plots["doppler_hz"] == pytest.approx(expected["doppler_hz"], abs=0.01)


def test_attributes_in_other_forms_and_the_config_wins(demo_capture, demo_result, tmp_path):
    attributes = RADAR | {"prf_hz": np.array([1500], "i4"), "sweep": np.bytes_("up"), "carrier_hz": "S band"}
    capture = write_capture(tmp_path / "c.h5", read(demo_capture, "iq"), attributes=attributes)
    assert "attribute carrier_hz: expected a number" in refusal("run", EXAMPLE_CHAIN, capture)
    radarchain(
        "run", EXAMPLE_CHAIN, capture, "-o", tmp_path / "r.h5", "--backend", "cpu", "--set", "radar.carrier_hz=3e9"
    )
    assert read(tmp_path / "r.h5", "plots").tobytes() == read(demo_result, "plots").tobytes()


def test_several_complex_datasets_are_listed(tmp_path):
    with h5py.File(tmp_path / "c.h5", "w") as file:
        file["left"] = file["right/side"] = noise(4, 50)
    assert "input.dataset can be /left, /right/side" in refusal("run", EXAMPLE_CHAIN, tmp_path / "c.h5")
