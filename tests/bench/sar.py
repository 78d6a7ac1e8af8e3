"""Times SAR simulation against its CPU twin and CuPy, and focusing against CuPy, on one GPU in one run.

Times are of compute alone, on data that is already on the device, and every output is checked. With --numpy, any OpenCL
device will do and NumPy stands in for CuPy. That checks this script at small sizes, and its times mean nothing.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from summary import record

Array = Any  # CuPy's or NumPy's

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("radarchain")
parser.add_argument("--numpy", action="store_true")
parser.add_argument(
    "--simulate", type=int, nargs=3, default=[10_000, 2048, 4096], metavar=("SCATTERERS", "PULSES", "SAMPLES")
)
parser.add_argument("--focus", type=int, nargs=2, default=[8192, 8192], metavar=("PULSES", "SAMPLES"))
parser.add_argument("--pulse", type=int, default=1349, metavar="SAMPLES")
parser.add_argument("--only", choices=["simulation", "focusing"])
OPTIONS = parser.parse_args()
(SCATTERERS, PULSES, SAMPLES), (ROWS, COLUMNS), LENGTH = OPTIONS.simulate, OPTIONS.focus, OPTIONS.pulse
END_COLUMNS = 200  # that the ends of a row spoil, besides a pulse's length
if min(SAMPLES, COLUMNS - 2 * END_COLUMNS) < LENGTH + 32:
    parser.error("the rows are too short for that pulse")
BLOCKS = 4

ON_GPU = not OPTIONS.numpy
xp: Any = __import__("cupy" if ON_GPU else "numpy")
DEVICE = ["--backend", "opencl"] + (["--device", "gpu"] if ON_GPU else [])

# RADARSAT-1's fine beam.
C, CARRIER, FS, PRF, SPEED = 299792458.0, 5.3e9, 32.317e6, 1256.98, 7062.0
START_M, BANDWIDTH, ANTENNA_M, CENTROID = 1e6, 30.116e6, 15.0, -6900.0
RADAR = {
    "carrier_hz": CARRIER,
    "sample_rate_hz": FS,
    "prf_hz": PRF,
    "range_start_m": START_M,
    "bandwidth_hz": BANDWIDTH,
    "pulse_width_s": LENGTH / FS,
    "platform_speed_mps": SPEED,
}
WAVELENGTH, BIN_M, RATE = C / CARRIER, C / (2 * FS), BANDWIDTH / FS / LENGTH  # the last in turns a sample squared


def radarchain(*arguments: object) -> str:
    done = subprocess.run([OPTIONS.radarchain, *map(str, arguments)], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stderr


def median_ms(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        if ON_GPU:
            xp.cuda.runtime.deviceSynchronize()
        return 1e3 * (time.perf_counter() - start)

    once()
    return statistics.median(once() for _ in range(repeats))


def check(what: str, value: Array, reference: Array, tolerance: float) -> bool:
    value, reference = xp.asarray(value), xp.asarray(reference)
    error = float(((abs(value - reference) ** 2).sum() / (abs(reference) ** 2).sum()) ** 0.5)
    print(f"  {what}: relative RMS error {error:.1e}" + ("" if error <= tolerance else f", OVER {tolerance:g}"))
    return error <= tolerance


# Simulation


def echo_table(range_m: Array, azimuth_m: Array) -> Array:
    """For each pulse and scatterer: the first sample, its time from the echo's middle, the phase and the amplitude."""
    ahead = azimuth_m - xp.arange(PULSES)[:, None] * (SPEED / PRF)
    slant = xp.hypot(range_m, ahead)
    edge = (slant - START_M) / BIN_M
    first = xp.ceil(edge)
    beam = xp.sinc(ANTENNA_M / WAVELENGTH * ahead / slant) ** 2
    return xp.stack([first, first - edge - LENGTH / 2, -2 * slant / WAVELENGTH % 1, beam], axis=-1)


def sum_pulse(table: Array) -> Array:
    first, time, turns, amplitude = table.T[:, :, None]
    steps = np.arange(LENGTH)
    terms = amplitude * np.exp(2j * np.pi * (turns + RATE / 2 * (time + steps) ** 2))
    places = (first.astype(int) + steps).ravel()
    return np.bincount(places, terms.real.ravel(), SAMPLES) + 1j * np.bincount(places, terms.imag.ravel(), SAMPLES)


