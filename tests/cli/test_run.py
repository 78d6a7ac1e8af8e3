"""`run`: the result file, and that it does not depend on how the work was done."""

import csv
import json
import os
import pty
import subprocess

import h5py
import numpy as np
import pytest
import xarray
from scipy import signal

from support import (
    EXAMPLE_CHAIN,
    EXAMPLE_SCENE,
    PATHS,
    PROGRAM,
    RADAR,
    ROOT,
    noise,
    radarchain,
    read,
    relative_rms,
    write_capture,
    write_json,
)


def tables(path):
    return read(path, "detections").tobytes(), read(path, "plots").tobytes()


@pytest.mark.parametrize("path", PATHS)
def test_the_demo_finds_each_target_once(demo_capture, tmp_path, path):
    done = radarchain("run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "r.h5", *PATHS[path])
    plots, truth = read(tmp_path / "r.h5", "plots"), read(demo_capture, "truth")
    assert len(plots) == len(truth) == 20
    assert np.array_equal(plots["cpi"], truth["cpi"])
    assert plots["time_s"] == pytest.approx(truth["time_s"])
    assert plots["range_m"] == pytest.approx(truth["range_m"], abs=25)
    assert plots["range_rate_mps"] == pytest.approx(truth["range_rate_mps"], abs=0.4)
    assert plots["doppler_hz"] == pytest.approx(truth["doppler_hz"], abs=8)
    header, *rows = done.stdout.splitlines()
    assert "true range_m" in header
    assert [float(row.split("|")[1].split()[0]) for row in rows] == pytest.approx(truth["range_m"], abs=0.06)


def test_the_result_describes_itself(demo_capture, demo_result):
    with h5py.File(demo_result) as file:
        assert file.attrs["format_version"] == 1
        assert file.attrs["device"] == "CPU twins"
        assert file.attrs["version"] in radarchain("--version").stdout
        assert file["inputs"][0].tolist() == (os.fsencode(demo_capture), 0, 4)
        assert set(file["stages"]) == {"input", "pulse_compression", "mti", "mtd", "square_law", "cfar"}
        assert np.array_equal(file["stages/input"], read(demo_capture, "iq"))
        mtd = file["stages/mtd"]
        assert (mtd.shape, mtd.dtype) == ((4, 1, 64, 1024), np.complex64)
        assert [axis.label for axis in mtd.dims] == ["cpi", "channel", "doppler", "range"]
        assert mtd.dims[2][0][...] == pytest.approx(np.fft.fftshift(np.fft.fftfreq(64, 1 / 1500)))
        assert mtd.dims[3][0][...] == pytest.approx(6000 + (np.arange(1024) - 0.5) * 299792458 / 4e6)
        assert [mtd.dims[d][0].attrs["units"] for d in (2, 3)] == ["Hz", "m"]
        assert file["stages/mti"].dims[2][0][...] == pytest.approx(np.arange(1, 65) / 1500)
        for name in ("detections", "plots"):
            keys = file[name][...][["cpi", "channel", "range_bin", "doppler_bin"]].tolist()
            assert keys == sorted(keys)


def test_xarray_opens_the_cubes_with_their_axes(demo_result):
    pytest.importorskip("h5netcdf")  # `make deps` installs it
    with xarray.open_dataset(demo_result, group="labelled", engine="h5netcdf") as cubes:
        power = cubes["square_law"]
        assert power.dims == ("cpi", "channel", "doppler", "range")
        assert cubes["range"].attrs["units"] == "m"
        assert cubes["mti"].dims[2] == "pulse_mti"
        target = {"cpi": 2, "channel": 0, "range": 47246, "doppler": 660}
        assert power.sel(target, method="nearest") > cubes["cfar_threshold"].sel(target, method="nearest")
        assert np.array_equal(cubes["mtd"], read(demo_result, "stages/mtd"))
    with xarray.open_dataset(demo_result, group="stages", engine="h5netcdf") as cubes:
        assert cubes["mtd"].dims == ("cpi", "channel", "doppler", "range")


@pytest.mark.parametrize("path", PATHS)
def test_the_cfar_tap_agrees_exactly_with_the_detections(demo_capture, tmp_path, path):
    result = tmp_path / "r.h5"
    radarchain("run", EXAMPLE_CHAIN, demo_capture, "-o", result, "--tap", "all", "--set", "cfar.pfa=0.01", *PATHS[path])
    found = read(result, "detections")
    cells = found["cpi"], found["channel"], found["doppler_bin"] + 32, found["range_bin"]
    power, threshold = read(result, "stages/square_law"), read(result, "stages/cfar/threshold")
    assert len(found) == np.count_nonzero(power > threshold) > 1000
    assert np.array_equal(found["power"], power[cells])
    assert np.array_equal(found["threshold"], threshold[cells])
    assert np.array_equal(found["noise"], read(result, "stages/cfar/noise")[cells])


@pytest.mark.parametrize("path", PATHS)
def test_batch_size_and_threads_change_no_byte(demo_capture, tmp_path, path):
    results = set()
    for batch, threads in [(4, 2), (1, 1), (3, 5)]:
        options = ["--batch", batch, "--set", "cfar.pfa=0.01", *PATHS[path]]
        radarchain(
            "run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "r.h5", *options, env={"OMP_NUM_THREADS": str(threads)}
        )
        results.add(tables(tmp_path / "r.h5"))
    assert len(results) == 1


def test_the_resolved_config_runs_again_without_the_attributes(demo_capture, tmp_path):
    prf = "radar.prf_hz=1500.0000000000002"
    radarchain("run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "first.h5", "--backend", "cpu", "--set", prf)
    with h5py.File(tmp_path / "first.h5") as file:
        resolved = file.attrs["config"]
    assert json.loads(resolved)["radar"] == RADAR | {"prf_hz": 1500.0000000000002}
    assert json.loads(resolved)["stages"][2]["fft_size"] == 64
    (tmp_path / "resolved.json").write_text(resolved)
    bare = write_capture(tmp_path / "bare.h5", read(demo_capture, "iq"), attributes={})
    radarchain("run", tmp_path / "resolved.json", bare, "-o", tmp_path / "second.h5", "--backend", "cpu")
    assert tables(tmp_path / "first.h5") == tables(tmp_path / "second.h5")


@pytest.mark.parametrize(("table", "options"), [("plots", []), ("detections", ["--stop-after", "cfar"])])
def test_csv_holds_the_last_table_exactly(demo_capture, tmp_path, table, options):
    radarchain("run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "r.h5", "--csv", tmp_path / "r.csv", *options)
    stored = read(tmp_path / "r.h5", table)
    header, *rows = csv.reader((tmp_path / "r.csv").read_text().splitlines())
    assert tuple(header) == stored.dtype.names
    assert np.array([tuple(map(float, row)) for row in rows], stored.dtype).tobytes() == stored.tobytes()


WINDOWS = {
    "boxcar": {"window": "none"},
    "hann": {"window": "hann"},
    "hamming": {"window": "hamming"},
    "blackman": {"window": "blackman"},
    ("taylor", 4, 30): {"window": "taylor"},
    ("taylor", 7, 45): {"window": "taylor", "nbar": 7, "sidelobe_db": 45},
    ("chebwin", 60): {"window": "chebyshev"},
    ("chebwin", 95): {"window": "chebyshev", "sidelobe_db": 95},
    ("kaiser", 8.6): {"window": "kaiser"},
    ("kaiser", 2.5): {"window": "kaiser", "beta": 2.5},
}


@pytest.mark.parametrize("window", WINDOWS, ids=str)
@pytest.mark.parametrize("length", [1, 3, 16, 201])
def test_windows_are_scipys(tmp_path, window, length):
    capture = write_capture(tmp_path / "c.h5", np.eye(length, dtype="c8"), attributes={})
    chain = write_json(tmp_path / "chain.json", {"stages": [{"type": "mtd", "fft_size": length} | WINDOWS[window]]})
    radarchain("run", chain, capture, "-o", tmp_path / "r.h5", "--backend", "cpu")
    expected = signal.get_window(window, length, fftbins=False)
    zero_doppler = read(tmp_path / "r.h5", "stages/mtd")[0, 0, length // 2]
    assert relative_rms(zero_doppler, expected / np.linalg.norm(expected)) < 3e-7


@pytest.mark.parametrize("path", PATHS)
def test_any_type_correct_order_is_a_chain(tmp_path, path):
    iq = noise(2, 18, 200)
    stages = [{"type": "mti", "pulses": 2}, {"type": "mti", "taps": [1, -0.5]}, {"type": "pulse_compression"}]
    chain = write_json(tmp_path / "chain.json", {"stages": stages})
    radarchain(
        "run", chain, write_capture(tmp_path / "c.h5", iq), "-o", tmp_path / "r.h5", "--tap", "mti_2", *PATHS[path]
    )
    filtered = signal.lfilter([1, -0.5], 1, np.diff(iq.astype(complex), axis=1), axis=1)[:, 1:]
    pulse = np.exp(1j * np.pi * 4e10 * ((np.arange(80) - 39.5) / 2e6) ** 2) / np.sqrt(80)
    compressed = signal.correlate(filtered, pulse[None, None])[..., 79:]
    assert relative_rms(read(tmp_path / "r.h5", "stages/mti_2")[:, 0], filtered) < 1e-6
    assert relative_rms(read(tmp_path / "r.h5", "stages/pulse_compression")[:, 0], compressed) < 1e-6


def test_auto_says_what_it_chose_and_needs_no_opencl(demo_capture, tmp_path):
    no_drivers = {"OCL_ICD_VENDORS": str(tmp_path)}
    assert "CPU twins" in radarchain("run", EXAMPLE_CHAIN, demo_capture, env=no_drivers).stderr
    gpu = "(gpu)" in radarchain("devices").stdout
    assert ("OpenCL device" in radarchain("run", EXAMPLE_CHAIN, demo_capture).stderr) == gpu


def test_a_progress_bar_shows_on_a_terminal_only(demo_capture):
    assert "\r" not in radarchain("run", EXAMPLE_CHAIN, demo_capture, "--backend", "cpu").stderr
    screen, terminal = pty.openpty()
    command = [PROGRAM, "run", EXAMPLE_CHAIN, demo_capture, "--backend", "cpu"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert b"0/4 CPIs" in os.read(screen, 4096)


def test_compiled_kernels_are_cached_and_a_damaged_entry_is_replaced(tmp_path):
    chain = write_json(tmp_path / "chain.json", {"stages": [{"type": "square_law"}]})
    capture = write_capture(tmp_path / "c.h5", noise(4, 50))

    def run():
        environment = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        radarchain("run", chain, capture, "-o", tmp_path / "r.h5", "--backend", "opencl", env=environment)
        assert relative_rms(read(tmp_path / "r.h5", "stages/square_law"), abs(noise(4, 50)) ** 2) < 1e-6
        (entry,) = (tmp_path / "cache" / "radarchain").iterdir()
        return entry, entry.stat().st_ino

    entry, first = run()
    assert run() == (entry, first)
    entry.write_bytes(entry.read_bytes()[:-40] + bytes(range(40)))
    assert run()[1] != first


@pytest.mark.lengthy
def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak_kib(cpis):
        with h5py.File(tmp_path / "c.h5", "w") as file:
            file.create_dataset("iq", (cpis, 66, 1024), "c8")  # reads as zeros, and takes no disk
            file.attrs.update(RADAR)
        command = [PROGRAM, "run", EXAMPLE_CHAIN, tmp_path / "c.h5", "-o", tmp_path / "r.h5", "--backend", "cpu"]
        timed = ["/usr/bin/time", "-f", "%M", *command]
        environment = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=1"}
        return int(subprocess.run(timed, capture_output=True, check=True, env=environment).stderr.split()[-1])

    assert peak_kib(640) < 1.1 * peak_kib(64)


def test_a_seed_means_one_capture(demo_capture, tmp_path):
    radarchain("simulate", EXAMPLE_SCENE, "-o", tmp_path / "a.h5", "--set", "cpis=2", env={"OMP_NUM_THREADS": "3"})
    assert np.array_equal(read(tmp_path / "a.h5", "iq"), read(demo_capture, "iq")[:2])
    radarchain("simulate", EXAMPLE_SCENE, "-o", tmp_path / "b.h5", "--set", "seed=2", "--set", "targets=[]")
    other = read(tmp_path / "b.h5", "iq")
    assert np.mean(abs(other) ** 2) == pytest.approx(1, abs=0.01)
    assert abs(np.mean(other * read(demo_capture, "iq").conj())) < 0.01
    with h5py.File(demo_capture) as file:
        assert dict(file.attrs) == RADAR


def test_plan_gives_each_path_and_its_reason(demo_capture):
    def plan(*options):
        return radarchain("plan", EXAMPLE_CHAIN, demo_capture, "--backend", "opencl", *options).stdout

    assert "1 channel x 64 doppler x 1024 range, float32, 256.0 KiB" in plan()
    assert "mti + mtd + square_law" in plan() and "clFFT" not in plan()
    assert "general: clFFT (an FFT of 67 points has a prime factor above 31" in plan("--set", "mtd.fft_size=67")
    assert "clFFT" not in plan("--set", "mtd.fft_size=70")
    assert "general: clFFT (fusion is turned off)" in plan("--no-fuse")
    assert 'the tap on "mti" splits a fused group' in plan("--tap", "mti")
    assert "a pulse of 20000 samples" in plan("--set", "radar.pulse_width_s=1e-2", "--set", "radar.prf_hz=50")


def test_info_and_stages_list_what_there_is(demo_capture):
    info = " ".join(radarchain("info", demo_capture).stdout.split())
    assert "/iq 4 x 1 x 66 x 1024 complex float32" in info and "prf_hz 1500" in info
    assert "Guard cells" in radarchain("stages", "cfar").stdout
    assert radarchain("stages", "--markdown").stdout == (ROOT / "docs" / "config.md").read_text(), "run `make docs`"


@pytest.mark.parametrize("path", PATHS)
def test_bench_checks_what_it_times(path):
    measured = json.loads(radarchain("bench", "small", "--json", "--repeats", 1, *PATHS[path]).stdout)
    assert measured["shape"] == [1, 16, 8192]
    assert measured["plots"] >= 100 and measured["power_error"] < 1e-5
