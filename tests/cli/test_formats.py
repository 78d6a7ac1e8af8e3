"""Every file format gives the same samples, says what is wrong with it, and streams if it can."""

import json
import os
import struct
import subprocess

import h5py
import numpy as np
import pytest

import writers
from support import EXAMPLE_CHAIN, PROGRAM, RADAR, noise, radarchain, read, refusal, write_json
from writers import FORMS

CPU = ["--backend", "cpu"]
SMALL = np.random.default_rng(1).integers(-100, 100, (3, 24, 200, 2)).astype("f8").view("c16")[..., 0]


def config(folder, settings, stages=({"type": "square_law"},), radar=RADAR):
    return write_json(folder / "chain.json", {"radar": radar, "input": settings, "stages": stages})


def run(written, *options, **chain):
    path, settings = written
    result = path.with_name("result.h5")
    done = radarchain("run", config(path.parent, settings, **chain), path, "-o", result, "--tap", "input", *options)
    return result, done.stderr


def refused(written):
    path, settings = written
    return refusal("run", config(path.parent, settings), path, "-o", path.with_name("result.h5"), *CPU)


@pytest.fixture(scope="module")
def cube(demo_capture):
    """The demo, as 8-bit codes."""
    iq = read(demo_capture, "iq")[:3].squeeze().astype("c16")
    return np.round(iq * 127 / np.abs(iq.view("f8")).max())[..., :900]


def detect(written, *options):
    return run(written, *options, stages=json.loads(EXAMPLE_CHAIN.read_text())["stages"])


@pytest.fixture(scope="module")
def plots(cube, tmp_path_factory):
    found = read(
        detect(writers.hdf5(tmp_path_factory.mktemp("plain") / "c", {"iq": cube.astype("c8")}), *CPU)[0], "plots"
    )
    assert len(found) >= 3
    return found


@pytest.mark.parametrize("form", FORMS)
def test_one_cube_in_every_form_gives_the_same_plots(cube, plots, tmp_path, form):
    result, messages = detect(FORMS[form](tmp_path / "c", cube), *CPU, "--batch", 2)
    assert np.array_equal(read(result, "stages/input")[:, 0], cube)
    assert read(result, "plots").tobytes() == plots.tobytes()
    assert "warning" not in messages


@pytest.mark.parametrize(
    "form", [form for form in FORMS if any(w in form for w in ["table", "codes", "swap", "12-bit"])]
)
def test_the_device_decodes_samples_too(tmp_path, form):
    result, _ = run(FORMS[form](tmp_path / "c", SMALL), "--backend", "opencl")
    assert np.array_equal(read(result, "stages/input")[:, 0], SMALL)


@pytest.mark.parametrize("form", ["hdf5 I and Q", "hdf5 8-bit table", "raw table", "mat 7.3 reshaped"])
def test_the_resolved_config_runs_again_and_replays(tmp_path, form):
    path, settings = FORMS[form](tmp_path / "c", SMALL)
    first, _ = run((path, settings), *CPU)
    with h5py.File(first) as file:
        resolved = write_json(tmp_path / "resolved.json", json.loads(file.attrs["config"]))
    for source in [[path], [first, "--from", "input"]]:
        radarchain("run", resolved, *source, "-o", tmp_path / "again.h5", *CPU)
        assert np.array_equal(read(tmp_path / "again.h5", "stages/square_law"), read(first, "stages/square_law"))


def test_every_half_float(tmp_path):
    halves = np.arange(1 << 16, dtype="u2").view("f2").reshape(1, -1, 2)
    result, messages = run(writers.npy(tmp_path / "c", halves), *CPU)
    expected = halves.astype("f4").view("c8")[..., 0]
    assert np.array_equal(read(result, "stages/input")[0, 0], np.where(np.isfinite(expected), expected, 0))
    assert "1024 samples are not finite" in messages


def radar_of(result):
    with h5py.File(result) as file:
        return json.loads(file.attrs["config"])["radar"]


