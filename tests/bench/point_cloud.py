"""Times int16 frames of 3 transmitters x 4 receivers x 128 chirps x 256 samples to a point cloud, beside CuPy.

usage: point_cloud.py RADARCHAIN [FRAMES_IN_A_BATCH...]

All start from frames that are on the GPU, take the same batches, and end with x and y on the host. Each side's points
are checked against the scene's targets. There are two peers. One is written in CuPy's array operations, with a kernel
only for CFAR. The other has a CUDA kernel of its own for every step between cuFFT and cuBLAS. Both do less than
radarchain: a point is any detection that tops its neighbours, with no SNR or extent, the ends of a row are not tested,
and no Doppler is taken to have folded.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from baseline import Array, Baseline
from summary import heading, record, row

TRANSMITTERS, RECEIVERS, CHIRPS, SAMPLES = 3, 4, 128, 256
CHANNELS, TARGETS, LOOKS = TRANSMITTERS * RECEIVERS, 24, 512
GUARD, REACH, RANK, SCALE = 2, 14, 18, 3.6
CARRIER_HZ, SLOPE_HZ_PER_S, SAMPLE_RATE_HZ, PRF_HZ, STEP_S = 78e9, 30e12, 6e6, 6250, 50e-6
LIGHT_MPS = 299792458
BYTES_PER_SAMPLE = 28  # read as int16, written and read after the range FFT, and written after the Doppler FFT
BIN_M = LIGHT_MPS * SAMPLE_RATE_HZ / (2 * SLOPE_HZ_PER_S * SAMPLES)

RADAR = {
    "carrier_hz": CARRIER_HZ,
    "slope_hz_per_s": SLOPE_HZ_PER_S,
    "sample_rate_hz": SAMPLE_RATE_HZ,
    "prf_hz": PRF_HZ,
    "transmitter_step_s": STEP_S,
    "element_spacing_m": LIGHT_MPS / CARRIER_HZ / 2,
}
STAGES = [
    {"type": "range_fft", "window": "hann"},
    {"type": "mtd", "window": "hann"},
    {"type": "square_law"},
    {"type": "integrate"},
    {"type": "cfar", "method": "os", "guard": GUARD, "train": REACH - GUARD, "rank": RANK, "scale": SCALE},
    {"type": "plots"},
    {"type": "angle"},
]

# A cell is a point if it passes OS-CFAR, which is decided by counting, and tops its eight neighbours.
FIND_PEAKS = f"""
    int column = i % {SAMPLES}, line = i / {SAMPLES} % {CHIRPS}, under = 0;
    float own = power[i];
    bool tested = column >= {REACH} && column < {SAMPLES - REACH};
    if (tested) {{
        #pragma unroll
        for (int d = {GUARD + 1}; d <= {REACH}; d++)
            under += ({SCALE}f * power[i - d] < own) + ({SCALE}f * power[i + d] < own);
    }}
    peak = under >= {RANK};
    for (int r = -1; peak && r <= 1; r++) {{
        int cell = i + ((line + r + {CHIRPS}) % {CHIRPS} - line) * {SAMPLES};
        peak = own >= fmaxf(power[cell], fmaxf(power[cell - 1], power[cell + 1]));
    }}
