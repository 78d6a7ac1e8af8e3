"""A chain that is given its samples as they come."""

import math
import threading
from collections.abc import Callable, Sequence
from ctypes import POINTER, Array, c_char_p, c_double, c_int, c_size_t, c_void_p
from types import TracebackType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._config import Backend, Config, Configured
from ._handle import Handle, Layout
from ._library import Error, check, declare, warn
from ._result import Result
from ._samples import TYPES, as_samples, in_order
from ._watch import Watch

rc_chain_create_measured = declare(
    "rc_chain_create_measured", c_void_p, c_char_p, c_char_p, c_int, c_size_t, c_size_t, c_size_t, c_void_p, c_size_t
)
rc_chain_pulses = declare("rc_chain_pulses", c_size_t, c_void_p, c_size_t, c_double)
rc_chain_push_at = declare("rc_chain_push_at", c_int, c_void_p, c_void_p, c_size_t, c_size_t, *[c_void_p] * 3)
rc_chain_create_stream = declare(
    "rc_chain_create_stream", c_void_p, c_char_p, c_char_p, c_int, c_size_t, POINTER(c_size_t), c_void_p, c_size_t
)
rc_chain_feed = declare("rc_chain_feed", c_int, c_void_p, c_void_p, c_size_t)
rc_chain_flush = declare("rc_chain_flush", c_int, c_void_p)
rc_chain_reset = declare("rc_chain_reset", c_int, c_void_p)

# The rc_type of I/Q pairs, by the type of each part.
PAIR_TYPES = {
    np.dtype(name): code for code, name in {1: "f4", 2: "i1", 3: "i2", 4: "i4", 8: "u1", 9: "u2", 10: "u4"}.items()
}
NARROWER = {np.dtype("c16"): "c8", np.dtype("f8"): "f4"}


def per_cpi(name: str, values: ArrayLike | None, cpis: int) -> "Array[c_double] | None":
    if values is None:
        return None
    if np.size(values) != cpis:
        raise ValueError(f"{name} has {np.size(values)} values, and there are {cpis} CPIs")
    return (c_double * cpis)(*np.ravel(values))


