"""Files that could pass for something else are refused or reported, and those that hold samples are not overwritten."""

import gzip
import json
import re
import struct
import wave

import h5py
import numpy as np
import pytest

import writers
from support import RADAR, noise, radarchain, read, refusal, write_json

CUBE = np.round(100 * noise(2, 8, 64))
FLAT = writers.flat(CUBE)


def command(paths, settings, radar=RADAR, result="result.h5"):
    folder = paths[0].parent
    chain = write_json(folder / "chain.json", {"radar": radar, "input": settings, "stages": [{"type": "square_law"}]})
    return "run", chain, *paths, "-o", folder / result, "--tap", "input", "--backend", "cpu"


def run(path, settings, **options):
    """The samples as they were read, and the warnings."""
    messages = radarchain(*command([path], settings, **options), cwd=path.parent).stderr.splitlines()
    return read(path.with_name("result.h5"), "stages/input")[:, 0], "\n".join(messages[:-1])


def write_wav(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, 2000000, 0, "NONE", ""))
        file.writeframes(writers.pairs(CUBE, "i2").tobytes())
    return path


def write_meta_sink(path):
    """The start of a header is a dictionary of GNU Radio's polymorphic types, each key a length and its text."""
    values = {b"strt": 9, b"bytes": 9, b"cplx": 1, b"type": 5, b"size": 5, b"rx_time": 23, b"rx_rate": 9}
    header = b"".join(b"\t\7\2" + struct.pack(">H", len(key)) + key + bytes(size) for key, size in values.items())
    path.write_bytes(header + CUBE.tobytes())


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (write_wav, "is a WAV file"),
        (write_meta_sink, "File Meta Sink"),
        (lambda path: path.write_bytes(gzip.compress(CUBE.tobytes())), "gunzip"),
        (lambda path: np.savez(path, CUBE), "is a zip archive"),
        (lambda path: path.write_text("# Created by Octave 7.3.0\n# name: x\n"), "save -v7"),
    ],
)
def test_a_known_container_is_not_read_as_raw(tmp_path, write, message):
    path = tmp_path / "c.npz"
    write(path)
    assert message in refusal("info", path)
    assert message in refusal("info", path, "--set", "input.raw_type=int16")


def test_a_wav_file_is_read_once_its_header_is_given(tmp_path):
    samples, warnings = run(write_wav(tmp_path / "c.wav"), FLAT | {"raw_type": "int16", "header_bytes": 44})
    assert np.array_equal(samples, CUBE) and not warnings


@pytest.mark.parametrize("samples", [CUBE, 1e-4 * noise(999)])
def test_floats_that_are_read_as_integers_are_noticed(tmp_path, samples):
    samples.astype("c8").tofile(tmp_path / "c.dat")
    assert "look like floats" in radarchain("info", tmp_path / "c.dat", "--set", "input.raw_type=int16").stdout


@pytest.mark.parametrize("samples", [9000 * noise(999), 16384 * (np.sign(noise(999).real) + 1j)])
def test_loud_integers_are_not_taken_for_floats(tmp_path, samples):
    path, _ = writers.npy(tmp_path / "c", writers.pairs(samples, "f4").clip(-32768, 32767).astype("i2"))
    assert "look like floats" not in radarchain("info", path).stdout


def test_a_sigmf_pair_is_one_recording(tmp_path):
    metadata, _ = writers.sigmf(tmp_path / "c", CUBE, "cf32_le", {})
    assert "would be read twice" in refusal(*command(sorted(tmp_path.glob("c.*")), FLAT))
    assert "is not raw" in refusal("info", metadata, "--set", "input.raw_type=int8")


@pytest.mark.parametrize(("first", "second", "lost"), [(7000, 7500, False), (7000, 7501, True), (None, 600, True)])
def test_samples_that_a_sigmf_recorder_lost_are_reported(tmp_path, first, second, lost):
    segments = [{"core:sample_start": 0} | ({"core:global_index": first} if first else {})]
    segments += [{"core:sample_start": 200}, {"core:sample_start": 500, "core:global_index": second}]
    _, warnings = run(*writers.sigmf(tmp_path / "c", CUBE, "cf32_le", FLAT, captures=segments))
    assert "lost at 1 places, the first before sample 500" in warnings if lost else not warnings


