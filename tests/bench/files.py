"""Times radarchain from a cached HDF5 file to plots, against a bare read-and-upload loop and h5py feeding CuPy.

It also times a file a tenth as long, reading against the number of chunks, and gzip against the number of threads.
Every run's plots are checked. Rates are of stored samples, once inflated, and leave out start-up. Without CuPy the
baselines are skipped.
"""

import argparse
import functools
import importlib.util
import itertools
import json
import os
import subprocess
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from baseline import cores
from summary import record

PULSES, SAMPLES, PULSE_SAMPLES = 128, 9000, 1000
PERIOD = 5  # distinct CPIs, which no chunk holds a multiple of, so that a misplaced chunk changes the plots
CORES = cores()
LARGE_CHUNK_BYTES = 16 << 20
CHAIN = {
    "radar": {"carrier_hz": 3e9, "sample_rate_hz": 1e7, "prf_hz": 1e3, "bandwidth_hz": 1e7, "pulse_width_s": 1e-4},
    "stages": [
        {"type": "pulse_compression", "window": "hamming"},
        {"type": "mti", "pulses": 3},
        {"type": "mtd", "window": "hamming", "fft_size": 256},
        {"type": "square_law"},
        {"type": "cfar", "method": "os", "guard": 2, "train": 16, "rank": 24, "pfa": 1e-6, "calibration": "textbook"},
        {"type": "plots"},
    ],
}

Samples = NDArray[Any]


def target_bin(cpi: int) -> int:
    return 1000 + 1100 * cpi


def make_cpis() -> dict[str, Samples]:
    """Noise and one target, at another range in each CPI."""
    iq = np.random.default_rng(1).standard_normal((PERIOD, PULSES, SAMPLES, 2), "f4").view("c8")[..., 0]
    chirp = np.exp(1j * np.pi * (np.arange(PULSE_SAMPLES) - (PULSE_SAMPLES - 1) / 2) ** 2 / PULSE_SAMPLES)
    echo = 0.1 * np.outer(np.exp(2j * np.pi * 0.375 * np.arange(PULSES)), chirp)
    for cpi in range(PERIOD):
        iq[cpi, :, target_bin(cpi) : target_bin(cpi) + PULSE_SAMPLES] += echo
    codes = np.round(100 * iq.view("f4")).astype("i2")
    return {"complex64": codes.astype("f4").view("c8"), "int16": codes.view([("r", "i2"), ("i", "i2")])}