@pytest.mark.parametrize("version", ["4", "5", "7", "7.3"])
def test_matlab_scalars_describe_the_radar(tmp_path, version):
    variables = RADAR | {"x": SMALL[0], "sweep": "down", "prf_hz": np.int16(1500)}
    options = {"4": {"format": "4"}, "7": {"do_compression": True}}.get(version, {})
    written = (writers.mat_73 if version == "7.3" else writers.mat)(tmp_path / "c", variables, **options)
    assert radar_of(run(written, *CPU, radar={})[0]) == RADAR | {"sweep": "down"}


def test_attributes_written_as_text(tmp_path):
    written = writers.hdf5(tmp_path / "c", {"iq": SMALL})
    with h5py.File(written[0], "r+") as file:
        file.attrs.update(RADAR | {"carrier_hz": "3e9", "prf_hz": np.bytes_("1500"), "sweep": ["up"]})
    assert radar_of(run(written, *CPU, radar={})[0]) == RADAR


def test_sigmf_metadata(tmp_path):
    extra = {"radarchain:prf_hz": 1500, "core:dataset": "other.bin", "core:trailing_bytes": 3}
    captures = [{"core:sample_start": 0, "core:frequency": 3e9, "core:header_bytes": 5}]
    written = writers.sigmf(tmp_path / "c", np.zeros(1), "cf64_le", writers.flat(SMALL), extra, captures)
    (tmp_path / "other.bin").write_bytes(b"head:" + SMALL.tobytes() + b"end")
    for path in [written[0], written[0].with_suffix(".sigmf-data")]:
        result, _ = run((path, written[1]), *CPU, radar={})
        assert np.array_equal(read(result, "stages/input")[:, 0], SMALL)
        assert radar_of(result).items() >= {"carrier_hz": 3e9, "sample_rate_hz": 2e6, "prf_hz": 1500}.items()
    assert "would overwrite" in refusal("run", tmp_path / "chain.json", written[0], "-o", tmp_path / "other.bin")


def test_sigmf_that_is_retuned_has_no_carrier(tmp_path):
    captures = [{"core:sample_start": 0, "core:frequency": 3e9}, {"core:sample_start": 9, "core:frequency": 2e9}]
    written = writers.sigmf(tmp_path / "c", SMALL, "cf64_le", writers.flat(SMALL), captures=captures)
    result, messages = run(written, *CPU, radar={})
    assert "frequency changes" in messages and "carrier_hz" not in radar_of(result)


@pytest.mark.parametrize(
    ("extra", "segment", "message"),
    [
        ({"core:datatype": "qf32_le"}, {}, 'core:datatype is "qf32_le"; expected a type'),
        ({"core:datatype": "ci16"}, {}, 'core:datatype is "ci16"'),
        ({"core:num_channels": 0}, {}, "core:num_channels: expected a whole number"),
        ({"core:dataset": "../x"}, {}, "core:dataset: expected the name of a file"),
        ({"core:dataset": "gone"}, {}, "gone: No such file"),
        ({}, {"core:sample_start": 10**6}, "truncated: it has 14400 samples"),
        ({}, {"core:sample_start": 5, "core:header_bytes": 4}, "headers among the samples"),
    ],
)
def test_bad_sigmf(tmp_path, extra, segment, message):
    assert message in refused(writers.sigmf(tmp_path / "c", SMALL, "cf64_le", {}, extra, [segment]))


@pytest.mark.parametrize("form", ["npy", "mat 4", "mat 7.3", "raw"])
def test_coefficients_in_other_formats(tmp_path, form):
    values = noise(3, 24).astype("c16") / 3  # which float32 cannot hold
    path, settings = {
        "npy": lambda: writers.npy(tmp_path / "w", np.asfortranarray(values)),
        "mat 4": lambda: writers.mat(tmp_path / "w", {"w": values}, format="4"),
        "mat 7.3": lambda: writers.mat_73(tmp_path / "w", {"w": values}),
        "raw": lambda: (writers.raw(tmp_path / "w", values[:1], "f8")[0], {"raw_type": "float64"}),
    }[form]()
    stages = [{"type": "mtd", "filters": {"file": path.name} | settings}]
    with h5py.File(run(writers.npy(tmp_path / "c", SMALL), *CPU, stages=stages)[0]) as file:
        filters = json.loads(file.attrs["config"])["stages"][0]["filters"]
    expected = values[0] if form == "raw" else values
    assert np.array_equal(np.array(filters["real"]) + 1j * np.array(filters["imag"]), expected)