SUM_ECHOES = f"""
    const float4 *echoes = reinterpret_cast<const float4 *>(&table[0]) + i / {SAMPLES} * {SCATTERERS};
    float sample = i % {SAMPLES}, in_phase = 0, quadrature = 0;
    _Pragma("unroll 8") for (int s = 0; s < {SCATTERERS}; s++) {{
        float4 echo = __ldg(echoes + s);
        float k = sample - echo.x;
        if (k >= 0 && k < {LENGTH}) {{
            float t = k + echo.y, turns = echo.z + {RATE / 2!r}f * t * t, sine, cosine;
            __sincosf(6.2831853f * turns, &sine, &cosine);
            in_phase += echo.w * cosine;
            quadrature += echo.w * sine;
        }}
    }}
    y = complex<float>(in_phase, quadrature);
"""


def peer_simulator(table: Array) -> Callable[[], Array]:
    """A thread for each sample. The geometry, in the table, is not even timed."""
    table = table.astype(xp.float32, order="C")
    if not ON_GPU:
        return lambda: np.array([sum_pulse(pulse) for pulse in table])
    kernel = xp.ElementwiseKernel("raw float32 table", "complex64 y", SUM_ECHOES, "sum_echoes")
    out = xp.empty((PULSES, SAMPLES), xp.complex64)
    return lambda: kernel(table, out)


def simulate(folder: Path, options: list[str], repeats: int) -> tuple[float, str, Array]:
    """The time, where it ran, and the echoes."""
    command = ["simulate", folder / "scene.json", "-o", folder / "echoes.h5", *options]
    runs = [re.findall(r"summed in (\S+) ms on (.*)", radarchain(*command))[0] for _ in range(repeats)]
    with h5py.File(folder / "echoes.h5") as file:
        return min(float(ms) for ms, _ in runs), runs[0][1], file["iq"][0, 0]


def bench_simulation(folder: Path) -> bool:
    """Every pulse lights every scatterer, and every echo lies wholly among the samples."""
    random = np.random.default_rng(1)
    range_m = START_M + BIN_M * random.uniform(1, SAMPLES - LENGTH - 20, SCATTERERS)
    azimuth_m = random.uniform(0, PULSES * SPEED / PRF, SCATTERERS)
    scatterers = [{"range_m": r, "azimuth_m": x} for r, x in zip(range_m.tolist(), azimuth_m.tolist(), strict=True)]
    scene = {"radar": RADAR, "antenna": {"length_m": ANTENNA_M}, "scatterers": scatterers}
    (folder / "scene.json").write_text(json.dumps(scene | {"pulses": PULSES, "samples": SAMPLES, "noise_power": 0}))

    ours_ms, device, ours = simulate(folder, DEVICE, 2)
    print(f"simulation of {SCATTERERS} scatterers, {PULSES} x {SAMPLES}, pulse {LENGTH}, on {device}")
    print(f"  simulate_sar_echoes {ours_ms:.2f} ms")
    twin_ms, _, twin = simulate(folder, ["--backend", "cpu"], 1)
    print(f"  CPU twin on {len(os.sched_getaffinity(0))} cores {twin_ms:.0f} ms: {twin_ms / ours_ms:.1f} times as long")
    right = check("against the twin", ours, twin, 1e-3)

    table = echo_table(xp.asarray(range_m), xp.asarray(azimuth_m))
    ends = [0, PULSES - 1]
    exact = np.array([sum_pulse(table[pulse].get() if ON_GPU else table[pulse]) for pulse in ends])
    right &= check("first and last pulse against float64", ours[ends], exact, 1e-3)
    peer = peer_simulator(table)
    peer_ms = median_ms(peer, 3)
    print(f"  {xp.__name__} {peer_ms:.2f} ms: {peer_ms / ours_ms:.1f} times as long")
    record(f"SAR echoes of {SCATTERERS} scatterers, {PULSES} x {SAMPLES}", ours_ms, "CuPy", peer_ms)
    return check(f"{xp.__name__} against the twin", peer(), twin, 1e-3) and right


