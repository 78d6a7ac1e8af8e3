"""Times `radarchain bench` and the same chain in CuPy, on one GPU in one run.

usage: versus_cupy.py RADARCHAIN [WORKLOAD...]

The CuPy chain runs on noise, and stops at detections on the device: it has no plot extraction and no download.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import cupy as cp
from cupyx.scipy import fft, ndimage

GUARD, TRAIN, RANK, SCALE = 2, 16, 24, 14.3985
REPEATS = 15

canceller = cp.ElementwiseKernel(
    "complex64 oldest, complex64 middle, complex64 newest, float32 weight",
    "complex64 y",
    "y = weight * (newest - 2.0f * middle + oldest)",
)
square_law = cp.ElementwiseKernel("complex64 z", "float32 power", "power = norm(z)")


def make_chain(workload: dict[str, Any]) -> Callable[[], object]:
    channels, pulses, samples = workload["shape"]
    length = workload["pulse_samples"]
    iq = cp.random.default_rng(1).standard_normal((channels, pulses, samples, 2), cp.float32).view(cp.complex64)[..., 0]
    padded = fft.next_fast_len(samples + length - 1)
    replica = cp.hamming(length) * cp.exp(1j * cp.pi * length * cp.linspace(-0.5, 0.5, length) ** 2)
    matched = cp.conj(fft.fft(replica, padded)).astype(cp.complex64)
    window = cp.hamming(pulses - 2).astype(cp.float32).reshape(-1, 1)
    training = (abs(cp.arange(-GUARD - TRAIN, GUARD + TRAIN + 1)) > GUARD).reshape(1, 1, -1)

    def chain() -> object:
        spectra = fft.fft(iq, padded)
        spectra *= matched
        echoes = fft.ifft(spectra, overwrite_x=True)[:, :, :samples]
        moving = canceller(echoes[:, :-2], echoes[:, 1:-1], echoes[:, 2:], window)
        power = square_law(fft.fft(moving, workload["doppler_bins"], axis=1))
        return cp.nonzero(power > SCALE * ndimage.rank_filter(power, RANK - 1, footprint=training, mode="mirror"))

    return chain


def median_ms(chain: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        chain()
        cp.cuda.runtime.deviceSynchronize()
        return 1e3 * (time.perf_counter() - start)

    once()
    return statistics.median(once() for _ in range(REPEATS))


def main(program: str, *names: str) -> None:
    command = [program, "bench", "--backend", "opencl", "--device", "gpu", "--json", *names]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    for ours in map(json.loads, lines):
        theirs_ms = median_ms(make_chain(ours))
        print(
            f"{ours['workload']} on {ours['device']}: radarchain {ours['total_ms']:.3f} ms, CuPy {theirs_ms:.3f} ms, "
            f"{theirs_ms / ours['total_ms']:.1f} times as fast"
        )
        for step, milliseconds in ours["steps_ms"].items():
            print(f"  {step:26}{milliseconds:7.3f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
