"""Times reading the same samples in other orders: Fortran's against C's, and a capture card's lanes against pairs.

The chain only squares the samples. Times are those of the CPU over a whole run on one thread, so that other work on the
machine matters little. Each run's last CPI is checked.
"""

import argparse
import json
import os
import resource
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from summary import heading, record, row

FORTRAN_CASES = [("c8", 64, 1000), ("c8", 32, 200), ("c8", 128, 9000), ("c16", 64, 1000)]
PULSES, RECEIVERS, SAMPLES = 128, 4, 256


def children_s() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def run_ms(program: str, capture: Path, cube: NDArray[Any], **settings: Any) -> float:
    config, result = capture.with_name("chain.json"), capture.with_name("result.h5")
    config.write_text(json.dumps({"input": settings, "stages": [{"type": "square_law"}]}))
    options = ["-o", str(result), "--backend", "cpu", "--tap", "input", "--tap-cpis", str(len(cube) - 1)]
    command, times = [program, "run", str(config), str(capture), *options], []
    for _ in range(3):
        start = children_s()
        subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, capture_output=True, check=True)
        times.append(children_s() - start)
    with h5py.File(result) as file:
        assert np.array_equal(file["stages/input"][0].squeeze(), cube[-1]), "the samples were misread"
    return 1e3 * min(times)


def codes(*shape: int) -> NDArray[np.int16]:
    """I and Q along the last axis."""
    return np.random.default_rng(1).integers(-999, 1000, (*shape, 2), np.int16)


def report(name: str, ms: float, usual: str, usual_ms: float) -> None:
    row(name, f"{ms:.0f}", usual, f"{usual_ms:.0f}", f"{ms / usual_ms:.2f}")
    record(f"reading {name}", ms, f"the same in {usual}", usual_ms, on_gpu=False)


def time_fortran(program: str, path: Path, size: float) -> None:
    for number, pulses, samples in FORTRAN_CASES:
        cpis = max(round(size / (np.dtype(number).itemsize * pulses * samples)), 2)
        cube, times = codes(cpis, pulses, samples).astype("f4").view("c8")[..., 0].astype(number), []
        for stored in np.asfortranarray(cube), cube:
            np.save(path, stored)
            times.append(run_ms(program, path, cube))
        report(f"{cpis} x {pulses} x {samples} {cube.dtype} in Fortran order", times[0], "C order", times[1])


def time_lanes(program: str, path: Path, size: float) -> None:
    pairs = codes(max(round(size / (4 * PULSES * RECEIVERS * SAMPLES)), 2), PULSES, RECEIVERS, SAMPLES)
    cube, times = pairs.astype("f4").view("c8")[..., 0].swapaxes(1, 2), {}
    for block in 1, 2, 4:
        stored = pairs.swapaxes(2, 3) if block == 4 else pairs
        axes = ["cpi", "pulse", *(["sample", "channel"] if block == 4 else ["channel", "sample"])]
        path.write_bytes(stored.reshape(-1, block, 2).swapaxes(1, 2).tobytes())
        times[block] = run_ms(program, path, cube, raw_type="int16", iq_block=block, shape=stored.shape[:4], axes=axes)
    for block in 2, 4:
        report(f"{len(cube)} int16 frames in {block} lanes", times[block], "pairs", times[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("radarchain")
    parser.add_argument("--gigabytes", type=float, default=0.25, help="of each file")
    options = parser.parse_args()
    heading("file", "CPU ms", "against", "CPU ms", "times as long")
    with tempfile.TemporaryDirectory() as folder:
        time_fortran(options.radarchain, Path(folder) / "capture.npy", 1e9 * options.gigabytes)
        time_lanes(options.radarchain, Path(folder) / "capture.bin", 1e9 * options.gigabytes)


if __name__ == "__main__":
    main()
