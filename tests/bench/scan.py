"""Times a scanning radar's recording from a cached HDF5 file to reports and tracks, as a multiple of real time.

The recording is the example scene, at the size of an airport radar: 16 scans of 6 s, in CPIs of 16 x 512 samples at two
PRFs. The chain is the one that `init` writes. Each back end's reports are held against the truth.
"""

import argparse
import json
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from summary import record

SCENE = Path(__file__).resolve().parents[2] / "config" / "examples" / "scan-scene.json"
SCAN_S, SETTLING_SCANS, LEAST_PD = 6.0, 3, 0.8
COVER_M = 6e3, 60e3
SETTINGS = {"samples": 512, "radar.scan_s": SCAN_S, "radar.beamwidth_deg": 2, "radar.sample_rate_hz": 1.25e6}


@dataclass
class Timing:
    processing_s: float
    command_s: float
    cpu_s: float


def call(*words: object) -> str:
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout + done.stderr


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_run(command: list[object], result: Path) -> Timing:
    start_s, start_cpu_s = time.perf_counter(), children_cpu_s()
    call(*command, "-o", result)
    command_s, cpu_s = time.perf_counter() - start_s, children_cpu_s() - start_cpu_s
    with h5py.File(result) as file:
        return Timing(json.loads(file.attrs["timings"])["wall_s"], command_s, cpu_s)


def detection_probability(capture: Path, result: Path) -> float:
    """Over the passes that lie well inside the recorded ranges, once the clutter map has settled."""
    with h5py.File(capture) as recording, h5py.File(result) as file:
        truth, reports = recording["truth"][...], file["reports"][...]
    inside = (truth["range_m"] > COVER_M[0]) & (truth["range_m"] < COVER_M[1])
    passes = truth[inside & (truth["scan"] >= SETTLING_SCANS)][:, None]
    near = (abs(reports["time_s"] - passes["time_s"]) < 0.03) & (abs(reports["range_m"] - passes["range_m"]) < 300)
    return float(np.mean(near.any(axis=1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--scans", type=int, default=16)
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, after one that warms the caches")
    parser.add_argument("--backends", nargs="+", default=["cpu", "opencl"], choices=["cpu", "opencl"])
    options = parser.parse_args()
    program, recorded_s = options.program.resolve(), options.scans * SCAN_S
    settings = [f"--set={key}={value}" for key, value in (SETTINGS | {"scans": options.scans}).items()]
    with tempfile.TemporaryDirectory() as folder:
        capture, chain, result = (Path(folder) / name for name in ("scan.h5", "chain.json", "result.h5"))
        print(call(program, "simulate", SCENE, "-o", capture, *settings).replace(f"{folder}/", ""))
        call(program, "init", capture, "-o", chain)
        print("| back end | processing s | times real time | whole command s | times real time | CPU s | pd |")
        print("|---|---|---|---|---|---|---|")
        for backend in options.backends:
            command = [program, "run", chain, capture, "--backend", backend]
            runs = [time_run(command, result) for _ in range(1 + options.repeats)][1:]
            best, pd = min(runs, key=lambda run: run.command_s), detection_probability(capture, result)
            assert pd >= LEAST_PD, f"only {pd:.0%} of the passes have a report on {backend}"
            record(f"a scanning radar, on {backend}", 1e3 * best.processing_s, "real time", 1e3 * recorded_s)
            print(
                f"| {backend} | {best.processing_s:.3f} | {recorded_s / best.processing_s:.0f} "
                f"| {best.command_s:.3f} | {recorded_s / best.command_s:.0f} | {best.cpu_s:.2f} | {pd:.2f} |"
            )


if __name__ == "__main__":
    main()
