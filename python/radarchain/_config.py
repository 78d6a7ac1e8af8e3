"""Configs and options as the JSON text that the library reads and checks."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, NoReturn, TypeAlias

import numpy as np

from ._functions import Functions

FilePath: TypeAlias = str | os.PathLike[str]
Config: TypeAlias = Mapping[str, Any] | FilePath
Backend: TypeAlias = Literal["auto", "opencl", "cpu"]


def plain(value: Any) -> Any:
    """The same in JSON's own types. Complex coefficients become {"real": ..., "imag": ...}."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if not isinstance(value, list | tuple | range | set):
        return {"real": value.real, "imag": value.imag} if isinstance(value, complex) else value
    items = [plain(item) for item in value]
    if any(isinstance(item, dict) and set(item) == {"real", "imag"} for item in items):
        numbers = np.asarray(value, complex)
        return {"real": numbers.real.tolist(), "imag": numbers.imag.tolist()}
    return items


def refuse(value: object) -> NoReturn:
    hint = '; a function goes in a stage, under the key "function"' if callable(value) else ""
    raise TypeError(f"a config holds numbers, text, lists and dicts, and not {value!r}{hint}")


def encode(value: Any) -> bytes:
    return os.fsencode(json.dumps(plain(value), ensure_ascii=False, default=refuse))


def without_none(**options: Any) -> bytes:
    return encode({key: value for key, value in options.items() if value is not None})


class Configured:
    """A config for the calls that are made within `with`, which raises what its functions have raised."""

    def __init__(self, config: Config) -> None:
        self.functions = Functions()
        if isinstance(config, Mapping):
            self.file, self.content, self.text = None, plain(config), b""
        else:
            self.file, self.content, self.text = os.fspath(config), None, Path(config).read_bytes()

    def section(self, name: str) -> dict[str, Any]:
        """It is empty if the config is faulty, which the library will say."""
        try:
            return dict((self.content or json.loads(self.text))[name])
        except (ValueError, TypeError, KeyError):
            return {}

    def options(self, **options: Any) -> bytes:
        """The library's options, less those that are None."""
        if isinstance(options.get("taps"), str):
            options["taps"] = [options["taps"]]
        options |= {key: str(options[key]) for key in ("device", "memory") if options.get(key) is not None}
        return without_none(**options, config_file=self.file)

    def __enter__(self) -> "Configured":
        try:
            if self.content is not None:
                self.text = encode(self.functions.register(self.content))
        except BaseException:
            self.functions.unregister()
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.functions.unregister()
        self.functions.raise_error()
