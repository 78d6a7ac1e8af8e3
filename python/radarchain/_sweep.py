"""Pd against SNR."""

import json
import os
from collections.abc import Mapping
from ctypes import POINTER, c_char_p, c_void_p
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ._call import Settings, Watcher, answer, spelt, watching
from ._config import Backend, Config, Configured, FilePath
from ._display import Part, Shown, grid
from ._findings import table_of
from ._library import Error, declare
from ._result import Table
from ._watch import Progress

if TYPE_CHECKING:
    from matplotlib.axes import Axes

rc_sweep = declare("rc_sweep", c_void_p, c_char_p, c_char_p, c_char_p, POINTER(Watcher))


class Curves(Shown):
    """Pd against SNR for one chain or several. `rows` has them all, and `curves[name]` those of one chain."""

    __module__ = "radarchain"

    def __init__(self, rows: list[dict[str, Any]]) -> None:
        self._rows = rows
        self.rows: Table = table_of(rows)
        self.names: list[str] = list(dict.fromkeys(self.rows["curve"]))

    def __getitem__(self, name: str) -> Table:
        if name not in self.names:
            raise KeyError(f"there is no curve {name!r}; there are {', '.join(self.names)}")
        rows: Table = self.rows[self.rows["curve"] == name]
        return rows

    def save(self, path: FilePath, *, force: bool = False) -> None:
        """Writes what `radarchain score --overlay` draws. Without `force`, only earlier curves are replaced."""
        if not force and Path(path).exists() and not holds_curves(Path(path)):
            raise Error(f"{path}: exists, and does not hold curves; to replace it, give force=True")
        Path(path).write_text(json.dumps(self._rows, indent=1) + "\n")

    def plot(self, ax: "Axes | None" = None, *, theory: bool = True, per_sample: bool = False) -> "Axes":
        """Draws each curve, with two standard errors, and dashes for a CFAR stage's theory.

        `per_sample` draws them against the SNR in one raw sample, which shows a difference in the chains' gains too.
        """
        from ._drawing import draw_curves

        return draw_curves({name: self[name] for name in self.names}, ax, theory, per_sample)

    def _parts(self) -> list[Part]:
        columns = ["cell_snr_db", "sample_snr_db", "pd", "theory_pd", "false_plots", "trials", "prf_hz", "pulses"]
        return ["Pd against SNR", *(grid(name, self[name], columns, most=40) for name in self.names)]


def holds_curves(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(200).lstrip()
    return not head or (head.startswith(b"[") and b'"cell_snr_db"' in head)


def sweep(
    chains: Config | Mapping[str, Config],
    scene: Config,
    snr_db: ArrayLike,
    trials: int | None = None,
    *,
    set: Settings = None,
    backend: Backend = "auto",
    device: str | int | None = None,
    progress: Progress = None,
) -> Curves:
    """Measures Pd at each SNR in the peak cell of the scene's first target, as `radarchain score --sweep` does.

    `chains` is a config, or a dict of them by name. Each is tried on the same noise, for `trials` CPIs (200) at each
    level. `set` changes the chains or the scene, as in {"cfar.pfa": 1e-4, "targets[0].swerling": 1}.
    """
    named: Mapping[Any, Any] = chains if isinstance(chains, Mapping) and "stages" not in chains else {None: chains}
    if not named or not all(isinstance(config, Mapping | str | os.PathLike) for config in named.values()):
        raise TypeError('expected a config, which is a path or a dict with "stages", or a dict of configs by name')
    rows = []
    for name, config in named.items():
        with Configured(config) as given, Configured(scene) as staged, watching(progress) as watcher:
            levels = np.asarray(snr_db, float)
            options = given.options(
                name=None if name is None else str(name),
                snr_db=levels,
                trials=trials,
                set=spelt(set),
                backend=backend,
                device=device,
            )
            rows += answer(rc_sweep(given.text, staged.text, options, watcher))["rows"]
    return Curves(rows)
