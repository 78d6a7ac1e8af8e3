"""Results on Matplotlib's axes. This is imported when the first is drawn, since nothing else needs Matplotlib."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._result import Result, Table

if TYPE_CHECKING:
    import xarray
    from matplotlib.axes import Axes

TRUTH = {"facecolors": "none", "edgecolors": "#ff9d2e", "marker": "D", "s": 70, "label": "truth"}
PLOTS = {"facecolors": "none", "edgecolors": "white", "marker": "o", "s": 150, "label": "plots"}
CONFIRMED, COASTING = 1, 2  # a track's status
DEEPEST_DB = 100


class Places(NamedTuple):
    """Where a table's rows go in a picture."""

    x: NDArray[Any]
    y: NDArray[Any]
    labels: tuple[str, str]
    is_map: bool = False  # whose shapes should be true


def axes_or_new(ax: "Axes | None", **options: Any) -> "Axes":
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plot() draws with Matplotlib; install it with `pip install matplotlib`") from error
    new: Axes = pyplot.subplots(layout="constrained", subplot_kw=options)[1]
    return new


def literal(text: str) -> str:
    """Matplotlib reads what lies between dollar signs as a formula."""
    return text.replace("$", r"\$")


def has(table: Table, *columns: str) -> bool:
    """Whether it has these columns, and knows their values if it has any rows."""
    names = table.dtype.names or ()
    return all(name in names and (not len(table) or np.isfinite(table[name]).any()) for name in columns)


def choose_view(table: Table) -> str:
    """The most telling of the ways in which `places` can show these rows."""
    turns = has(table, "azimuth_deg") and len(np.unique(table["azimuth_deg"])) > 1
    if has(table, "longitude_deg"):
        return "earth"
    if has(table, "x_m", "y_m"):
        return "points"
    if turns:
        return "plan"
    if has(table, "azimuth_m") and len(table):
        return "image"
    if has(table, "range_m", "range_rate_mps"):
        return "history" if "track" in (table.dtype.names or ()) else "rates"
    if has(table, "range_m"):
        return "history" if has(table, "time_s") else "cpis"
    raise ValueError("its rows have no place to be drawn at")


def places(table: Table, view: str) -> Places:
    if view == "earth":
        return Places(table["longitude_deg"], table["latitude_deg"], ("longitude (deg)", "latitude (deg)"))
    if view == "points" and has(table, "x_m"):
        return Places(table["x_m"], table["y_m"], ("x (m)", "y (m)"), True)
    if view in ("points", "plan"):
        angle = np.radians(table["angle_deg" if view == "points" else "azimuth_deg"])
        labels = ("x (m)", "y (m)") if view == "points" else ("east (m)", "north (m)")
        elevation = np.radians(np.nan_to_num(table["elevation_deg"])) if has(table, "elevation_deg") else 0
        ground_m = table["range_m"] * np.cos(elevation)
        return Places(ground_m * np.sin(angle), ground_m * np.cos(angle), labels, True)
    if view == "image":
        return Places(table["range_m"], table["azimuth_m"], ("range (m)", "azimuth (m)"), True)
    if view == "rates":
        return Places(table["range_m"], table["range_rate_mps"], ("range (m)", "range rate (m/s)"))
    column, label = ("time_s", "time (s)") if view == "history" else ("cpi", "CPI")
    return Places(table[column], table["range_m"], (label, "range (m)"))


def finish(ax: "Axes", title: str, labels: tuple[str, str], is_map: bool) -> "Axes":
    ax.set(title=literal(title), xlabel=labels[0], ylabel=labels[1])
    if is_map and ax.name != "3d":
        ax.set_aspect("equal", adjustable="box" if ax.images else "datalim")
    if ax.get_legend_handles_labels()[0]:
        on_dark = {"facecolor": "0.3", "labelcolor": "white"} if ax.images else {}
        ax.legend(loc="upper right", framealpha=0.4, **on_dark)
    return ax


def rows_of(table: Table, **wanted: int | None) -> Table:
    for column, value in wanted.items():
        if value is not None:
            if column not in (table.dtype.names or ()):
                raise ValueError(f"this table has no {column}")
            table = table[table[column] == value]
    return table


def draw_truth(result: Result, view: str, cpi: int | None, ax: "Axes") -> None:
    if "truth" not in result or view == "image":
        return
    truth = rows_of(result.truth, cpi=cpi)
    x, y, *_ = places(truth, view)
    if has(truth, "scan") and cpi is None and (truth["scan"] >= 0).any():
        ax.scatter(x, y, s=4, color=TRUTH["edgecolors"], label="truth", zorder=3)
    else:
        ax.scatter(x, y, **TRUTH)


