"""Bad input gets one message that names the place and the cause, and harms no file."""

import resource
import shutil

import h5py
import numpy as np
import pytest

from support import EXAMPLE_CHAIN, EXAMPLE_SCENE, RADAR, noise, radarchain, refusal, write_capture


@pytest.fixture
def earlier(tmp_path, demo_result):
    """An earlier result, in a folder that must be as it was when the test ends."""
    path = tmp_path / "out" / "result.h5"
    path.parent.mkdir()
    shutil.copy(demo_result, path)
    yield path
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == demo_result.read_bytes()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("cfar.rank=40", "chain.json: stages[4].rank: 40 is more than the 32 training cells"),
        ("stages[1].pulse=3", 'chain.json: stages[1]: unknown key "pulse"; did you mean "pulses"?'),
        ("mti.pulses=6", "stages[1].pulses: expected a whole number from 2 to 5, not 6"),
        ("mti.pulses=2.5", "stages[1].pulses: expected a whole number"),
        ('mti.pulses="3"', 'not "3"'),
        ("mti.taps=[1,-1]", "stages[1].taps: give either pulses or taps"),
        ("mti.taps=[1,true]", "stages[1].taps[1]: expected a number"),
        ("mti.type=MTI", 'stages[1].type: unknown value "MTI"; did you mean "mti"?'),
        ("stages.3.type=plots", 'stages[3] (plots): needs detections, but "mtd" gives I/Q'),
        ("stages.3.type=mti", 'stages[3] (mti_2): needs pulses, but "mtd" gives Doppler bins'),
        ("mtd.fft_size=63", "stages[2].fft_size: 63 is less than the 64 pulses"),
        ("plots.power=square_lw", 'stages[5].power: no earlier stage is named "square_lw"; did you mean "square_law"?'),
        ("plots.power=mtd", 'stages[5].power: needs power, but "mtd" gives I/Q'),
        ("plots.pwer=mtd", 'stages[5]: unknown key "pwer"; did you mean "power"?'),
        ("stages+=plot", 'stages[6].type: unknown value "plot"; did you mean "plots"?'),
        ('stages+={"type": "mti"}', 'stages[6] (mti_2): needs I/Q, but "plots" gives plots'),
        ("mtd.beta=3", "stages[2].beta: applies to the kaiser window"),
        ("mtd.name=mti", 'stages[2].name: an earlier stage is called "mti"'),
        ("mtd.name=a/b", "stages[2].name"),
        ("cfar.scale=10", "stages[4].scale: give either pfa or scale"),
        ("cfar.pfa=1", "stages[4].pfa: expected a number above"),
        ("cfar.pfa=1e999", "not finite"),
        ("cfar.train=509", "stages[4].train: guard 3 and train 509 span 1025 cells"),
        ("cfar.ignore_range_m=[9,1]", "stages[4].ignore_range_m"),
        ("cfar.max_detections=5", "CPI 3 have more than 5 detections"),
        ("radar.prf=5", 'radar: unknown key "prf"; did you mean "prf_hz"?'),
        ("radar.bandwidth_hz=3e6", "radar.bandwidth_hz (3e+06) is above radar.sample_rate_hz"),
        ("radar.pulse_width_s=40", "radar.pulse_width_s (40) is longer than"),
        ("input.pulses_per_cpi=67", "input.pulses_per_cpi: 67 is more than the 66 pulses"),
        ("input.pulses_per_cpi=2", "stages[1].pulses: the filter spans 3 pulses"),
        ('input.axes=["pulse","sample"]', "input.axes: names 2 axes, but /iq"),
        ('input.axes=["cpi","pulse","pulse","sample"]', "input.axes[2]: that axis is named twice"),
        ("input.shape=[7,-1]", "input.shape: does not fit"),
        ("input.dataset=truth", "truth: holds neither real nor complex numbers"),
        ("input.dataset=/nope", "has no dataset /nope; input.dataset can be /iq"),
        ("version=2", "version: this release reads version 1"),
        ("stages=[]", "stages: expected a list"),
        ("stages=[3]", "stages[0]: expected an object"),
        ("cfra.pfa=1e-3", 'the config has no "cfra"'),
        ("cfar", "expected KEY=VALUE"),
    ],
)
def test_a_bad_config(demo_capture, earlier, setting, message):
    assert message in refusal("run", EXAMPLE_CHAIN, demo_capture, "-o", earlier, "--backend", "cpu", "--set", setting)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"stages": [\n  {"type" "mti"}]}', "line 2, column 11: not valid JSON"),
        ('{"stages": [{"type": "mti"}]} x', "line 1, column 31"),
        ("", "the text ends too soon"),
        ('{"stages": [{"type": "mti", "pulses": 2, "pulses": 3}]}', "stages[0].pulses: the key is given twice"),
        ('{"Stages": []}', 'unknown key "Stages"; did you mean "stages"?'),
        ('{"stages": [{}]}', 'stages[0]: the key "type" is missing'),
        ("[]", "expected an object"),
        ("[" * 5000, "not valid JSON"),
        ('{"stages": [' + ",".join(['{"type": "mti", "taps": [1]}'] * 40) + "]}", "at most 32 stages"),
        ('{"input": {"pulses_per_cpi": 2}, "stages": [{"type": "mtd", "window": "hann"}]}', "all zeros"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_json(demo_capture, earlier, tmp_path, text, message):
    (tmp_path / "chain.json").write_text(text)
    assert message in refusal("run", tmp_path / "chain.json", demo_capture, "-o", earlier)


def test_a_config_as_windows_saves_it(demo_capture, tmp_path):
    text = EXAMPLE_CHAIN.read_text().replace('"train": 16', '"train": 16.0')
    (tmp_path / "chain.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert (
        radarchain("plan", tmp_path / "chain.json", demo_capture).stdout
        == radarchain("plan", EXAMPLE_CHAIN, demo_capture).stdout
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--tap", "mdt"], '--tap: no stage is named "mdt"; the chain has input, pulse_compression'),
        (["--stop-after", "mti", "--tap", "mtd"], "not among the stages that run"),
        (["--tap-cpis", "2-9"], "the input has no number 4"),
        (["--tap-cpis", "1,"], "expected a list"),
        (["--backend", "cuda"], "--backend: unknown value"),
        (["--device", "no such card"], "no OpenCL device matches"),
        (["--backend", "cpu", "--device", "0"], "uses no OpenCL device"),
        (["--batch", "-1"], "--batch"),
        (["--no-fus"], 'did you mean "no-fuse"?'),
        (["--csv"], "--csv needs a value"),
        (["--csv", "/no/such/folder.csv"], "cannot write: No such file or directory"),
        (["--csv", "."], "not a regular file"),
        (["extra"], "extra: No such file"),
    ],
    ids=str,
)
def test_bad_options(demo_capture, earlier, options, message):
    assert message in refusal("run", EXAMPLE_CHAIN, demo_capture, "-o", earlier, *options)


