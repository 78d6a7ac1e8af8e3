"""NumPy arrays as the library takes them."""

from ctypes import Array, c_size_t
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

# By rc_type.
DTYPES: dict[int, np.dtype[Any]] = {
    code: np.dtype(name)
    for code, name in {
        1: "c8",
        5: "i4",
        6: "f4",
        7: "f8",
        11: "c16",
        12: "i1",
        13: "i2",
        14: "u1",
        15: "u2",
        16: "u4",
    }.items()
}
TYPES = {dtype: code for code, dtype in DTYPES.items()}
AXES = ["cpi", "channel", "pulse", "sample"]
PAIR_NAMES = [("r", "i"), ("re", "im"), ("real", "imag"), ("i", "q")]


class Samples(NamedTuple):
    array: NDArray[Any]  # which must outlive whatever reads it
    type: int
    rank: int
    shape: "Array[c_size_t]"


def as_samples(source: ArrayLike) -> NDArray[Any]:
    """An array of a type that the library has, with its last axis varying fastest. It is copied only if it must be."""
    if np.ma.is_masked(source):  # type: ignore[no-untyped-call]
        raise ValueError("some samples are masked; say what stands for them, as in samples.filled(0)")
    array = np.asarray(source)
    if array.dtype.names:
        fields = {name.lower(): name for name in array.dtype.names}
        for pair in PAIR_NAMES:
            if set(pair) == set(fields):
                return as_samples(np.stack([array[fields[part]] for part in pair], axis=-1))
    if array.dtype.kind not in "iufc":
        raise TypeError(f"expected samples that are numbers, or pairs with fields such as r and i, not {array.dtype}")
    native = array.dtype.newbyteorder("=")
    return np.require(array, native if native in TYPES else "c8" if native.kind == "c" else "f4", ["C", "A"])


def in_order(source: Any, axes: object) -> Any:
    """An xarray whose dimensions have the names of axes is read by those names. `axes` is the config's, if any."""
    dims = ["sample" if dim == "range" else dim for dim in getattr(source, "dims", ())]
    order = axes if isinstance(axes, list) else AXES if len(dims) > 2 else AXES[2:]
    if not ("pulse" in dims and "sample" in dims and all(dim in order for dim in dims)):
        return source
    array = np.transpose(np.asarray(source), [dims.index(axis) for axis in order if axis in dims])
    return np.expand_dims(array, [place for place, axis in enumerate(order) if axis not in dims])


def describe(source: Any, axes: object) -> Samples:
    array = as_samples(in_order(source, axes))
    return Samples(array, TYPES[array.dtype], array.ndim, (c_size_t * array.ndim)(*array.shape))