# Focusing


def band_weights(frequency: Array, edge: float, roll_off: float) -> Array:
    """Flat, with a raised cosine from the edge on, or up to half the sample rate. White noise keeps its power."""
    stop = min(edge + roll_off, 0.5)
    weights = np.sin(np.pi / 2 * np.clip((stop - abs(frequency)) / roll_off, 0, 1)) ** 2
    return weights / np.sqrt(2 * stop - 1.25 * roll_off)


def chirp_scaling() -> list[tuple[Array, Array, Array]]:
    """Three products, each with a row of (a, b, c, gain) for every Doppler, and an x and a weight for every column.

    The factor is gain x weight x exp(j 2 pi (a + b x + c x^2)).
    """
    offset = (np.fft.fftfreq(ROWS, 1.0) - CENTROID / PRF + 0.5) % 1 - 0.5
    doppler_hz, carrier, middle = CENTROID + offset * PRF, CARRIER / FS, (COLUMNS - 1) / 2
    sine, squint_sine = WAVELENGTH * doppler_hz / (2 * SPEED), WAVELENGTH * CENTROID / (2 * SPEED)
    d, d_ref = np.sqrt(1 - sine**2), np.sqrt(1 - squint_sine**2)
    slant = START_M / BIN_M + middle
    rate = 1 / (1 / RATE - slant * d_ref * sine**2 / (carrier * d**3))
    scale = d_ref / d - 1
    shift = (LENGTH - 1) / 2 + slant * scale
    ahead_s = round(slant * BIN_M * squint_sine / SPEED * PRF) / PRF
    per_bin, zero, one = carrier * d_ref * (d - d_ref), np.zeros(ROWS), np.ones(ROWS)
    gain = band_weights(offset, 0.5, 1 / 32) / (ROWS * COLUMNS)
    columns, frequency = np.arange(COLUMNS) - middle, np.fft.fftfreq(COLUMNS, 1.0)
    band = BANDWIDTH / FS
    edge = band / 2 + np.max(abs(scale) * (rate * COLUMNS / 2 * (1 + scale) + band / 2))
    range_weights = band_weights(frequency, edge, max(band / 32, min(RATE**0.5, 0.5 - edge)))
    products = [
        ([rate * scale * shift**2 / 2, -rate * scale * shift, rate * scale / 2, one], columns, np.ones(COLUMNS)),
        ([zero, shift, 1 / (2 * rate * (1 + scale)), gain], frequency, range_weights),
        (
            [per_bin * slant + doppler_hz * ahead_s, per_bin, -rate * scale * (1 + scale) / 2, one],
            columns,
            np.ones(COLUMNS),
        ),
    ]
    return [(xp.asarray(np.stack(rows, 1)), xp.asarray(x), xp.asarray(w, xp.float32)) for rows, x, w in products]


TURN = f"""
    int row = 4 * (i / {COLUMNS}), column = i % {COLUMNS};
    double x = xs[column], turns = rows[row] + x * (rows[row + 1] + x * rows[row + 2]);
    float size = (float)rows[row + 3] * weights[column], sine, cosine;
    __sincosf(6.2831853f * (float)(turns - rint(turns)), &sine, &cosine);
    y = y * complex<float>(size * cosine, size * sine);
"""


def peer_operations() -> tuple[Callable[..., object], Callable[[Array, Array, int, int], object]]:
    """A product in place, and an unscaled FFT along an axis whose exponent has a sign."""
    if not ON_GPU:

        def turn(rows: Array, x: Array, weights: Array, y: Array) -> None:
            a, b, c, gain = rows.T[:, :, None]
            y *= gain * weights * np.exp(2j * np.pi * (a + x * (b + x * c)))

        def transform(x: Array, y: Array, axis: int, sign: int) -> None:
            y[...] = np.fft.fft(x, axis=axis) if sign < 0 else np.fft.ifft(x, axis=axis, norm="forward")

        return turn, transform

    # A strided plan of cuFFT's own spares the transposed copies that cupy.fft would make.
    from cupy.cuda import cufft

    plans = [
        cufft.PlanNd((ROWS,), (ROWS,), COLUMNS, 1, (ROWS,), COLUMNS, 1, cufft.CUFFT_C2C, COLUMNS, "C", 0, None),
        cufft.Plan1d(COLUMNS, cufft.CUFFT_C2C, ROWS),
    ]
    kernel = xp.ElementwiseKernel("raw float64 rows, raw float64 xs, raw float32 weights", "complex64 y", TURN, "turn")
    return kernel, lambda x, y, axis, sign: plans[axis].fft(x, y, sign)