class Chain:
    """A chain that is given its samples as they come, and keeps its clutter map and tracks from call to call.

    >>> with radarchain.Chain(config) as chain:
    ...     for cpi in receiver:
    ...         show(chain.push(cpi).tracks)
    ...     show(chain.flush().tracks)

    It is planned for the shape and type of the first samples, so the config's "radar" must be complete. It measures the
    noise in `sample`, which is laid out as what follows and is not processed, or else in the first push. The other
    options are those of `run`.
    """

    __module__ = "radarchain"

    def __init__(
        self,
        config: Config,
        backend: Backend = "auto",
        taps: Sequence[str] = (),
        *,
        sample: ArrayLike | None = None,
        device: str | int | None = None,
        stop_after: str | None = None,
        batch: int | None = None,
        memory: str | None = None,
        no_fuse: bool = False,
    ) -> None:
        self._given, self._sample = Configured(config), sample
        self._options = self._given.options(
            backend=backend,
            taps=taps,
            device=device,
            stop_after=stop_after,
            batch=batch,
            memory=memory,
            no_fuse=no_fuse,
        )
        self._input = self._given.section("input")
        self._chain: Handle | None = None
        self._form: tuple[object, ...] = ()  # what all samples must have in common with the first
        self._standing: list[str] = []  # warnings that every call repeats
        self._next_cpi = 0
        self._lock, self._is_busy, self._is_closed = threading.RLock(), False, False

    def push(
        self,
        cpis: ArrayLike,
        first_cpi: int | None = None,
        *,
        start_s: ArrayLike | None = None,
        azimuth_deg: ArrayLike | None = None,
        prf_hz: ArrayLike | None = None,
    ) -> Result:
        """Processes one CPI, as (pulse, sample) or (channel, pulse, sample), or several, as (cpi, channel, ...).

        CPIs are numbered on from the last, unless `first_cpi` says that some were dropped. What the radar recorded of
        each may be given too: the time of its first pulse, the azimuth of its middle, and its PRF.
        """
        array, _, (count, channels, pulses, samples) = self._as_cpis(cpis)
        starts_s = per_cpi("start_s", start_s, count)
        azimuths_deg, prfs_hz = per_cpi("azimuth_deg", azimuth_deg, count), per_cpi("prf_hz", prf_hz, count)
        with self._lock:
            first = self._next_cpi if first_cpi is None else first_cpi
            if first < 0:
                raise ValueError(f"first_cpi is {first}, and CPIs are numbered from 0")
            chain = self._open() or self._plan_pushes(array, first)
            self._require_form(("CPIs", array.dtype, channels, "pulses", samples))
            for c in range(count):
                wanted = rc_chain_pulses(chain.pointer, first + c, prfs_hz[c] if prfs_hz else math.nan)
                if check(wanted or None) != pulses:
                    raise ValueError(f"CPI {first + c} must have {wanted} pulses, and has {pulses}")
            try:
                arguments = array.ctypes.data, count, first, starts_s, azimuths_deg, prfs_hz
                return self._call(chain, count > 1, rc_chain_push_at, *arguments)
            finally:  # a CPI that has failed has still gone by
                self._next_cpi = first + count

    def feed(self, piece: ArrayLike, axis: int = -1) -> Result:
        """Adds a piece of a stream, of any length along `axis`, and processes the CPIs that it completes.

        The config's "input" cuts the stream into pulses and CPIs, as it would a file.
        """
        array = as_samples(piece)
        has_pairs = array.dtype.kind != "c" and not self._input.get("real")
        axis = range(array.ndim - has_pairs)[axis]
        shape = (*array.shape[:axis], 0, *array.shape[axis + 1 :])
        with self._lock:
            chain = self._open() or self._plan_stream(array.dtype, shape, axis)
            self._require_form(("a stream", array.dtype, *(length or "any" for length in shape)))
            return self._call(chain, True, rc_chain_feed, array.ctypes.data, array.shape[axis])

    def flush(self) -> Result:
        """Ends the recording, and gives the rows that stages have held back. What follows is a new one."""
        with self._lock:
            chain, self._next_cpi = self._open(), 0
            if not chain:
                return Result(Layout({}, {}, 0, '{"stages": []}', "no device", b""), {}, {}, [])
            return self._call(chain, True, rc_chain_flush)

    def reset(self) -> None:
        """Forgets the recording so far. The plan stays, with the noise that was measured."""
        with self._lock:
            chain, self._next_cpi = self._open(), 0
            if chain:
                check(rc_chain_reset(chain.pointer))

    def close(self) -> None:
        """Frees the device's memory now, and not when the chain is collected. Results stay valid."""
        with self._lock:
            if not self._is_closed and (chain := self._open()):
                chain.close()
            self._is_closed = True

    def __enter__(self) -> "Chain":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def _open(self) -> Handle | None:
        """None until it has been planned."""
        if self._is_busy:
            raise Error("a stage's function cannot use its own chain")
        if self._is_closed:
            raise Error("the chain is closed")
        return self._chain

    def _require_form(self, form: tuple[object, ...]) -> None:
        self._form = self._form or form
        if form != self._form:
            forms = self._form, form
            planned, given = (f"{what} of {dtype} ({', '.join(map(str, shape))})" for what, dtype, *shape in forms)
            raise ValueError(f"the chain was planned for {planned}, and cannot take {given}")

    def _as_cpis(self, cpis: ArrayLike) -> tuple[NDArray[Any], int, tuple[int, ...]]:
        """The array, its rc_type, and its shape as (cpi, channel, pulse, sample)."""
        axes = self._input.get("axes")
        array = as_samples(in_order(cpis, axes))
        if array.dtype in NARROWER:
            array = array.astype(NARROWER[array.dtype])
        kind, shape = TYPES[array.dtype], array.shape
        if array.dtype.kind != "c" and shape[-1:] == (2,) and not self._input.get("real"):
            kind, shape = PAIR_TYPES[array.dtype], shape[:-1]
        if isinstance(axes, list) and 2 < len(shape) <= len(axes):
            count = shape[0] if axes[-len(shape)] == "cpi" else 1
            shape = count, math.prod(shape[:-2]) // max(count, 1), *shape[-2:]
        if not 2 <= len(shape) <= 4:
            raise ValueError(f"expected (pulse, sample), with channel and cpi before them or not, and not {shape}")
        return array, kind, (1, 1, *shape)[-4:]

    def _plan_pushes(self, array: NDArray[Any], first_cpi: int) -> Handle:
        _, kind, (_, channels, pulses, samples) = self._as_cpis(array)
        cycle = self._input.get("pulses_per_cpi")
        cycle = cycle if isinstance(cycle, list) and cycle else [pulses]
        if self._sample is None:  # the library takes what it measures to start the cycle
            given: list[Any] = [array] if first_cpi % len(cycle) == 0 else []
        else:
            given = list(self._sample) if isinstance(self._sample, list) else [self._sample]
        parts = [self._as_cpis(part) for part in given]
        shapes = [(own_kind, *shape[1:]) for _, own_kind, shape in parts for _ in range(shape[0])]
        for c, shape in enumerate(shapes):
            if shape != (kind, channels, cycle[c % len(cycle)], samples):
                wanted = channels, cycle[c % len(cycle)], samples
                raise ValueError(f"CPI {c} must be {array.dtype} {wanted}, and is {parts[0][0].dtype} {shape[1:]}")
        data = np.concatenate([part.ravel() for part, *_ in parts] or [np.empty(0)])
        layout = kind, channels, max(cycle), samples, data.ctypes.data, len(shapes)
        return self._plan(rc_chain_create_measured, *layout)

    def _plan_stream(self, dtype: np.dtype[Any], shape: tuple[int, ...], axis: int) -> Handle:
        sample = np.empty(shape, dtype) if self._sample is None else as_samples(self._sample)
        if (sample.dtype, (*sample.shape[:axis], 0, *sample.shape[axis + 1 :])) != (dtype, shape):
            raise ValueError(f"the sample is {sample.dtype} {sample.shape}, which is not a piece of this stream")
        layout = TYPES[dtype], len(shape), (c_size_t * len(shape))(*shape), sample.ctypes.data, sample.shape[axis]
        return self._plan(rc_chain_create_stream, *layout)

    def _plan(self, create: Callable[..., int | None], *arguments: object) -> Handle:
        with self._given as given, Watch(0, False):
            self._chain = Handle(create(given.text, self._options, *arguments))
            self._chain.layout.functions = given.functions.by_name
        self._sample, self._standing = None, self._chain.warnings()
        warn("\n".join(self._standing))
        return self._chain

    def _call(self, chain: Handle, may_be_long: bool, function: Callable[..., int], *arguments: object) -> Result:
        """A short call is not worth watching for Ctrl-C, which is raised as soon as it returns."""
        self._is_busy = True
        try:
            if may_be_long or chain.layout.functions:
                with Watch(0, False, chain.pointer):
                    code = function(chain.pointer, *arguments)
            else:
                code = function(chain.pointer, *arguments)
        finally:
            self._is_busy = False
            self._given.functions.raise_error()
        check(code)
        warnings = chain.warnings()
        if len(warnings) > len(self._standing):
            warn("\n".join(warnings[len(self._standing) :]))
        return Result(chain.layout, chain.rows(), chain.maps(), warnings)
