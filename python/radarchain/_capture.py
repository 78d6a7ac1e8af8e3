"""Simulated captures."""

import os
import shutil
import tempfile
import weakref
from ctypes import POINTER, c_char_p, c_void_p
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._call import Settings, Watcher, answer, spelt, watching
from ._config import Backend, Config, Configured, FilePath
from ._display import Part, Shown, grid
from ._library import declare
from ._result import Table
from ._watch import Progress

rc_simulate = declare("rc_simulate", c_void_p, c_char_p, c_char_p, c_char_p, POINTER(Watcher))

TRUTH_COLUMNS = ["cpi", "target", "range_m", "azimuth_deg", "range_rate_mps", "snr_db"]


class Folder:
    """A temporary folder that lasts as long as this object does, in the process that made it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="radarchain-"))
        weakref.finalize(self, self.remove, self.path, os.getpid())

    @staticmethod
    def remove(path: Path, owner: int) -> None:
        if os.getpid() == owner:
            shutil.rmtree(path, ignore_errors=True)


class Capture(Shown):
    """A simulated recording, with its `iq` and its `truth`. It is a file, so it goes wherever a path does."""

    __module__ = "radarchain"

    def __init__(self, path: Path, found: dict[str, Any], folder: Folder | None) -> None:
        self.path, self._found, self._folder = path, found, folder
        self.radar: dict[str, Any] = found["radar"]
        self.warnings: list[str] = found["warnings"]
        self._stored = self._map("r")  # now, in case a later simulation takes the path

    def __fspath__(self) -> str:
        return str(self.path)

    def _map(self, mode: Any) -> NDArray[Any]:
        """The samples as they are stored. Pairs of integers have a last axis of 2."""
        iq = self._found["iq"]
        *form, number = iq["type"].split()
        shape = (*iq["shape"], 2) if form == ["complex"] else tuple(iq["shape"])
        return np.asarray(np.memmap(self.path, number, mode, iq["offset"], shape))

    @property
    def _has_pairs(self) -> bool:
        return self._stored.ndim > len(self._found["iq"]["shape"])

    @cached_property
    def iq(self) -> NDArray[Any]:
        """The samples, as the file has them. They are read-only: see `with_iq`."""
        samples = self._stored.astype(np.float32).view(np.complex64)[..., 0] if self._has_pairs else self._stored
        samples.flags.writeable = False
        return samples

    @cached_property
    def truth(self) -> Table:
        """A row for each target in each CPI, or in each pass of a turning beam."""
        columns = self._found["truth"]
        table = np.empty(len(columns["cpi"]["values"]), [(name, column["type"]) for name, column in columns.items()])
        for name, column in columns.items():
            table[name] = np.array(column["values"], float)
        return table

    def with_iq(self, samples: ArrayLike) -> "Capture":
        """A capture with the same truth and timing, but these samples: as `capture.with_iq(capture.iq + jamming)`.

        They are rounded and clipped to the stored integers, if the scene has an ADC.
        """
        given = np.asarray(samples)
        if given.shape != self.iq.shape or not np.can_cast(given.dtype, np.result_type(self.iq, 1.0), "same_kind"):
            raise ValueError(f"expected {self.iq.shape} of {self.iq.dtype}, not {given.shape} of {given.dtype}")
        if self._has_pairs:
            given = np.stack([given.real, given.imag], axis=-1)
        if self._stored.dtype.kind == "i":
            limits = np.iinfo(self._stored.dtype)
            given = np.clip(np.rint(np.asarray_chkfinite(given)), limits.min, limits.max)
        folder = Folder()
        other = Capture(Path(shutil.copyfile(self.path, folder.path / "capture.h5")), self._found, folder)
        other._map("r+")[...] = given
        return other

    def _parts(self) -> list[Part]:
        columns = TRUTH_COLUMNS if "target" in self._found["truth"] else None
        summary = f"{self.path}: {self._found['summary']}"
        return [summary, grid("truth", self.truth, columns, most=10)] if len(self.truth) else [summary]


def simulate(
    scene: Config,
    output: FilePath | None = None,
    *,
    set: Settings = None,
    backend: Backend = "auto",
    device: str | int | None = None,
    batch: int | None = None,
    force: bool = False,
    progress: Progress = None,
) -> Capture:
    """Simulates a scene, which is a dict or a path, as `radarchain simulate` does.

    `set` changes it, as in {"seed": 2, "targets[0].snr_db": -3}. Without `output`, the capture is a temporary file that
    goes when the Capture does.
    """
    folder = Folder() if output is None else None
    path = folder.path / "capture.h5" if folder else Path(output or "").absolute()
    if path.exists() and not path.is_file():
        raise ValueError(f"{path}: a capture is read back from its file, so the output must be an ordinary one")
    with Configured(scene) as given, watching(progress) as watcher:
        options = given.options(set=spelt(set), backend=backend, device=device, batch=batch, force=force)
        return Capture(path, answer(rc_simulate(given.text, os.fsencode(path), options, watcher)), folder)