def test_a_stream_with_its_channels_last_asks_for_axes(tmp_path):
    path, _ = writers.npy(tmp_path / "c", CUBE.reshape(-1, 2))
    assert "give input.axes" in refusal(*command([path], {"samples_per_pri": 64}, radar={}))


def test_the_channels_of_a_sigmf_recording_are_not_taken_for_samples(tmp_path):
    path, _ = writers.sigmf(tmp_path / "c", CUBE.reshape(2, -1).T.copy(), "cf32_le", {}, {"core:num_channels": 2})
    assert "input.samples_per_pri: needed" in refusal(*command([path], {}))
    radarchain(*command([path], {"samples_per_pri": 64}, radar={}))
    assert np.array_equal(read(tmp_path / "result.h5", "stages/input")[0], CUBE)
    radarchain("init", path, "--force", "--set", "radar.prf_hz=31250", cwd=tmp_path)
    proposed = json.loads((tmp_path / "chain.json").read_text())["input"]
    assert proposed.items() >= {"samples_per_pri": 64, "axes": ["sample", "channel"]}.items()


@pytest.mark.parametrize("link", [h5py.ExternalLink("gone.h5", "x"), h5py.SoftLink("/gone")])
def test_a_broken_link_does_not_leave_another_dataset_to_be_read(tmp_path, link):
    with h5py.File(tmp_path / "c.h5", "w") as file:
        file["iq"], file["calibration"] = link, CUBE
    assert "/iq: is a link to a file or dataset that is missing" in refusal(*command([tmp_path / "c.h5"], {}))


def test_a_dataset_in_a_newer_format_does_not_leave_another_to_be_read(tmp_path):
    with h5py.File(tmp_path / "c.h5", "w", libver="earliest") as file:
        file["samples"], file["replica"] = CUBE.astype("c16"), CUBE.astype("c8")
    # A datatype message starts with its version and class, and these: two members, and 16 bytes.
    rest = struct.pack("<HxI", 2, 16)
    stored = (tmp_path / "c.h5").read_bytes()
    assert stored.count(b"\x16" + rest) == 1
    (tmp_path / "c.h5").write_bytes(stored.replace(b"\x16" + rest, b"\xf6" + rest))
    assert re.search("/samples: .* a format newer than HDF5", refusal(*command([tmp_path / "c.h5"], {})))
    assert re.search("/samples +cannot be opened", radarchain("info", tmp_path / "c.h5").stdout)
    assert np.array_equal(run(tmp_path / "c.h5", {"dataset": "replica"})[0], CUBE)


def test_i_and_q_in_a_group_called_iq(tmp_path):
    samples, warnings = run(*writers.hdf5(tmp_path / "c", {"iq/re": CUBE.real, "iq/im": CUBE.imag}))
    assert np.array_equal(samples, CUBE) and not warnings


def test_i_and_q_beside_a_complex_dataset(tmp_path):
    cube = CUBE[..., :2]  # so that I alone could pass for I and Q
    path, _ = writers.hdf5(tmp_path / "c", {"I": cube.real, "Q": cube.imag, "weights": cube[0, :2]})
    assert "/weights: it was taken for the samples, but /I is larger" in run(path, {})[1]
    samples, warnings = run(path, {"dataset": "I"})
    assert np.array_equal(samples, cube) and not warnings


@pytest.mark.parametrize(
    ("write", "variables", "name"),
    [
        (writers.mat, {"sweep": np.array(["down"], object)}, "/sweep"),
        (writers.mat, {"radar": {"sweep": "down"}}, "/radar/sweep"),
        (writers.hdf5, {"sweep": "down"}, "/sweep"),
    ],
)
def test_a_radar_value_that_is_not_read_does_not_default_silently(tmp_path, write, variables, name):
    written = write(tmp_path / "c", {"iq": CUBE} | variables)
    assert f"{name} is not read as a radar value; give radar.sweep" in run(*written, radar={})[1]
    assert not run(*written)[1]


