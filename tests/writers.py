"""Saves one cube in every form that users have. Each writer returns the path to give and the `input` that it needs."""

import functools
import json
import struct

import h5py
import numpy as np
import scipy.io

from support import RADAR

AXES = ["cpi", "pulse", "sample"]


def pairs(cube, number, offset=0):
    return (np.stack([cube.real, cube.imag], -1).astype(float) + offset).astype(number)


def compound(cube, number, names=("r", "i"), offset=0):
    return pairs(cube, number, offset).view([(name, number) for name in names])[..., 0]


def hdf5(path, datasets, settings=None, file_options=None, **options):
    with h5py.File(path.with_suffix(".h5"), "w", **file_options or {}) as file:
        for name, samples in datasets.items():
            file.create_dataset(name, data=samples, **options)
    return path.with_suffix(".h5"), settings or {}


def virtual(path, cube):
    layout = h5py.VirtualLayout(cube.shape, "c8")
    for cpi, samples in enumerate(cube):
        part, _ = hdf5(path.with_name(f"part{cpi}"), {"iq": samples.astype("c8")})
        layout[cpi] = h5py.VirtualSource(part.name, "iq", samples.shape)
    with h5py.File(path.with_suffix(".h5"), "w") as file:
        file.create_virtual_dataset("iq", layout)
    return path.with_suffix(".h5"), {}


def linked(path, cube):
    other, _ = hdf5(path.with_name("other"), {"x": cube.astype("c8")})
    with h5py.File(path.with_suffix(".h5"), "w") as file:
        file["iq"] = h5py.ExternalLink(other.name, "x")
    return path.with_suffix(".h5"), {}


def twelve_bits_within_sixteen(path, cube):
    number = h5py.h5t.STD_I16BE.copy()
    number.set_precision(12)
    number.set_offset(3)
    pair = h5py.h5t.create(h5py.h5t.COMPOUND, 4)
    pair.insert(b"Q", 0, number)
    pair.insert(b"I", 2, number)
    with h5py.File(path.with_suffix(".h5"), "w") as file:
        dataset = h5py.h5d.create(file.id, b"iq", pair, h5py.h5s.create_simple(cube.shape))
        dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, compound(cube, "i2", "IQ"))
    return path.with_suffix(".h5"), {}


