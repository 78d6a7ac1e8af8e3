"""What a Python user would write in place of a workload of `radarchain bench`, in CuPy or in SciPy.

It runs on noise and stops at detections on the device: it has no plot extraction and no download. Its 2-D CFAR does not
level the rows, and its averages leave the ends of a row out.
"""

import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any

Array = Any  # of CuPy or NumPy


class Baseline:
    def __init__(self, library: str) -> None:
        self.on_gpu = library == "cupy"
        self.xp = xp = importlib.import_module("cupy" if self.on_gpu else "numpy")
        self.fft, self.ndimage = (
            importlib.import_module(f"{'cupyx.' if self.on_gpu else ''}scipy.{name}") for name in ("fft", "ndimage")
        )
        self.workers = {} if self.on_gpu else {"workers": -1}
        fuse = xp.fuse() if self.on_gpu else lambda function: function

        def cancel(oldest: Array, middle: Array, newest: Array, weight: Array) -> Array:
            return (newest - 2 * middle + oldest) * weight

        def square_law(z: Array) -> Array:
            return xp.real(z) * xp.real(z) + xp.imag(z) * xp.imag(z)

        self.cancel, self.square_law = fuse(cancel), fuse(square_law)

    def make_power(self, workload: dict[str, Any]) -> Callable[[], Array]:
        xp, fft = self.xp, self.fft
        channels, pulses, samples = workload["shape"]
        radar, mtd = workload["config"]["radar"], workload["config"]["stages"][2]
        length = round(radar["pulse_width_s"] * radar["sample_rate_hz"])
        shape = (workload["cpis"] * channels, pulses, samples, 2)
        iq = xp.random.default_rng(1).standard_normal(shape, xp.float32).view(xp.complex64)[..., 0]
        padded = fft.next_fast_len(samples + length - 1)
        replica = xp.hamming(length) * xp.exp(1j * xp.pi * length * xp.linspace(-0.5, 0.5, length) ** 2)
        matched = xp.conj(fft.fft(replica, padded)).astype(xp.complex64)
        window = xp.hamming(pulses - 2).astype(xp.float32).reshape(-1, 1)
        turns = xp.outer(xp.arange(mtd["fft_size"]), xp.arange(pulses - 2)) / mtd["fft_size"]
        bank = xp.exp(-2j * xp.pi * turns).astype(xp.complex64) if "notch_hz" in mtd else None

        def power() -> Array:
            spectra = fft.fft(iq, padded, **self.workers)
            spectra *= matched
            echoes = fft.ifft(spectra, overwrite_x=True, **self.workers)[:, :, :samples]
            moving = self.cancel(echoes[:, :-2], echoes[:, 1:-1], echoes[:, 2:], window)
            if bank is not None:
                return self.square_law(bank @ moving)
            return self.square_law(fft.fft(moving, mtd["fft_size"], axis=1, **self.workers))

        return power

    def make_noise(self, cfar: dict[str, Any]) -> Callable[[Array], tuple[Array, Array]]:
        """Gives the cells that are tested, and their noise."""
        xp, ndimage = self.xp, self.ndimage
        guard, doppler_guard, train, doppler_train = (*as_pair(cfar["guard"]), *as_pair(cfar["train"]))
        reach, doppler_reach = guard + train, doppler_guard + doppler_train
        training = xp.ones((1, 2 * doppler_reach + 1, 2 * reach + 1), bool)
        training[:, doppler_train : doppler_train + 2 * doppler_guard + 1, train:-train] = False

        def order_statistic(power: Array) -> tuple[Array, Array]:
            return power, ndimage.rank_filter(power, cfar["rank"] - 1, footprint=training, mode="mirror")

        def box(power: Array, rows: int, columns: int) -> Array:
            return ndimage.uniform_filter(power, (1, rows, columns), mode="wrap")

        def averages(power: Array) -> tuple[Array, Array]:
            width = reach if doppler_reach else train
            sides, count = box(power, 2 * doppler_reach + 1, width), power.shape[2] - 2 * reach
            nearer, farther = (sides[..., first + width // 2 :][..., :count] for first in (0, 2 * reach + 1 - width))
            noise = {"ca": xp.add, "go": xp.maximum, "so": xp.minimum}[cfar["method"]](nearer, farther)
            if doppler_reach:
                share = (2 * doppler_guard + 1) * guard / (2 * doppler_reach + 1) / reach
                noise -= share * box(power, 2 * doppler_guard + 1, 2 * guard + 1)[..., reach:-reach]
            return power[..., reach:-reach], noise

        return order_statistic if cfar["method"] == "os" else averages

    def median_ms(self, workload: dict[str, Any]) -> float:
        make_power, make_noise = self.make_power(workload), self.make_noise(workload["config"]["stages"][4])
        power, noise = make_noise(make_power())
        # The scale that detects as many cells as radarchain did, from a sample of them.
        ratios = self.xp.sort((power / noise).ravel()[::7])
        scale = float(ratios[-1 - workload["detections"] // 7])

        def chain() -> None:
            power, noise = make_noise(make_power())
            self.xp.nonzero(power > scale * noise)

        return self.time_ms(chain)

    def time_ms(self, task: Callable[[], object]) -> float:
        def once() -> float:
            start = time.perf_counter()
            task()
            if self.on_gpu:
                self.xp.cuda.runtime.deviceSynchronize()
            return 1e3 * (time.perf_counter() - start)

        once()
        return statistics.median(once() for _ in range(15 if self.on_gpu else 3))

    def copy_bytes_per_s(self) -> float:
        """Counting bytes read and bytes written."""
        source = self.xp.random.default_rng(1).random(1 << 28, self.xp.float32)
        copy = self.xp.empty_like(source)
        return float(2e3 * source.nbytes / self.time_ms(lambda: self.xp.copyto(copy, source)))


def as_pair(cells: int | list[int]) -> tuple[int, int]:
    along, across, *_ = [*cells, 0] if isinstance(cells, list) else [cells, 0]
    return along, across
