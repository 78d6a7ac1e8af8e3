"""The C library through ctypes, which lets go of the GIL in every call. radarchain.h describes its functions."""

import ctypes
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from ctypes import POINTER, Structure, c_char_p, c_double, c_int, c_int32, c_size_t, c_void_p
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")
PACKAGE = Path(__file__).parent


class Error(Exception):
    """A config, an input or a device is at fault, and the message says how."""

    __module__ = "radarchain"


class RadarWarning(UserWarning):
    """An unwise setting, or a fault in the samples."""

    __module__ = "radarchain"


class Column(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("type", c_int),
        ("rows", c_size_t),
        ("stride", c_size_t),
        ("data", c_void_p),
        ("unit", c_char_p),
        ("meaning", c_char_p),
        ("offset", c_size_t),
    ]


class Axis(Structure):
    _fields_ = [("name", c_char_p), ("unit", c_char_p), ("length", c_size_t), ("origin", c_double), ("step", c_double)]


class Cube(Structure):
    _fields_ = [
        ("type", c_int),
        ("cpis", c_size_t),
        ("channels", c_size_t),
        ("rows", POINTER(Axis)),
        ("columns", POINTER(Axis)),
        ("data", c_void_p),
        ("channel_numbers", POINTER(c_int32)),
        ("cpi_numbers", POINTER(c_int32)),
        ("angles_deg", POINTER(c_double)),
        ("azimuth_offsets_m", POINTER(c_double)),
        ("first_own_row", c_size_t),
        ("own_rows", c_size_t),
    ]


try:
    _library = ctypes.CDLL(os.environ.get("RADARCHAIN_LIBRARY") or str(PACKAGE / "libradarchain.so.0"))
except OSError as error:
    raise ImportError(f"{error}; install radarchain with pip, or set RADARCHAIN_LIBRARY to its C library") from None


def declare(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    """A function of the library, with the C types of its result and arguments."""
    function = _library[name]
    function.restype, function.argtypes = result, arguments
    return function


# A wheel's HDF5 has its plug-ins beside it. Naming them starts it, and its exit handler crashes after a failed write.
if (_plugins := PACKAGE.with_name("radarchain_command") / "hdf5-plugins").is_dir():
    declare("H5dont_atexit", c_int)()
    declare("H5PLprepend", c_int, c_char_p)(os.fsencode(_plugins))

# OpenMP's idle threads would be missing in a forked worker, which would wait for them for ever. 1 is omp_pause_soft.
os.register_at_fork(before=partial(declare("omp_pause_resource_all", c_int, c_int), 1))

rc_version = declare("rc_version", c_char_p)
rc_error = declare("rc_error", c_char_p)


def decode(text: bytes | None) -> str:
    return os.fsdecode(text or b"")


def version() -> str:
    return decode(rc_version())


def check(value: T) -> T:
    """Passes on what a function has returned, unless that is NULL or -1."""
    if value is None or value == -1:
        raise Error(decode(rc_error()))
    return value


def names(name_at: Callable[..., bytes | None], *arguments: Any) -> Iterator[bytes]:
    """What a function gives for the indices 0, 1 and so on, until it gives NULL."""
    return takewhile(bool, (name_at(*arguments, index) or b"" for index in count()))


def warn(text: str) -> None:
    """Gives each line as a warning, at the user's own call."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and Path(frame.f_code.co_filename).parent == PACKAGE:
        frame, level = frame.f_back, level + 1
    for line in text.splitlines():
        warnings.warn(line, RadarWarning, stacklevel=level)
