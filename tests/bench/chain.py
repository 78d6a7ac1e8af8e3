"""Times the pulse-Doppler chain against its baselines, in one run, and prints Markdown tables.

usage: chain.py RADARCHAIN [standard] [cliffs] [stages] [twins] [start-up]

All but `twins` need a GPU, and the first two CuPy.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from baseline import Baseline

EXAMPLES = Path(__file__).resolve().parents[2] / "config" / "examples"
ON_GPU = "--backend opencl --device gpu"
PLANE = "--set cfar.guard=[2,1] --set cfar.train=[6,2] --set cfar.rank=null"
# Each is a change to the `array` workload.
CLIFFS = {
    "pulse of 13 samples": "--set radar.pulse_width_s=1.3e-6",
    "pulse of 2500 samples": "--set radar.pulse_width_s=2.5e-4",
    "pulse of 8192 samples, 4 x 128 x 32768": "--set radar.pulse_width_s=8.192e-4 --channels 4 --samples 32768",
    "100 pulses, 128 bins": "--pulses 100 --set mtd.fft_size=128",
    "100 pulses, 100 bins": "--pulses 100 --set mtd.fft_size=100",
    "2 x 1000 pulses, 1024 bins": "--channels 2 --pulses 1000 --set mtd.fft_size=1024",
    "2 x 1000 pulses, 1000 bins": "--channels 2 --pulses 1000 --set mtd.fft_size=1000",
    "8999 samples": "--samples 8999",
    "128 training cells": "--set cfar.train=64 --set cfar.rank=96",
    **{method.upper(): f"--set cfar.method={method} --set cfar.rank=null" for method in ("ca", "go", "so")},
    **{f"2-D {method.upper()}": f"--set cfar.method={method} {PLANE}" for method in ("os", "ca", "go", "so")},
    "filter bank": "--set mtd.notch_hz=5",
    "1% of cells detected": "--set cfar.pfa=0.01 --set cfar.calibration=correlated",
}


def output(*command: object, threads: int | None = None) -> str:
    environment = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
    return subprocess.run([*map(str, command)], check=True, capture_output=True, text=True, env=environment).stdout


def bench(program: str, options: str, threads: int | None = None) -> list[dict[str, Any]]:
    return [*map(json.loads, output(program, "bench", "--json", *options.split(), threads=threads).splitlines())]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def ratio_row(name: str, ours: dict[str, Any], baseline: Baseline) -> None:
    theirs_ms = baseline.median_ms(ours)
    rate = f"{ours['samples_per_s'] / 1e9:.3g}"
    row(name, f"{ours['total_ms']:.3f}", rate, f"{theirs_ms:.3f}", f"{theirs_ms / ours['total_ms']:.1f}")


def standard(program: str) -> None:
    cupy = Baseline("cupy")
    runs = bench(program, ON_GPU) + bench(program, f"small --batch 256 {ON_GPU}")
    copy_rate = cupy.copy_bytes_per_s()
    print(f"\n{runs[0]['device']} copies {copy_rate / 1e12:.2f} TB/s.")
    heading("workload", "radarchain ms", "Gsample/s", "CuPy ms", "ratio")
    for ours in runs:
        ratio_row(ours["workload"] + (f", {ours['cpis']} CPIs" if ours["cpis"] > 1 else ""), ours, cupy)
    heading("workload", "step", "ms", "TB/s", "of copying")
    for ours in runs[2:4]:
        for step, moved in ours["steps_bytes"].items():
            rate = 1e3 * moved / ours["steps_ms"][step]
            shares = [f"{rate / 1e12:.2f}", f"{rate / copy_rate:.0%}"] if moved else ["", ""]
            row(ours["workload"], step, f"{ours['steps_ms'][step]:.3f}", *shares)


def cliffs(program: str) -> None:
    cupy = Baseline("cupy")
    heading("`array` with", "radarchain ms", "Gsample/s", "CuPy ms", "ratio")
    for name, options in CLIFFS.items():
        ratio_row(name, bench(program, f"array {options} {ON_GPU}")[0], cupy)


def stages(program: str) -> None:
    print("\n" + output(Path(program).with_name("stage-times")), end="")


def twins(program: str) -> None:
    cores = sorted(os.sched_getaffinity(0))
    heading("workload", "twins ms", "Gsample/s", "SciPy ms", "ratio")
    os.sched_setaffinity(0, cores[:2])
    ratio_row("medium, 2 cores", bench(program, "medium --backend cpu", threads=2)[0], Baseline("scipy"))
    os.sched_setaffinity(0, cores)
    heading("`array` on threads", "ms", "speed-up")
    times = {n: bench(program, "array --backend cpu --repeats 3", threads=n)[0]["total_ms"] for n in (1, len(cores))}
    for threads, milliseconds in times.items():
        row(threads, f"{milliseconds:.1f}", f"{times[1] / milliseconds:.1f}")


def start_up(program: str) -> None:
    def seconds(*command: object) -> float:
        def once() -> float:
            start = time.perf_counter()
            output(*command)
            return time.perf_counter() - start

        once()
        return statistics.median(once() for _ in range(3))

    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder) / "capture.h5"
        output(program, "simulate", EXAMPLES / "scene.json", "-o", capture)
        whole = seconds(program, "run", EXAMPLES / "chain.json", capture, *ON_GPU.split())
    context = seconds(Path(program).with_name("stage-times"), "context")
    print(f"\nThe demo's whole run takes {whole:.3f} s, and a process that only opens the device {context:.3f} s.")


if __name__ == "__main__":
    sections = {"standard": standard, "cliffs": cliffs, "stages": stages, "twins": twins, "start-up": start_up}
    for section in sys.argv[2:] or sections:
        sections[section](sys.argv[1])
