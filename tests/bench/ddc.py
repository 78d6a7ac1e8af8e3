"""Times `ddc` on a GPU against the fastest of three ways to do the same in CuPy, and checks every output.

usage: ddc.py RADARCHAIN [--small]

Both start from samples that are on the device as they were stored, and end with complex64 there. The peers have the
same filter, which is read from the response to impulses. --small takes any OpenCL device, SciPy and a small case, to
check this script; its times mean nothing.
"""

import importlib
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from baseline import Array, Baseline
from summary import heading, record, row

SMALL = "--small" in sys.argv
CHANNELS, PULSES, SAMPLES = (2, 4, 1600) if SMALL else (4, 128, 36000)
RATE_HZ, PRF_HZ, FREQUENCY_HZ = 80e6, 1500, 21.0001e6
WARM_UPS, REPEATS = 2, 7
TARGET = 3


@dataclass
class Workload:
    kind: str
    decimation: int

    def samples(self) -> Array:
        parts = 1 if self.kind == "real int16" else 2
        codes = np.random.default_rng(1).integers(-2000, 2000, (CHANNELS, PULSES, SAMPLES, parts), np.int16)
        return codes.astype(np.float32) if self.kind == "complex64" else codes


def convert(folder: Path, work: Workload, samples: Array, batches: int, *options: str) -> tuple[Array, float]:
    """The first CPI's output, and the median time from the start of a CPI's first kernel to the end of its last."""
    capture, chain, result, trace = (folder / name for name in ("in.bin", "chain.json", "result.h5", "trace.json"))
    samples.tofile(capture)
    source = {"raw_type": samples.dtype.name, "real": samples.shape[-1] == 1, "shape": [1, *samples.shape[:3]]}
    radar = {"sample_rate_hz": RATE_HZ, "prf_hz": PRF_HZ, "bandwidth_hz": 0.8 * RATE_HZ / work.decimation}
    stage = {"type": "ddc", "frequency_hz": FREQUENCY_HZ, "decimation": work.decimation}
    chain.write_text(json.dumps({"radar": radar, "input": source, "stages": [stage]}))
    files = [chain, *[capture] * batches, "-o", result, "--trace", trace]
    command = [sys.argv[1], "run", *map(str, files), "--batch", "1", "--tap-cpis", "0", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)}\n{done.stdout}{done.stderr}")
    events = [event for event in json.loads(trace.read_text())["traceEvents"] if event.get("cat") == "kernel"]
    timed = [[e for e in events if e["args"]["first_cpi"] == cpi] for cpi in range(WARM_UPS, batches)]
    spans_ms = [(kernels[-1]["ts"] + kernels[-1]["dur"] - kernels[0]["ts"]) / 1e3 for kernels in timed]
    with h5py.File(result) as file:
        return file["stages/ddc"][0], statistics.median(spans_ms or [0])


def read_filter(folder: Path, work: Workload, parts: int) -> Array:
    """Channel c has an impulse c samples before the middle of its row, and so gives every branch's taps."""
    step = work.decimation
    impulses = np.zeros((step, 1, 64 * step, parts), np.float32)
    impulses[np.arange(step), 0, 32 * step - np.arange(step), 0] = 1
    turned = convert(folder, work, impulses, 1, "--backend", "cpu")[0][:, 0]
    oscillator = np.exp(2j * np.pi * FREQUENCY_HZ / RATE_HZ * (32 * step - np.arange(step)))
    return np.trim_zeros((turned * oscillator[:, None]).real.T.ravel())


