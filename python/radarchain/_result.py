"""What a run, a push or a result file gives."""

import json
import os
from ctypes import c_char_p, c_void_p
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._config import FilePath
from ._display import Grid, Part, grid, page
from ._handle import Handle, Layout, Maps
from ._library import declare

if TYPE_CHECKING:
    import xarray
    from matplotlib.axes import Axes

Table: TypeAlias = NDArray[np.void]
rc_chain_open_result = declare("rc_chain_open_result", c_void_p, c_char_p)


class Result:
    """Tables as structured arrays, such as `result.plots`, and cubes as xarray's, such as `result["mtd"]`.

    They are the result's own, and stay valid whatever becomes of the chain.
    """

    __module__ = "radarchain"

    def __init__(
        self,
        layout: Layout,
        rows: dict[str, bytes],
        maps: dict[tuple[str, int], Maps],
        warnings: list[str],
        file: Handle | None = None,
    ) -> None:
        self._layout, self._rows, self._maps, self._file = layout, rows, maps, file
        self._tables: dict[str, Table] = {}
        self.warnings = warnings

    @property
    def device(self) -> str:
        """The name of the OpenCL device that did the work, or "CPU twins"."""
        return self._layout.device

    @cached_property
    def config(self) -> dict[str, Any]:
        """The config with every value spelt out. Scales measured after a function are left out, as it may change."""
        config: dict[str, Any] = json.loads(self._layout.config)
        follows_function = False
        for stage in config["stages"]:
            if follows_function:
                stage.pop("measured", None)
            if "function" in stage:
                follows_function = True
                stage["function"] = self._layout.functions.get(stage["function"], stage["function"])
        return config

    @property
    def modes(self) -> int:
        """How many pairs of a PRF and a number of pulses the recording has. Each has cubes of its own."""
        return self._layout.modes

    @property
    def cube_names(self) -> list[str]:
        return [name for name, mode in self._maps if mode == 0]

    @property
    def tables(self) -> dict[str, Table]:
        """Every table, by its name in a result file."""
        return {name: self.table(name) for name in self._layout.tables}

    def table(self, name: str) -> Table:
        """It is `result.NAME` too. One that the chain does not make is a KeyError."""
        if name not in self._tables:
            if name not in self._layout.tables:
                raise KeyError(f"the result has no table {name!r}; it has {', '.join(self._layout.tables) or 'none'}")
            layout = self._layout.tables[name]
            self._tables[name] = np.frombuffer(self._rows[name], layout.dtype).astype(layout.packed)
        return self._tables[name]

    def units(self, table: str) -> dict[str, str]:
        """Of each column of a table. That of a pure number is empty."""
        return dict(self._layout.tables[table].units)

    def cube(self, name: str, mode: int | None = None) -> "xarray.DataArray":
        """The output of a tapped stage or of the last one, as (cpi, channel, pulse or doppler or azimuth, range)."""
        from ._xarray import labelled

        if name not in self.cube_names:
            kept = ", ".join(self.cube_names) or "none"
            raise KeyError(f"the result has no cube {name!r}; it has {kept}. Name the stages to keep in `taps`")
        if (name, 0 if mode is None and self.modes == 1 else mode) not in self._maps:
            raise KeyError(f"each mode has its own cubes; ask for cube({name!r}, mode) from 0 to {self.modes - 1}")
        return labelled(name, self._maps[name, mode or 0], self.table("cpis"), self._file)

    def __getitem__(self, name: str) -> Any:
        """A cube, or else a table."""
        return self.table(name) if name in self._layout.tables and name not in self.cube_names else self.cube(name)

    def __contains__(self, name: str) -> bool:
        return name in self._layout.tables or name in self.cube_names

    def __getattr__(self, name: str) -> Table:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self.table(name)
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self._layout.tables)]

    def plot(
        self,
        name: str | None = None,
        ax: "Axes | None" = None,
        *,
        cpi: int | None = None,
        channel: int | None = None,
        marks: bool = True,
        **style: Any,
    ) -> "Axes":
        """Draws a table, or one map of a cube, on Matplotlib's axes or on new ones, and returns them.

        Without a `name`, it draws what comes last in the chain. `marks` adds the truth, and the plots of a map. `style`
        goes to imshow for a cube, to plot for tracks, and to scatter for other tables.
        """
        from ._drawing import draw_result

        return draw_result(self, name, ax, cpi, channel, marks, style)

    def _repr_html_(self) -> str:
        parts: list[Part] = [repr(self)[1:-1], *(f"Warning: {line}" for line in self.warnings)]
        shapes = [
            [name, str(mode), str((len(maps.cpis), *maps.layout.shape)), str(maps.layout.dtype)]
            for (name, mode), maps in self._maps.items()
        ]
        if shapes:
            parts.append(Grid("cubes", ["name", "mode", "shape", "type"], shapes, [True, False, True, True]))
        made = [name for name in self._layout.tables if name not in ("cpis", "overflows", "truth")]
        return page([*parts, *(grid(name, self.table(name), most=10) for name in made[-1:])])

    def __repr__(self) -> str:
        tables = ", ".join(f"{len(rows)} {name}" for name, rows in self.tables.items())
        cubes = f"; cubes {', '.join(self.cube_names)}" if self._maps else ""
        return f"<radarchain.Result from {self.device}: {tables}{cubes}>"


def open(path: FilePath) -> Result:
    """What the run that wrote a result file gave. Its cubes are read as they are used, and keep the file open."""
    file = Handle(rc_chain_open_result(os.fsencode(path)))
    maps = {key: Maps(cube) for key, cube in file.layout.cubes.items()}
    file.append_maps(maps)
    return Result(file.layout, file.rows(), maps, file.warnings(), file if maps else None)
