"""The installed library, as its users meet it."""

import json
import re
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import embedder
from installing import output
from support import EXAMPLE_CHAIN, PATHS, RADAR, noise, radarchain, write_capture, write_json


@pytest.mark.parametrize("static", [False, True])
def test_the_example(prefix, tmp_path, static):
    def flags(*words):
        return output("pkg-config", *words, "radarchain", env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}).split()

    libraries = ["-l:libradarchain.a", "-Wl,--as-needed", *flags("--static", "--libs")] if static else flags("--libs")
    source, program = prefix / "share" / "radarchain" / "examples" / "example.c", tmp_path / "example"
    output("cc", "-Wall", "-Wextra", "-Werror", source, *flags("--cflags"), *libraries, "-lm", "-o", program)
    assert ("libradarchain.so.0" in output("objdump", "-p", program)) != static
    printed = output(program, env={} if static else {"LD_LIBRARY_PATH": f"{prefix}/lib"})
    plots = np.array(re.findall(r"CPI (\d): (\S+) m, (\S+) m/s", printed), float)
    assert plots[:, 0].tolist() == [0, 1, 2]
    assert plots[:, 1] == pytest.approx(200e-6 * 299792458 / 2, abs=40)
    assert plots[:, 2] == pytest.approx(-250 * 0.1 / 2, abs=0.3)


def test_the_header_is_plain_c99(prefix):
    output("cc", "-std=c99", "-pedantic-errors", "-fsyntax-only", prefix / "include" / "radarchain.h")


def test_only_the_api_is_exported(prefix):
    declared = set(re.findall(r"\b(rc_\w+)\(", (prefix / "include" / "radarchain.h").read_text()))
    assert declared >= embedder.FUNCTIONS.keys()
    for how, library in [("--dynamic", "libradarchain.so"), ("--extern-only", "libradarchain.a")]:
        listing = output("nm", how, "--defined-only", prefix / "lib" / library)
        assert set(re.findall(r"^\w+ \w (\S+)", listing, re.MULTILINE)) == declared


def test_the_library_neither_needs_mpi_nor_prints_nor_exits(prefix):
    needs = set(re.findall(r" U (\w+)", output("nm", "--dynamic", prefix / "lib" / "libradarchain.so")))
    assert "clFinish" in needs
    assert not {name for name in needs if name.startswith(("MPI_", "cairo_"))}
    assert not needs & {"stdout", "stderr", "printf", "puts", "exit", "abort", "setlocale"}


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    output("localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE")
    return {"LOCPATH": str(folder), "LC_ALL": "de_DE"}


# A decimal comma breaks clFFT's kernels for 10000 points.
@pytest.mark.parametrize(("path", "fft_size"), [("cpu", 64), ("fused", 64), ("general", 10000)])
def test_it_gives_the_programs_results_under_a_decimal_comma(prefix, german, tmp_path, path, fft_size):
    config = json.loads(EXAMPLE_CHAIN.read_text()) | {"radar": RADAR | {"prf_hz": 1500.25}}
    config["stages"][2]["fft_size"] = fft_size
    config["stages"][4] |= {"pfa": 0.001, "calibration": "textbook"}
    samples = stored = noise(3, 2, 66, 128)
    if path == "fused":
        samples = (100 * samples[..., None].view("f4")).astype("i2")
        stored = samples.view([("r", "i2"), ("i", "i2")])[..., 0]
    if path == "general":
        del config["stages"][0]
        samples = stored = samples[:1, :1]
    np.save(tmp_path / "samples.npy", samples)
    taps = ["input", "mtd", "cfar"]
    options = {"backend": PATHS[path][1], "no_fuse": path == "general", "taps": taps, "batch": 2}
    arguments = [json.dumps(config), json.dumps(options), tmp_path / "samples.npy", tmp_path / "got.npz"]
    said = output(sys.executable, Path(embedder.__file__), prefix / "lib/libradarchain.so", *arguments, env=german)

    inputs = write_json(tmp_path / "chain.json", config), write_capture(tmp_path / "c.h5", stored)
    radarchain("run", *inputs, "-o", tmp_path / "r.h5", *PATHS[path], *(f"--tap={tap}" for tap in taps))
    got = np.load(tmp_path / "got.npz")
    with h5py.File(tmp_path / "r.h5") as file:
        assert file.attrs["device"] in said
        assert len(file["plots"]) > 5
        for table in ("detections", "plots"):
            for column in file[table].dtype.names:
                assert np.array_equal(got[f"{table}.{column}"], file[table][column], equal_nan=True), column
        for name in ("stages/input", "stages/mtd", "stages/cfar/threshold", "doppler", "range"):
            assert np.array_equal(got[name], file[name]), name