def peer_focuser(raw: Array) -> Callable[[], Array]:
    """Its range FFTs are circular, with no padding: that is its fastest, but spoils the ends of each row."""
    (scaling, compression, focusing), (turn, transform) = chirp_scaling(), peer_operations()
    image = xp.empty_like(raw)

    def focus() -> Array:
        transform(raw, image, 0, -1)
        turn(*scaling, image)
        transform(image, image, 1, -1)
        turn(*compression, image)
        transform(image, image, 1, 1)
        turn(*focusing, image)
        transform(image, image, 0, 1)
        return image

    return focus


def kernel_spans(trace: Path) -> list[list[dict[str, Any]]]:
    """sar_focus's kernels in each block but the first. Their times are in microseconds."""
    events = [event for event in json.loads(trace.read_text())["traceEvents"] if event.get("cat") == "kernel"]
    ours = [event for event in events if event["args"]["stage"] == "sar_focus"]
    return [[event for event in ours if event["args"]["first_cpi"] == block] for block in range(1, BLOCKS)]


def bench_focusing(folder: Path) -> bool:
    codes = np.random.default_rng(2).integers(-100, 100, (ROWS, COLUMNS, 2), np.int8)
    with h5py.File(folder / "raw.h5", "w") as file:
        file.attrs.update(RADAR | {"doppler_centroid_hz": CENTROID})
        file["iq"] = codes.view([("r", "i1"), ("i", "i1")])[..., 0]
    (folder / "chain.json").write_text(json.dumps({"stages": [{"type": "sar_focus", "fft_size": ROWS}]}))
    outputs = ["-o", folder / "image.h5", "--tap-cpis", BLOCKS - 1, "--trace", folder / "trace.json", "--batch", 1]
    radarchain("run", folder / "chain.json", *BLOCKS * [folder / "raw.h5"], *outputs, *DEVICE)
    blocks = kernel_spans(folder / "trace.json")
    ours_ms = statistics.median(block[-1]["ts"] + block[-1]["dur"] - block[0]["ts"] for block in blocks) / 1e3
    with h5py.File(folder / "image.h5") as file:
        print(f"focusing of {ROWS} x {COLUMNS}, pulse {LENGTH}, on {file.attrs['device']}")
        ours = file["stages/sar_focus"][0, 0]
    for spans in zip(*blocks, strict=True):
        print(f"  {spans[0]['name']} {statistics.median(span['dur'] for span in spans) / 1e3:.3f} ms")
    print(f"  first kernel's start to last's end {ours_ms:.2f} ms")

    peer = peer_focuser(xp.asarray(codes).astype(xp.float32).view(xp.complex64).reshape(ROWS, COLUMNS))
    peer_ms = median_ms(peer, 15 if ON_GPU else 1)
    print(f"  {xp.__name__} {peer_ms:.2f} ms: {peer_ms / ours_ms:.2f} times as long")
    record(f"SAR focusing, {ROWS} x {COLUMNS}", ours_ms, "CuPy", peer_ms, len(blocks[0]) * 2 * ours.nbytes)
    inner = slice(END_COLUMNS, COLUMNS - LENGTH - END_COLUMNS)
    return check(f"against {xp.__name__}, away from the rows' ends", ours[:, inner], peer()[:, inner], 3e-3)


def passes(bench: Callable[[Path], bool]) -> bool:
    """One half's failure does not cost the other's figures."""
    try:
        with tempfile.TemporaryDirectory() as name:
            return bench(Path(name))
    except Exception:
        traceback.print_exc()
        return False
    finally:
        sys.stdout.flush()


if __name__ == "__main__":
    halves = {"simulation": bench_simulation, "focusing": bench_focusing}
    sys.exit(not all([passes(half) for name, half in halves.items() if OPTIONS.only in (None, name)]))
