"""WAV files as SDR programs and sound cards write them, finished or not."""

import struct
import uuid

import numpy as np
import pytest

import writers
from reading import refused, run
from support import RADAR, noise, radarchain
from writers import pairs, wav_bytes

CUBE = np.round(25 * noise(2, 8, 64))
FLAT = {"shape": [-1, 8, 64]}
DATA = pairs(CUBE, "<i2").tobytes()
FORM = struct.pack("<HHIIHH", 1, 2, 2 * 10**6, 8 * 10**6, 4, 16)
LIST = b"LIST" + struct.pack("<I", 40) + b"INFOICMT" + struct.pack("<I", 28) + b"x" * 28


def read(tmp_path, contents, settings=FLAT, **options):
    return run(*writers.wav(tmp_path / "c", contents, settings), **options)


def chunk(name, contents):
    return name + struct.pack("<I", len(contents)) + contents + bytes(len(contents) % 2)


def rf64():
    sizes = chunk(b"ds64", struct.pack("<QQQI", 72 + len(DATA + LIST), len(DATA), CUBE.size, 0))
    return b"RF64\xff\xff\xff\xffWAVE" + sizes + chunk(b"fmt ", FORM) + b"data\xff\xff\xff\xff" + DATA + LIST


def wave64():
    tail = uuid.UUID("00000000-acf3-11d3-8cd1-00c04f8edb8a").bytes_le[4:]
    parts = (b"fmt ", FORM), (b"data", DATA), (b"junk", bytes(400))
    body = b"wave" + tail + b"".join(name + tail + struct.pack("<Q", 24 + len(part)) + part for name, part in parts)
    return uuid.UUID("66666972-912e-11cf-a5d6-28db04c10000").bytes_le + struct.pack("<Q", 24 + len(body)) + body


def extensible():
    pcm = uuid.UUID("00000001-0000-0010-8000-00aa00389b71").bytes_le
    form = b"\xfe\xff" + FORM[2:] + struct.pack("<HHI", 22, 16, 3) + pcm
    return chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", form) + chunk(b"data", DATA))


WHOLE = {
    "8 bits": wav_bytes(pairs(CUBE, "u1", 128).tobytes(), 2, 8),
    "24 bits": wav_bytes(pairs(CUBE, "<i4")[..., None].view("u1")[..., :3].tobytes(), 2, 24),
    "32 bits": wav_bytes(pairs(CUBE, "<i4").tobytes(), 2, 32),
    "floats": wav_bytes(pairs(CUBE, "<f4").tobytes(), 2, 32, 3),
    "doubles": wav_bytes(pairs(CUBE, "<f8").tobytes(), 2, 64, 3),
    "big-endian": wav_bytes(pairs(CUBE, ">i2").tobytes(), 2, 16, order=">"),
    "big-endian 24 bits": wav_bytes(pairs(CUBE, ">i4")[..., None].view("u1")[..., 1:].tobytes(), 2, 24, order=">"),
    "other chunks": wav_bytes(DATA, 2, 16, before=chunk(b"auxi", bytes(163)), after=LIST),
    "a tag at its end": wav_bytes(DATA, 2, 16) + b"TAG" + b"x" * 125,
    "extensible": extensible(),
    "RF64": rf64(),
    "Wave64": wave64(),
}


@pytest.mark.parametrize("form", WHOLE)
def test_every_kind_gives_the_same_samples(tmp_path, form):
    samples, warnings = read(tmp_path, WHOLE[form])
    assert np.array_equal(samples, CUBE) and not warnings
    assert "no sign of trouble" in radarchain("info", tmp_path / "c.wav").stdout


def test_companded_samples(tmp_path):
    """G.711's mu-law: a sign, a segment and a step, all inverted."""
    codes = np.random.default_rng(0).integers(0, 256, (*CUBE.shape, 2))
    sign, segment, step = (~codes & 128) > 0, ~codes >> 4 & 7, ~codes & 15
    values = np.where(sign, -1, 1) * ((8 * step + 132 << segment) - 132)
    assert np.array_equal(read(tmp_path, wav_bytes(codes.astype("u1").tobytes(), 2, 8, 7))[0], values @ [1, 1j])


@pytest.mark.parametrize(
    ("contents", "warning"),
    [
        (wav_bytes(DATA, 2, 16, stated=0), "its header counts 0 samples"),
        (wav_bytes(DATA, 2, 16, stated=400), "its header counts 100 samples"),
        (wav_bytes(DATA, 2, 16, stated=2**32 - 1), "shorter than its header says"),
        (wav_bytes(DATA + DATA, 2, 16)[: 44 + len(DATA) + 3], "the 1024 samples that it has are read"),
    ],
    ids=["never closed", "closed early", "piped", "cut short"],
)
def test_an_unfinished_file_is_read_to_its_end(tmp_path, contents, warning):
    samples, warnings = read(tmp_path, contents)
    assert np.array_equal(samples, CUBE) and warning in warnings


def test_two_real_channels(tmp_path):
    settings = {"real": True, "shape": [-1, 8, 64, 2], "axes": ["cpi", "pulse", "sample", "channel"], "channels": "1"}
    assert np.array_equal(read(tmp_path, wav_bytes(DATA, 2, 16), settings)[0], CUBE.imag)


def test_more_channels_are_pairs_only_on_request(tmp_path):
    path, _ = writers.wav(tmp_path / "c", wav_bytes(DATA, 4, 16), {})
    assert "input.iq_block to 1" in refused(path, FLAT)
    settings = {"iq_block": 1, "samples_per_pri": 64, "channels": "1"}
    assert np.array_equal(run(path, settings, radar={})[0].ravel(), CUBE.ravel()[1::2])


def test_the_rate_is_the_files(tmp_path):
    warnings = read(tmp_path, wav_bytes(DATA, 2, 16), FLAT, radar=RADAR | {"sample_rate_hz": 2.4e6})[1]
    assert "radar.sample_rate_hz is 2400000 in the config but 2000000 in the file" in warnings


@pytest.mark.parametrize(
    ("contents", "settings", "message"),
    [
        (wav_bytes(DATA, 2, 16)[:30], {}, "libsndfile cannot read"),
        (wav_bytes(DATA, 2, 16, tag=0x1234), {}, "libsndfile cannot read"),
        (wav_bytes(b"", 2, 16), {}, "without samples"),
        (wav_bytes(DATA, 2, 16), {"raw_type": "int16"}, "leave out raw_type"),
    ],
    ids=["no data chunk", "unknown codec", "empty", "as raw"],
)
def test_what_cannot_be_read(tmp_path, contents, settings, message):
    assert message in refused(*writers.wav(tmp_path / "c", contents, FLAT | settings))
