"""Times passive location on a GPU against the CPU twins: 9 stations, 100 emitters, 200 x 200 km on a 100 m grid.

usage: tdoa.py RADARCHAIN [--small]

A time runs from the first kernel, on samples that are already in place, until the refined fixes are on the host. Every
output is checked. --small takes any OpenCL device and a small case, to check this script; its times mean nothing.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from summary import record

EXAMPLES = Path(__file__).resolve().parents[2] / "config" / "examples"
SMALL = "--small" in sys.argv
EMITTERS, GRID_M = (4, 2000) if SMALL else (100, 100)
CHAIN = [EXAMPLES / "tdoa.json", "--set", f"tdoa_locate.grid_m={GRID_M}"]
DEVICE = [] if SMALL else ["--device", "gpu"]
CORES = min(len(os.sched_getaffinity(0)), 16)
TARGET = 50

Event = dict[str, Any]


def radarchain(*arguments: object) -> None:
    command, environment = [sys.argv[1], *map(str, arguments)], os.environ | {"OMP_NUM_THREADS": str(CORES)}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)}\n{done.stdout}{done.stderr}")


def parts_ms(batch: list[Event]) -> dict[str, float]:
    """Each part lasts from the end of the one before, so gaps and all of clFFT's passes are counted."""
    work = [event for event in batch if event["cat"] in ("kernel", "cpu") and event["name"] != "finish"]
    work += [event | {"name": "download"} for event in batch if event["cat"] == "download"][-1:]
    parts, clock = {}, work[0]["ts"]
    for number, event in enumerate(work, 1):
        parts[f"{number:2} {event['name']}"] = (event["ts"] + event["dur"] - clock) / 1e3
        clock = event["ts"] + event["dur"]
    return parts | {"   refinement on the host": sum(e["dur"] for e in batch if e["name"] == "finish") / 1e3}


@dataclass
class Run:
    device: str
    parts: list[dict[str, float]]  # of each timed batch
    upload_ms: float
    wall_ms: float  # of a batch, from file to file
    delays: Any  # batches x rows, like the fixes
    fixes: Any

    @property
    def total_ms(self) -> float:
        return statistics.median(sum(parts.values()) for parts in self.parts)

    def show(self) -> None:
        print(f"{self.device}: {self.total_ms:.3f} ms, the median of {len(self.parts)}")
        for name in self.parts[0]:
            print(f"  {name:26}{statistics.median(parts[name] for parts in self.parts):10.3f} ms")


def run(capture: Path, warm_ups: int, repeats: int, *options: object) -> Run:
    """Gives the capture several times over, each as one batch."""
    result, trace, batches = capture.with_name("result.h5"), capture.with_name("trace.json"), warm_ups + repeats
    radarchain("run", *CHAIN, *[capture] * batches, "-o", result, "--trace", trace, "--batch", EMITTERS, *options)
    events = [event for event in json.loads(trace.read_text())["traceEvents"] if event["ph"] == "X"]
    if {event["args"]["cpis"] for event in events} != {EMITTERS}:
        sys.exit(f"{EMITTERS} CPIs do not fit in one batch")
    timed = [[e for e in events if e["args"]["first_cpi"] == b * EMITTERS] for b in range(warm_ups, batches)]
    upload_ms = statistics.median(sum(e["dur"] for e in batch if e["cat"] == "upload") / 1e3 for batch in timed)
    with h5py.File(result) as file:
        wall_ms = 1e3 * json.loads(file.attrs["timings"])["wall_s"] / batches
        delays, fixes = (file[table][...].reshape(batches, -1) for table in ("delays", "fixes"))
        return Run(file.attrs["device"], [parts_ms(batch) for batch in timed], upload_ms, wall_ms, delays, fixes)


def apart_m(a: Any, b: Any) -> Any:
    return np.hypot(a["x_m"] - b["x_m"], a["y_m"] - b["y_m"])


def check(what: str, errors: Any, limit: float) -> None:
    print(f"  {what}: {np.max(errors):.2g}")
    if not np.max(errors) <= limit:
        sys.exit(f"that is more than {limit:g}")


def verify(device: Run, twins: Run, capture: Path) -> None:
    delays, fixes = twins.delays[0], twins.fixes[0]
    with h5py.File(capture) as file:
        misses_m = apart_m(device.fixes, file["truth"][...])
    print("Checks of every batch, at worst:")
    off = abs(device.delays["delay_s"] - delays["delay_s"]) / delays["sigma_s"]
    check("a delay from the twins', in standard errors", off, 0.02)
    check("a fix from the twins', in major semi-axes", apart_m(device.fixes, fixes) / fixes["major_m"], 0.02)
    check("a fix from the truth, in major semi-axes", misses_m / fixes["major_m"], 2)
    print(f"  RMS error {np.sqrt(np.mean(misses_m**2)):.2f} m")
    radarchain("compare", *CHAIN, capture, *DEVICE)  # result files do not keep the grid search
    print("  compare passes, the grid search included")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        capture, count = Path(folder) / "capture.h5", f"emitters[0].count={EMITTERS}"
        radarchain("simulate", EXAMPLES / "tdoa-scene.json", "-o", capture, "--backend", "cpu", "--set", count)
        device = run(capture, 3, 2 if SMALL else 9, "--backend", "opencl", *DEVICE)
        device.show()
        twins = run(capture, 1, 3, "--backend", "cpu")
        twins.show()
        ratio = twins.total_ms / device.total_ms
        print(f"{EMITTERS} emitters on a {GRID_M} m grid, against the CPU twins on {CORES} cores:")
        print(f"  {ratio:.1f} times as fast, which {'meets' if ratio >= TARGET else 'MISSES'} the target of {TARGET}")
        record(f"location of {EMITTERS} emitters", device.total_ms, f"the twins on {CORES} cores", twins.total_ms)
        with_upload = twins.total_ms / (device.total_ms + device.upload_ms)
        print(f"  {with_upload:.1f} times with the upload, of {device.upload_ms:.3f} ms")
        whole = twins.wall_ms / device.wall_ms
        print(f"  {whole:.1f} times from file to file: {device.wall_ms:.1f} against {twins.wall_ms:.1f} ms a batch")
        verify(device, twins, capture)


if __name__ == "__main__":
    main()
