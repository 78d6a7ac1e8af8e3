"""`score`, `probe` and `compare`, which give what their commands print with --json."""

import os
from collections.abc import Iterator, Mapping, Sequence
from ctypes import POINTER, c_char_p, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from ._call import Input, KeptResult, Settings, Watcher, answer, input_of, kept_of, spelt, watching
from ._config import Backend, Config, Configured, FilePath, without_none
from ._display import Grid, Part, Shown, cell, grid
from ._library import declare
from ._result import Result, Table, open
from ._run import Source
from ._watch import Progress

rc_score = declare("rc_score", c_void_p, POINTER(KeptResult), c_char_p)
rc_probe = declare("rc_probe", c_void_p, c_char_p, POINTER(Input), c_char_p, POINTER(Watcher))
rc_compare = declare("rc_compare", c_void_p, c_char_p, POINTER(Input), c_char_p, POINTER(Watcher))
rc_compare_results = declare("rc_compare_results", c_void_p, POINTER(KeptResult), POINTER(KeptResult), c_char_p)

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def flattened(row: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}_")
        else:
            yield prefix + key, value


def table_of(rows: Sequence[Mapping[str, Any]]) -> Table:
    """Objects as a structured array. Inner keys are joined with _, and a number that does not exist is NaN."""
    flat = [dict(flattened(row)) for row in rows]
    columns = {name: [row.get(name) for row in flat] for row in flat for name in row}
    kinds = {name: {type(value) for value in values} for name, values in columns.items()}
    types = {
        name: bool if found == {bool} else float if found <= {int, float, type(None)} else object
        for name, found in kinds.items()
    }
    table = np.empty(len(flat), list(types.items()))
    for name, values in columns.items():
        for row, value in enumerate(values):
            table[name][row] = value
    return table


def is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


class Findings(Shown, dict[str, Any]):
    """A dict whose keys are attributes too. As an attribute, a list of objects is a structured array."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no {name!r}; there are {', '.join(self)}")
        value = self[name]
        return table_of(value) if is_table(value) else Findings(value) if isinstance(value, dict) else value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def _figures(self, title: str = "") -> Grid:
        rows = [[key, cell(value)] for key, value in flattened(self) if not is_table(value) and key != "warnings"]
        return Grid(title, ["", ""], rows, [True, False])

    def _parts(self) -> list[Part]:
        return [self._figures(), *(grid(key, table_of(value)) for key, value in self.items() if is_table(value))]


class Score(Findings):
    """A result against the truth, with `pd`, errors and false alarms, in all and for each of its `targets`."""

    __module__ = "radarchain"

    def _parts(self) -> list[Part]:
        what, chances = ("plots", "trials") if "trials" in self else ("reports", "looks")
        parts: list[Part] = [
            f"Pd is {cell(self['pd'])} in {self[chances]} {chances}, with {self[f'false_{what}']} false {what}.",
            grid(f"Each target's {what}", self._numbered(self["targets"])),
        ]
        if len(self.get("modes", [])) > 1:
            parts.append(grid("Each mode", self.modes))
        if tracks := self.get("tracks"):
            title = f"Tracks: {tracks['confirmed_tracks']} confirmed, of which {tracks['false_tracks']} are false"
            parts.append(grid(f"{title}; GOSPA is {cell(tracks['gospa_m'])} m", self._numbered(tracks["targets"])))
        return parts

    @staticmethod
    def _numbered(targets: list[dict[str, Any]]) -> Table:
        shown = [{key: value for key, value in row.items() if not key.endswith("_cells")} for row in targets]
        return table_of([{"target": number} | row for number, row in enumerate(shown)])


class Probe(Findings):
    """What became of one target: its `fate`, the stage that it was `lost_in`, and an `explanation`."""

    __module__ = "radarchain"

    def _parts(self) -> list[Part]:
        parts: list[Part] = []
        if "fate" in self:
            place = f"Lost in {self['lost_in']}, " if self["lost_in"] else ""
            parts.append(f"{place}{self['fate']}: {self['explanation']}.")
        if track := self.get("track"):
            parts += [f"Its track: {track['fate']}.", *track["account"]]
        if self.get("levels"):
            margin = f", and {self['margin_db']:+.1f} dB from its threshold" if self.get("margin_db") else ""
            parts.append(grid(f"Its cell in CPI {self['cpi']}{margin}", self.levels))
        if self.get("cpis"):
            parts.append(grid("The pass", self.cpis, ["cpi", "prf_hz", "azimuth_deg", "margin_db", "fate", "lost_in"]))
        return parts


class Comparison(Findings):
    """Two versions of a chain's results, stage by stage. It is true if they agree."""

    __module__ = "radarchain"

    def __bool__(self) -> bool:
        return bool(self["passed"])

    def _parts(self) -> list[Part]:
        culprit = self["first_guilty_stage"] and f"the first stage at fault is {self['first_guilty_stage']}"
        faults = "; ".join(filter(None, [self["objection"], culprit]))
        parts: list[Part] = [f"{self['tested']} against {self['reference']}: {faults or 'the two agree'}."]
        if self["note"]:
            parts.append(f"Note: {self['note']}.")
        errors = [f"{kind}_{figure}" for kind in ("accumulated", "own") for figure in ("rms_error", "mismatched")]
        if self["stages"]:
            parts.append(grid("", self.stages, ["name", "verdict", *errors, "speed_up"], most=len(self["stages"])))
        return parts


