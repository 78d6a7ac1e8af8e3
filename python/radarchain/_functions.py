"""Python functions as the library's stages."""

import ctypes
import inspect
import os
import threading
from collections.abc import Callable, Mapping
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_double, c_int, c_int32, c_size_t, c_void_p
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._handle import Scale
from ._library import Cube, check, declare, decode
from ._samples import DTYPES
from ._watch import call_interruptibly

GIVES_IQ, GIVES_POWER, GIVES_DETECTIONS = 1, 2, 3


class Cpi(Structure):
    _fields_ = [(name, c_int32) for name in ("number", "mode", "pulses", "scan")]
    _fields_ += [(name, c_double) for name in ("start_s", "time_s", "prf_hz", "azimuth_deg")]  # type: ignore[misc]


class Call(Structure):
    _fields_ = [
        ("context", c_void_p),
        ("stage", c_char_p),
        ("cpi", POINTER(Cpi)),
        ("input", POINTER(Cube)),
        ("output", POINTER(Cube)),
        ("out", c_void_p),
        ("is_detector", c_int),
        ("is_mask", c_int),
    ]


Callback = CFUNCTYPE(c_int, POINTER(Call))


class Described(Structure):
    _fields_ = [("size", c_size_t), ("name", c_char_p), ("run", Callback), ("gives", Callback), ("context", c_void_p)]


rc_function_register = declare("rc_function_register", c_int, POINTER(Described))
rc_function_unregister = declare("rc_function_unregister", None, c_char_p)
rc_stage_fail = declare("rc_stage_fail", c_int, c_char_p)  # and what its format takes

registering = threading.Lock()
registered: set[str] = set()


@dataclass(frozen=True)
class Context:
    """What a stage's function is told of its input, if it has a parameter called `context`. NaN is not known."""

    __module__ = "radarchain"

    rows: NDArray[np.float64]  # where each is: Doppler in Hz, a pulse's time in s, or azimuth in m
    columns: NDArray[np.float64]  # range in m
    cpi: int = 0
    time_s: float = np.nan
    prf_hz: float = np.nan
    azimuth_deg: float = np.nan


class Misfit(Exception):
    """What a function has returned is not what its stage gives."""


def shape_of(cube: Cube) -> tuple[int, int, int]:
    return cube.channels, cube.rows.contents.length, cube.columns.contents.length


def view(cube: Cube) -> NDArray[Any]:
    """One CPI in the library's memory."""
    dtype, shape = DTYPES[cube.type], shape_of(cube)
    memory = (ctypes.c_char * (int(np.prod(shape)) * dtype.itemsize)).from_address(cube.data)
    return np.ndarray(shape, dtype, memoryview(memory))


