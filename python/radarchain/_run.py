"""Running a chain on a whole recording."""

import os
from collections.abc import Sequence
from contextlib import closing
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from ._config import Backend, Config, Configured, FilePath
from ._handle import Handle
from ._library import check, declare, warn
from ._result import Result, open
from ._samples import describe
from ._watch import Progress, Watch

Source: TypeAlias = FilePath | Sequence[FilePath] | ArrayLike

rc_chain_open = declare("rc_chain_open", c_void_p, c_char_p, c_char_p, POINTER(c_char_p), c_size_t)
rc_chain_open_array = declare(
    "rc_chain_open_array", c_void_p, c_char_p, c_char_p, c_int, c_size_t, POINTER(c_size_t), c_void_p
)
rc_chain_cpis_left = declare("rc_chain_cpis_left", c_size_t, c_void_p)
rc_chain_run = declare("rc_chain_run", c_int, c_void_p, c_size_t)

STEP_BYTES = 256 << 20  # of cubes that the library holds before they are copied out


def paths_of(source: Any) -> list[bytes]:
    """None if the source is samples."""
    items = source if isinstance(source, list | tuple) else [source]
    return [os.fsencode(item) for item in items] if all(isinstance(item, str | os.PathLike) for item in items) else []


def process(chain: Handle, progress: Progress, keeps_cubes: bool) -> Result:
    total = rc_chain_cpis_left(chain.pointer)
    cpi_bytes = sum(cube.cpi_bytes for cube in chain.layout.cubes.values())
    step = max(STEP_BYTES // cpi_bytes, 1) if cpi_bytes else total
    maps = chain.room(total) if keeps_cubes else {}
    parts = []
    early = chain.warnings()
    warn("\n".join(early))
    with Watch(total, progress, chain.pointer):
        while rc_chain_cpis_left(chain.pointer):
            check(rc_chain_run(chain.pointer, step))
            parts.append(chain.rows())
            if keeps_cubes:
                chain.append_maps(maps)
    warn("\n".join(line for line in chain.warnings() if line not in early))
    rows = {name: b"".join(part[name] for part in parts) for name in chain.columns}
    return Result(chain.layout, rows, maps, chain.warnings())


def run(
    config: Config,
    source: Source,
    backend: Backend = "auto",
    taps: Sequence[str] = (),
    *,
    device: str | int | None = None,
    stop_after: str | None = None,
    replay_from: str | None = None,
    batch: int | None = None,
    memory: str | None = None,
    no_fuse: bool = False,
    output: FilePath | None = None,
    csv: FilePath | None = None,
    trace: FilePath | None = None,
    tap_cpis: str | None = None,
    tap_channels: str | None = None,
    force: bool = False,
    progress: Progress = None,
) -> Result:
    """Runs a chain on a recording, as `radarchain run` does.

    `config` is a dict, or the path of a chain file. `source` is a path, a list of paths, or an array, which is read as
    a file's dataset of its shape and type would be. `taps` names the stages whose cubes to keep, or is "all".

    The other options are the command's, with `replay_from` for its --from. With `output`, cubes are kept in that file
    and not in memory. `progress` is True, False, or a function of the CPIs done and their total; by default a long run
    shows a bar in a terminal or a notebook.
    """
    with Configured(config) as given:
        options = given.options(
            backend=backend,
            taps=taps,
            device=device,
            stop_after=stop_after,
            batch=batch,
            memory=memory,
            no_fuse=no_fuse,
            output=output,
            csv=csv,
            trace=trace,
            tap_cpis=tap_cpis,
            tap_channels=tap_channels,
            force=force,
            **{"from": replay_from},
        )
        paths = paths_of(source)
        with Watch(0, False):  # planning may call the config's functions
            if paths:
                chain = Handle(rc_chain_open(given.text, options, (c_char_p * len(paths))(*paths), len(paths)))
            else:
                array, *layout = describe(source, given.section("input").get("axes"))
                chain = Handle(rc_chain_open_array(given.text, options, *layout, array.ctypes.data))
        is_stored = output is not None and (os.path.isfile(output) or not os.path.exists(output))  # and not a pipe
        with closing(chain):
            result = process(chain, progress, keeps_cubes=not is_stored)
    result = open(output) if output and is_stored else result
    result._layout.functions = given.functions.by_name
    return result