def opened(result: Result | FilePath) -> Result:
    return result if isinstance(result, Result) else open(result)


def score(
    result: Result | FilePath,
    *,
    plots: bool = False,
    channel: int | None = None,
    from_scan: int | None = None,
    cover_m: tuple[float, float] | None = None,
    cutoff_m: float | None = None,
) -> Score:
    """Scores the result of a simulated capture: its reports if it has any and otherwise its plots, and its tracks.

    The options are those of `radarchain score`. For Pd against SNR, see `sweep`.
    """
    result = opened(result)
    options = without_none(plots=plots, channel=channel, from_scan=from_scan, cover_m=cover_m, cutoff_m=cutoff_m)
    return Score(answer(rc_score(kept_of(result), options)))


def probe(
    config: Config,
    source: Source,
    *,
    range_m: float | None = None,
    range_rate_mps: float | None = None,
    doppler_hz: float | None = None,
    azimuth_m: float | None = None,
    azimuth_deg: float | None = None,
    range_bin: int | None = None,
    doppler_bin: int | None = None,
    target: int | None = None,
    report: int | None = None,
    scan: int | None = None,
    time_s: float | None = None,
    cpi: int | None = None,
    channel: int | None = None,
    set: Settings = None,
    replay_from: str | None = None,
    backend: Backend = "auto",
    device: str | int | None = None,
    no_fuse: bool = False,
    progress: Progress = False,
) -> Probe:
    """Follows one target through every stage, and says which lost it and why.

    `config` and `source` are as for `run`. Name the target by its range and rate, by its cell, or by its place in a
    simulated scene's list. The options are those of `radarchain probe`.
    """
    place = {"range_m": range_m, "range_bin": range_bin, "azimuth_m": azimuth_m, "azimuth_deg": azimuth_deg}
    rate = {"range_rate_mps": range_rate_mps, "doppler_hz": doppler_hz, "doppler_bin": doppler_bin}
    which = {"target": target, "report": report, "scan": scan, "time_s": time_s, "cpi": cpi, "channel": channel}
    how = {"set": spelt(set), "from": replay_from, "backend": backend, "device": device, "no_fuse": no_fuse}
    with Configured(config) as given, watching(progress) as watcher:
        samples = input_of(source, given.section("input"), set)
        return Probe(answer(rc_probe(given.text, samples, given.options(**place | rate | which | how), watcher)))


def is_hdf5(path: FilePath) -> bool:
    with Path(path).open("rb") as file:
        return file.read(len(HDF5_SIGNATURE)) == HDF5_SIGNATURE


def compare(
    first: Config | Result,
    second: Source | Result,
    /,
    *,
    tolerance: float | None = None,
    borderline: float | None = None,
    set: Settings = None,
    replay_from: str | None = None,
    device: str | int | None = None,
    memory: str | None = None,
    no_fuse: bool | None = None,
    progress: Progress = None,
) -> Comparison:
    """`compare(config, source)` holds an OpenCL device against the CPU twins, stage by stage.

    `compare(tested, reference)` holds one result against another, each a Result or a path. The options are those of
    `radarchain compare`.
    """
    options = {"tolerance": tolerance, "borderline": borderline, "set": spelt(set) or None, "from": replay_from}
    options |= {"device": device, "memory": memory, "no_fuse": no_fuse}
    if not isinstance(first, Result) and (isinstance(first, Mapping) or not is_hdf5(first)):
        if isinstance(second, Result):
            raise TypeError("a config is compared on a source, such as a path or an array, and not on a Result")
        with Configured(first) as given, watching(progress) as watcher:
            samples = input_of(second, given.section("input"), set)
            return Comparison(answer(rc_compare(given.text, samples, given.options(**options), watcher)))
    if not isinstance(second, Result | str | os.PathLike):
        raise TypeError("a result is compared with another Result, or with the path of a result file")
    tested, reference = opened(first), opened(second)
    return Comparison(answer(rc_compare_results(kept_of(tested), kept_of(reference), without_none(**options))))
