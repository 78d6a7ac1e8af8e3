"""Scenes for adaptive beams, made in NumPy: a line of elements half a wavelength apart, with noise of unit power."""

import numpy as np

from support import RADAR, noise, radarchain, read, write_capture, write_json

WAVELENGTH_M = 299792458 / RADAR["carrier_hz"]
ARRAY = RADAR | {"element_spacing_m": WAVELENGTH_M / 2}
PULSE = 80  # samples
COMPRESS, MTD = {"type": "pulse_compression"}, {"type": "mtd"}
DETECT = [{"type": "square_law"}, {"type": "cfar", "pfa": 1e-8}, {"type": "plots"}]


def steering(angle_deg, channels):
    return np.exp(1j * np.pi * np.sin(np.radians(angle_deg)) * np.arange(channels))


def background(shape, jammers=(), seed=0):
    """Noise, and for each (angle, dB over it in one element) a jammer. The last axes are channel, pulse and sample."""
    samples = noise(*shape, seed=seed) / np.sqrt(2)
    for number, (angle_deg, level_db) in enumerate(jammers, 1):
        waveform = noise(*shape[:-3], 1, *shape[-2:], seed=(seed, number)) * 10 ** (level_db / 20) / np.sqrt(2)
        samples = samples + steering(angle_deg, shape[-3])[:, None, None] * waveform
    return samples


def echo(shape, range_bin, doppler_bin, angle_deg, snr_db):
    """A chirp whose SNR is this once it has been summed over all samples, pulses and channels without windows."""
    channels, pulses, samples = shape[-3:]
    time = np.arange(samples) - range_bin - (PULSE - 1) / 2
    rate = RADAR["bandwidth_hz"] / RADAR["sample_rate_hz"] / PULSE
    chirp = np.exp(1j * np.pi * rate * time**2) * (np.abs(time) < PULSE / 2)
    tone = np.exp(2j * np.pi * doppler_bin * np.arange(pulses) / pulses)
    amplitude = 10 ** (snr_db / 20) / np.sqrt(channels * pulses * PULSE)
    return amplitude * steering(angle_deg, channels)[:, None, None] * tone[:, None] * chirp


def stap(angles_deg, **settings):
    return {"type": "stap", "angles_deg": angles_deg} | settings


def files(folder, samples, stages, radar=ARRAY, **sections):
    """A config and its capture."""
    axes = ["cpi", "channel", "pulse", "sample"][-samples.ndim :]
    config = {"input": {"axes": axes}, "stages": stages} | sections
    capture = write_capture(folder / "capture.h5", samples.astype("c8"), attributes=radar)
    return write_json(folder / "chain.json", config), capture


def run(folder, samples, stages, *options, **sections):
    radarchain("run", *files(folder, samples, stages, **sections), "-o", folder / "result.h5", *options)
    return folder / "result.h5"


def beams(folder, samples, stages, *options, **sections):
    """What the last stage gives for the first CPI."""
    name = stages[-1]["type"]
    return read(run(folder, samples, stages, "--tap", name, *options, **sections), f"stages/{name}")[0]


def decibels(power):
    return 10 * np.log10(power)
