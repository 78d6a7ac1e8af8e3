"""Times Python's Chain against the C library on the `medium` workload, and watches its memory.

usage: library.py RADARCHAIN [cpu | opencl] [PUSHES]

Each side pushes one CPI at a time from host memory, and takes its plots. They take turns, each in its own process.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from summary import heading, record, row

PROGRAM = Path(sys.argv[1]).resolve()
os.environ["RADARCHAIN_LIBRARY"] = str(PROGRAM.with_name("libradarchain.so.0"))
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))

import radarchain  # noqa: E402

ROUNDS, TIMED_PUSHES, WARM_PUSHES = 5, 300, 50


def medium() -> tuple[dict[str, Any], NDArray[Any]]:
    """The workload's config, and a CPI of its shape with ten targets."""
    words = [PROGRAM, "bench", "medium", "--json", "--backend", "cpu", "--repeats", "1"]
    workload = json.loads(subprocess.run(words, check=True, capture_output=True).stdout)  # type: ignore[arg-type]
    config, (channels, pulses, samples) = workload["config"], workload["shape"]
    ranges_m = np.linspace(0.1, 0.7, 10) * samples * 1.5e8 / config["radar"]["sample_rate_hz"]
    targets = [{"range_m": range_m, "range_rate_mps": 20, "snr_db": -15} for range_m in ranges_m]
    scene = {"radar": config["radar"], "cpis": channels, "pulses": pulses, "samples": samples, "targets": targets}
    return config, radarchain.simulate(scene, backend="cpu").iq.reshape(workload["shape"]).copy()


def c_times_s(config: dict[str, Any], iq: NDArray[Any], backend: Any) -> list[float]:
    words = [PROGRAM.with_name("push-times"), json.dumps(config), json.dumps({"backend": backend}), *iq.shape]
    command = [*map(str, words), str(WARM_PUSHES + TIMED_PUSHES)]
    printed = subprocess.run(command, input=iq.tobytes(), check=True, stdout=subprocess.PIPE).stdout
    return [*map(float, printed.split())][WARM_PUSHES:]


def python_times_s(chain: radarchain.Chain, iq: NDArray[Any]) -> list[float]:
    times_s = []
    for _ in range(WARM_PUSHES + TIMED_PUSHES):
        start_s = time.perf_counter()
        assert len(chain.push(iq).plots)
        times_s.append(time.perf_counter() - start_s)
    return times_s[WARM_PUSHES:]


def resident_kib() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024


def main(backend: Any = "auto", pushes: str = "10000") -> None:
    config, iq = medium()
    chain = radarchain.Chain(config, backend)
    first = chain.push(iq)
    rounds = [(c_times_s(config, iq, backend), python_times_s(chain, iq)) for _ in range(ROUNDS)]
    c_ms, python_ms = ([1e3 * statistics.median(times) for times in side] for side in zip(*rounds, strict=True))
    heading(f"a push with {len(first.plots)} plots, on {first.device}", "median ms", "least", "most")
    for name, medians in ("C", c_ms), ("Python", python_ms):
        row(name, *(f"{ms:.4f}" for ms in (statistics.median(medians), min(medians), max(medians))))
    ours, theirs = statistics.median(python_ms), statistics.median(c_ms)
    print(f"\nPython takes {ours / theirs - 1:+.1%} of C's time.")
    record("Chain.push from Python, medium", ours, "the C library", theirs)

    heading("pushes", "resident KiB")
    for done in range(int(pushes) + 1):
        if done % (int(pushes) // 5) == 0:
            row(done, resident_kib())
        assert len(chain.push(iq).plots)


if __name__ == "__main__":
    main(*sys.argv[2:])