def write_with_attributes(path, attributes, settings=None):
    written = writers.hdf5(path, {"run/iq": CUBE, "run/i": [1], "running/log": [1]}, settings)
    with h5py.File(written[0], "r+") as file:
        for owner, values in attributes.items():
            file[owner].attrs.update(values)
    return written


@pytest.mark.parametrize("settings", [{}, {"dataset": "run/iq"}])
def test_radar_values_come_from_the_samples_and_their_groups_too(tmp_path, settings):
    attributes = {"/": {"prf_hz": 900}, "run": {"carrier_hz": "3e9"}, "run/iq": {"sweep": "down", "prf_hz": "900"}}
    written = write_with_attributes(tmp_path / "c", attributes | {"run/i": {"sweep": "up"}}, settings)
    assert not run(*written, radar={})[1]
    with h5py.File(tmp_path / "result.h5") as file:
        radar = json.loads(file.attrs["config"])["radar"]
    assert radar.items() >= {"prf_hz": 900, "carrier_hz": 3e9, "sweep": "down"}.items()
    assert "/run/iq/sweep" in radarchain("info", written[0]).stdout


@pytest.mark.parametrize("owner", ["run/i", "running"])
def test_the_attributes_of_other_objects_are_only_reported(tmp_path, owner):
    written = write_with_attributes(tmp_path / "c", {owner: {"sweep": "down"}})
    assert f"/{owner}/sweep is not read as a radar value" in run(*written, radar={})[1]


def test_attributes_that_disagree_are_left_to_the_config(tmp_path):
    path, _ = write_with_attributes(tmp_path / "c", {"/": {"prf_hz": 900}, "run/iq": {"prf_hz": 1000}})
    assert "prf_hz and /run/iq/prf_hz disagree; give radar.prf_hz" in refusal(*command([path], {}, radar={}))
    assert not run(path, {})[1]


def write_with_raw_storage(path, cube):
    path.with_name("samples.bin").write_bytes(b"head" + cube.astype("c8").tobytes())
    with h5py.File(path.with_suffix(".h5"), "w") as file:
        file.create_dataset("iq", cube.shape, "c8", external=[("samples.bin", 4, h5py.h5f.UNLIMITED)])
    return path.with_suffix(".h5"), {}


def test_raw_storage_that_is_truncated_is_reported(tmp_path):
    written, stored = write_with_raw_storage(tmp_path / "c", CUBE), tmp_path / "samples.bin"
    samples, warnings = run(*written)
    assert np.array_equal(samples, CUBE) and not warnings
    stored.write_bytes(stored.read_bytes()[:-8])
    assert "samples.bin, which is truncated: the last 8 of 8192 bytes" in run(*written)[1]


def write_virtual_twice(path, cube):
    inner, _ = writers.virtual(path.with_name("inner"), cube)
    layout = h5py.VirtualLayout(cube.shape, "c8")
    layout[...] = h5py.VirtualSource(inner.name, "iq", cube.shape)
    with h5py.File(path.with_suffix(".h5"), "w") as file:
        file.create_virtual_dataset("iq", layout)
    return path.with_suffix(".h5"), {}


@pytest.mark.parametrize(
    ("write", "holder"),
    [
        (writers.virtual, "part1.h5"),
        (write_virtual_twice, "part1.h5"),
        (writers.linked, "other.h5"),
        (write_with_raw_storage, "samples.bin"),
    ],
)
def test_a_file_that_holds_the_samples_is_not_overwritten(tmp_path, write, holder):
    path, _ = write(tmp_path / "c", CUBE)
    before = (tmp_path / holder).read_bytes()
    assert "would overwrite the input" in refusal(*command([path], {}, result=holder), cwd=tmp_path)
    assert (tmp_path / holder).read_bytes() == before
