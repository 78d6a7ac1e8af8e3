"""What a skilled Python user would write in place of a workload of `radarchain bench`, in CuPy or in SciPy.

Both chains run on noise, and end with a list of detections on the host. They do less than radarchain: they make no
plots, and test no cell whose window passes the end of a row. The CuPy one allocates and plans once, calls cuFFT or
cuBLAS directly, and has a kernel for each step between those calls, in peer_chain.cu.
"""

import functools
import importlib
import itertools
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import fft

from baseline import Array, Baseline, cores


@dataclass(frozen=True)
class Window:
    """A CFAR window: cells to each side, and for OS the rank of the noise estimate."""

    method: str
    guard: int
    reach: int
    doppler_guard: int
    doppler_reach: int
    rank: int

    @staticmethod
    def of(cfar: dict[str, Any]) -> "Window":
        (guard, doppler_guard), (train, doppler_train) = (np.append(cfar[key], 0)[:2] for key in ("guard", "train"))
        sizes = map(int, (guard, guard + train, doppler_guard, doppler_guard + doppler_train, cfar.get("rank") or 0))
        return Window(cfar["method"], *sizes)

    def offsets(self) -> list[tuple[int, int]]:
        """Of the training cells, in rows and columns, the nearer half first."""
        box = itertools.product(range(-self.reach, self.reach + 1), range(-self.doppler_reach, self.doppler_reach + 1))
        return [(r, c) for c, r in box if abs(c) > self.guard or abs(r) > self.doppler_guard]


