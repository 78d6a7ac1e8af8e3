"""Collects the rows of all the benchmarks, and prints them as one Markdown table.

usage: summary.py ROWS_FILE

A benchmark calls `record` for each row. `make bench` names the file in BENCH_ROWS, and ends with the table.
"""

import json
import os
import sys
from pathlib import Path

from baseline import Baseline


def record(name: str, ms: float, peer: str, peer_ms: float, moved_bytes: float = 0, on_gpu: bool = True) -> None:
    """`moved_bytes` is the size of what the steps read and write, in the memory of the GPU or of the host."""
    if path := os.environ.get("BENCH_ROWS"):
        with Path(path).open("a") as file:
            print(json.dumps([name, ms, peer, peer_ms, moved_bytes, on_gpu]), file=file)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def main(path: str) -> None:
    rows = [json.loads(line) for line in Path(path).read_text().splitlines()]
    memories = {on_gpu for *_, moved_bytes, on_gpu in rows if moved_bytes}
    rates = {on_gpu: Baseline("cupy" if on_gpu else "scipy").copy_bytes_per_s() for on_gpu in memories}
    for on_gpu, rate in rates.items():
        print(f"The {'GPU' if on_gpu else 'host'} copies {rate / 1e9:.0f} GB/s.")
    heading("work", "radarchain ms", "peer", "peer ms", "ratio", "of the memory limit")
    for name, ms, peer, peer_ms, moved_bytes, on_gpu in rows:
        share = f"{1e3 * moved_bytes / rates[on_gpu] / ms:.0%}" if moved_bytes else ""
        row(name, f"{ms:.4g}", peer, f"{peer_ms:.4g}", f"{peer_ms / ms:.2f}", share)


if __name__ == "__main__":
    main(sys.argv[1])
