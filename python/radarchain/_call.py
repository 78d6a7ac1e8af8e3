"""The library's calls that answer in JSON."""

import ctypes
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int, c_int32, c_size_t, c_void_p
from typing import Any, TypeAlias

from ._config import encode
from ._handle import take_text
from ._library import decode, warn
from ._result import Result
from ._run import Source, paths_of
from ._samples import describe
from ._watch import Progress, Watch

Settings: TypeAlias = Mapping[str, Any] | None
Report = CFUNCTYPE(c_int, c_void_p, c_size_t, c_size_t)


class Watcher(Structure):
    _fields_ = [("progress", Report), ("context", c_void_p)]


class Input(Structure):
    _fields_ = [
        ("paths", POINTER(c_char_p)),
        ("count", c_size_t),
        ("type", c_int),
        ("rank", c_size_t),
        ("shape", POINTER(c_size_t)),
        ("data", c_void_p),
    ]


class Kept(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("data", c_void_p),
        ("bytes", c_size_t),
        ("mode", c_size_t),
        ("cpis", c_size_t),
        ("channels", c_size_t),
        ("cpi_numbers", POINTER(c_int32)),
        ("channel_numbers", POINTER(c_int32)),
    ]


class KeptResult(Structure):
    _fields_ = [("file", c_void_p), ("description", c_char_p), ("kept", POINTER(Kept)), ("count", c_size_t)]


def answer(pointer: int | None) -> dict[str, Any]:
    """Frees what a call has returned, and gives its warnings."""
    found = dict(json.loads(decode(take_text(pointer))))
    warn("\n".join(found["warnings"]))
    return found


@contextmanager
def watching(progress: Progress) -> Iterator[Watcher]:
    """Shows progress and lets Ctrl-C through, for a call that knows its total only once it has begun."""
    with Watch(0, progress) as watch:

        def report(context: int, done: int, total: int) -> int:
            watch.total = total
            return int(watch.callback(context, done))

        yield Watcher(Report(report))


def spelt(settings: Settings) -> list[str]:
    """As the command's --set takes them. "stages+" appends a stage, which it takes as an object."""
    changes = dict(settings or {})
    if isinstance(changes.get("stages+"), str):
        changes["stages+"] = {"type": changes["stages+"]}
    return [f"{key}={decode(encode(value))}" for key, value in changes.items()]


def input_of(source: Source, section: Settings, settings: Settings) -> Input:
    """`section` is the config's "input", which `settings` may change."""
    if paths := paths_of(source):
        return Input((c_char_p * len(paths))(*paths), len(paths))
    samples = describe(source, (settings or {}).get("input.axes", (section or {}).get("axes")))
    given = Input(None, 0, samples.type, samples.rank, samples.shape, samples.array.ctypes.data)
    given.owner = samples.array
    return given


def numbers(values: list[int]) -> "ctypes.Array[c_int32]":
    return (c_int32 * len(values))(*values)


def kept_of(result: Result) -> KeptResult:
    """It points into the result, which must outlive it."""
    if result._file:
        return KeptResult(result._file.pointer)
    kept = [
        Kept(os.fsencode(name), ctypes.cast(c_char_p(rows), c_void_p), len(rows)) for name, rows in result._rows.items()
    ]
    for (name, mode), maps in result._maps.items():
        if maps.data is not None:
            cpis, channels = maps.cpis, maps.layout.channels
            shape = len(cpis) * maps.layout.cpi_bytes, mode, len(cpis), len(channels)
            kept.append(Kept(os.fsencode(name), maps.data.ctypes.data, *shape, numbers(cpis), numbers(channels)))
    return KeptResult(None, result._layout.description, (Kept * len(kept))(*kept), len(kept))
