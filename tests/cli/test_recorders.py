"""Recordings as boards write them: I and Q in blocks, real samples, and ends within a frame."""

import json

import h5py
import numpy as np
import pytest

import writers
from reading import command, refused, run
from support import RADAR, noise, radarchain, refusal, write_json
from writers import blocks, flat, raw_numbers

CUBE = np.round(100 * noise(3, 8, 60))
REAL = CUBE.real
FMCW = {"carrier_hz": 77e9, "sample_rate_hz": 4e6, "prf_hz": 1e4, "bandwidth_hz": 6e8, "pulse_width_s": 32e-6}


def beats(*shape, range_bin=20.3, amplitude=60, seed=0):
    """A mover in noise, as (..., pulse, sample)."""
    turns = range_bin * np.arange(shape[-1]) / shape[-1] + 0.13 * np.arange(shape[-2])[:, None]
    return np.round(amplitude * np.exp(2j * np.pi * turns) + 20 * noise(*shape, seed=seed))


def tapped(written):
    """As (cpi, channel, pulse, sample)."""
    path, settings = written
    radarchain(*command([path], settings))
    with h5py.File(path.with_name("result.h5")) as result:
        return result["stages/input"][...]


BLOCKED = {
    "raw": lambda p, x: raw_numbers(p, x.astype("i2")),
    "raw, big-endian floats": lambda p, x: raw_numbers(p, x.astype(">f4"), byte_order="big"),
    "npy rows": lambda p, x: writers.npy(p, x.reshape(-1, 120).astype("i1" if abs(x).max() < 127 else "i4")),
    "npy, taken for pairs when it was saved": lambda p, x: writers.npy(p, x.astype("f4").view("c8")),
    "hdf5 gzip": lambda p, x: writers.hdf5(p, {"adc": x.reshape(-1, 2)}, compression="gzip", chunks=(100, 1)),
    "mat column": lambda p, x: writers.mat(p, {"adc": x[:, None]}, {"shape": [60, 8, 3], "axes": writers.AXES[::-1]}),
    "sigmf": lambda p, x: writers.sigmf(p, x.astype("i2"), "ci16_le", {}),
}


@pytest.mark.parametrize("block", [2, 4, 8, 60])  # blocks of 8 straddle the pulses
@pytest.mark.parametrize("form", BLOCKED)
def test_blocks_of_i_and_q_in_every_container(tmp_path, form, block):
    path, settings = BLOCKED[form](tmp_path / "c", blocks(CUBE, "f8", block))
    samples, warnings = run(path, flat(CUBE) | settings | {"iq_block": block, "gate_samples": [3, 52]})
    assert np.array_equal(samples, CUBE[..., 3:53]) and not warnings


def test_four_lanes_are_four_receivers(tmp_path):
    cube = np.round(100 * noise(2, 4, 8, 30))
    settings = {"iq_block": 4, "shape": [-1, 8, 30, 4], "axes": ["cpi", "pulse", "sample", "channel"]}
    numbers = blocks(cube.transpose(0, 2, 3, 1), "i2", 4)
    assert np.array_equal(tapped(raw_numbers(tmp_path / "c", numbers, **settings)), cube)
    assert np.array_equal(tapped(raw_numbers(tmp_path / "c", numbers, **settings, channels="1-2")), cube[:, 1:3])


def test_a_stream_in_blocks_starts_anywhere(tmp_path):
    stream = {"iq_block": 4, "samples_per_pri": 59, "start_sample": 3, "pulses_per_cpi": 24}
    path, settings = raw_numbers(tmp_path / "c", blocks(CUBE, "i2", 4), **stream)
    assert np.array_equal(run(path, settings, radar={})[0].ravel(), CUBE.ravel()[3 : 3 + 24 * 59])


