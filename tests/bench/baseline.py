"""The array library that a benchmark's peer is written in, CuPy or NumPy with SciPy, and a clock for it."""

import importlib
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

Array = Any  # of CuPy or NumPy


def cores() -> int:
    return len(os.sched_getaffinity(0))


class Baseline:
    def __init__(self, library: str) -> None:
        self.on_gpu = library == "cupy"
        self.xp = importlib.import_module("cupy" if self.on_gpu else "numpy")
        self.fft = importlib.import_module("cupyx.scipy.fft" if self.on_gpu else "scipy.fft")

    def noise(self, *shape: int, seed: int = 1) -> Array:
        xp = self.xp
        return xp.random.default_rng(seed).standard_normal((*shape, 2), xp.float32).view(xp.complex64)[..., 0]

    def to_host(self, array: Array) -> Array:
        return array.get() if self.on_gpu else array

    def time_ms(self, task: Callable[[], object], repeats: int | None = None) -> float:
        """The median, after one run that warms the caches."""

        def once() -> float:
            start = time.perf_counter()
            task()
            if self.on_gpu:
                self.xp.cuda.runtime.deviceSynchronize()
            return 1e3 * (time.perf_counter() - start)

        once()
        return statistics.median(once() for _ in range(repeats or (15 if self.on_gpu else 5)))

    def copy_bytes_per_s(self) -> float:
        """Counting bytes read and bytes written. On the host, every core copies a part."""
        source = self.xp.random.default_rng(1).random(1 << 28, self.xp.float32)
        copy = self.xp.empty_like(source)
        if self.on_gpu:
            return float(2e3 * source.nbytes / self.time_ms(lambda: self.xp.copyto(copy, source)))
        parts = [self.xp.array_split(array, cores()) for array in (copy, source)]
        with ThreadPoolExecutor(cores()) as pool:
            return float(2e3 * source.nbytes / self.time_ms(lambda: [*pool.map(self.xp.copyto, *parts)]))
