"""Times `stap` on 16 channels x 128 Doppler bins x 9000 cells against CuPy, and checks both against float64.

usage: stap.py RADARCHAIN [--small]

A time runs from the start of the stage's first kernel to the end of its last. One peer does the same job, with batched
products and solves. The other is the least that can be called adaptive: one covariance and one solve for each row, with
no guard and no screening. --small takes any OpenCL device and NumPy, to check this script; its times mean nothing.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from baseline import Array, Baseline
from summary import heading, record, row

SMALL = "--small" in sys.argv
CHANNELS, ROWS, CELLS = 16, 4 if SMALL else 128, 9000
BLOCK, BLOCKS = 320, 29  # as the stage cuts such a row
WARM_UPS, REPEATS = (0, 1) if SMALL else (3, 9)
RADAR = {"carrier_hz": 299792458.0, "element_spacing_m": 0.5}
TARGET = 4


def steering(angles_deg: list[float]) -> Array:
    """Channels by beams, of unit energy."""
    return np.exp(1j * np.pi * np.outer(np.arange(CHANNELS), np.sin(np.radians(angles_deg)))) / np.sqrt(CHANNELS)


def make_capture(path: Path) -> None:
    """Noise, a jammer 30 dB over it in each channel, and a strong target."""
    parts = np.random.default_rng(1).standard_normal((CHANNELS + 1, ROWS, CELLS, 2), np.float32)
    noise = parts.view(np.complex64)[..., 0]
    samples = noise[1:] + (126 * steering([-35])[..., None]).astype(np.complex64) * noise[0]
    samples[:, :, 4000] += 300 * steering([11])
    np.save(path, samples)


def same_job(xp: Any, cube: Array, look: Array) -> Array:
    rows, whole = cube.shape[1], (BLOCKS - 1) * BLOCK
    x = xp.empty((rows, BLOCKS, CHANNELS, BLOCK), cube.dtype)
    x[:, :-1] = cube[..., :whole].reshape(CHANNELS, rows, -1, BLOCK).transpose(1, 2, 0, 3)
    x[:, -1] = 0
    x[:, -1, :, : CELLS - whole] = cube[..., whole:].transpose(1, 0, 2)
    sums = x @ x.conj().swapaxes(2, 3)

    index = xp.arange(BLOCKS, dtype=cube.real.dtype)
    cells = xp.minimum(BLOCK, CELLS - BLOCK * index)
    inverse = xp.linalg.inv(sums.sum(1) / CELLS).diagonal(axis1=1, axis2=2).real
    noise = xp.eye(CHANNELS, dtype=index.dtype) / inverse.max(1)[:, None, None, None]
    own = xp.linalg.solve(sums / cells[:, None, None] + 3 * noise, xp.broadcast_to(look, (rows, BLOCKS, *look.shape)))
    capon = 1 / (look.conj() * own).real.sum(2).swapaxes(1, 2)
    shares = xp.clip((1.6 - capon / xp.sort(capon)[..., BLOCKS // 4, None]) / 0.3, 0, 1) ** 2

    training = shares[:, :, None] * (abs(index - index[:, None]) > 1)  # rows, beams, blocks, blocks
    training /= (training * cells).sum(3, keepdims=True)
    covariance = training.reshape(rows, -1, BLOCKS) @ sums.reshape(rows, BLOCKS, -1).view(index.dtype)
    covariance = covariance.view(cube.dtype).reshape(rows, -1, BLOCKS, CHANNELS, CHANNELS) + noise[:, None]
    weights = xp.linalg.solve(covariance, xp.broadcast_to(look.T[:, None, :, None], (*covariance.shape[:-1], 1)))[
        ..., 0
    ]
    weights /= xp.sqrt((abs(weights) ** 2).sum(3, keepdims=True))
    return (weights.conj().swapaxes(1, 2) @ x).transpose(2, 0, 1, 3).reshape(-1, rows, BLOCKS * BLOCK)[..., :CELLS]


def one_solve_a_row(xp: Any, cube: Array, look: Array) -> Array:
    x = xp.ascontiguousarray(cube.transpose(1, 0, 2))
    covariance = x @ x.conj().swapaxes(1, 2) / CELLS + xp.eye(CHANNELS, dtype=cube.dtype)
    weights = xp.linalg.solve(covariance, xp.broadcast_to(look, (len(x), *look.shape)))
    return (weights / xp.sqrt((abs(weights) ** 2).sum(1, keepdims=True))).conj().swapaxes(1, 2) @ x


def run(capture: Path, angles_deg: list[float], cpis: int, *options: object) -> Path:
    chain, result = capture.with_name("chain.json"), capture.with_name("result.h5")
    stages = [{"type": "mtd"}, {"type": "stap", "angles_deg": angles_deg}]
    chain.write_text(json.dumps({"radar": RADAR, "input": {"axes": ["channel", "pulse", "sample"]}, "stages": stages}))
    device = ["--backend", "opencl"] if SMALL else ["--device", "gpu"]
    command = [sys.argv[1], "run", chain, *[capture] * cpis, "-o", result, "--batch", 1, *device, *options]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return result


def time_stage(capture: Path, angles_deg: list[float]) -> tuple[float, Array]:
    """The median time, and the last timed run's beams. It prints each kernel's time."""
    trace = capture.with_name("trace.json")
    with h5py.File(run(capture, angles_deg, WARM_UPS + REPEATS, "--trace", trace)) as file:
        device, beams = file.attrs["device"], file["stages/stap"][-1]
    batches = defaultdict(list)
    for event in json.loads(trace.read_text())["traceEvents"]:
        if event["name"].startswith("stap_") and event["args"]["first_cpi"] >= WARM_UPS:
            batches[event["args"]["first_cpi"]].append(event)
    launches = zip(*batches.values(), strict=True)
    parts = [f"{same[0]['name']} {statistics.median(event['dur'] for event in same):.0f}" for same in launches]
    print(f"{device}, {len(angles_deg)} beams, in us:", ", ".join(parts), flush=True)
    return statistics.median(b[-1]["ts"] + b[-1]["dur"] - b[0]["ts"] for b in batches.values()) / 1e3, beams


def check(name: str, beams: Array, expected: Array, tolerance: float) -> None:
    error = np.linalg.norm(beams - expected) / np.linalg.norm(expected)
    if not error < tolerance:
        sys.exit(f"{name} is off by {error:.1e}")


def measure(capture: Path, cube: Array, angles_deg: list[float]) -> tuple[object, ...]:
    peer = Baseline("scipy" if SMALL else "cupy")
    xp, to_host = peer.xp, np.asarray if SMALL else peer.xp.asnumpy
    ms, beams = time_stage(capture, angles_deg)
    resident, look = xp.asarray(cube), xp.asarray(steering(angles_deg), xp.complex64)
    some = slice(None, None, ROWS // 4)  # which has the target's row
    exact = same_job(np, cube[:, some].astype(complex), steering(angles_deg))
    check("stap", beams[:, some], exact, 1e-4)
    check("the peer", to_host(same_job(xp, resident, look)), beams, 1e-2)
    peer_ms = peer.time_ms(lambda: same_job(xp, resident, look))
    least_ms = peer.time_ms(lambda: one_solve_a_row(xp, resident, look))
    name = f"stap, {CHANNELS} x {ROWS} x {CELLS}, {len(angles_deg)} beam{'s' * (len(angles_deg) > 1)}"
    record(name, ms, "CuPy", peer_ms, 2 * cube.nbytes + beams.nbytes, on_gpu=not SMALL)
    return (
        len(angles_deg),
        f"{ms:.3f}",
        f"{peer_ms:.3f}",
        f"{peer_ms / ms:.1f}",
        f"{least_ms:.3f}",
        f"{least_ms / ms:.1f}",
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder) / "capture.npy"
        make_capture(capture)
        with h5py.File(run(capture, [0], 1, "--tap", "mtd")) as file:
            cube = file["stages/mtd"][0]
        results = [measure(capture, cube, angles_deg) for angles_deg in ([10.0], [-4.0, 3.0, 10.0, 17.0])]
    heading("beams", "stap ms", "the same job in CuPy, ms", f"ratio (target {TARGET})", "one solve a row, ms", "ratio")
    for result in results:
        row(*result)


if __name__ == "__main__":
    main()