def test_blocks_need_one_run_of_numbers(tmp_path):
    apart = writers.hdf5(tmp_path / "c", {"I": REAL, "Q": REAL})[0]
    assert "input.iq_block is for I and Q that lie in one run" in refused(apart, {"iq_block": 2})
    assert "not whole blocks of 7 I and 7 Q" in refused(writers.npy(tmp_path / "c", REAL)[0], {"iq_block": 7})


STOPPED = {
    "raw": lambda p, x: raw_numbers(p, blocks(x, "i2", 2)[:-1], iq_block=2, shape=[-1, 8, 60]),
    "npy pulses": lambda p, x: writers.npy(p, x.reshape(-1, 60), {"shape": [-1, 8, 60]}),
    "hdf5 gzip": lambda p, x: writers.hdf5(p, {"iq": x}, {"shape": [-1, 8, 60]}, compression="gzip"),
    "mat": lambda p, x: writers.mat(p, {"x": x}, {"shape": [60, 8, -1], "axes": writers.AXES[::-1]}),
}


@pytest.mark.parametrize("form", STOPPED)
def test_a_recording_that_stops_within_a_frame(tmp_path, form):
    samples, warnings = run(*STOPPED[form](tmp_path / "c", CUBE.ravel()[:-120]))
    assert np.array_equal(samples, CUBE[:2])
    assert f"{358 if form == 'raw' else 360} samples are left over after the last whole frame" in warnings


def test_a_shape_that_no_stop_explains_is_refused(tmp_path):
    path = writers.npy(tmp_path / "c", CUBE.ravel()[:-1])[0]
    for shape in [8, 60, -1], [-1, 80, 60], [3, 8, 60]:
        assert "input.shape: does not fit" in refused(path, {"shape": shape})
    assert "input.shape: does not fit" in refused(writers.npy(path, CUBE)[0], {"shape": [-1, 7, 60]})


def test_a_frame_that_is_split_between_files_is_warned_of(tmp_path):
    parts = [raw_numbers(tmp_path / f"c{n}", x)[0] for n, x in enumerate(np.split(blocks(CUBE, "i2", 1), 2))]
    assert "join them first" in radarchain(*command(parts, {"raw_type": "int16", "shape": [-1, 8, 60]})).stderr


IS_REAL, CODES = {"real": True}, {"real": True, "unsigned_codes": "offset_binary", "code_bits": 12}
REAL_FORMS = {
    "npy int16": lambda p: writers.npy(p, REAL.astype("i2"), IS_REAL),
    "npy doubles in Fortran order": lambda p: writers.npy(p, np.asfortranarray(REAL.astype("f8")), IS_REAL),
    "npy 12-bit codes": lambda p: writers.npy(p, (REAL + 2048).astype("u2"), CODES),
    "npy codes as floats": lambda p: writers.npy(p, REAL + 2048, CODES),
    "npy complex": lambda p: writers.npy(p, REAL + 0j, IS_REAL),
    "npy, scaled": lambda p: writers.npy(p, 4 * REAL.astype("i4"), IS_REAL | {"scale": 0.25}),
    "hdf5 beside an axis": lambda p: writers.hdf5(p, {"adc": REAL, "t": np.arange(60.0)}, IS_REAL, compression="gzip"),
    "mat": lambda p: writers.mat(p, {"x": REAL, "gain": 3.0}, IS_REAL),
    "mat 7.3": lambda p: writers.mat_73(p, {"x": REAL.astype("i2")}, IS_REAL),
    "raw": lambda p: raw_numbers(p, REAL.astype("i2"), real=True, **flat(REAL)),
    "raw table": lambda p: raw_numbers(
        p, (500 - REAL).astype("u2"), real=True, lookup_table=list(range(500, -500, -1)), **flat(REAL)
    ),
    "sigmf ri16_be": lambda p: writers.sigmf(p, REAL.astype(">i2"), "ri16_be", flat(REAL)),
    "sigmf ru16_le": lambda p: writers.sigmf(p, (REAL + 2**15).astype("u2"), "ru16_le", flat(REAL) | writers.OFFSET),
    "wav": lambda p: writers.wav(p, writers.wav_bytes(REAL.astype("f4").tobytes(), 1, 32, 3), flat(REAL)),
    "text": lambda p: writers.text(p, REAL.ravel(), flat(REAL) | IS_REAL),
    "text, a row for each pulse": lambda p: writers.text(p, REAL.reshape(-1, 60), IS_REAL | {"pulses_per_cpi": 8}),
}