def draw_tracks(tracks: Table, view: str, ax: "Axes", style: dict[str, Any]) -> None:
    """Each confirmed track is a line, with its number where it was last."""
    held = tracks[np.isin(tracks["status"], [CONFIRMED, COASTING])]
    for number in np.unique(held["track"]):
        x, y, *_ = places(held[held["track"] == number], view)
        (line,) = ax.plot(x, y, **{"marker": "o", "markersize": 4, "markevery": [-1], "zorder": 4} | style)
        ax.annotate(str(number), (x[-1], y[-1]), (4, 4), textcoords="offset points", color=line.get_color())


def draw_rows(rows: Table, view: str, ax: "Axes", style: dict[str, Any]) -> None:
    """A point cloud is coloured by range rate, and other rows by their strength."""
    by, label = ("range_rate_mps", "range rate (m/s)") if view == "points" else ("snr_db", "SNR (dB)")
    is_coloured = has(rows, by) and len(rows) > 0 and not {"c", "color"} & set(style)
    coordinates = [rows["x_m"], rows["y_m"], rows["z_m"]] if ax.name == "3d" else places(rows, view)[:2]
    defaults: dict[str, Any] = {"s": 16, "zorder": 2} | ({"c": rows[by]} if is_coloured else {})
    points = ax.scatter(*coordinates, **defaults | style)
    if is_coloured:
        ax.figure.colorbar(points, ax=ax, label=label)


def draw_table(
    result: Result,
    name: str,
    ax: "Axes | None",
    cpi: int | None,
    channel: int | None,
    marks: bool,
    style: dict[str, Any],
) -> "Axes":
    table = result.table(name)
    try:
        view = choose_view(table)
    except ValueError as error:
        raise ValueError(f"{name} cannot be drawn: {error}") from None
    rows = rows_of(table, cpi=cpi, channel=channel)
    ax = axes_or_new(ax, **{"projection": "3d"} if has(table, "z_m") else {})
    if ax.name == "3d" and not has(table, "z_m"):
        raise ValueError(f"{name} has no heights to draw on 3-D axes")
    (draw_tracks if has(table, "track", "status") else draw_rows)(rows, view, ax, style)
    if ax.name == "3d":
        ax.set(zlabel="z (m)")
    elif marks and name != "truth":
        draw_truth(result, view, cpi, ax)
    return finish(ax, name if cpi is None else f"{name}, CPI {cpi}", *places(rows, view)[2:])


def choose_map(result: Result, name: str, cpi: int | None, channel: int | None) -> "xarray.DataArray":
    """By default, the first that is kept."""
    cubes = [result.cube(name, mode) for mode in range(result.modes)]
    kept = sorted(int(number) for cube in cubes for number in cube["cpi"].values)
    cpi = kept[0] if cpi is None and kept else cpi
    for cube in cubes:
        if cpi in cube["cpi"].values:
            if channel is not None and channel not in cube["channel"].values:
                raise KeyError(f"{name} has no channel {channel}; it has {cube['channel'].values.tolist()}")
            return cube.sel(cpi=cpi, channel=cube["channel"].values[0] if channel is None else channel)
    raise KeyError(f"{name} has no CPI {cpi}" + (f"; its {len(kept)} run from {kept[0]} to {kept[-1]}" if kept else ""))


def edges(centres: NDArray[Any]) -> tuple[float, float]:
    half = (centres[-1] - centres[0]) / (len(centres) - 1) / 2 if len(centres) > 1 else 0.5
    return float(centres[0] - half), float(centres[-1] + half)


def mark_map(result: Result, one: "xarray.DataArray", rows: NDArray[Any], ax: "Axes") -> None:
    """Plots and truth go where the map has them: Doppler folds, and a turning beam's truth is not of one CPI."""
    column = {"doppler": "doppler_hz", "azimuth": "azimuth_m"}.get(str(one.dims[0]))
    if not column or one.dims[1] != "range":
        return
    cpi = int(one["cpi"])
    if "plots" in result:
        plots = rows_of(result.plots, cpi=cpi, channel=int(one["channel"]))
        if len(plots):
            ax.scatter(plots["range_m"], plots[column], **PLOTS)
    if "truth" in result and has(result.truth, column) and len(truth := rows_of(result.truth, cpi=cpi)):
        low, high = edges(rows)
        ax.scatter(truth["range_m"], low + (truth[column] - low) % (high - low), **TRUTH)


def label_of(axis: str, unit: str) -> str:
    name = "Doppler" if axis == "doppler" else axis
    return name if unit in ("", axis) else f"{name} ({unit})"