def coded(path, cube, number, length):
    table = np.random.default_rng(0).permutation(length) - length // 2
    codes = np.argsort(table)[pairs(cube, int, length // 2)].astype(number)
    return hdf5(
        path, {"iq": codes.view([("r", number), ("i", number)])[..., 0], "lut": table}, {"lookup_dataset": "lut"}
    )


def npy(path, samples, settings=None, version=None):
    with path.with_suffix(".npy").open("wb") as file:
        np.lib.format.write_array(file, samples, version)
    return path.with_suffix(".npy"), settings or {}


def mat(path, variables, settings=None, **options):
    scipy.io.savemat(path.with_suffix(".mat"), variables, **options)
    return path.with_suffix(".mat"), settings or {}


def mat_73(path, variables, settings=None, **options):
    """As MATLAB writes it: HDF5 behind a header, with every variable's axes reversed."""
    with h5py.File(path.with_suffix(".mat"), "w", userblock_size=512) as file:
        for name, value in variables.items():
            is_text = isinstance(value, str)
            stored = np.atleast_2d(np.array([*map(ord, value)], "u2") if is_text else value).T
            stored = compound(stored.copy(), "f8", ("real", "imag")) if np.iscomplexobj(stored) else stored
            dataset = file.create_dataset(name, data=stored, **options if stored.size > 100 else {})
            dataset.attrs["MATLAB_class"] = np.bytes_("char" if is_text else "double")
    with path.with_suffix(".mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path.with_suffix(".mat"), settings or {}


def sigmf(path, samples, datatype, settings, extra=None, captures=None):
    samples.tofile(path.with_suffix(".sigmf-data"))
    described = {"core:datatype": datatype, "core:sample_rate": RADAR["sample_rate_hz"], "core:version": "1.0.0"}
    captures = captures or [{"core:sample_start": 0, "core:frequency": RADAR["carrier_hz"]}]
    metadata = {"global": described | (extra or {}), "captures": captures, "annotations": []}
    path.with_suffix(".sigmf-meta").write_text(json.dumps(metadata))
    return path.with_suffix(".sigmf-meta"), settings


def raw(path, cube, number, header=b"", offset=0, **settings):
    path.with_suffix(".dat").write_bytes(header + pairs(cube, number, offset).tobytes())
    return path.with_suffix(".dat"), {"raw_type": np.dtype(number).name, "shape": [-1, *cube.shape[1:]]} | settings


def blocks(cube, number, block):
    """As a capture card writes it: `block` values of I, and then their Qs."""
    return pairs(cube, number).reshape(-1, block, 2).swapaxes(1, 2).ravel()


def raw_numbers(path, numbers, **settings):
    numbers.tofile(path.with_suffix(".dat"))
    return path.with_suffix(".dat"), {"raw_type": numbers.dtype.name} | settings


def wav_bytes(data, channels, bits, tag=1, before=b"", after=b"", stated=None, order="<"):
    """`before` and `after` are whole chunks round the samples. `stated` is the length that the header gives those."""
    rate, frame = int(RADAR["sample_rate_hz"]), channels * bits // 8
    form = struct.pack(order + "4sIHHIIHH", b"fmt ", 16, tag, channels, rate, rate * frame, frame, bits)
    stated = len(data) if stated is None else stated
    length = min(4 + len(form + before + after) + 8 + stated, 2**32 - 1)
    head = struct.pack(order + "4sI4s", b"RIFF" if order == "<" else b"RIFX", length, b"WAVE")
    return head + form + before + struct.pack(order + "4sI", b"data", stated) + data + after


def wav(path, contents, settings):
    path.with_suffix(".wav").write_bytes(contents)
    return path.with_suffix(".wav"), settings


def text(path, columns, settings, **options):
    np.savetxt(path.with_suffix(".csv"), columns, **{"fmt": "%g", "delimiter": ",", "comments": ""} | options)
    return path.with_suffix(".csv"), settings


def as_matlab_has_it(cube):
    """One column of samples for each pulse, which only a column-major reshape puts back."""
    return {"x": cube.reshape(-1, cube.shape[-1]).T}, {"shape": [*cube.shape[:0:-1], -1], "axes": AXES[::-1]}


def flat(cube):
    return {"shape": cube.shape}


def chunked(path, cube, **options):
    return hdf5(path, {"iq": cube.astype("c8")}, **{"chunks": (2, 7, 100)} | options)


OFFSET, WRAPPED = {"unsigned_codes": "offset_binary"}, {"unsigned_codes": "twos_complement"}

# Each takes a path without a suffix, and a cube of (cpi, pulse, sample) that int8 can hold.
FORMS = {
    "hdf5 complex128": lambda p, c: hdf5(p, {"iq": c}),
    "hdf5 big-endian halves": lambda p, c: hdf5(p, {"a/b": compound(c, ">f2", ("Re", "Im"))}),
    "hdf5 long doubles": lambda p, c: hdf5(p, {"iq": compound(c, np.longdouble, ("re", "im"))}),
    "hdf5 last axis": lambda p, c: hdf5(p, {"adc": pairs(c, "i2"), "time": np.arange(5.0)}),
    "hdf5 last axis, in chunks that part I from Q": lambda p, c: hdf5(p, {"iq": pairs(c, ">i4")}, chunks=(1, 9, 50, 1)),
    "hdf5 I and Q": lambda p, c: hdf5(p, {"rx/I": c.real.astype("i1"), "rx/Q": c.imag.astype("i1")}),
    "hdf5 named parts": lambda p, c: hdf5(
        p, {"a": c.real, "b": c.imag.astype(">f8")}, {"dataset": "a", "q_dataset": "b"}, compression="gzip"
    ),
    "hdf5 12-bit offset binary": lambda p, c: hdf5(
        p, {"iq": compound(c, ">u2", offset=2048)}, OFFSET | {"code_bits": 12}
    ),
    "hdf5 12 bits within 16": twelve_bits_within_sixteen,
    "hdf5 swapped": lambda p, c: hdf5(p, {"iq": compound(1j * c.conj(), "i2")}, {"swap_iq": True}),
    "hdf5 8-bit table": functools.partial(coded, number="u1", length=256),
    "hdf5 16-bit table": functools.partial(coded, number=">u2", length=65536),
    "hdf5 short table": functools.partial(coded, number="u2", length=300),
    "hdf5 small chunks": chunked,
    "hdf5 large chunks": lambda p, c: chunked(p, c, chunks=(2, 20, c.shape[2])),
    "hdf5 large chunks after a user block": lambda p, c: chunked(
        p, c, chunks=(1, *c.shape[1:]), file_options={"userblock_size": 1024}
    ),
    "hdf5 large chunks, growing along samples": lambda p, c: chunked(
        p, c, chunks=(2, c.shape[1], 200), maxshape=(*c.shape[:2], None), file_options={"libver": ("v110", "v110")}
    ),
    "hdf5 large chunks, growing along CPIs": lambda p, c: chunked(
        p, c, chunks=(2, c.shape[1], 200), maxshape=(None, 99, 999), file_options={"libver": ("v110", "v110")}
    ),
    "hdf5 gzip": functools.partial(chunked, compression="gzip"),
    "hdf5 shuffle": functools.partial(chunked, shuffle=True),
    "hdf5 large gzip and shuffle": lambda p, c: chunked(p, c, chunks=(1, *c.shape[1:]), compression=1, shuffle=True),
    "hdf5 lzf and shuffle": functools.partial(chunked, compression="lzf", shuffle=True),
    "hdf5 lzf that could not shrink it": lambda p, c: hdf5(
        p, {"iq": compound(c, "i1")}, compression="lzf", shuffle=True
    ),
    "hdf5 lzf and checksum": functools.partial(chunked, compression="lzf", fletcher32=True),
    "hdf5 gzip, reshaped": lambda p, c: hdf5(
        p, {"iq": c.reshape(-1, 12)}, flat(c), chunks=(500, 5), compression="gzip"
    ),
    "hdf5 virtual": virtual,
    "hdf5 external link": linked,
    "npy": lambda p, c: npy(p, c.astype("c8")),
    "npy version 2, big-endian": lambda p, c: npy(p, c.astype(">c16"), version=(2, 0)),
    "npy Fortran": lambda p, c: npy(p, np.asfortranarray(c)),
    "npy Fortran, reshaped": lambda p, c: npy(p, np.asfortranarray(c.reshape(-1, 12)), flat(c)),
    "npy Fortran, last axis": lambda p, c: npy(p, np.asfortranarray(pairs(c, "i2"))),
    "npy structured, Q first": lambda p, c: npy(p, compound(1j * c.conj(), "i2", ("imag", "real"))),
    "npy floats that hold unsigned codes": lambda p, c: npy(
        p, c.real % 65536 + 1j * (c.imag % 65536), WRAPPED | {"code_bits": 16}
    ),
    "mat 4": lambda p, c: mat(p, *as_matlab_has_it(c), format="4"),
    "mat 5": lambda p, c: mat(p, {"x": c, "notes": "text", "cell": np.array([1, "a"], object)}),
    "mat 7": lambda p, c: mat(p, *as_matlab_has_it(c.astype("c8")), do_compression=True),
    "mat 7 struct": lambda p, c: mat(p, {"run": {"gain": 3, "rx": {"iq": c}}}, do_compression=True),
    "mat 7 I and Q": lambda p, c: mat(p, {"I": c.real.astype("i2"), "Q": c.imag.astype("i2")}),
    "mat 7 last axis": lambda p, c: mat(p, {"x": pairs(c, "i1")}),
    "mat 7.3": lambda p, c: mat_73(p, {"x": c}),
    "mat 7.3 reshaped": lambda p, c: mat_73(p, *as_matlab_has_it(c)),
    "mat 7.3 gzip, reshaped": lambda p, c: mat_73(p, *as_matlab_has_it(c), compression="gzip"),
    "mat 7.3 last axis": lambda p, c: mat_73(p, {"x": pairs(c, "i2")}, compression="gzip"),
    "sigmf cf32": lambda p, c: sigmf(p, c.astype("c8"), "cf32_le", flat(c)),
    "sigmf ci16_be": lambda p, c: sigmf(p, pairs(c, ">i2"), "ci16_be", flat(c)),
    "sigmf cu8": lambda p, c: sigmf(p, pairs(c, "u1", 128), "cu8", flat(c) | OFFSET),
    "sigmf, one channel of two": lambda p, c: sigmf(
        p,
        np.stack([0 * c, c], -1).astype("c8"),
        "cf32_le",
        {"shape": [*c.shape, 2], "axes": [*AXES, "fixed"], "fixed_at": 1},
        {"core:num_channels": 2},
    ),
    "raw int16": lambda p, c: raw(p, c, "i2"),
    "raw big-endian floats after a header": lambda p, c: raw(p, c, ">f4", b"odd", header_bytes=3, byte_order="big"),
    "raw uint32": lambda p, c: raw(p, c, "u4", offset=2**31, **OFFSET),
    "raw in two lanes": lambda p, c: raw_numbers(p, blocks(c, "i2", 2), iq_block=2, **flat(c)),
    "npy of numbers in four lanes": lambda p, c: npy(p, blocks(c, "f8", 4), flat(c) | {"iq_block": 4}),
    "wav": lambda p, c: wav(p, wav_bytes(pairs(c, "i2").tobytes(), 2, 16), flat(c)),
    "raw table": lambda p, c: raw(p, -c, "u1", offset=128, lookup_table=list(range(128, -128, -1))),
}
