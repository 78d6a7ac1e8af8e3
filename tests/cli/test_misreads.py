"""Files that could pass for something else are refused or reported, and those that hold samples are not overwritten."""

import gzip
import json
import re
import struct
import wave
import zlib

import h5py
import numpy as np
import pytest
import scipy.io

import writers
from reading import command, refused, run
from support import RADAR, noise, radarchain, read, refusal, write_capture

CUBE = np.round(100 * noise(2, 8, 64))
FLAT = writers.flat(CUBE)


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


@pytest.mark.parametrize("owner", ["/", "iq"])
def test_an_attribute_in_a_newer_format_does_not_stop_a_run(tmp_path, owner):
    path = write_capture(tmp_path / "c.h5", CUBE.astype("c8"), attributes={"prf_hz": 900})
    with h5py.File(path, "r+") as file:
        file[owner].attrs["gain"] = 1j
    rest = struct.pack("<HxI", 2, 16)
    path.write_bytes(path.read_bytes().replace(b"\x16" + rest, b"\xf6" + rest))
    samples, warnings = run(path, {}, radar={})
    assert np.array_equal(samples, CUBE) and resolved_radar(tmp_path)["prf_hz"] == 900
    assert re.search("some attributes of .* a format newer than HDF5", warnings)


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


def resolved_radar(folder):
    with h5py.File(folder / "result.h5") as file:
        return json.loads(file.attrs["config"])["radar"]


@pytest.mark.parametrize("name", ["latest/iq", "alias", "also/iq", "far/iq", "far_iq", "//run/./iq"])
def test_radar_values_are_found_behind_links(tmp_path, name):
    attributes = {"/": {"prf_hz": 900}, "run": {"carrier_hz": 3e9}, "run/iq": {"range_start_m": 5000.0}}
    path, _ = write_with_attributes(tmp_path / "c", attributes)
    with h5py.File(path, "r+") as file:
        file.update(latest=h5py.SoftLink("run"), alias=h5py.SoftLink("/latest/iq"), also=file["run"])
    if "far" in name:
        path = tmp_path / "index.h5"
        with h5py.File(path, "w") as file:
            file.update(far=h5py.ExternalLink("c.h5", "run"), far_iq=h5py.ExternalLink("c.h5", "alias"))
    assert not run(path, {"dataset": name}, radar={})[1]
    assert resolved_radar(tmp_path).items() >= {"prf_hz": 900, "carrier_hz": 3e9, "range_start_m": 5000}.items()


def test_a_config_that_contradicts_the_file_is_followed_and_reported(tmp_path):
    stored = RADAR | {"prf_hz": 1200, "sweep": "down", "pulse_width_s": np.float32(RADAR["pulse_width_s"])}
    _, warnings = run(write_capture(tmp_path / "c.h5", CUBE, attributes=stored), {})
    assert warnings.count("radar.prf_hz is 1500 in the config but 1200 in the file") == 1
    assert 'radar.sweep is "up" in the config but "down"' in warnings and "pulse_width_s" not in warnings
    assert resolved_radar(tmp_path)["prf_hz"] == 1500
    assert "1200 in the file" in radarchain("info", tmp_path / "result.h5").stdout


def test_a_config_may_describe_the_samples_as_its_input_changes_them(tmp_path):
    path = write_capture(tmp_path / "c.h5", CUBE, attributes=RADAR | {"sweep": "down", "carrier_hz": 3e9 - 2.5e5})
    assert not run(path, {"conjugate": True, "frequency_offset_hz": 2.5e5})[1]


@pytest.mark.parametrize("options", [{"format": "4"}, {}, {"do_compression": True}])
def test_a_matlab_name_that_was_saved_twice_means_the_last(tmp_path, options):
    with (tmp_path / "c.mat").open("wb") as file:
        scipy.io.savemat(file, {"iq": CUBE[0, :4], "prf_hz": 900.0, "carrier_hz": 3e9}, **options)
        scipy.io.savemat(file, {"prf_hz": 750.0, "iq": CUBE[1]}, **options)
    assert np.array_equal(run(tmp_path / "c.mat", {}, radar={})[0], CUBE[1:])
    assert resolved_radar(tmp_path).items() >= {"prf_hz": 750, "carrier_hz": 3e9}.items()


def matlab_element(kind, contents):
    return struct.pack("<II", kind, len(contents)) + contents + bytes(-len(contents) % 8)


def matlab_matrix(matlab_class, *parts):
    return matlab_element(14, matlab_element(6, struct.pack("<II", matlab_class, 0)) + b"".join(parts))


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("name", ["note", "sweep"])
def test_a_matlab_string_does_not_spoil_its_file(tmp_path, name, compressed):
    """A string is an object of class 17, whose text is in a last variable without a name."""

    def row(matlab_class, kind, numbers):
        shape = matlab_element(5, struct.pack("<ii", 1, numbers.size))
        return matlab_matrix(matlab_class, shape, matlab_element(1, b""), matlab_element(kind, numbers.tobytes()))

    names = [matlab_element(1, text) for text in (name.encode(), b"MCOS", b"string")]
    added = [
        matlab_matrix(17, *names, row(13, 6, np.uint32([0xDD000000, 2, 1, 1, 1, 1]))),
        row(9, 2, np.zeros(64, "u1")),
    ]
    if compressed:
        added = [struct.pack("<II", 15, len(packed)) + packed for packed in map(zlib.compress, added)]
    path, _ = writers.mat(tmp_path / "c", {"iq": CUBE})
    stored = path.read_bytes()
    place = struct.pack("<Q", len(stored) + len(added[0]))
    path.write_bytes(stored[:116] + place + stored[124:128] + added[0] + stored[128:] + added[1])
    samples, warnings = run(path, {}, radar={})
    assert np.array_equal(samples, CUBE)
    assert "/sweep is not read as a radar value" in warnings if name == "sweep" else not warnings


@pytest.mark.parametrize("optional", [False, True])
def test_a_sigmf_recording_that_needs_an_extension_is_refused(tmp_path, optional):
    extensions = [{"name": name, "version": "1.0.0", "optional": optional} for name in ("radarchain", "packed")]
    written = writers.sigmf(tmp_path / "c", CUBE, "cf32_le", FLAT, {"core:extensions": extensions})
    assert not run(*written)[1] if optional else '"packed" is not optional' in refused(*written)


def test_truth_beside_a_single_cpi_is_kept(tmp_path):
    columns = [(name, "f8") for name in ("time_s", "range_m", "doppler_hz", "range_rate_mps", "snr_db")]
    truth = np.array([(0, 0, 0.002, 7000, 400.3, -20, 0)], [("cpi", "i4"), ("target", "i4"), *columns])
    run(*writers.hdf5(tmp_path / "c", {"iq": CUBE[0], "truth": truth}))
    assert list(read(tmp_path / "result.h5", "truth")["range_m"]) == [7000]