def keep_peaks(image: Any, level_db: NDArray[Any], extent: tuple[float, ...]) -> None:
    """Gives each pixel its strongest cell, at any zoom. Matplotlib would average a point target away."""

    def pool(ax: "Axes") -> None:
        pooled, ends = level_db, []
        sides = [(1, extent[:2], ax.get_xlim(), ax.bbox.width), (0, extent[2:], ax.get_ylim(), ax.bbox.height)]
        for axis, (low, high), limits, pixels in sides:
            count = level_db.shape[axis]
            seen = np.clip((np.sort(limits) - low) / (high - low) * count, 0, count)
            step = max(int(np.ceil(abs(seen[1] - seen[0]) / max(pixels, 1))), 1)
            starts = np.arange(0, count, step)
            pooled = np.fmax.reduceat(pooled, starts, axis)
            ends += [low, low + (high - low) * len(starts) * step / count]
        image.set(data=pooled, extent=ends)

    pool(image.axes)
    for event in "xlim_changed", "ylim_changed":
        image.axes.callbacks.connect(event, pool)


def draw_map(result: Result, one: "xarray.DataArray", ax: "Axes", marks: bool, style: dict[str, Any]) -> "Axes":
    """The colours run from the median, which is usually the noise, to the peak."""
    values = np.abs(one.values)
    with np.errstate(divide="ignore"):
        level_db = (20 if one.dtype.kind == "c" else 10) * np.log10(values)
    finite = level_db[np.isfinite(level_db)]
    limits = {"vmin": max(np.median(finite), finite.max() - DEEPEST_DB), "vmax": finite.max()} if finite.size else {}
    if "norm" in style:
        limits = {}
    is_image = "azimuth_offset" in one.coords
    rows = one[one.dims[0]].values + (float(one["azimuth_offset"]) if is_image else 0)
    extent = (*edges(one[one.dims[1]].values), *edges(rows))
    floored = np.where(values == 0, finite.min() if finite.size else 0, level_db)
    image = ax.imshow(floored, **{"origin": "lower", "aspect": "auto", "extent": extent} | limits | style)
    ax.figure.colorbar(image, ax=ax, label="power (dB)")
    if marks:
        mark_map(result, one, rows, ax)
    ax.set(xlim=extent[:2], ylim=extent[2:])
    keep_peaks(image, floored, extent)
    y, x = (label_of(str(name), one[name].attrs["units"]) for name in one.dims)
    title = f"{one.name}, CPI {int(one['cpi'])}, channel {int(one['channel'])}"
    return finish(ax, title, (x, y), is_image and "aspect" not in style)


def usual_subject(result: Result) -> str:
    """What comes last in the chain, but a tapped cube ahead of the plots and detections that are drawn over it."""
    has_cloud = "plots" in result and has(result.plots, "x_m")
    cubes = [name for name in result.cube_names if "/" not in name] or result.cube_names
    choices = ["tracks", "reports", "fixes", *["plots"] * has_cloud, *cubes[-1:], "plots", "detections"]
    for name in choices:
        if name in result:
            return name
    raise ValueError("the result has nothing to draw; name a stage in `taps`")


def draw_result(
    result: Result,
    name: str | None,
    ax: "Axes | None",
    cpi: int | None,
    channel: int | None,
    marks: bool,
    style: dict[str, Any],
) -> "Axes":
    name = name or usual_subject(result)
    if name in result.tables and name not in result.cube_names:
        return draw_table(result, name, ax, cpi, channel, marks, style)
    one = choose_map(result, name, cpi, channel)
    return draw_map(result, one, axes_or_new(ax), marks, style)


def draw_curves(curves: Mapping[str, Table], ax: "Axes | None", theory: bool, per_sample: bool) -> "Axes":
    """Curves can be compared only at like rates of false alarms, so the legend gives those."""
    ax = axes_or_new(ax)
    level, where = ("sample_snr_db", "one sample") if per_sample else ("cell_snr_db", "the peak cell")
    for name, rows in curves.items():
        modes = np.unique(rows[["prf_hz", "pulses"]])
        for mode in modes:
            own = rows[rows[["prf_hz", "pulses"]] == mode]
            of_mode = f", {mode['pulses']:g} pulses at {mode['prf_hz']:g} Hz" if len(modes) > 1 else ""
            rate = own["false_plots"].sum() / max(own["trials"].sum(), 1)
            spread = 2 * np.sqrt(own["pd"] * (1 - own["pd"]) / np.maximum(own["trials"], 1))
            label = f"{literal(name)}{of_mode}: {rate:.2g} false plots a CPI"
            line = ax.errorbar(own[level], own["pd"], spread, marker="o", markersize=4, label=label)[0]
            if theory and np.isfinite(own["theory_pd"]).any():
                ax.plot(own[level], own["theory_pd"], "--", color=line.get_color(), linewidth=1)
    ax.set(xlabel=f"SNR in {where} (dB)", ylabel="probability of detection", ylim=(-0.02, 1.02))
    ax.grid(True, color="0.9")
    ax.legend()
    return ax
