"""A small recording in memory, with one target."""

import numpy as np

from support import noise

RADAR = {"carrier_hz": 3e9, "sample_rate_hz": 1e6, "prf_hz": 1000}
MTD, POWER, CFAR, PLOTS = {"type": "mtd"}, {"type": "square_law"}, {"type": "cfar", "pfa": 1e-7}, {"type": "plots"}
TARGET_BIN, TARGET_HZ = 100, 250


def chain_of(*stages, **sections):
    return {"radar": RADAR, "stages": list(stages or (MTD, POWER, CFAR, PLOTS))} | sections


def echoes(cpis=3, channels=2, pulses=16, samples=256, seed=0):
    iq = noise(cpis, channels, pulses, samples, seed=seed)
    iq[..., TARGET_BIN] += 8 * np.exp(2j * np.pi * TARGET_HZ / RADAR["prf_hz"] * np.arange(pulses))
    return iq


def same_rows(a, b):
    return len(a) > 0 and a.dtype == b.dtype and a.tobytes() == b.tobytes()
