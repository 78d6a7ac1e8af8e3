"""One rc_chain, and the layout of the tables and cubes that it gives."""

import ctypes
import weakref
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_int32, c_size_t, c_void_p
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import Axis, Column, Cube, check, declare, decode, names
from ._samples import DTYPES

rc_chain_destroy = declare("rc_chain_destroy", None, c_void_p)
rc_chain_device = declare("rc_chain_device", c_char_p, c_void_p)
rc_chain_config = declare("rc_chain_config", c_char_p, c_void_p)
rc_chain_modes = declare("rc_chain_modes", c_size_t, c_void_p)
rc_chain_warnings = declare("rc_chain_warnings", c_char_p, c_void_p)
rc_chain_table_name = declare("rc_chain_table_name", c_char_p, c_void_p, c_size_t)
rc_chain_column_name = declare("rc_chain_column_name", c_char_p, c_void_p, c_char_p, c_size_t)
rc_chain_column = declare("rc_chain_column", POINTER(Column), c_void_p, c_char_p, c_char_p)
rc_chain_cube_name = declare("rc_chain_cube_name", c_char_p, c_void_p, c_size_t)
rc_chain_mode_cube = declare("rc_chain_mode_cube", POINTER(Cube), c_void_p, c_char_p, c_size_t)
rc_chain_read_map = declare("rc_chain_read_map", c_int, c_void_p, c_char_p, c_int32, c_int32, c_void_p)
rc_chain_describe = declare("rc_chain_describe", c_void_p, c_void_p)
rc_free = declare("rc_free", None, c_void_p)


def take_text(pointer: int | None) -> bytes:
    """Copies and frees what a call has returned."""
    text = ctypes.string_at(check(pointer) or 0)
    rc_free(pointer)
    return text


class TableLayout:
    def __init__(self, columns: list[Column]) -> None:
        fields = [decode(column.name) for column in columns]
        formats = [DTYPES[column.type] for column in columns]
        offsets = [column.offset for column in columns]
        self.dtype = np.dtype({"names": fields, "formats": formats, "offsets": offsets, "itemsize": columns[0].stride})
        self.packed = np.dtype({"names": fields, "formats": formats})  # as in a result file
        self.units = {decode(column.name): decode(column.unit) for column in columns}


@dataclass
class Scale:
    name: str
    unit: str
    positions: NDArray[np.float64]

    @classmethod
    def of(cls, axis: Axis) -> "Scale":
        return cls(decode(axis.name), decode(axis.unit), axis.origin + np.arange(axis.length) * axis.step)


class CubeLayout:
    def __init__(self, cube: Cube) -> None:
        self.dtype = DTYPES[cube.type]
        self.rows, self.columns = Scale.of(cube.rows.contents), Scale.of(cube.columns.contents)
        self.shape = (cube.channels, len(self.rows.positions), len(self.columns.positions))
        self.cpi_bytes = int(np.prod(self.shape)) * self.dtype.itemsize
        self.channels = cube.channel_numbers[: cube.channels] if cube.channel_numbers else list(range(cube.channels))
        self.angles_deg = [cube.angles_deg[channel] for channel in self.channels] if cube.angles_deg else None
        self.own_rows = (cube.first_own_row, cube.first_own_row + cube.own_rows) if cube.own_rows else None


@dataclass
class Maps:
    """Some CPIs of a cube. Those of a result file have no data here."""

    layout: CubeLayout
    data: NDArray[Any] | None = None
    cpis: list[int] = field(default_factory=list)
    azimuth_offsets_m: list[float] = field(default_factory=list)

    def append(self, cube: Cube) -> None:
        if self.data is not None and cube.cpis:
            room = self.data[len(self.cpis) :][: cube.cpis]
            ctypes.memmove(room.ctypes.data, cube.data, room.nbytes)
        self.cpis += cube.cpi_numbers[: cube.cpis]
        self.azimuth_offsets_m += cube.azimuth_offsets_m[: cube.cpis] if cube.azimuth_offsets_m else []


@dataclass
class Layout:
    """What all of a chain's results have in common. It outlives the chain."""

    tables: dict[str, TableLayout]
    cubes: dict[tuple[str, int], CubeLayout]  # by name and mode
    modes: int
    config: str
    device: str
    description: bytes  # with which the library can score or compare a result
    functions: dict[str, Callable[..., Any]] = field(default_factory=dict)  # by their names in the config

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"functions": {}}  # a lambda cannot be pickled


class Handle:
    """Owns an rc_chain. `columns` and `cubes` are the library's own structs, which each call brings up to date."""

    def __init__(self, pointer: int | None) -> None:
        self.pointer = check(pointer)
        self.close = weakref.finalize(self, rc_chain_destroy, pointer)
        self.close.atexit = False  # a daemon thread may still be using it
        modes = rc_chain_modes(pointer)
        tables = {
            decode(table): [
                rc_chain_column(pointer, table, name).contents for name in names(rc_chain_column_name, pointer, table)
            ]
            for table in names(rc_chain_table_name, pointer)
        }
        self.columns: dict[str, Column] = {name: columns[0] for name, columns in tables.items()}
        self.cubes: dict[tuple[str, int], Cube] = {
            (decode(name), mode): rc_chain_mode_cube(pointer, name, mode).contents
            for name in names(rc_chain_cube_name, pointer)
            for mode in range(modes)
        }
        self.layout = Layout(
            {name: TableLayout(columns) for name, columns in tables.items()},
            {key: CubeLayout(cube) for key, cube in self.cubes.items()},
            modes,
            decode(rc_chain_config(pointer)),
            decode(rc_chain_device(pointer)),
            take_text(rc_chain_describe(pointer)),
        )

    def warnings(self) -> list[str]:
        return decode(rc_chain_warnings(self.pointer)).splitlines()

    def rows(self) -> dict[str, bytes]:
        """A copy of each table's latest rows."""
        return {
            name: ctypes.string_at(column.data - column.offset, rows * column.stride) if (rows := column.rows) else b""
            for name, column in self.columns.items()
        }

    def room(self, cpis: int) -> dict[tuple[str, int], Maps]:
        """For that many CPIs of each cube. Memory that is never filled is never taken."""
        return {key: Maps(cube, np.empty((cpis, *cube.shape), cube.dtype)) for key, cube in self.layout.cubes.items()}

    def maps(self) -> dict[tuple[str, int], Maps]:
        """A copy of each cube's latest CPIs."""
        if not self.cubes:
            return {}
        maps = self.room(max(cube.cpis for cube in self.cubes.values()))
        self.append_maps(maps)
        return maps

    def append_maps(self, maps: dict[tuple[str, int], Maps]) -> None:
        for key, cube in self.cubes.items():
            maps[key].append(cube)
