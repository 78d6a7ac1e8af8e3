"""A detector in ten lines of NumPy against OS-CFAR: Pd against SNR, at the same false-alarm rate.

Usage: own_detector.py PICTURE.png
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

import radarchain

PFA = 1e-4
RADAR = {"carrier_hz": 3e9, "sample_rate_hz": 2e6, "prf_hz": 1500, "bandwidth_hz": 1.6e6, "pulse_width_s": 8e-6}
TARGET = {"range_m": 9000, "range_rate_mps": -14, "snr_db": 0}
SCENE = {"radar": RADAR, "pulses": 16, "samples": 256, "targets": [TARGET]}
FILTERS = [{"type": "pulse_compression", "window": "hamming"}, {"type": "mtd", "window": "hamming"}]
OS_CFAR = {"type": "cfar", "method": "os", "guard": 3, "train": 16, "rank": 24, "pfa": PFA}


def contrast(power: NDArray[Any], guard: int = 3, reach: int = 19) -> NDArray[Any]:
    """Each cell over the noise at its range, which is the mean of every Doppler bin near it but the strongest cells."""
    is_quiet = power < 10 * np.median(power, axis=(1, 2), keepdims=True)
    window = np.abs(np.arange(-reach, reach + 1)) > guard

    def training(cells: NDArray[Any]) -> Any:
        return np.apply_along_axis(np.convolve, -1, cells.sum(axis=1, keepdims=True), window, "same")

    return np.asarray(power * training(is_quiet) / training(power * is_quiet))


def chain(*ending: dict[str, Any]) -> dict[str, Any]:
    return {"stages": [*FILTERS, {"type": "square_law"}, *ending]}


def main(picture: str) -> None:
    # The detector has no formula for its scale, so that is taken from noise, and then checked on other noise.
    noise, other_noise = (
        radarchain.simulate(SCENE | {"targets": [], "cpis": 1000, "seed": seed}) for seed in (100, 101)
    )
    maps = radarchain.run(chain(), noise)["square_law"].values
    scale = np.quantile([contrast(power) for power in maps], 1 - PFA)
    own = {"type": "function", "function": lambda power: contrast(power) > scale}
    chains = {"OS-CFAR": chain(OS_CFAR, {"type": "plots"}), "NumPy": chain(own, {"type": "plots"})}
    curves = radarchain.sweep(chains, SCENE, np.arange(5, 17), trials=200)

    for name, config in chains.items():
        pfa = len(radarchain.run(config, other_noise).detections) / maps.size
        half_db = np.interp(0.5, curves[name]["pd"], curves[name]["cell_snr_db"])
        print(f"{name}: the false-alarm rate is {pfa:.2e}, and Pd is 0.5 at {half_db:.1f} dB")
    ax: Any = curves.plot(theory=False)
    ax.set_title(f"A steady target, at a false-alarm rate of {PFA:g}")
    ax.figure.savefig(picture)


if __name__ == "__main__":
    main(sys.argv[1])
