"""usage: embedder.py LIBRARY CONFIG OPTIONS SAMPLES.npy OUT.npz NAME...

The names are of tables, and of cubes under stages/.

A caller with a locale and signal handlers of its own, which it checks are left alone. Its declarations are those of
the first release and must never change: they are what programs that are already built rely on.
"""

import ctypes as c
import locale
import signal
import sys

import numpy as np

TYPES = {1: "c8", 5: "i4", 6: "f4", 7: "f8"}


def struct(*groups):
    fields = [(name, kind) for kind, names in groups for name in names.split()]
    return c.POINTER(type("Struct", (c.Structure,), {"_fields_": fields}))


PLOT = struct(
    (c.c_int32, "cpi channel range_bin doppler_bin cells flags"),
    (c.c_double, "time_s range_m doppler_hz range_rate_mps snr_db angle_deg azimuth_m"),
)
COLUMN = struct((c.c_char_p, "name"), (c.c_int, "type"), (c.c_size_t, "rows stride"), (c.c_void_p, "data"))
AXIS = struct((c.c_char_p, "name unit"), (c.c_size_t, "length"), (c.c_double, "origin step"))
CUBE = struct((c.c_int, "type"), (c.c_size_t, "cpis channels"), (AXIS, "rows columns"), (c.c_void_p, "data"))
FUNCTIONS = {
    "rc_version": [c.c_char_p],
    "rc_error": [c.c_char_p],
    "rc_chain_create": [c.c_void_p, c.c_char_p, c.c_char_p, c.c_int, c.c_size_t, c.c_size_t, c.c_size_t],
    "rc_chain_destroy": [None, c.c_void_p],
    "rc_chain_device": [c.c_char_p, c.c_void_p],
    "rc_chain_push": [c.c_int, c.c_void_p, c.c_void_p, c.c_size_t, c.c_size_t],
    "rc_chain_warnings": [c.c_char_p, c.c_void_p],
    "rc_chain_plot": [PLOT, c.c_void_p, c.c_size_t],
    "rc_chain_column": [COLUMN, c.c_void_p, c.c_char_p, c.c_char_p],
    "rc_chain_column_name": [c.c_char_p, c.c_void_p, c.c_char_p, c.c_size_t],
    "rc_chain_cube": [CUBE, c.c_void_p, c.c_char_p],
}


def handlers():
    libc, found = c.CDLL(None), []
    for number in sorted(signal.valid_signals()):
        action = (c.c_size_t * 32)()  # a struct sigaction starts with the handler
        libc.sigaction(number, None, action)
        found.append(action[0])
    return found, signal.pthread_sigmask(signal.SIG_BLOCK, [])


def table(rc, chain, name):
    found = {}
    while key := rc.rc_chain_column_name(chain, name.encode(), len(found)):
        column = rc.rc_chain_column(chain, name.encode(), key).contents
        kind = np.dtype(TYPES[column.type])
        memory = c.string_at(column.data, (column.rows - 1) * column.stride + kind.itemsize)
        found[f"{name}.{key.decode()}"] = np.ndarray(column.rows, kind, memory, strides=column.stride)
    if name == "plots":
        count = len(found["plots.cpi"])
        assert not rc.rc_chain_plot(chain, count)
        for field, _ in PLOT._type_._fields_:
            typed = [getattr(rc.rc_chain_plot(chain, index).contents, field) for index in range(count)]
            assert np.array_equal(typed, found[f"plots.{field}"], equal_nan=True), field
    return found


def cube(rc, chain, name):
    kept = rc.rc_chain_cube(chain, name.removeprefix("stages/").encode()).contents
    axes, kind = [kept.rows.contents, kept.columns.contents], np.dtype(TYPES[kept.type])
    shape = (kept.cpis, kept.channels, axes[0].length, axes[1].length)
    found = {name: np.ndarray(shape, kind, c.string_at(kept.data, int(np.prod(shape)) * kind.itemsize))}
    return found | {f"{name}.{d}": axis.origin + axis.step * np.arange(axis.length) for d, axis in enumerate(axes, 2)}


def main(library, config, options, samples, out, *names):
    locale.setlocale(locale.LC_ALL, "")
    signal.signal(signal.SIGINT, lambda *_: None)
    samples, before = np.load(samples), handlers()
    rc = c.CDLL(library)
    for name, (result, *arguments) in FUNCTIONS.items():
        getattr(rc, name).restype, getattr(rc, name).argtypes = result, arguments

    kind = 3 if samples.dtype == "i2" else 1
    chain = rc.rc_chain_create(config.encode(), options.encode(), kind, *samples.shape[1:4])
    assert chain, rc.rc_error()
    assert handlers() == before
    assert rc.rc_chain_push(chain, samples.ctypes.data, len(samples), 0) == 0, rc.rc_error()
    found = {}
    for name in names:
        found |= (cube if name.startswith("stages/") else table)(rc, chain, name)
    np.savez(out, **found)
    print(rc.rc_chain_device(chain).decode())
    rc.rc_chain_destroy(chain)

    assert handlers() == before
    assert not rc.rc_chain_create(b'{"stages": [{"type": "cfar", "pfa": 1.5}]}', None, kind, *samples.shape[1:4])
    assert b"not 1.5" in rc.rc_error()
    assert locale.format_string("%.1f", 0.5) == "0,5"


if __name__ == "__main__":
    main(*sys.argv[1:])