@pytest.mark.parametrize("form", REAL_FORMS)
def test_real_samples_in_every_format(tmp_path, form):
    samples, warnings = run(*REAL_FORMS[form](tmp_path / "c"))
    assert np.array_equal(samples, REAL) and not warnings


@pytest.mark.parametrize(
    ("samples", "settings", "message"),
    [
        (REAL, {}, "For real samples set input.real to true"),
        (CUBE, IS_REAL, "its Q is not zero"),
        (REAL, IS_REAL | {"conjugate": True}, "input.conjugate: real samples have no Q"),
        (REAL, IS_REAL | {"iq_block": 2}, "real samples have no blocks"),
        (REAL, IS_REAL | {"frequency_offset_hz": 1e5}, "use the stage ddc"),
    ],
)
def test_what_real_samples_rule_out(tmp_path, samples, settings, message):
    assert message in refused(*writers.npy(tmp_path / "c", samples, settings))


def test_compression_asks_for_a_downconverter(tmp_path):
    chain = {"radar": RADAR, "input": IS_REAL, "stages": [{"type": "pulse_compression"}]}
    message = refusal("plan", write_json(tmp_path / "c.json", chain), writers.npy(tmp_path / "c", REAL)[0])
    assert 'needs I and Q, but the samples are real; put {"type": "ddc"' in message


def spoil(samples, place, value):
    samples[place] = value
    return samples


@pytest.mark.parametrize(
    ("make", "warning"),
    [
        (lambda x: np.round(x * 2047 / abs(x).max()).astype("i2"), ""),
        (lambda x: np.round(32767 * np.cos(0.31 * np.arange(x.size))).reshape(x.shape).astype("i2"), ""),
        (lambda x: np.clip(25 * x, -2048, 2047).astype("i2"), "clipping"),
        (lambda x: np.clip(x * 1.01, -70.5, 70.5).astype("f4"), "clipping"),
        (lambda x: (x + 2048).astype("i2"), '"offset_binary" with input.code_bits 12'),
        (lambda x: spoil(x, np.s_[1, 5], 0).astype("i1" if abs(x).max() < 127 else "i2"), "zeros in pulse 5"),
        (lambda x: spoil(x, np.s_[1, 5, 9], -32768).astype("i2"), "fill values"),
        (lambda x: spoil(x, np.s_[1, 5, 9], np.nan), "1 sample is not finite"),
    ],
)
def test_the_health_of_real_samples(tmp_path, make, warning):
    path, settings = writers.npy(tmp_path / "c", make(beats(2, 32, 128).real), IS_REAL)
    warnings = run(path, settings)[1]
    assert warning in warnings and warnings.count("warning:") == bool(warning)
    assert (warning or "no sign of trouble") in radarchain("info", path).stdout


def signs(path, settings):
    """What `run` and `info` both advise of the form."""
    options = [word for key, value in settings.items() for word in ("--set", f"input.{key}={json.dumps(value)}")]
    outputs = run(path, settings)[1], radarchain("info", path, *options).stdout
    advice = {text.partition("false images: set ")[2].split("\n")[0] for text in outputs}
    assert len(advice) == 1
    return advice.pop()


