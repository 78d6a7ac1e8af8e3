"""Times the pulse-Doppler chain against its peers, in one run, and prints Markdown tables.

All sections but `twins` and `threads` need a GPU, and `rows` needs CuPy. A latency is of one batch, from its first
launch until its tables are on the host. A sustained time is for each CPI in a stream of distinct batches. Peers get the
same batches.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import files
from baseline import Baseline, cores
from peer_chain import CupyChain, PeerChain, ScipyChain
from summary import heading, record, row

EXAMPLES = Path(__file__).resolve().parents[2] / "config" / "examples"
AT_ONCE = 9  # processes, each with a few gigabytes of the device
PLANE = "--set cfar.guard=[2,1] --set cfar.train=[6,2] --set cfar.rank=null"
WORKLOADS = {name: name for name in ("small", "medium", "array", "long")} | {"small, 256 CPIs": "small --batch 256"}
# Each is a change to the `array` workload.
VARIATIONS = {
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
    "2-D CA, guard [1, 1], train [5, 1]": f"--set cfar.method=ca {PLANE} --set cfar.guard=[1,1] --set cfar.train=[5,1]",
    "filter bank": "--set mtd.notch_hz=5",
    "1% of cells detected": "--set cfar.pfa=0.01 --set cfar.calibration=correlated",
}

Result = dict[str, Any]  # a line of `radarchain bench --json`


def output(*command: object) -> str:
    return subprocess.run([*map(str, command)], check=True, stdout=subprocess.PIPE, text=True).stdout


def bench_in_turns(commands: list[list[str]]) -> list[Result | None]:
    """Processes prepare and check side by side, and each does its timed runs while all the others wait.

    One that fails says why, and gives None.
    """

    def resume(process: Any) -> None:
        process.stdin.write("\n")
        process.stdin.flush()

    with ExitStack() as stack:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        waiting = [stack.enter_context(subprocess.Popen([*words, "--pause"], **pipes)) for words in commands]
        lines = dict.fromkeys(waiting, "")
        while waiting:
            lines |= {process: process.stdout.readline().strip() for process in waiting}  # type: ignore[union-attr]
            waiting = [process for process in waiting if lines[process] == "ready"]
            for process in waiting:
                resume(process)
                process.stdout.readline()  # type: ignore[union-attr]
            for process in waiting:
                resume(process)
    return [json.loads(line) if line else None for line in lines.values()]


def time_peer(kind: Callable[[Result, int], PeerChain], ours: Result) -> tuple[float, float]:
    """Its latency and its sustained time."""
    cpis, streamed = ours["cpis"], ours["stream_batch_cpis"]
    peer = kind(ours, cpis)
    latency_ms = peer.time_ms(ours["detections"], batches=1)
    peer = peer if streamed == cpis else kind(ours, streamed)
    return latency_ms, peer.time_ms(ours["detections"] * streamed // cpis, batches=4) / streamed


def compare(title: str, results: dict[str, Result], prefix: str, on_gpu: bool) -> None:
    peer = "CuPy" if on_gpu else "SciPy"
    heading(title, "latency ms", f"{peer} ms", "ratio", "sustained ms", "Gsample/s", f"{peer} ms", "ratio")
    for name, ours in results.items():
        latency_ms, sustained_ms = time_peer(CupyChain if on_gpu else ScipyChain, ours)
        latency = f"{ours['total_ms']:.3f}", f"{latency_ms:.3f}", f"{latency_ms / ours['total_ms']:.1f}"
        rate = ours["shape"][0] * ours["shape"][1] * ours["shape"][2] / ours["sustained_ms"] / 1e6
        sustained = f"{ours['sustained_ms']:.3g}", f"{rate:.3g}", f"{sustained_ms:.3g}"
        row(name, *latency, *sustained, f"{sustained_ms / ours['sustained_ms']:.1f}")
        moved_bytes = sum(ours["steps_bytes"].values())
        record(f"{prefix}{name}, latency", ours["total_ms"], peer, latency_ms, moved_bytes, on_gpu)
        moved_bytes /= ours["cpis"]
        record(f"{prefix}{name}, sustained", ours["sustained_ms"], peer, sustained_ms, moved_bytes, on_gpu)


def show_steps(results: dict[str, Result], on_gpu: bool) -> None:
    copy_rate = Baseline("cupy" if on_gpu else "scipy").copy_bytes_per_s()
    print(f"\n{next(iter(results.values()))['device']} copies {copy_rate / 1e12:.2f} TB/s.")
    heading("workload", "step", "ms", "TB/s", "of copying")
    for name, ours in results.items():
        for step, moved in ours["steps_bytes"].items():
            rate = 1e3 * moved / ours["steps_ms"][step]
            shares = [f"{rate / 1e12:.2f}", f"{rate / copy_rate:.0%}"] if moved else ["", ""]
            row(name, step, f"{ours['steps_ms'][step]:.3f}", *shares)


def rows(options: argparse.Namespace) -> None:
    every = WORKLOADS | {name: f"array {change}" for name, change in VARIATIONS.items()}
    names, results = [name for name in every if re.search(options.rows, name)], []
    command = [options.radarchain, "bench", "--json", *options.device]
    for first in range(0, len(names), AT_ONCE):
        results += bench_in_turns([command + every[name].split() for name in names[first : first + AT_ONCE]])

    def among(wanted: Any) -> dict[str, Result]:
        return {name: result for name, result in zip(names, results, strict=True) if result and name in wanted}

    if chosen := among(WORKLOADS):
        compare("workload", chosen, "", not options.cpu)
    if chosen := among(VARIATIONS):
        compare("`array` with", chosen, "array with ", not options.cpu)
    if chosen := among(names if options.steps else ["array", "long"]):
        show_steps(chosen, not options.cpu)
    if failed := [name for name in names if name not in among(names)]:
        raise SystemExit(f"These rows failed: {'; '.join(failed)}")


def stages(options: argparse.Namespace) -> None:
    print("\n" + output(Path(options.radarchain).with_name("stage-times")), end="", flush=True)


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    yield
    os.sched_setaffinity(0, allowed)


def bench_on_cpu(options: argparse.Namespace, words: str) -> Result:
    return dict(json.loads(output(options.radarchain, "bench", "--json", "--backend", "cpu", *words.split())))


def twins(options: argparse.Namespace) -> None:
    with on_cores(2):
        fused, plain = bench_on_cpu(options, "medium"), bench_on_cpu(options, "medium --no-fuse --repeats 5")
        times_ms = {"resident": fused["sustained_ms"], "resident, with --no-fuse": plain["sustained_ms"]}
        times_ms |= {f"from a file of {kind}": ms for kind, ms in files.cpu_ms(options.radarchain).items()}
        peer_ms = ScipyChain(fused, 1).time_ms(fused["detections"], batches=4)
    heading("`medium` on two cores", "ms a CPI", "resident SciPy ms", "ratio")
    for name, ms in times_ms.items():
        row(name, f"{ms:.2f}", f"{peer_ms:.1f}", f"{peer_ms / ms:.1f}")
        record(f"medium on two cores, {name}", ms, "SciPy, resident", peer_ms)


def threads(options: argparse.Namespace) -> None:
    heading("`medium` in batches of 8, on cores", "ms a CPI", "speed-up")
    times = {}
    for count in sorted({1, cores()}):
        with on_cores(count):
            times[count] = bench_on_cpu(options, "medium --batch 8 --repeats 3")["sustained_ms"]
        row(count, f"{times[count]:.2f}", f"{times[1] / times[count]:.1f}")


def start_up(options: argparse.Namespace) -> None:
    def seconds(*command: object) -> float:
        def once() -> float:
            start = time.perf_counter()
            subprocess.run([*map(str, command)], check=True, capture_output=True)
            return time.perf_counter() - start

        once()
        return statistics.median(once() for _ in range(3))

    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder) / "capture.h5"
        output(options.radarchain, "simulate", EXAMPLES / "scene.json", "-o", capture, "--backend", "cpu")
        whole = seconds(options.radarchain, "run", EXAMPLES / "chain.json", capture, *options.device)
    context = seconds(Path(options.radarchain).with_name("stage-times"), "context")
    print(f"\nThe demo's whole run takes {whole:.3f} s, and a process that only opens the device {context:.3f} s.")


def main() -> None:
    sections = {"rows": rows, "stages": stages, "twins": twins, "threads": threads, "start-up": start_up}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("radarchain")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(sections)}; by default all")
    parser.add_argument("--rows", default="", metavar="REGEX", help="only the rows whose names match, such as '^2-D'")
    parser.add_argument("--steps", action="store_true", help="show the steps of every row")
    parser.add_argument("--cpu", action="store_true", help="time the rows on the CPU, against SciPy")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"there is no section {unknown.pop()}")
    options.device = ["--backend", "cpu"] if options.cpu else ["--backend", "opencl", "--device", "gpu"]
    for name in options.sections or (["rows"] if options.rows else sections):
        start = time.perf_counter()
        sections[name](options)
        print(f"\nThat took {time.perf_counter() - start:.0f} s.", flush=True)


if __name__ == "__main__":
    main()