def write_large(path: Path, distinct: Samples, cpis: int, chunk_cpis: int | None) -> Path:
    """HDF5 lays the file out, and plain writes fill it, which threads can do for several files at once."""
    layout = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    layout.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    layout.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    if chunk_cpis:
        layout.set_chunk((min(chunk_cpis, cpis), PULSES, SAMPLES))
    with h5py.File(path, "w") as file:
        space = h5py.h5s.create_simple((cpis, PULSES, SAMPLES))
        dataset = h5py.h5d.create(file.id, b"iq", h5py.h5t.py_create(distinct.dtype), space, layout)
        step = chunk_cpis or cpis
        starts = [
            dataset.get_chunk_info_by_coord((first, 0, 0)).byte_offset if chunk_cpis else dataset.get_offset()
            for first in range(0, cpis, step)
        ]
    with path.open("r+b") as stream:
        for cpi in range(cpis):
            stream.seek(starts[cpi // step] + cpi % step * distinct[0].nbytes)
            stream.write(distinct[cpi % PERIOD].data)
    return path


def write_chunks(path: Path, distinct: Samples, cpis: int, shape: tuple[int, int], gzip: bool) -> Path:
    def stored(place: tuple[int, ...]) -> bytes:
        cpi, pulse, sample = place
        chunk = distinct[cpi, pulse : pulse + shape[0], sample : sample + shape[1]].tobytes()
        shuffled = np.frombuffer(chunk, "u1").reshape(-1, distinct.itemsize).T
        return zlib.compress(shuffled.tobytes(), 1) if gzip else chunk

    corners = list(itertools.product(range(0, PULSES, shape[0]), range(0, SAMPLES, shape[1])))
    places = [(cpi, *corner) for cpi in range(PERIOD) for corner in corners]
    with ThreadPoolExecutor(CORES if gzip else 1) as pool:
        chunks = dict(zip(places, pool.map(stored, places), strict=True))
    filters = {"compression": "gzip", "shuffle": True} if gzip else {}
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("iq", (cpis, PULSES, SAMPLES), distinct.dtype, chunks=(1, *shape), **filters)
        for cpi, corner in itertools.product(range(cpis), corners):
            dataset.id.write_direct_chunk((cpi, *corner), chunks[cpi % PERIOD, *corner])
    return path


@dataclass
class Runner:
    """The first file that it runs, of PERIOD CPIs, gives the plots that all others must repeat."""

    command: list[str]
    result: Path
    expected: Samples | None = None

    def run(self, capture: Path, threads: int | None = None) -> tuple[float, float]:
        """The seconds of streaming, and of those the seconds spent reading."""
        environment = os.environ | {"OMP_NUM_THREADS": str(threads or cores())}
        done = subprocess.run([*self.command, capture, "-o", self.result], env=environment, capture_output=True)
        if done.returncode:
            raise SystemExit(done.stderr.decode())
        with h5py.File(self.result) as file:
            timings, plots = json.loads(file.attrs["timings"]), file["plots"][...]
        with h5py.File(capture) as file:
            self.check(plots, len(file["iq"]))
        return timings["wall_s"], timings["busy_s"]["reading"]

    def check(self, plots: Samples, cpis: int) -> None:
        if self.expected is None:
            self.expected = plots
            found = set(zip(plots["cpi"], plots["range_bin"], plots["doppler_bin"], strict=True))
            assert found >= {(cpi, target_bin(cpi), 96) for cpi in range(PERIOD)}, "a target is missing"
        columns = ["range_bin", "doppler_bin", "cells", "range_m", "snr_db"]
        for cpi in range(cpis):
            wanted = self.expected[self.expected["cpi"] == cpi % PERIOD]
            assert np.array_equal(plots[plots["cpi"] == cpi][columns], wanted[columns]), f"CPI {cpi} has wrong plots"


def make_runner(program: str, backend: str, folder: Path, distinct: Samples) -> Runner:
    (folder / "chain.json").write_text(json.dumps(CHAIN))
    runner = Runner([program, "run", "--backend", backend, str(folder / "chain.json")], folder / "result.h5")
    runner.run(write_large(folder / "first.h5", distinct, PERIOD, None))
    return runner


def cpu_ms(program: str, cpis: int = 100) -> dict[str, float]:
    """For each kind of sample, a CPI's time from a file to plots on the cores that this process may use."""
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        for kind, distinct in make_cpis().items():
            runner = make_runner(program, "cpu", Path(folder), distinct)
            capture = write_large(Path(folder) / "capture.h5", distinct, cpis, None)
            times[kind] = 1e3 * min(runner.run(capture)[0] for _ in range(2)) / cpis
    return times


@functools.cache
def upload_lanes() -> list[list[tuple[Any, Any, Any]]]:
    """For each thread, two of a pinned block, a block of the device and a stream."""
    import cupy
    import cupyx

    def lane() -> tuple[Any, Any, Any]:
        stream = cupy.cuda.Stream(non_blocking=True)
        return cupyx.empty_pinned(LARGE_CHUNK_BYTES, "u1"), cupy.empty(LARGE_CHUNK_BYTES, "u1"), stream

    return [[lane(), lane()] for _ in range(CORES)]


def bare_loop_rate(path: Path) -> float:
    """Each thread reads blocks into pinned memory, and uploads one while it reads the next."""

    def work(thread: int) -> None:
        offsets = range(thread * LARGE_CHUNK_BYTES, size, CORES * LARGE_CHUNK_BYTES)
        for offset, (host, device, stream) in zip(offsets, itertools.cycle(lanes[thread]), strict=False):
            stream.synchronize()
            os.preadv(file.fileno(), [host], offset)
            device.set(host, stream)
        for _, _, stream in lanes[thread]:
            stream.synchronize()

    size, lanes, seconds = path.stat().st_size, upload_lanes(), []
    with path.open("rb") as file, ThreadPoolExecutor(CORES) as pool:
        for _ in range(2):
            start = time.perf_counter()
            list(pool.map(work, range(CORES)))
            seconds.append(time.perf_counter() - start)
    return size / min(seconds)


def h5py_rate(path: Path) -> float:
    """Over the file's first 250 MB, in blocks of 8 CPIs. It only uploads them."""
    import cupy

    with h5py.File(path) as file:
        dataset, uploaded, start = file["iq"], 0, time.perf_counter()
        for first in range(0, len(dataset), 8):
            uploaded += cupy.asarray(dataset[first : first + 8].view("u1")).nbytes
            if uploaded > 2.5e8:
                break
        cupy.cuda.runtime.deviceSynchronize()
        return uploaded / (time.perf_counter() - start)


def count_cpis(distinct: Samples, gigabytes: float) -> int:
    return max(round(gigabytes * 1e9 / int(distinct[0].nbytes)), 4 * PERIOD)


def time_large_file(runner: Runner, path: Path, name: str, size: int) -> float:
    wall_s, reading_s = min(runner.run(path) for _ in range(2))
    line = f"{name}, {size / 1e9:.2f} GB: radarchain {size / wall_s / 1e9:.2f} GB/s"
    line += f" (reading for {reading_s / wall_s:.0%} of the time)"
    if importlib.util.find_spec("cupy"):
        bare, plain = bare_loop_rate(path), h5py_rate(path)
        line += f", {size / wall_s / bare:.0%} of the bare loop's {bare / 1e9:.1f}"
        line += f", {size / wall_s / plain:.1f} times h5py's {plain / 1e9:.2f}"
        record(f"{size / 1e9:.0f} GB from a file, {name}", 1e3 * wall_s, "reading and uploading", 1e3 * size / bare)
    print(line, flush=True)
    return wall_s


def time_large_files(runners: dict[str, Runner], folder: Path, kinds: dict[str, Samples], gigabytes: float) -> None:
    def write(kind: str, layout: str, share: int = 1) -> Path:
        chunk_cpis = -(-LARGE_CHUNK_BYTES // kinds[kind][0].nbytes) if layout == "chunked" else None
        return write_large(folder / f"{kind}-{layout}.h5", kinds[kind], cpis[kind] // share, chunk_cpis)

    cpis = {kind: count_cpis(distinct, gigabytes) for kind, distinct in kinds.items()}
    cases = list(itertools.product(kinds, ["contiguous", "chunked"]))
    with ThreadPoolExecutor() as pool:
        paths = list(pool.map(lambda case: write(*case), cases))
    for (kind, layout), path in zip(cases, paths, strict=True):
        wall_s = time_large_file(runners[kind], path, f"{kind}, {layout}", cpis[kind] * kinds[kind][0].nbytes)
    short_s, _ = runners[kind].run(write(kind, layout, share=10))
    longer = cpis[kind] / (cpis[kind] // 10)
    print(f"{longer:.1f} times the CPIs of a short file took {wall_s / short_s:.1f} times as long")


def time_small_chunks(runner: Runner, path: Path, distinct: Samples, gigabytes: float) -> None:
    least, shape = count_cpis(distinct, gigabytes) // 4, (4, 300)
    for cpis in [least, 4 * least]:
        _, reading_s = runner.run(write_chunks(path, distinct, cpis, shape, gzip=False))
        count = cpis * PULSES // shape[0] * SAMPLES // shape[1]
        print(f"{count} small chunks: read in {reading_s:.3f} s, {1e6 * reading_s / count:.1f} us each", flush=True)


def time_gzip(runner: Runner, path: Path, distinct: Samples, gigabytes: float) -> None:
    cpis, rates = count_cpis(distinct, gigabytes), []
    write_chunks(path, distinct, cpis, (32, SAMPLES), gzip=True)
    for threads in sorted({min(count, CORES) for count in [1, 8, CORES]}):
        rates.append(cpis * distinct[0].nbytes / runner.run(path, threads)[1])
        print(f"gzip, {threads} threads: read at {rates[-1] / 1e9:.2f} GB/s, {rates[-1] / rates[0]:.1f} times one")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("radarchain")
    parser.add_argument("--gigabytes", type=float, default=4, help="of each of the four large files")
    parser.add_argument("--backend", default="opencl")
    parser.add_argument("--folder", help="under which to make the files")
    parser.add_argument("--large-only", action="store_true", help="leave out small chunks and gzip")
    options = parser.parse_args()
    start, kinds = time.perf_counter(), make_cpis()
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        folder = Path(name)
        runners = {kind: make_runner(options.radarchain, options.backend, folder, kinds[kind]) for kind in kinds}
        with h5py.File(folder / "result.h5") as file:
            print(f"{file.attrs['device']}, {CORES} cores", flush=True)
        time_large_files(runners, folder, kinds, options.gigabytes)
        if not options.large_only:
            time_small_chunks(runners["int16"], folder / "small.h5", kinds["int16"], options.gigabytes / 24)
            time_gzip(runners["int16"], folder / "small.h5", kinds["int16"], options.gigabytes / 12)
    print(f"All plots were right. This took {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main()