@pytest.mark.parametrize("range_bin", [16.2, 20.3, 44.6, 110.5])
def test_a_wrong_form_is_noticed(tmp_path, range_bin):
    cube, path = beats(32, 128, range_bin=range_bin), tmp_path / "c"
    receivers = beats(32, 128, range_bin=range_bin)[..., None] * np.exp(0.2j * np.arange(4)) + 20 * noise(32, 128, 4)
    for numbers, given, advice in [
        (blocks(cube, "i2", 2), {}, "input.iq_block to 2"),
        (blocks(cube, "i2", 1), {"iq_block": 2}, "input.iq_block to 1"),
        (blocks(receivers, "i2", 4), {"iq_block": 2}, "input.iq_block to 4"),
        (beats(64, 128, range_bin=range_bin / 2).real.astype("i2"), {}, "input.real to true"),
        (blocks(cube, "i2", 1), IS_REAL, "input.iq_block to 1, without input.real"),
    ]:
        assert signs(*raw_numbers(path, numbers, shape=[-1, 128], **given)) == advice


@pytest.mark.parametrize("range_bin", [7.4, 12.7, 27.1, 55.3])
@pytest.mark.parametrize("amplitude", [12, 2000])
def test_the_form_of_several_receivers_is_told(tmp_path, range_bin, amplitude):
    """Beats under the noise, and strong ones, which jump from each receiver's row to the next."""
    steering = np.exp(0.9j * np.arange(4))[:, None]
    turns = range_bin * np.arange(128) / 128 + 0.13 * np.arange(32)[:, None, None]
    rows = amplitude * steering * np.exp(2j * np.pi * turns) + 20 * noise(32, 4, 128)
    in_turn = {"shape": [-1, 128, 4], "axes": ["pulse", "sample", "channel"]}
    for numbers, given, advice in [
        (blocks(rows, "i2", 2), {"shape": [-1, 128]}, "input.iq_block to 2"),
        (blocks(rows.swapaxes(1, 2), "i2", 4), in_turn, "input.iq_block to 4"),
        (blocks(rows.swapaxes(1, 2), "i2", 1), in_turn, ""),
        (rows.real.astype("i2"), {"shape": [-1, 128]}, "input.real to true"),
        (rows.real.swapaxes(1, 2).astype("i2").ravel(), in_turn | IS_REAL, ""),
    ]:
        assert signs(*raw_numbers(tmp_path / "c", numbers, **given)) == advice


def test_one_loud_burst_does_not_hide_two_lanes(tmp_path):
    cube = beats(32, 128)
    cube[0, :40] += 3000 * (1 + 1j) * np.hanning(40)
    assert signs(*raw_numbers(tmp_path / "c", blocks(cube, "i2", 2), shape=[-1, 128])) == "input.iq_block to 2"


@pytest.mark.parametrize("left", ["the same beat", "a sync", "its I"])
def test_two_channels_that_are_not_i_and_q(tmp_path, left):
    beat = beats(32, 128, amplitude=300)
    first = {"the same beat": beats(32, 128, amplitude=300, seed=1).imag, "its I": beat.real}
    sync = 5000 * (-1) ** np.arange(32)[:, None] + 20 * noise(32, 128).real
    data = writers.pairs(first.get(left, sync) + 1j * beat.imag, "<i2").tobytes()
    path, settings = writers.wav(tmp_path / "c", writers.wav_bytes(data, 2, 16), {"shape": [-1, 128]})
    options = "--set", f"radar={json.dumps(FMCW)}", "--set", "input.shape=[-1,128]", "-o", tmp_path / "init.json"
    init = radarchain("init", path, "--fmcw", *options)
    for text in run(path, settings)[1], radarchain("info", path).stdout, init.stdout:
        assert ("not in quadrature" in text) == (left != "its I") and "iq_block" not in text


def test_steady_leakage_in_a_stereo_file_is_i_and_q(tmp_path):
    leakage = 3000 * np.exp(2j * np.pi * 0.4 * np.arange(128) / 128) + 20 * noise(32, 128)
    contents = writers.wav_bytes(writers.pairs(leakage, "<i2").tobytes(), 2, 16)
    assert not run(*writers.wav(tmp_path / "c", contents, {"shape": [-1, 128]}))[1]