def test_incomplete_coefficients_are_refused(tmp_path):
    capture, _ = writers.npy(tmp_path / "c", SMALL)
    with h5py.File(tmp_path / "w.h5", "w") as file:
        file.create_dataset("w", (2, 24), "f8", chunks=(1, 24))[0] = 1
    (tmp_path / "w.dat").write_bytes(b"\1" * (24 * 4 + 3))
    for reference, message in [
        ({"file": "w.h5"}, "1 of its 2 chunks were never written"),
        ({"file": "w.dat", "raw_type": "int16"}, "3 bytes are left over"),
    ]:
        chain = config(tmp_path, {}, [{"type": "mtd", "filters": reference}])
        assert message in refusal("run", chain, capture, "-o", tmp_path / "r.h5", *CPU)


@pytest.mark.parametrize(
    ("form", "settings", "message"),
    [
        ("npy", {"raw_type": "int16"}, "is not raw"),
        ("npy", {"header_bytes": 4}, "need a raw_type"),
        ("npy", {"dataset": "x"}, "has no dataset x; input.dataset can be /iq"),
        ("npy", writers.WRAPPED, "is not unsigned; if it holds such codes, give their code_bits"),
        ("npy", {"lookup_table": [1, 2]}, "input.lookup_table: codes have 8 or 16 bits"),
        ("raw int16", {"raw_type": None}, "for raw I/Q, give its raw_type"),
        ("raw int16", {"header_bytes": 10**6}, "holds no sample"),
        ("raw int16", {"code_bits": 12}, "input.code_bits: needs unsigned_codes"),
        ("raw int16", writers.OFFSET | {"code_bits": 17}, "17 are more than the 16 bits"),
        ("raw table", writers.OFFSET, "the look-up table already says"),
        ("raw table", {"code_bits": 4}, "has 256 values for 16 codes"),
        ("hdf5 8-bit table", {"lookup_dataset": "gone"}, "input.lookup_dataset: "),
        ("hdf5 named parts", {"q_dataset": "gone"}, "has no dataset gone, which input.q_dataset names"),
        ("hdf5 named parts", {"q_dataset": "/a"}, "must name two real datasets"),
        ("hdf5 named parts", {"q_dataset": None}, "its type is float64"),
        ("hdf5 last axis", {"q_dataset": "time"}, "I is int16 and Q is float64"),
        ("mat 5", {"dataset": "notes"}, "holds neither real nor complex numbers"),
    ],
)
def test_settings_that_do_not_fit_the_file(tmp_path, form, settings, message):
    path, needed = FORMS[form](tmp_path / "c", SMALL)
    assert message in refused((path, {key: value for key, value in (needed | settings).items() if value is not None}))


def test_a_code_that_the_table_lacks_is_located(tmp_path):
    codes = np.ones((2, 5), "c16")
    codes[1, 3] = 1 + 2j
    result, messages = run(writers.raw(tmp_path / "c", codes, "u1", lookup_table=[0, 7]), *CPU)
    assert np.array_equal(read(result, "stages/input")[0, 0], np.where(codes == 1, 7, 0))
    assert "1 sample is not finite" in messages and "pulse 1, sample 3" in messages


def test_files_with_different_tables_are_not_joined(tmp_path):
    (first, settings), (second, _) = (FORMS["hdf5 8-bit table"](tmp_path / name, SMALL) for name in "ab")
    radarchain("run", config(tmp_path, settings), first, second, "-o", tmp_path / "r.h5", *CPU)
    with h5py.File(second, "r+") as file:
        file["lut"][7] += 1
    assert "differs from that of the first file" in refusal("run", tmp_path / "chain.json", first, second, *CPU)


def test_a_missing_filter_is_named(tmp_path):
    with h5py.File(tmp_path / "c.h5", "w") as file:
        dataset = file.create_dataset("iq", (4, 8), "c8", chunks=(4, 8), compression=32999, allow_unknown_filter=True)
        dataset.id.write_direct_chunk((0, 0), b"squeezed")
    assert "compressed with filter 32999" in refused((tmp_path / "c.h5", {}))


