"""Cubes as xarray's labelled arrays. This is imported when the first is asked for, since xarray is slow to load."""

import os
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from ._handle import Handle, Maps, rc_chain_read_map
from ._library import check


class StoredCube(BackendArray):
    """Reads only the maps that are asked for, so a cube in a result file may be larger than memory."""

    def __init__(self, file: Handle, name: str, maps: Maps) -> None:
        self.file, self.name, self.maps = file, os.fsencode(name), maps
        self.shape, self.dtype = (len(maps.cpis), *maps.layout.shape), maps.layout.dtype

    def __getitem__(self, key: Any) -> Any:
        adapt: Any = indexing.explicit_indexing_adapter
        return adapt(key, self.shape, indexing.IndexingSupport.BASIC, self.read)

    def __deepcopy__(self, memo: object) -> "StoredCube":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self.read((slice(None),) * 4),)

    def read(self, key: tuple[int | slice, ...]) -> NDArray[Any]:
        cpis, channels = np.array(self.maps.cpis)[key[0]], np.array(self.maps.layout.channels)[key[1]]
        whole = np.empty(self.shape[2:], self.dtype)
        data = np.empty(cpis.shape + channels.shape + whole[key[2:]].shape, self.dtype)
        for at_cpi, cpi in np.ndenumerate(cpis):
            for at_channel, channel in np.ndenumerate(channels):
                check(rc_chain_read_map(self.file.pointer, self.name, cpi, channel, whole.ctypes.data))
                data[at_cpi + at_channel] = whole[key[2:]]
        return data


def labelled(name: str, maps: Maps, cpis: NDArray[np.void], file: Handle | None) -> xr.DataArray:
    """`cpis` is the table of that name, and `file` has the data if `maps` do not."""
    layout = maps.layout
    own_cpis = cpis[np.searchsorted(cpis["cpi"], maps.cpis)]
    coordinates: dict[str, Any] = {
        "cpi": np.array(maps.cpis, np.int32),
        "channel": np.array(layout.channels, np.int32),
    }
    if not np.isnan(own_cpis["time_s"]).any():
        coordinates["time"] = ("cpi", own_cpis["time_s"].copy(), {"units": "s"})
        coordinates["start_time"] = ("cpi", own_cpis["start_s"].copy(), {"units": "s"})
    for scale in layout.rows, layout.columns:
        coordinates[scale.name] = (scale.name, scale.positions.copy(), {"units": scale.unit})
    if layout.angles_deg:
        coordinates["angle"] = ("channel", layout.angles_deg, {"units": "degree"})
    attributes: dict[str, Any] = {"quantity": "I/Q" if layout.dtype.kind == "c" else "power"}
    if layout.own_rows:
        coordinates["azimuth_offset"] = ("cpi", maps.azimuth_offsets_m, {"units": "m"})
        attributes["own_rows"] = layout.own_rows
    wrap: Any = indexing
    if file:
        data = wrap.MemoryCachedArray(wrap.CopyOnWriteArray(wrap.LazilyIndexedArray(StoredCube(file, name, maps))))
    else:
        data = np.asarray(maps.data)[: len(maps.cpis)]
    dimensions = ("cpi", "channel", layout.rows.name, layout.columns.name)
    return xr.DataArray(data, coordinates, dimensions, name, attributes)