def test_a_rate_in_kilosamples_is_refused_beside_a_slope(tmp_path):
    radar = {"carrier_hz": 77e9, "sample_rate_hz": 5000, "prf_hz": 1000, "slope_hz_per_s": 6e13}
    config = write_json(tmp_path / "chain.json", {"radar": radar, "stages": [{"type": "range_fft"}]})
    assert "radar.sample_rate_hz of 5000" in refusal("plan", config, writers.npy(tmp_path / "c", CUBE)[0])


CODE = np.resize(np.repeat([1, 1, 1, -1, -1, 1, -1, *[0] * 57], 2), (32, 128))
CLEAN = {
    "noise": 100 * noise(32, 128),
    "the same clutter in every pulse": 1000 * noise(1, 128) + 10 * noise(32, 128, seed=1),
    "a binary code along I = Q": 1000 * (1 + 1j) * CODE + 10 * noise(32, 128),
    "a binary code along I": 1000 * CODE + 10 * noise(32, 128),
    "an offset that alternates": 300 + 200j * (-1) ** np.arange(128) + 10 * noise(32, 128),
    "a beat at a quarter of the rate": beats(32, 128, range_bin=32, amplitude=3000),
}


@pytest.mark.parametrize("scene", CLEAN)
def test_a_right_form_is_left_alone(tmp_path, scene):
    for block in 1, 2:
        assert not signs(
            *raw_numbers(tmp_path / "c", blocks(CLEAN[scene], "i2", block), shape=[-1, 128], iq_block=block)
        )


def init_and_run(path, *settings):
    config, result = path.with_name("init.json"), path.with_name("init.h5")
    options = [word for setting in (f"radar={json.dumps(FMCW)}", *settings) for word in ("--set", setting)]
    notes = radarchain("init", path, "--fmcw", "-o", config, *options).stdout
    assert "It is ready" in notes
    assert "warning" not in radarchain("run", config, path, "-o", result, "--backend", "cpu").stderr
    with h5py.File(result) as file:
        return json.loads(config.read_text())["input"], set(file["plots"]["range_bin"])


def test_init_finds_two_lanes_and_their_receivers(tmp_path):
    path, _ = raw_numbers(tmp_path / "c", blocks(beats(2, 4, 32, 128).swapaxes(1, 2), "i2", 2))
    settings, bins = init_and_run(path, "input.raw_type=int16", "input.shape=[-1,32,4,128]")
    assert (settings["iq_block"], settings["axes"], bins) == (2, ["cpi", "pulse", "channel", "sample"], {20})


def test_init_finds_real_codes(tmp_path):
    settings, bins = init_and_run(writers.npy(tmp_path / "c", (beats(2, 32, 128).real + 2048).astype("u2"))[0])
    assert settings.items() >= CODES.items() and bins == {20}


@pytest.mark.parametrize("number", ["c8", "c16", "i2"])
def test_cpis_that_vary_fastest_are_read_ahead(tmp_path, number):
    """More CPIs than are held at a time, and batches that straddle what is held."""
    cube = np.round(100 * noise(4500, 3, 5))
    stored = np.asfortranarray(writers.pairs(cube, number) if number == "i2" else cube.astype(number))
    path, _ = writers.npy(tmp_path / "c", stored)
    assert np.array_equal(run(path, {"gate_samples": [1, 3]})[0], cube[..., 1:4])
    assert np.array_equal(run(path, {"cpis": "0-9,3000,4400-4499"})[0], cube[np.r_[:10, 3000, 4400:4500]])


def test_pulses_that_vary_fastest_are_read_ahead(tmp_path):
    pulses = np.round(100 * noise(5000, 70))
    samples = run(*writers.npy(tmp_path / "c", np.asfortranarray(pulses), {"pulses_per_cpi": 60, "overlap_pulses": 8}))
    assert np.array_equal(samples[0], [pulses[first : first + 60] for first in range(0, 4941, 52)])