class PeerChain(ABC):
    """For batches of `cpis` CPIs of a workload, as `radarchain bench --json` describes it."""

    library: Baseline

    def __init__(self, workload: dict[str, Any], cpis: int) -> None:
        channels, self.pulses, self.samples = workload["shape"]
        radar, stages = workload["config"]["radar"], {stage["type"]: stage for stage in workload["config"]["stages"]}
        length = round(radar["pulse_width_s"] * radar["sample_rate_hz"])
        self.maps, self.bins, self.window = cpis * channels, stages["mtd"]["fft_size"], Window.of(stages["cfar"])
        self.replica = np.hamming(length) * np.exp(1j * np.pi * (np.arange(length) - (length - 1) / 2) ** 2 / length)
        self.taper = np.hamming(self.pulses - 2)
        # A bank's time does not depend on its weights, so the DFT's serve.
        self.is_bank = "notch_hz" in stages["mtd"]
        self.filters = fft.fft(np.eye(self.pulses - 2), self.bins, axis=0)
        self.levels = np.ones(self.bins)
        if self.window.doppler_reach:
            weights = np.diff(np.pad(self.filters * self.taper, [(0, 0), (2, 2)]), 2)
            self.levels = 1 / np.sum(abs(weights) ** 2, axis=1)

    @abstractmethod
    def power(self, iq: Array) -> Array:
        """From [map, pulse, sample] to [map, Doppler bin, range]."""

    @abstractmethod
    def detect(self, power: Array, scale: float) -> tuple[Array, Array]:
        """The cells over `scale` times their order statistic or their sum, and their powers."""

    @abstractmethod
    def places(self, cells: Array) -> tuple[Array, ...]:
        """Their maps, Doppler bins and range bins."""

    def matched_spectrum(self, size: int) -> Array:
        return self.library.xp.asarray((fft.fft(self.replica, size).conj() / size).astype("c8"))

    def scale_for(self, power: Array, detections: int) -> float:
        low, high = 1e-3, 1e3
        while high > 1.001 * low:
            middle = (low * high) ** 0.5
            low, high = (middle, high) if len(self.detect(power, middle)[0]) > detections else (low, middle)
        return high

    def check(self, iq: Array, power: Array) -> None:
        """Holds the last map against the definitions in float64, at both ends of its rows and between them."""
        window, to_host, width = self.window, self.library.to_host, 2 * self.window.reach + 24
        echoes = fft.fft(to_host(iq[-1]).astype("c16"), size := fft.next_fast_len(self.samples + len(self.replica)))
        echoes = fft.ifft(echoes * fft.fft(self.replica, size).conj())
        ours, scale = to_host(power[-1]), self.scale_for(power, power.size // 100)
        maps, *cells = self.places(self.detect(power, scale)[0])
        hits = np.zeros(ours.shape, bool)
        hits[tuple(index[maps == self.maps - 1] for index in cells)] = True
        for first in 0, self.samples // 2, self.samples - width:
            strip, tested = slice(first, first + width), slice(first + window.reach, first + width - window.reach)
            moving = self.taper[:, None] * np.diff(echoes[:, strip], 2, axis=0)
            exact = self.levels[:, None] * abs(fft.fft(moving, self.bins, axis=0)) ** 2
            assert np.linalg.norm(ours[:, strip] - exact) < 1e-4 * np.linalg.norm(exact), "the peer's power is wrong"
            margin = ours[:, tested] / (scale * estimate_plainly(ours[:, strip].astype(float), window)) - 1
            assert np.all((hits[:, tested] == (margin > 0)) | (abs(margin) < 1e-5)), "the peer's detections are wrong"

    def time_ms(self, detections: int, batches: int) -> float:
        """For each of a stream of distinct batches, with the scale that gives a batch that many detections."""
        stream = [self.library.noise(self.maps, self.pulses, self.samples, seed=seed) for seed in range(batches)]
        power = self.power(stream[0])
        self.check(stream[0], power)
        scale = self.scale_for(power, detections)
        return self.library.time_ms(lambda: [self.detect(self.power(iq), scale) for iq in stream]) / batches


def estimate_plainly(power: Array, window: Window) -> Array:
    """Gathers the window of each cell that has a whole one, and sorts or sums it."""
    inner = slice(window.reach, -window.reach)
    training = np.stack([np.roll(power, (-r, -c), (0, 1))[:, inner] for r, c in window.offsets()], axis=-1)
    if window.method == "os":
        return np.sort(training)[..., window.rank - 1]
    return COMBINE[window.method](*(half.sum(axis=-1) for half in np.split(training, 2, axis=-1)))


COMBINE: dict[str, Any] = {"ca": np.add, "go": np.maximum, "so": np.minimum}


@functools.cache
def compile_kernels(window: Window) -> Any:
    macros = [f"-D{name.upper()}={str(value).upper()}" for name, value in vars(window).items()]
    return Baseline("cupy").xp.RawModule(code=Path(__file__).with_suffix(".cu").read_text(), options=tuple(macros))


class CupyChain(PeerChain):
    THREADS = 256

    def __init__(self, workload: dict[str, Any], cpis: int) -> None:
        super().__init__(workload, cpis)
        self.library = Baseline("cupy")
        xp, lines, moving_pulses = self.library.xp, self.maps * self.samples, self.pulses - 2
        self.kernel = functools.cache(compile_kernels(self.window).get_function)
        self.cufft = importlib.import_module("cupy.cuda.cufft")
        self.weights, self.row_levels = xp.asarray(self.taper, "f4"), xp.asarray(self.levels, "f4")
        self.bank = xp.asarray(np.ascontiguousarray(self.filters, "c8"))
        # An FFT out of place never overwrites the zero padding.
        self.moving = xp.zeros((moving_pulses if self.is_bank else self.bins, lines), "c8")
        self.spectra = xp.empty((self.bins, lines), "c8")
        along = ((self.bins,), lines, 1)
        self.doppler = self.cufft.PlanNd((self.bins,), *along, *along, self.cufft.CUFFT_C2C, lines, "C", 0, None)
        self.squares = xp.empty((self.bins, self.maps, self.samples), "f4")
        separable = self.window.method != "os" and self.window.doppler_reach
        self.sums = [xp.empty_like(self.squares) for _ in range(2 if separable else 0)]
        self.count, self.found = xp.zeros(1, "i4"), xp.empty((self.squares.size // 50, 2), "i4")
        self.choose_blocks()

    def launch(self, name: str, columns: int, rows: int, *arguments: object) -> None:
        grid = (-(-columns // self.THREADS), rows, self.maps)
        self.kernel(name)(grid, (self.THREADS,), tuple(np.int32(a) if isinstance(a, int) else a for a in arguments))

    def plan_blocks(self, size: int) -> None:
        self.size, self.step = size, size - len(self.replica) + 1
        self.width = -(-self.samples // self.step) * size
        self.blocks = self.library.xp.empty((self.maps * self.pulses * self.width // size, size), "c8")
        self.range_fft = self.cufft.Plan1d(size, self.cufft.CUFFT_C2C, len(self.blocks))
        self.spectrum = self.matched_spectrum(size)

    def choose_blocks(self) -> None:
        """Times one block for the whole row against overlap-save, and keeps the fastest."""
        iq, whole = self.library.noise(self.maps, self.pulses, self.samples), self.samples + len(self.replica) - 1

        def time_ms(size: int) -> float:
            self.plan_blocks(size)
            return self.library.time_ms(lambda: self.compress(iq), repeats=3)

        sizes = [size for size in (1024, 2048, 4096, 8192, 16384) if 2 * len(self.replica) <= size < whole]
        self.plan_blocks(min([*sizes, fft.next_fast_len(whole, real=True)], key=time_ms))

    def compress(self, iq: Array) -> None:
        self.launch("cut_blocks", self.width, self.pulses, iq, self.blocks, *self.layout())
        self.range_fft.fft(self.blocks, self.blocks, self.cufft.CUFFT_FORWARD)
        self.launch("match", self.width, self.pulses, self.blocks, self.spectrum, self.size, self.width)
        self.range_fft.fft(self.blocks, self.blocks, self.cufft.CUFFT_INVERSE)

    def layout(self) -> tuple[int, ...]:
        return self.samples, self.size, self.step, self.width

    def power(self, iq: Array) -> Array:
        self.compress(iq)
        self.launch("cancel", self.samples, self.pulses - 2, self.blocks, self.weights, self.moving, *self.layout())
        if self.is_bank:
            self.library.xp.dot(self.bank, self.moving, out=self.spectra)
        else:
            self.doppler.fft(self.moving, self.spectra, self.cufft.CUFFT_FORWARD)
        self.launch("square_law", self.samples, self.bins, self.spectra, self.row_levels, self.squares, self.samples)
        return self.squares.transpose(1, 0, 2)

    def detect(self, power: Array, scale: float) -> tuple[Array, Array]:
        if self.sums:
            self.launch("sum_columns", self.samples, self.bins, power, *self.sums, self.samples)
        self.count.fill(0)
        table = self.count, self.found, len(self.found)
        maps = power, *(self.sums or [power, power])
        self.launch("detect", self.samples, self.bins, *maps, *table, np.float32(1 / scale), self.samples)
        found = self.found[: int(self.count.get()[0])].get()
        return found[:, 0], found[:, 1].view("f4")

    def places(self, cells: Array) -> tuple[Array, ...]:
        bins, maps, ranges = np.unravel_index(cells, self.squares.shape)
        return maps, bins, ranges


class ScipyChain(PeerChain):
    """The FFTs use every core. The other steps work in place, on a few rows at a time, which stay in the cache."""

    ROWS = 8

    def __init__(self, workload: dict[str, Any], cpis: int) -> None:
        super().__init__(workload, cpis)
        self.library = Baseline("scipy")
        self.spectrum = self.matched_spectrum(fft.next_fast_len(self.samples + len(self.replica) - 1))
        self.weights, self.bank = self.taper.astype("f4")[:, None], self.filters.astype("c8")
        self.moving = np.empty((self.maps, self.bins, self.samples), "c8")
        self.squares = np.empty(self.moving.shape, "f4")

    def tiles(self, rows: int) -> list[tuple[int, slice]]:
        firsts = itertools.product(range(self.maps), range(0, rows, self.ROWS))
        return [(m, slice(first, min(first + self.ROWS, rows))) for m, first in firsts]

    def power(self, iq: Array) -> Array:
        spectra = fft.fft(iq, len(self.spectrum), workers=cores())
        spectra *= self.spectrum
        echoes = fft.ifft(spectra, norm="forward", overwrite_x=True, workers=cores())[..., : self.samples].view("f4")
        for m, rows in self.tiles(self.pulses - 2):
            steps, moving = np.diff(echoes[m, rows.start : rows.stop + 2], axis=0), self.moving[m, rows].view("f4")
            np.subtract(steps[1:], steps[:-1], out=moving)
            moving *= self.weights[rows]
        if self.is_bank:
            spectra = self.bank @ self.moving[:, : self.pulses - 2]
        else:
            self.moving[:, self.pulses - 2 :] = 0
            spectra = fft.fft(self.moving, axis=1, overwrite_x=True, workers=cores())
        for m, rows in self.tiles(self.bins):
            parts = np.square(spectra[m, rows].view("f4"))
            np.add(parts[:, ::2], parts[:, 1::2], out=self.squares[m, rows])
        if self.window.doppler_reach:
            self.squares *= self.levels.astype("f4")[:, None]
        return self.squares

    def detect(self, power: Array, scale: float) -> tuple[Array, Array]:
        window, hits = self.window, np.zeros(power.shape, bool)
        reach, across, offsets = window.reach, window.doppler_reach, window.offsets()
        wrapped = np.pad(power, [(0, 0), (across, across), (0, 0)], "wrap") if across else power
        for m, rows in self.tiles(self.bins):
            level = power[m, rows, reach:-reach] * np.float32(1 / scale)
            height, width = level.shape
            lines = [wrapped[m, rows.start + across + r :, reach + c :][:height, :width] for r, c in offsets]
            if window.method == "os":
                below = np.zeros(level.shape, np.min_scalar_type(len(lines)))
                for line in lines:
                    below += (line < level).view("u1")
                hits[m, rows, reach:-reach] = below >= window.rank
            else:
                halves = lines[: len(lines) // 2], lines[len(lines) // 2 :]
                sums = (functools.reduce(np.ndarray.__iadd__, half[1:], half[0].copy()) for half in halves)
                hits[m, rows, reach:-reach] = COMBINE[window.method](*sums) < level
        cells = np.flatnonzero(hits)
        return cells, power.ravel()[cells]

    def places(self, cells: Array) -> tuple[Array, ...]:
        return np.unravel_index(cells, self.squares.shape)
