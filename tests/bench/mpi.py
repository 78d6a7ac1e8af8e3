"""Times one job on more and more single-threaded CPU ranks of this machine, and checks that all give the same tables.

usage: mpi.py RADARCHAIN [RANKS...]

By default the ranks are 1, 2, 4, 8 and 16, as far as there are cores. The job is sized to take one rank about 8 s.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import h5py

from one_machine import MPIRUN, OPEN_MPI
from summary import record

CPIS, PULSES, SAMPLES, TARGETS = 32, 128, 9000, 100
ONE_RANK_S = 8
TARGET_RANKS, TARGET_SPEED_UP = 8, 6

RADAR = {"carrier_hz": 3e9, "sample_rate_hz": 1e7, "prf_hz": 1000, "bandwidth_hz": 1e7, "pulse_width_s": 1e-4}
SCENE = {
    "radar": RADAR,
    "cpis": CPIS,
    "pulses": PULSES,
    "samples": SAMPLES,
    "seed": 1,
    "targets": [{"range_m": 2000 + 1150 * t, "range_rate_mps": 10 + t % 13, "snr_db": -25} for t in range(TARGETS)],
}
CHAIN = {
    "stages": [
        {"type": "pulse_compression", "window": "hamming"},
        {"type": "mti", "pulses": 3},
        {"type": "mtd", "window": "hamming", "fft_size": 256},
        {"type": "square_law"},
        {"type": "cfar", "guard": 2, "train": 16, "rank": 24, "pfa": 1e-6, "calibration": "textbook"},
        {"type": "plots"},
    ]
}


class Run(NamedTuple):
    processing_s: float  # from the first read to the last write
    command_s: float
    writing_s: float
    tables: bytes


def run(program: Path, folder: Path, ranks: int, files: int) -> Run:
    job = ["run", "chain.json", *["capture.h5"] * files, "-o", "result.h5", "--backend", "cpu"]
    command = [*MPIRUN, "-n", str(ranks), str(program), *job]
    environment = os.environ | OPEN_MPI | {"OMP_NUM_THREADS": "1"}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, input="")
    command_s = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{ranks} ranks: status {done.returncode}\n{done.stderr}")
    with h5py.File(folder / "result.h5") as file:
        timings, plots = json.loads(file.attrs["timings"]), file["plots"][...]
        tables = file["detections"][...].tobytes() + plots.tobytes()
    if (
        len(timings["workers"]) != ranks
        or len(set(plots["cpi"])) != files * CPIS
        or len(plots) < files * CPIS * TARGETS
    ):
        sys.exit(f"{ranks} ranks: {len(timings['workers'])} worked, and found {len(plots)} plots")
    return Run(timings["wall_s"], command_s, timings["busy_s"]["writing"], tables)


def measure(program: Path, folder: Path, counts: list[int]) -> dict[int, Run]:
    (folder / "scene.json").write_text(json.dumps(SCENE))
    (folder / "chain.json").write_text(json.dumps(CHAIN))
    subprocess.run([program, "simulate", "scene.json", "-o", "capture.h5", "--backend", "cpu"], cwd=folder, check=True)
    files = max(1, round(ONE_RANK_S / run(program, folder, 1, 1).processing_s))
    print(f"{files * CPIS} CPIs of {PULSES} x {SAMPLES}: one cached capture, named {files} times\n")
    print("| ranks | processing | speed-up | whole command | speed-up | rank 0 writing |\n|---|---|---|---|---|---|")
    runs: dict[int, Run] = {}
    for ranks in counts:
        timed = runs[ranks] = run(program, folder, ranks, files)
        print(
            f"| {ranks} | {timed.processing_s:.2f} s | {runs[1].processing_s / timed.processing_s:.2f} "
            f"| {timed.command_s:.2f} s | {runs[1].command_s / timed.command_s:.2f} | {timed.writing_s:.2f} s |",
            flush=True,
        )
    return runs


def main(program: str, *asked: str) -> None:
    cores = len(os.sched_getaffinity(0))
    counts = sorted({1, *map(int, asked)}) if asked else [ranks for ranks in (1, 2, 4, 8, 16) if ranks <= cores]
    with tempfile.TemporaryDirectory() as folder:
        runs = measure(Path(program).resolve(), Path(folder), counts)
    one = runs[1]
    record(f"{counts[-1]} MPI ranks", 1e3 * runs[counts[-1]].processing_s, "one rank", 1e3 * one.processing_s)
    if differing := [ranks for ranks, timed in runs.items() if timed.tables != one.tables]:
        sys.exit(f"the tables of {differing} ranks differ from one rank's")
    print("\nAll detections and plots are the same, byte for byte.")
    if TARGET_RANKS in runs and one.processing_s / runs[TARGET_RANKS].processing_s < TARGET_SPEED_UP:
        sys.exit(f"{TARGET_RANKS} ranks process less than {TARGET_SPEED_UP} times as fast as one")


if __name__ == "__main__":
    main(*sys.argv[1:])