def check_cube(value: NDArray[Any], dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
    if value.dtype.kind not in ("c" if dtype.kind == "c" else "fiu"):
        raise Misfit(f"{value.dtype}, but the stage gives {'complex I/Q' if dtype.kind == 'c' else 'real power'}")
    if value.shape != shape:
        raise Misfit(f"shape {value.shape}, but the stage gives {shape}, as (channel, row, column)")


def check_verdict(value: NDArray[Any], shape: tuple[int, ...]) -> None:
    """An array of integers could be meant as a mask or as thresholds."""
    if value.dtype.kind not in ("bf" if value.ndim else "bfiu"):
        raise Misfit(f"{value.dtype}, but a detector gives a mask of bool, or thresholds of float")
    spreads = value.ndim <= 3 and all(n in (1, own) for n, own in zip(value.shape[::-1], shape[::-1], strict=False))
    if value.dtype.kind == "b" and value.shape != shape:
        raise Misfit(f"a mask of shape {value.shape}, but the power has {shape}, as (channel, row, column)")
    if not spreads:
        raise Misfit(f"thresholds of shape {value.shape}, which does not broadcast to the power's {shape}")


class Function:
    """Holds the callbacks, and so must outlive every chain that has them."""

    def __init__(self, name: str, code: Callable[..., Any], errors: list[BaseException]) -> None:
        self.name, self.code, self.errors = name, code, errors
        self.gives: dict[tuple[bytes, int], int] = {}  # by stage and type of input, since a chain is planned often
        try:
            self.takes_context = "context" in inspect.signature(code).parameters
        except ValueError:  # a built-in that has no signature
            self.takes_context = False
        callbacks = self.guarded(self.run), self.guarded(self.try_on_noise)
        self.described = Described(ctypes.sizeof(Described), os.fsencode(name), *callbacks)

    def guarded(self, work: Callable[[Call], int]) -> Any:
        def callback(call: "ctypes._Pointer[Call]") -> int:
            try:
                return work(call.contents)
            except Misfit as misfit:
                reason = f"{self.name} returned {misfit}"
            except BaseException as error:
                cpi = f"on CPI {call.contents.cpi.contents.number}" if call.contents.cpi else "on a trial with noise"
                error.add_note(f'radarchain: in the function of the stage "{decode(call.contents.stage)}", {cpi}')
                self.errors.append(error)
                reason = f"{self.name} raised {type(error).__name__}"
            return int(rc_stage_fail(b"%s", os.fsencode(reason)))

        return Callback(callback)

    def evaluate(self, call: Call, cube: NDArray[Any]) -> NDArray[Any]:
        keywords = {}
        if self.takes_context:
            axes = call.input.contents.rows, call.input.contents.columns
            rows, columns = (Scale.of(axis.contents).positions for axis in axes)
            cpi = call.cpi.contents if call.cpi else None
            timing = (cpi.number, cpi.time_s, cpi.prf_hz, cpi.azimuth_deg) if cpi else ()
            keywords["context"] = Context(rows, columns, *timing)
        value = call_interruptibly(self.code, cube, **keywords)
        if not (hasattr(value, "__array__") or isinstance(value, int | float | list)):
            raise Misfit(f"{'None' if value is None else 'a ' + type(value).__name__}, and not an array")
        if np.ma.is_masked(value):  # type: ignore[no-untyped-call]
            raise Misfit("a masked array; say what stands for the masked cells, with its method `filled`")
        return np.asarray(value)

    def run(self, call: Call) -> int:
        """The function gets a copy, which it may change or keep. No view is left for a traceback to hold."""
        output = call.output.contents
        value = self.evaluate(call, view(call.input.contents).copy())
        if call.is_detector:
            check_verdict(value, shape_of(output))
            call.is_mask = value.dtype.kind == "b"
        else:
            check_cube(value, DTYPES[output.type], shape_of(output))
        view(output)[...] = value
        return 0

    def try_on_noise(self, call: Call) -> int:
        cube = call.input.contents
        key = call.stage, cube.type
        if key not in self.gives:
            noise = np.random.default_rng(0).standard_normal((*shape_of(cube), 2), np.float32).view("c8")[..., 0]
            kind = self.evaluate(call, noise if DTYPES[cube.type].kind == "c" else abs(noise) ** 2).dtype.kind
            self.gives[key] = {"c": GIVES_IQ, "b": GIVES_DETECTIONS}.get(kind, GIVES_POWER)
        return self.gives[key]


class Functions:
    """Those of one config."""

    def __init__(self) -> None:
        self.by_name: dict[str, Callable[..., Any]] = {}
        self.bound: list[Function] = []
        self.errors: list[BaseException] = []

    def register(self, config: Mapping[str, Any]) -> Mapping[str, Any]:
        """Gives the config with each function's name in its place. Chains can be made from it until `unregister`."""
        stages, self.by_name = config.get("stages"), {}
        if not isinstance(stages, list):
            return config
        return {**config, "stages": [self.register_stage(stage) for stage in stages]}

    def register_stage(self, stage: Any) -> Any:
        if not (isinstance(stage, Mapping) and callable(code := stage.get("function"))):
            return stage
        own = getattr(getattr(code, "func", code), "__name__", type(code).__name__)[:24]
        with registering:
            name = next(name for n in count(1) if (name := own if n == 1 else f"{own}_{n}") not in registered)
            function = Function(name, code, self.errors)
            check(rc_function_register(function.described))
            registered.add(name)
        self.bound.append(function)
        self.by_name[name] = code
        return {**stage, "function": name}

    def unregister(self) -> None:
        with registering:
            for name in self.by_name:
                rc_function_unregister(os.fsencode(name))
                registered.remove(name)

    def raise_error(self) -> None:
        """The first that a function has raised since the last call of this, if any."""
        if self.errors:
            error = self.errors[0]
            self.errors.clear()
            context = error.__context__
            try:
                raise error
            finally:  # the library's account of it is no part of its history
                error.__context__ = context