class Peers:
    def __init__(self, baseline: Baseline, work: Workload, samples: Array, taps: Array) -> None:
        self.baseline, self.xp, self.step = baseline, baseline.xp, work.decimation
        self.stored, self.is_real = self.xp.asarray(samples), samples.shape[-1] == 1
        self.outputs = SAMPLES // self.step
        lead = -(-(len(taps) // 2) // self.step) * self.step  # a whole number of outputs
        self.taps, self.skipped = np.pad(taps, lead - len(taps) // 2), lead // self.step
        # Taps that mix within their span leave the oscillator to the outputs.
        self.bandpass = self.taps * np.exp(2j * np.pi * FREQUENCY_HZ / RATE_HZ * np.arange(-lead, lead + 1))
        times_s = np.arange(PULSES)[:, None] / PRF_HZ + np.arange(SAMPLES) / RATE_HZ
        self.oscillator = self.xp.asarray(np.exp(-2j * np.pi * FREQUENCY_HZ * times_s), np.complex64)
        self.slow_oscillator = self.oscillator[:, :: self.step].copy()

    def widen(self, into: Array) -> Array:
        """Converts the samples into the first part of each row of floats."""
        if into.shape == self.stored.shape and into.dtype == self.stored.dtype:
            into = self.stored
        else:
            into[:, :, :SAMPLES] = self.stored
        return (into if self.is_real else into.view(np.complex64))[..., 0]

    def buffer(self, length: int) -> Array:
        return self.xp.zeros((CHANNELS, PULSES, length, self.stored.shape[-1]), np.float32)

    def upfirdn(self) -> Callable[[], Array]:
        signal = importlib.import_module("cupyx.scipy.signal" if self.baseline.on_gpu else "scipy.signal")
        taps, floats = self.xp.asarray(self.bandpass, np.complex64), self.buffer(SAMPLES)

        def task() -> Array:
            filtered = signal.upfirdn(taps, self.widen(floats).reshape(-1, SAMPLES), down=self.step)
            return (
                filtered.reshape(CHANNELS, PULSES, -1)[..., self.skipped :][..., : self.outputs] * self.slow_oscillator
            )

        return task

    def fft(self) -> Callable[[], Array]:
        """Only the bins that the filter passes are weighted, and folded onto a short inverse FFT."""
        xp, fft = self.xp, self.baseline.fft
        short = fft.next_fast_len(self.outputs + self.skipped)
        size, floats = short * self.step, self.buffer(short * self.step)
        centred = np.roll(np.pad(self.bandpass, (0, size - len(self.bandpass))), -self.skipped * self.step)
        middle, edge = round(FREQUENCY_HZ / RATE_HZ * size), int(0.1 * short) + 1
        first = middle - short // 2
        response = xp.asarray(np.fft.fft(centred) / self.step, np.complex64)
        below, band, above = (
            slice(first - edge, first),
            slice(first, first + short),
            slice(first + short, first + short + edge),
        )
        oscillator = self.slow_oscillator * xp.exp(2j * np.pi * first * xp.arange(self.outputs) / short).astype("c8")

        def task() -> Array:
            spectra = (fft.rfft if self.is_real else fft.fft)(self.widen(floats))
            folded = spectra[..., band] * response[band]
            folded[..., -edge:] += spectra[..., below] * response[below]
            folded[..., :edge] += spectra[..., above] * response[above]
            return fft.ifft(folded, overwrite_x=True)[..., : self.outputs] * oscillator

        return task

    def product(self) -> Callable[[], Array]:
        """The polyphase filter as a matrix product: a block of outputs takes two blocks of samples."""
        xp, block = self.xp, 2 * self.skipped
        blocks, width = -(-self.outputs // block) + 1, block * self.step
        late = np.arange(2 * width)[:, None] - self.step * np.arange(block)
        matrix = np.where((late >= 0) & (late <= width), self.bandpass[::-1][late.clip(0, width)], 0).astype("c8")
        own, following = (xp.asarray(half.view("f4") if self.is_real else half) for half in np.split(matrix, 2))
        floats = self.buffer(blocks * width)

        def task() -> Array:
            floats[:, :, width // 2 :][:, :, :SAMPLES] = self.stored
            x = (floats if self.is_real else floats.view(np.complex64)).reshape(-1, width)
            y = x @ own
            y[:-1] += x[1:] @ following
            return y.view(np.complex64).reshape(CHANNELS, PULSES, -1)[..., : self.outputs] * self.slow_oscillator

        return task


def measure(folder: Path, baseline: Baseline, work: Workload) -> None:
    samples = work.samples()
    device = ["--backend", "opencl", *([] if SMALL else ["--device", "gpu"])]
    ours, ms = convert(folder, work, samples, WARM_UPS + REPEATS, *device)
    peers, times_ms = Peers(baseline, work, samples, read_filter(folder, work, samples.shape[-1])), []
    for make in (peers.upfirdn, peers.fft, peers.product):
        task = make()
        error = float(baseline.xp.linalg.norm(task() - baseline.xp.asarray(ours))) / np.linalg.norm(ours)
        if not error < 1e-4:  # the FFT leaves out the stop band
            sys.exit(f"{work}: {make.__name__} differs by {error:.2g}")
        times_ms.append(baseline.time_ms(task))
    name, ratio = f"{work.kind}, by {work.decimation}", min(times_ms) / ms
    row(name, *(f"{time:.3f}" for time in (ms, *times_ms)), f"{ratio:.1f}", "meets" if ratio >= TARGET else "MISSES")
    record(f"ddc, {CHANNELS} x {PULSES} x {SAMPLES} {name}", ms, "CuPy", min(times_ms), samples.nbytes + ours.nbytes)


def main() -> None:
    baseline = Baseline("scipy" if SMALL else "cupy")
    print(f"{CHANNELS} x {PULSES} x {SAMPLES} samples; times in ms")
    heading("samples", "radarchain", "upfirdn", "FFT", "matrix product", "ratio", f"the target of {TARGET}")
    with tempfile.TemporaryDirectory() as folder:
        for kind, decimation in (("real int16", 4), ("real int16", 16), ("complex int16", 8), ("complex64", 4)):
            measure(Path(folder), baseline, Workload(kind, decimation))


if __name__ == "__main__":
    main()
