"""A first config for a capture."""

from ctypes import POINTER, c_char_p, c_void_p
from typing import Any

from ._call import Input, Settings, answer, input_of, spelt
from ._config import without_none
from ._display import Grid, Part, Shown, cell
from ._library import declare
from ._run import Source

rc_init = declare("rc_init", c_void_p, POINTER(Input), c_char_p)


class Proposal(Shown, dict[str, Any]):
    """A config, which `run` takes as it is. Its attributes say what `init` learnt, and what is still to do."""

    __module__ = "radarchain"

    def __init__(self, found: dict[str, Any]) -> None:
        super().__init__(found["config"])
        self.verdict: str = found["verdict"]
        self.outlook: str = found["outlook"]
        self.notes: list[str] = found["notes"]
        self.obstacles: list[str] = found["obstacles"]
        self.needs: dict[str, str] = {need["key"]: need["meaning"] for need in found["needs"]}
        self.warnings: list[str] = found["warnings"]

    def _parts(self) -> list[Part]:
        needs = [f"- {key}: {meaning}" for key, meaning in self.needs.items()]
        sections = [(key, value) for key, value in self.items() if isinstance(value, dict) and value]
        sections += [(stage.get("type"), stage) for stage in self.get("stages", [])]
        rows = [
            [cell(name), ", ".join(f"{key}: {value}" for key, value in section.items() if key != "type")]
            for name, section in sections
        ]
        return [*self.notes, self.outlook, *needs, *self.obstacles, Grid("The config", ["", ""], rows, [True, True])]


def init(
    source: Source, *, radar: Settings = None, input: Settings = None, fmcw: bool = False, set: Settings = None
) -> Proposal:
    """Proposes a config for a capture's path or for an array, and tries it on the samples, as `radarchain init` does.

    `radar` and `input` are what you know of those sections. `set` changes anything else, as in {"cfar.pfa": 1e-8}.
    `fmcw` says that the samples are dechirped sweeps. A value that is still needed is None in the config.
    """
    known = {f"radar.{key}": value for key, value in (radar or {}).items()}
    known |= {f"input.{key}": value for key, value in (input or {}).items()}
    options = without_none(fmcw=fmcw, set=spelt(known) + spelt(set))
    return Proposal(answer(rc_init(input_of(source, input, set), options)))