"""
# Interpolates a point's range and Doppler, and gathers its channels with the motion between transmitters undone.
GATHER = f"""
    int cell = cells[i / {CHANNELS}], channel = i % {CHANNELS}, column = cell % {SAMPLES};
    int line = cell / {SAMPLES} % {CHIRPS}, frame = cell / {SAMPLES * CHIRPS};
    float own = logf(power[cell]), nearer = logf(power[cell - 1]), farther = logf(power[cell + 1]);
    float below = logf(power[cell + (line == 0 ? {CHIRPS - 1} : -1) * {SAMPLES}]);
    float above = logf(power[cell + (line == {CHIRPS - 1} ? {1 - CHIRPS} : 1) * {SAMPLES}]);
    float bin = line - (line >= {CHIRPS // 2}) * {CHIRPS} + 0.5f * (below - above) / (below - 2 * own + above);
    float recession_hz = bin * {PRF_HZ / CHIRPS}f, sine, cosine;
    sincospif(-2 * recession_hz * {STEP_S}f * (channel / {RECEIVERS}), &sine, &cosine);
    int map = frame * {CHANNELS} + channel;
    snapshot = cube[(map * {CHIRPS} + line) * {SAMPLES} + column] * complex<float>(cosine, sine);
    if (channel == 0) {{
        float range_bin = column + 0.5f * (nearer - farther) / (nearer - 2 * own + farther);
        points[i / {CHANNELS} * 4] = frame;
        points[i / {CHANNELS} * 4 + 1] = range_bin * {BIN_M}f - recession_hz * {LIGHT_MPS / 2 / SLOPE_HZ_PER_S}f;
        points[i / {CHANNELS} * 4 + 3] = recession_hz * {LIGHT_MPS / 2 / CARRIER_HZ}f;
    }}
"""
# A parabola through the strongest look and its neighbours gives the sine of the angle. The range becomes x and y.
PLACE = f"""
    int first = i * {LOOKS};
    float left = beams[first + (best + {LOOKS - 1}) % {LOOKS}], right = beams[first + (best + 1) % {LOOKS}];
    float u = (best + 0.5f * (left - right) / (left - 2 * beams[first + best] + right)) * {2 / LOOKS}f - 1;
    points[4 * i + 2] = points[4 * i + 1] * sqrtf(fmaxf(1 - u * u, 0));
    points[4 * i + 1] *= u;
"""


def vertex(left: Array, middle: Array, right: Array) -> Array:
    """Of the parabola through three points a step apart, in steps from the middle one."""
    return 0.5 * (left - right) / (left - 2 * middle + right)


class ArrayChain:
    """In array operations. Its transforms are in place, and its elementwise work on the cube is fused."""

    def __init__(self, library: Baseline, frames: int) -> None:
        self.library, xp = library, library.xp
        self.window = xp.asarray(np.outer(np.hanning(CHIRPS), np.hanning(SAMPLES)), "f4")
        self.looks = xp.asarray(np.exp(1j * np.pi * np.outer(range(CHANNELS), np.arange(LOOKS) * 2 / LOOKS - 1)), "c8")
        self.turns = xp.asarray(-2j * np.pi * STEP_S * (np.arange(CHANNELS) // RECEIVERS), "c8")
        self.peaks = xp.empty((frames, CHIRPS, SAMPLES), bool)
        self.find_peaks = xp.ElementwiseKernel("raw float32 power", "bool peak", FIND_PEAKS)

        def square_law(z: Array) -> Array:
            return xp.real(z) * xp.real(z) + xp.imag(z) * xp.imag(z)

        self.square_law, self.vertex = xp.fuse()(square_law), xp.fuse()(vertex)
        self.pair_window, self.ones = self.window.repeat(2, axis=1), xp.ones((1, CHANNELS), "f4")
        self.cross = xp.asarray([[0, 0, 0, -1, 1], [0, -1, 1, 0, 0]])[..., None]  # rows and columns
        self.beside = xp.asarray([-1, 0, 1])[:, None]

    def points(self, pairs: Array) -> Array:
        """From I and Q in each int32 to rows of frame, x, y and range rate."""
        xp = self.library.xp
        cube = (pairs.view("i2") * self.pair_window).view("c8")
        cube = self.library.fft.fft2(cube, overwrite_x=True)
        power = (self.ones @ self.square_law(cube).reshape(len(cube), CHANNELS, -1)).reshape(-1, CHIRPS, SAMPLES)
        frame, line, column = xp.nonzero(self.find_peaks(power, self.peaks))
        own, nearer, farther, below, above = xp.log(power[frame, line + self.cross[0], column + self.cross[1]])
        turns = (line + self.vertex(below, own, above)) / CHIRPS
        recession_hz = ((turns - xp.rint(turns)) * PRF_HZ).astype("f4")
        range_m = (column + self.vertex(nearer, own, farther)) * BIN_M - recession_hz * (LIGHT_MPS / 2 / SLOPE_HZ_PER_S)
        beams = xp.abs((cube[frame, :, line, column] * xp.exp(recession_hz[:, None] * self.turns)) @ self.looks)
        best = beams.argmax(axis=1)
        u = (best + self.vertex(*beams[xp.arange(len(best)), best + self.beside])) * (2 / LOOKS) - 1
        frame, range_m, u, recession_hz = xp.stack([frame, range_m, u, recession_hz]).get()
        return np.stack(
            [frame, range_m * u, range_m * np.sqrt(1 - u * u), recession_hz * LIGHT_MPS / 2 / CARRIER_HZ], 1
        )


class KernelChain(ArrayChain):
    """In kernels of its own, on buffers and an FFT plan that are made once."""

    def __init__(self, library: Baseline, frames: int) -> None:
        super().__init__(library, frames)
        xp = library.xp
        self.cube = xp.empty((frames, CHANNELS, CHIRPS, SAMPLES), "c8")
        self.power = xp.empty((frames, CHIRPS, SAMPLES), "f4")
        self.plan = library.fft.get_fft_plan(self.cube, axes=(2, 3))
        cells = CHIRPS * SAMPLES
        self.widen = xp.ElementwiseKernel(
            "int32 pair, raw float32 window",
            "complex64 z",
            f"float w = window[i % {cells}]; z = complex<float>(w * (short)pair, w * (pair >> 16))",
        )
        self.integrate = xp.ElementwiseKernel(
            "raw complex64 cube",
            "float32 power",
            f"""float sum = 0;
            #pragma unroll
            for (int c = 0; c < {CHANNELS}; c++)
                sum += norm(cube[(i / {cells} * {CHANNELS} + c) * {cells} + i % {cells}]);
            power = sum""",
        )
        self.gather = xp.ElementwiseKernel(
            "raw int64 cells, raw float32 power, raw complex64 cube", "complex64 snapshot, raw float32 points", GATHER
        )
        self.place = xp.ElementwiseKernel("int64 best, raw float32 beams", "raw float32 points", PLACE)

    def points(self, pairs: Array) -> Array:
        xp = self.library.xp
        self.widen(pairs, self.window, self.cube)
        self.plan.fft(self.cube, self.cube, xp.cuda.cufft.CUFFT_FORWARD)
        self.integrate(self.cube, self.power)
        cells = xp.flatnonzero(self.find_peaks(self.power, self.peaks))
        snapshots, points = xp.empty((len(cells), CHANNELS), "c8"), xp.empty((len(cells), 4), "f4")
        self.gather(cells, self.power, self.cube, snapshots, points)
        beams = xp.abs(snapshots @ self.looks)
        self.place(beams.argmax(axis=1), beams, points)
        return points.get()


def output(*command: object) -> str:
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False)
    return done.stdout if done.returncode == 0 else sys.exit(done.stdout + done.stderr)


def make_targets() -> list[dict[str, float]]:
    """Each is 20 dB over the noise in a channel's map, and stays among the tested ranges for 64 frames."""
    rng = np.random.default_rng(1)
    rates_mps = rng.permutation(np.linspace(-4, 4, TARGETS))
    ranges_m = np.linspace(8, 22, TARGETS)
    places = zip(ranges_m, rates_mps, rng.uniform(-50, 50, TARGETS), strict=True)
    return [{"range_m": r, "range_rate_mps": v, "angle_deg": a, "snr_db": -21.5} for r, v, a in places]


def check(who: str, points: Array, targets: list[dict[str, float]], frames: int) -> None:
    """`points` has rows of frame, x, y and range rate."""
    if not frames * TARGETS <= len(points) <= 1.02 * frames * TARGETS + 1:
        sys.exit(f"{who} has {len(points)} points for {frames * TARGETS} targets")
    frame, x_m, y_m, rate_mps = points.T
    for target in targets:
        range_m = target["range_m"] + target["range_rate_mps"] * (frame + 0.5) * CHIRPS / PRF_HZ
        near = (abs(np.hypot(x_m, y_m) - range_m) < BIN_M / 2) & (abs(rate_mps - target["range_rate_mps"]) < 0.05)
        near &= abs(np.degrees(np.arctan2(x_m, y_m)) - target["angle_deg"]) < 1.5
        if len(set(frame[near])) < frames:
            sys.exit(f"{who} misses the target at {target['range_m']:.1f} m")


def time_ours(program: Path, folder: Path, frames: int, targets: list[dict[str, float]]) -> dict[str, Any]:
    files = [folder / name for name in ("chain.json", "capture.h5", "points.csv")]
    timed: dict[str, Any] = json.loads(output(program.with_name("resident-times"), *files[:2], "gpu", frames, files[2]))
    table: Array = np.genfromtxt(files[2], delimiter=",", names=True)
    check("radarchain", np.stack([table[name] for name in ("cpi", "x_m", "y_m", "range_rate_mps")], 1), targets, frames)
    print(
        f"{timed['device']}, {frames} at a time, in us:",
        *(f"{k} {1e3 * ms:.0f};" for k, ms in timed["steps_ms"].items()),
        flush=True,
    )
    return timed


def time_peer(
    peer: type[ArrayChain], pairs: Array, frames: int, batches: int, targets: list[dict[str, float]]
) -> float:
    """For each of a stream of batches."""
    library = Baseline("cupy")
    chain, stream = (
        peer(library, frames),
        [pairs[b * frames % len(pairs) :][:frames].copy() for b in range(batches)],
    )
    check(peer.__name__, chain.points(stream[0]), targets, frames)
    return library.time_ms(lambda: [chain.points(batch) for batch in stream]) / batches


def main(program: Path, batch_sizes: list[int]) -> None:
    targets, results = make_targets(), []
    scene = {"radar": RADAR, "dechirped": True, "cpis": max(batch_sizes), "targets": targets}
    scene |= {"transmitters": TRANSMITTERS, "channels": RECEIVERS, "pulses": CHIRPS, "samples": SAMPLES}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "scene.json").write_text(json.dumps(scene | {"noise_power": 400, "adc_bits": 12}))
        (folder / "chain.json").write_text(json.dumps({"stages": STAGES}))
        output(program, "simulate", folder / "scene.json", "-o", folder / "capture.h5", "--device", "gpu")
        with h5py.File(folder / "capture.h5") as file:
            pairs = Baseline("cupy").xp.asarray(file["iq"][...].view("i4").reshape(-1, CHANNELS, CHIRPS, SAMPLES))
        for frames in batch_sizes:
            ours = time_ours(program, folder, frames, targets)
            ms, name = ours["stream_ms"], f"point cloud, {frames} of 3 x 4 x 128 x 256"
            results.append([str(frames), f"{ours['alone_ms']:.3f}", f"{ms:.3f}"])
            for peer, words in (ArrayChain, "CuPy"), (KernelChain, "CuPy with CUDA kernels"):
                peer_ms = time_peer(peer, pairs, frames, ours["in_flight"], targets)
                results[-1] += [f"{peer_ms:.3f}", f"{peer_ms / ms:.1f}"]
                record(name, ms, words, peer_ms, BYTES_PER_SAMPLE * frames * CHANNELS * CHIRPS * SAMPLES)
    heading(
        "frames in a batch", "one batch, ms", "each of a stream, ms", "CuPy, ms", "ratio", "with kernels, ms", "ratio"
    )
    for result in results:
        row(*result)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), [*map(int, sys.argv[2:])] or [1, 64])