@pytest.mark.parametrize("user_block", [0, 512])
@pytest.mark.parametrize(
    ("options", "written", "message"),
    [
        ({}, 0, "/iq: it was never written"),
        ({"chunks": (1, 24, 200)}, 0, "3 of its 3 chunks were never written"),
        ({"chunks": (1, 24, 200)}, 2, "1 of its 3 chunks were never written"),
        ({"chunks": (1, 4, 20), "compression": "gzip"}, 1, "120 of its 180 chunks were never written"),
    ],
)
def test_what_was_never_written_is_reported(tmp_path, user_block, options, written, message):
    with h5py.File(tmp_path / "c.h5", "w", userblock_size=user_block) as file:
        dataset = file.create_dataset("iq", SMALL.shape, "c16", fillvalue=2 + 1j, **options)
        for cpi in range(written):
            dataset[cpi] = SMALL[cpi]
    result, messages = run((tmp_path / "c.h5", {}), *CPU)
    assert np.array_equal(read(result, "stages/input")[:, 0], read(tmp_path / "c.h5", "iq"))
    assert message in messages
    assert message.removeprefix("/iq: ") in radarchain("info", tmp_path / "c.h5").stdout


def test_a_contiguous_dataset_that_stops_early_is_reported(tmp_path):
    with h5py.File(tmp_path / "c.h5", "w") as file:
        file.create_dataset("iq", (20, 24, 200), "c16")[:3] = SMALL
    with (tmp_path / "c.h5").open("rb") as file:
        has_holes = os.lseek(file.fileno(), 0, os.SEEK_HOLE) < (tmp_path / "c.h5").stat().st_size
    _, messages = run((tmp_path / "c.h5", {}), *CPU)
    assert "17 CPIs are all zeros" in messages
    assert ("seem never to have been written" in messages) == has_holes


def test_a_virtual_dataset_with_a_source_missing(tmp_path):
    written = writers.virtual(tmp_path / "c", SMALL)
    with h5py.File(tmp_path / "part2.h5", "w") as file:
        file.create_dataset("iq", SMALL.shape[1:], "c8")
    assert "its source iq in part2.h5: it was never written" in run(written, *CPU)[1]
    (tmp_path / "part1.h5").unlink()
    assert "its source iq in part1.h5 is missing" in run(written, *CPU)[1]
    with h5py.File(written[0], "w") as file:
        layout = h5py.VirtualLayout(SMALL.shape, "c8")
        layout[0] = h5py.VirtualSource("part0.h5", "iq", SMALL.shape[1:])
        file.create_virtual_dataset("iq", layout)
    assert "9600 of its 14400 elements have no source" in run(written, *CPU)[1]


def test_a_capture_may_have_its_own_format_version(tmp_path):
    written = writers.hdf5(tmp_path / "c", {"iq": SMALL})
    with h5py.File(written[0], "r+") as file:
        file.attrs.update(format_version=1, config="gain=3")
    assert np.array_equal(read(run(written, *CPU)[0], "stages/input")[:, 0], SMALL)