def test_a_bad_capture(demo_capture, earlier, tmp_path):
    def message(path):
        return refusal("run", EXAMPLE_CHAIN, path, "-o", earlier, "--backend", "cpu")

    path = tmp_path / "c.h5"
    assert "c.h5: No such file or directory" in message(path)
    assert "not an HDF5 file" in message(EXAMPLE_SCENE)
    path.write_bytes(demo_capture.read_bytes()[:100000])
    assert "truncated" in message(path)
    assert "its type is float64" in message(write_capture(path, np.zeros((66, 100))))
    assert "empty" in message(write_capture(path, noise(0, 100)))
    assert "input.samples_per_pri: needed, or else input.shape" in message(write_capture(path, noise(100)))
    assert "needs radar.sample_rate_hz" in message(write_capture(path, noise(66, 100), attributes={}))


def test_a_chunk_that_is_damaged_halfway_through(earlier, tmp_path):
    path = write_capture(tmp_path / "c.h5", noise(4, 66, 100), chunks=(1, 66, 100), compression="gzip")
    with h5py.File(path, "r+") as file:
        file["iq"].id.write_direct_chunk((2, 0, 0), b"not gzip")
    options = ["-o", earlier, "--csv", earlier.with_suffix(".csv"), "--batch", 1, "--backend", "opencl"]
    assert "c.h5: /iq: CPI 2 cannot be read" in refusal("run", EXAMPLE_CHAIN, path, *options)


def test_a_cpi_too_large_to_index_is_refused_at_once(earlier, tmp_path):
    with h5py.File(tmp_path / "c.h5", "w") as file:
        file.create_dataset("iq", (1 << 24, 1 << 12), "c8", chunks=(64, 64))
        file.attrs.update(RADAR)
    assert "see input.pulses_per_cpi" in refusal("run", EXAMPLE_CHAIN, tmp_path / "c.h5", "-o", earlier)


@pytest.mark.parametrize("command", ["run", "compare"])
def test_no_opencl_platform(demo_capture, tmp_path, command):
    options = ["--backend", "opencl"] if command == "run" else []
    environment = {"OCL_ICD_VENDORS": str(tmp_path)}
    assert "no OpenCL device" in refusal(command, EXAMPLE_CHAIN, demo_capture, *options, env=environment)


@pytest.mark.parametrize("limit", [1000, 10_000, 1_000_000])
def test_a_full_disk(demo_capture, earlier, limit):
    def restrict():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    run = ["run", EXAMPLE_CHAIN, demo_capture, "--tap", "all", "--backend", "cpu"]
    for command in [run, ["simulate", EXAMPLE_SCENE, "--force"]]:
        assert "result.h5: cannot write: File too large" in refusal(*command, "-o", earlier, preexec_fn=restrict)


def test_a_full_disk_under_any_other_output(demo_capture, demo_result, earlier):
    def restrict():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    run = ["run", EXAMPLE_CHAIN, demo_capture, "--backend", "cpu"]
    init = ["init", demo_capture, "-o"]
    for command in [*run, "--csv"], [*run, "--trace"], init, ["report", demo_result, "-o"]:
        assert "result.h5: cannot write: File too large" in refusal(*command, earlier, "--force", preexec_fn=restrict)
    for name in "map.png", "map.svg", "map.pdf":
        picture = earlier.with_name(name)
        assert f"{name}: cannot write: File too large" in refusal(
            "plot", demo_result, "-o", picture, preexec_fn=restrict
        )


def test_an_output_that_is_an_input_or_another_output(demo_capture, tmp_path):
    (tmp_path / "link.h5").symlink_to(demo_capture)
    assert "would overwrite the input" in refusal("run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "link.h5")
    assert "two outputs" in refusal(
        "run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "a", "--csv", f"{tmp_path}/./a"
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("pulses=null", 'scene.json: the key "pulses" is missing'),
        ("targets[1].snr=3", 'targets[1]: unknown key "snr"; did you mean "snr_db"?'),
        ("radar.carrier_hz=null", "needs radar.carrier_hz"),
        ("samples=1e9", "more than the limit"),
    ],
)
def test_a_bad_scene(earlier, setting, message):
    assert message in refusal("simulate", EXAMPLE_SCENE, "-o", earlier, "--force", "--set", setting)
