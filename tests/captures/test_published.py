"""Files of other people's recorders, byte for byte as they were published."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest

from support import PATHS, radarchain, read, write_json

CAPTURES = Path(os.environ["CAPTURES"])
PUBLISHED = CAPTURES / "as-published"
ALOS = "science/LSAR/{}/swaths/frequencyA/"


@pytest.fixture(params=["cpu", "fused"])
def run(request, tmp_path):
    """Gives a stage's cube."""

    def tap(name, settings, stage="input", stages=({"type": "square_law"},), radar=None):
        chain = write_json(tmp_path / "chain.json", {"radar": radar or {}, "input": settings, "stages": stages})
        radarchain("run", chain, PUBLISHED / name, "-o", tmp_path / "r.h5", "--tap", stage, *PATHS[request.param])
        return read(tmp_path / "r.h5", f"stages/{stage}")

    return tap


def info(name, *options):
    return " ".join(radarchain("info", PUBLISHED / name, *options).stdout.split())


def test_radarsat_compressed_matlab(run):
    samples, ships = run("radarsat-english-bay.mat", {})[0, 0], read(CAPTURES / "ships.h5", "iq")
    assert list(samples[0, :2]) == [-1 - 7j, 3 + 3j]
    assert np.array_equal(samples, ships["r"] + 1j * ships["i"])
    assert "/data 1536 x 2048 complex int8" in info("radarsat-english-bay.mat")


def test_mountaintop_big_endian_matlab_4(run):
    samples = run("mountaintop.mat", {"shape": [403, 16, 14], "axes": ["sample", "pulse", "channel"]})
    assert samples.shape == (1, 14, 16, 403) and samples.flat[0] == -3430 - 436j


def test_fmcw_codes_saved_as_unsigned(run):
    samples = run("fmcw-frame.npy", {"unsigned_codes": "twos_complement", "code_bits": 16})[0, 0]
    codes = np.load(PUBLISHED / "fmcw-frame.npy").view("f8").astype("u2").view("i2")
    assert np.array_equal(samples.view("f4"), codes)
    assert '"twos_complement" with input.code_bits 16' in info("fmcw-frame.npy")


def test_alos_codes_and_their_table(run):
    group = ALOS.format("RRSD") + "txH/rxH/"
    samples = run("alos-l0b.h5", {"dataset": group + "HH", "lookup_dataset": group + "BFPQLUT"})[0, 0]
    assert list(samples[0, :2]) == [1.5 - 10.5j, -13.5 - 3.5j]
    with h5py.File(PUBLISHED / "alos-l0b.h5") as file:
        codes, table = file[group + "HH"][...], file[group + "BFPQLUT"][...]
    assert np.array_equal(samples, table[codes["r"]] + 1j * table[codes["i"]])


def test_alos_half_floats(run):
    assert run("alos-half-float.h5", {"dataset": ALOS.format("RSLC") + "HH"})[0, 0, 50, 25] == 7356 + 20448j


def test_acconeer_vibration(run):
    """The lines are those of the phase. In the spectrum of I/Q, slow motion spreads them over 100 Hz."""
    samples = run("acconeer-vibration.h5", {})
    assert samples.shape == (15, 1, 1024, 1) and samples.flat[0] == -25 + 130j
    phase = np.unwrap(np.angle(samples[:, 0, :, 0]))
    power = (np.abs(np.fft.fft(np.hanning(1024) * (phase - phase.mean(axis=1, keepdims=True)))) ** 2).sum(axis=0)
    frequency_hz = np.fft.fftfreq(1024, 1e-4)
    above_motion = frequency_hz > 200
    assert frequency_hz[above_motion][power[above_motion].argmax()] == pytest.approx(917.97, abs=0.01)


def test_superdarn_five_axes(run):
    samples = run("superdarn.hdf5", {"axes": ["cpi", "channel", "pulse", "fixed", "sample"]})
    assert samples.flat[0] == np.complex64(-1064833.8 + 1489789j)
    stored = read(PUBLISHED / "superdarn.hdf5", "data")[:, :, :, 0]
    assert np.array_equal(samples, np.where(np.isfinite(stored), stored, 0))
    assert "596 samples are not finite" in info("superdarn.hdf5")


def test_digital_rf_and_its_fill_value(run):
    samples = run("digital-rf.h5", {"axes": ["sample", "channel"]}).ravel()
    assert list(samples[:3]) == [0, 19 + 27j, 24 + 23j]
    assert "1 sample is not finite" in info("digital-rf.h5")


def test_matlab_7_3(run):
    samples = run("matlab-v73.mat", {})
    assert samples.shape == (1, 1, 1, 7)
    assert list(samples.flat) == [1, -1, 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j, 1j]


def test_nextrad_raw_pulse_as_a_capture_and_as_a_replica(run):
    settings = {"raw_type": "int16", "axes": ["sample"]}
    samples = run("nextrad-pulse.dat", settings).ravel()
    assert len(samples) == 931 and list(samples[:2]) == [-108 + 20j, 48 + 57j]
    stage = {"type": "pulse_compression", "window": "none"}
    stage["replica"] = {"file": str(PUBLISHED.resolve() / "nextrad-pulse.dat"), "raw_type": "int16"}
    compressed = run("nextrad-pulse.dat", settings, "pulse_compression", [stage]).ravel()
    assert compressed[0] == pytest.approx(np.linalg.norm(samples), rel=1e-5)


def test_ti_two_lanes_that_stop_within_a_chirp(run):
    settings = {"raw_type": "int16", "iq_block": 2, "shape": [-1, 4, 256], "axes": ["pulse", "channel", "sample"]}
    samples = run("ti-two-lane.bin", settings)
    assert samples.shape == (1, 4, 292, 256) and list(samples.flat[:2]) == [33 + 149j, -13 + 65j]
    radar = {"sample_rate_hz": 1e7, "slope_hz_per_s": 3e13}  # not known, and they change no bin
    ranges = run("ti-two-lane.bin", settings, "range_fft", [{"type": "range_fft", "window": "hann"}], radar)
    assert (np.abs(ranges) ** 2).sum(axis=(0, 1, 2)).argmax() == 29
    raw = "--set", "input.raw_type=int16"
    assert "set input.iq_block to 2" in info("ti-two-lane.bin", *raw)
    assert "no sign of trouble" in info("ti-two-lane.bin", *raw, "--set", "input.iq_block=2")


def test_infineon_real_codes(run):
    settings = {"real": True, "unsigned_codes": "offset_binary", "code_bits": 12}
    samples = run("infineon-real.npy", settings)
    assert samples.shape == (16, 3, 64, 64) and list(samples.flat[:3] + 2048) == [1760, 1608, 1516]
    radar = {"sample_rate_hz": 2e6, "bandwidth_hz": 5.5e9, "pulse_width_s": 32e-6}
    ranges = run("infineon-real.npy", settings, "range_fft", [{"type": "range_fft", "window": "hann"}], radar)
    power = (np.abs(ranges) ** 2).sum(axis=(0, 1, 2))
    peaks = [k for k in range(1, 31) if power[k - 1] < power[k] > power[k + 1]]
    assert len(power) == 32 and sorted(sorted(peaks, key=power.__getitem__)[-3:]) == [1, 11, 17]
    described = info("infineon-real.npy")
    assert "set input.real to true" in described and '"offset_binary" with input.code_bits 12' in described