@pytest.mark.parametrize("form", ["hdf5 complex128", "hdf5 gzip", "npy", "mat 4", "mat 5", "mat 7", "mat 7.3"])
def test_a_truncated_file_is_refused(tmp_path, form):
    written = FORMS[form](tmp_path / "c", SMALL)
    whole = written[0].read_bytes()
    for length in [0, 9, 131, len(whole) // 2, len(whole) - 1]:
        written[0].write_bytes(whole[:length])
        message = refused(written)
        assert str(written[0]) in message and (length < 1000 or "truncated" in message)


def test_bytes_beyond_the_samples_are_reported(tmp_path):
    for form, message in [("raw int16", "3 bytes are left over"), ("npy", "3 bytes follow the array")]:
        written = FORMS[form](tmp_path / "c", SMALL)
        written[0].write_bytes(written[0].read_bytes() + b"abc")
        assert message in run(written, *CPU)[1]


def middle_of_first_chunk(path):
    with h5py.File(path) as file:
        chunk = file["iq"].id.get_chunk_info(0)
    return chunk.byte_offset + chunk.size // 2


@pytest.mark.parametrize("form", ["mat 7", "hdf5 large gzip and shuffle", "hdf5 lzf and checksum"])
def test_a_flipped_bit_in_checked_data_is_found(tmp_path, form):
    written = FORMS[form](tmp_path / "c", SMALL)
    spoilt = bytearray(written[0].read_bytes())
    spoilt[-100 if "mat" in form else middle_of_first_chunk(written[0])] ^= 4
    written[0].write_bytes(spoilt)
    message = refused(written)
    assert "corrupt" in message or "checksum" in message


@pytest.mark.parametrize(
    ("form", "old", "new", "message"),
    [
        ("npy", b"(3, 24, 200), }      ", b"(3, 24, 200000000), }", "truncated"),
        ("npy", b"(3, 24, 200), }" + 20 * b" ", b"(4294967296, 4294967296, 200000), }", "too large"),
        ("npy", b"<c8", b"<U8", "its type is '<U8'"),
        ("npy", b"False", b"false", "header is corrupt"),
        ("mat 4", struct.pack("<2i", 200, 72), struct.pack("<2i", 2**31 - 1, 2**31 - 1), "truncated"),
        ("mat 5", struct.pack("<3i", 3, 24, 200), struct.pack("<3i", 3, 2**30, 200), "corrupt"),
        ("mat 5", struct.pack("<3i", 3, 24, 200), struct.pack("<3i", 3, 25, 200), "corrupt"),
        ("mat 5", struct.pack("<3i", 3, 24, 200), struct.pack("<3i", 3, 23, 200), "corrupt"),
    ],
)
def test_a_header_that_lies(tmp_path, form, old, new, message):
    written = FORMS[form](tmp_path / "c", SMALL)
    assert old in written[0].read_bytes()
    written[0].write_bytes(written[0].read_bytes().replace(old, new, 1))
    assert message in refused(written)


@pytest.mark.parametrize("form", ["npy", "mat 4", "mat 5", "mat 7 struct", "sigmf cf32"])
def test_random_damage_to_a_header_never_crashes(tmp_path, form):
    path, _ = FORMS[form](tmp_path / "c", SMALL[:, :2, :5])
    whole, random = np.frombuffer(path.read_bytes(), "u1"), np.random.default_rng(5)
    for trial in range(12):
        spoilt = whole.copy()
        spoilt[random.integers(0, min(len(whole), 200), 2)] = random.integers(0, 256, 2)
        spoilt.tofile(path)
        done = subprocess.run([PROGRAM, "info", path], capture_output=True, check=False)
        assert done.returncode == 0 or (done.returncode == 2 and done.stderr.startswith(b"radarchain: ")), trial


@pytest.mark.parametrize("form", ["hdf5", "hdf5 gzip", "hdf5 chunks", "npy", "mat 7.3", "sigmf", "raw"])
@pytest.mark.lengthy
def test_memory_does_not_grow_with_the_file(tmp_path, form):
    def peak_kib(cpis):
        cube, base = np.broadcast_to(np.complex64(1 + 2j), (cpis, 32, 2048)), tmp_path / "c"
        path, settings = {
            "hdf5": lambda: writers.hdf5(base, {"iq": cube}),
            "hdf5 gzip": lambda: writers.hdf5(base, {"iq": cube}, chunks=(3, 8, 512), compression=1),
            "hdf5 chunks": lambda: writers.hdf5(base, {"iq": cube}, chunks=(1, 4, 2048)),
            "npy": lambda: writers.npy(base, cube.copy()),
            "mat 7.3": lambda: writers.mat_73(
                base, {"x": writers.pairs(cube, "f4").transpose(2, 1, 0, 3)}, {"axes": writers.AXES[::-1]}
            ),
            "sigmf": lambda: writers.sigmf(base, cube.copy(), "cf32_le", writers.flat(cube)),
            "raw": lambda: writers.raw(base, cube, "i2"),
        }[form]()
        stages = [{"type": "square_law"}, {"type": "cfar", "method": "ca", "scale": 9}]
        command = [PROGRAM, "run", config(tmp_path, settings, stages), path, "--batch", "2", *CPU]
        environment = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0", "OMP_NUM_THREADS": "2"}
        done = subprocess.run(["time", "-f", "%M", *command], capture_output=True, check=True, env=environment)
        path.unlink()
        return int(done.stderr.split()[-1])

    assert peak_kib(60) < 1.1 * peak_kib(6)
