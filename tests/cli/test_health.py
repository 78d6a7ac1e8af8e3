"""One health check serves `info` and `run`: it finds each fault, says where, and leaves sound samples alone."""

import h5py
import numpy as np
import pytest

from support import RADAR, noise, radarchain, write_capture, write_json

SWEPT = {"carrier_hz": 77e9, "sample_rate_hz": 4e6, "prf_hz": 1e4, "bandwidth_hz": 6e8, "pulse_width_s": 32e-6}
PULSE, SAMPLE = np.arange(32)[:, None], np.arange(400)
NOISE = noise(32, 400).astype("c16")


def echo(start, turns_per_pulse=0.0, length=80):
    t = SAMPLE - start
    return ((t >= 0) & (t < length)) * np.exp(
        2j * np.pi * (0.4 * (t - length / 2) ** 2 / length + turns_per_pulse * PULSE)
    )


def beat(turns_per_sample, turns_per_pulse=0.0):
    return np.exp(2j * np.pi * (turns_per_sample * SAMPLE + turns_per_pulse * PULSE))


def codes(samples, number="i2", offset=0):
    limits = np.iinfo(number)
    return (np.stack([samples.real, samples.imag], -1).round() + offset).clip(limits.min, limits.max).astype(number)


def floats(pairs):
    return pairs.astype("f4").view("c8")[..., 0]


def planted(samples, where, value=0):
    samples = samples.copy()
    samples[where] = value
    return samples


def in_stream(samples, first, count, value=0):
    return planted(samples.reshape(-1), slice(first, first + count), value).reshape(samples.shape)


def shifted(samples, shifts):
    return np.array([np.roll(row, shift) for row, shift in zip(samples, shifts, strict=True)])


def warnings_of(folder, captures, *options):
    chain = write_json(folder / "chain.json", {"stages": [{"type": "square_law"}]})
    done = radarchain("run", chain, *captures, "-o", folder / "r.h5", "--backend", "cpu", *options)
    lines = [line.removeprefix("warning: ") for line in done.stderr.splitlines() if line.startswith("warning: ")]
    with h5py.File(folder / "r.h5") as result:
        assert result.attrs.get("warnings", "").splitlines() == lines
    return [line.split(": ", 1)[1] for line in lines]


def warnings(folder, samples, *options, radar=RADAR):
    return warnings_of(folder, [write_capture(folder / "c.h5", samples, attributes=radar)], *options)


def signs(capture):
    lines = radarchain("info", capture).stdout.splitlines()
    return [line[4:] for line in lines if line.startswith("  ! ") and "a DC offset" not in line]


SCENE = NOISE + 30 * echo(0) + 3 * echo(200, 0.2)
BLANKED = planted(NOISE, np.s_[:, :150])
CLUTTER = 3000 * noise(400, seed=1) / (1 + SAMPLE / 10) ** 2
ARRAY = noise(3, 4, 32, 400)
TRIANGLE = np.where(PULSE % 2, beat(-0.21, 0.1), beat(0.19, 0.1))

FAULTS = {
    "clipped type": (
        codes(100 * NOISE + 4e4 * echo(100, 0.1)),
        "clipping, first at CPI 0, channel 0, pulse 0, sample 10",
    ),
    "clipped 8 bits": (codes(2 * NOISE + 160 * echo(0), "i1"), "reach the limit of 127. "),
    "clipped 12 bits": (codes(900 * NOISE).clip(-2048, 2047), "reach the limit of 2047. "),
    "clipped volts": (floats(codes(900 * NOISE).clip(-2048, 2047)) * 1e-3, "reach the limit of 2.047"),
    "clipped at one": (floats((codes(9 * NOISE + 1100 * (SAMPLE < 80)) / 1000).clip(-1, 1)), "reach the limit of 1. "),
    "clipped lightly": (codes(900 * NOISE + 31200 * (SAMPLE < 80)), "reach the limit of 32767. "),
    "clipped hard": (codes(10 * NOISE + 3e5 * beat(0.002, 0.13)), "clipping"),
    "clipped in a corner": (codes(9 * NOISE + 1e5 * (1 - 1j) * (SAMPLE < 40)), "clipping"),
    "one fill": (
        planted(codes(9 * NOISE), (3, 7), -32768),
        "fill values, first at CPI 0, channel 0, pulse 3, sample 7",
    ),
    "many fills": (
        planted(codes(9 * NOISE), np.s_[3, :300], 32767),
        "300 samples of that CPI and channel have 32767",
    ),
    "real fill": (planted(NOISE, (3, 7), -9999), "1 sample of that CPI and channel has -9999. "),
    "filled pulse": (planted(NOISE, 9, 9.96921e36 * (1 + 1j)), "pulse 9, sample 0: 400 samples"),
    "lost pulse": (planted(SCENE, 20), "only zeros in pulse 20. "),
    "first pulse": (planted(codes(9 * SCENE), 0), "only zeros in pulse 0. "),
    "last pulses": (planted(SCENE, np.s_[25:]), "in pulse 25 and the 6 after it"),
    "two pulses": (planted(SCENE, [4, 17]), "in pulse 4; also at CPI 0, pulse 17. "),
    "lost and blanked": (planted(BLANKED, 11), "only zeros in pulse 11. "),
    "lost and coarse": (planted(codes(NOISE, "i1"), 11), "only zeros in pulse 11. "),
    "negative zeros": (SCENE * (PULSE != 6), "only zeros in pulse 6. "),
    "packet": (
        in_stream(SCENE, 3000, 364),
        "364 zeros, as if samples had been lost, starts at CPI 0, channel 0, pulse 7, sample 200",
    ),
    "short packet": (in_stream(codes(9 * SCENE)[..., 0] + 1j * codes(9 * SCENE)[..., 1], 5000, 32), "32 zeros"),
    "held": (in_stream(SCENE, 900, 200, 1 + 2j), "200 equal samples"),
    "not finite": (planted(NOISE, 5, np.nan), "400 samples are not finite"),
    "channel not finite": (planted(ARRAY, np.s_[1, 2], np.nan), "12800 samples are not finite"),
    "stuck": (planted(ARRAY, np.s_[1:, 2], 1 + 1j), "stuck at one value: channel 2, in 2 CPIs, from CPI 1"),
    "two silent": (planted(ARRAY, np.s_[:, 1::2]), "channel 1, channel 3, in 3 CPIs"),
    "dead Q": (SCENE.real + 0j, "a dead Q: channel 0"),
    "dead I": (planted(codes(50 * ARRAY), np.s_[:, 3, ..., 0], 7), "a dead I: channel 3"),
    "faint Q": (codes(300 * NOISE.real + 1j * NOISE.imag), "a dead Q"),
    "offset binary": (codes(40 * NOISE, offset=2048), '"offset_binary" with input.code_bits 12'),
    "offset floats": (floats(codes(9 * NOISE, "u1", 128)), '"offset_binary" with input.code_bits 8'),
    "offset as signed": (codes(9 * NOISE, "u1", 128).view("i1"), '"offset_binary" with input.code_bits 8'),
    "wrapped floats": (floats(codes(99 * SCENE).view("u2")), '"twos_complement" with input.code_bits 16'),
    "floats as int16": (noise(32, 200).view("i2").reshape(32, 400, 2), 'input.raw_type "float32"'),
    "anywhere": (shifted(NOISE + 6 * echo(0), 37 * PULSE[:, 0] ** 2 % 300), "37 samples later in pulse 1 "),
    "one slip": (shifted(SCENE, 5 * (PULSE[:, 0] >= 19)), "5 samples later in pulse 19 "),
    "drift": (shifted(SCENE, 100 - 2 * PULSE[:, 0]), "2 samples earlier in pulse 1 "),
    "triangle": (NOISE + TRIANGLE, "triangle", SWEPT),
    "triangle and leakage": (NOISE + 2 * TRIANGLE + 50, "triangle", SWEPT),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_alone_and_alike_by_run_and_info(tmp_path, name):
    samples, words, radar = (*FAULTS[name], RADAR)[:3]
    (found,) = warnings(tmp_path, samples, radar=radar)
    assert words in found
    assert signs(tmp_path / "c.h5") == [found]


SOUND = {
    "clutter": NOISE + CLUTTER,
    "clutter that fluctuates": NOISE + CLUTTER * noise(32, 400, seed=2),
    "equal echoes": NOISE + 20 * (echo(20, 0.25) + echo(120, -0.25)),
    "equal echoes that overlap": NOISE + 20 * (echo(20, 0.25) + echo(23, -0.2) + echo(26, 0.1)),
    "interference": NOISE + sum(100 * echo(30 * p) * (p == PULSE) for p in (3, 4, 5, 9)),
    "range walk": NOISE + 20 * echo(100 + 0.3 * PULSE, 0.1),
    "blanked gates": planted(BLANKED, np.s_[:, 350:]),
    "blanked integers": planted(codes(NOISE), np.s_[:, :300]),
    "no noise": echo(50.3, 0.1) + 0.1 * echo(90),
    "no noise, still": codes(3e4 * echo(50)),
    "no noise, lit for a while": echo(30, 0.1, 300) * (abs(PULSE - 16) < 6),
    "no noise, lit in turn": echo(20) + echo(300) + echo(100, 0.1, 200) * (PULSE > 9),
    "no noise, plain pulse": 100 * (abs(SAMPLE - 100) < 60) * beat(0, 0.11),
    "no noise, binary code": codes(32767 * np.pad(np.repeat([1, 1, 1, -1, -1, 1, -1], 30), 95) * np.ones((32, 1))),
    "one bit": codes(127 * np.sign(NOISE.view("f8")).view("c16"), "i1"),
    "two bits": codes(NOISE).clip(-2, 1) * 2 + 1,
    "four bits at the top": codes(5 * NOISE, "i1").clip(-8, 7) * 16,
    "noise of a third of a step": codes(0.33 * NOISE + 5 * echo(100, 0.1)),
    "noise of a fifth of a step": codes(0.2 * NOISE),
    "tone at full scale": codes(127.4 * beat(0.0123, 0.1), "i1"),
    "steady pulse": codes(0.2 * NOISE + (120 + 50j) * (SAMPLE < 80) + 3 * beat(0.1) * (SAMPLE > 99)),
    "real pulse": NOISE + 1000 * (SAMPLE < 80),
    "unequal channels": ARRAY * np.array([1, 0.01, 30, 1])[:, None, None],
    "beats": (NOISE + 30 * beat(0.1, 0.25) + 30 * beat(0.11, -0.25) + 9 * beat(-0.1), SWEPT),
    "two transmitters in turn": (NOISE + 30 * beat(0.1) * (PULSE % 2) + 30 * beat(0.2) * (1 - PULSE % 2), SWEPT),
    "noise in a narrow band": (np.fft.ifft(noise(8, 4096) * (abs(np.fft.fftfreq(4096)) < 0.1)), SWEPT),
    "beat without noise": (beat(0.125), SWEPT),
}


@pytest.mark.parametrize("name", SOUND)
def test_sound_samples_are_left_alone(tmp_path, name):
    samples, radar = SOUND[name] if isinstance(SOUND[name], tuple) else (SOUND[name], RADAR)
    assert warnings(tmp_path, samples, radar=radar) == []
    assert signs(tmp_path / "c.h5") == []


def test_blanked_gates_of_a_stream_are_not_a_gap(tmp_path):
    assert signs(write_capture(tmp_path / "c.h5", BLANKED.reshape(-1))) == []
    (found,) = signs(write_capture(tmp_path / "c.h5", in_stream(NOISE, 5000, 300).reshape(-1)))
    assert "300 zeros" in found and "sample 5000" in found


def test_stations_are_not_taken_for_pulses_that_start_apart(tmp_path):
    capture = write_capture(tmp_path / "c.h5", shifted(SCENE[:5], [0, 30, 70, 10, 50]))
    assert "do not start alike" in signs(capture)[0]
    with h5py.File(capture, "a") as file:
        file["stations_m"] = np.arange(10.0).reshape(5, 2) ** 2
    assert signs(capture) == []


def test_one_direction_of_a_triangle_is_sound(tmp_path):
    settings = ["input.shape=[-1,2,400]", 'input.axes=["pulse","fixed","sample"]', "input.fixed_at=0"]
    assert warnings(tmp_path, NOISE + TRIANGLE, *[f"--set={setting}" for setting in settings], radar=SWEPT) == []


@pytest.mark.parametrize(
    "settings",
    [["unsigned_codes=offset_binary", "code_bits=12"], ["unsigned_codes=offset_binary", "code_bits=12", "scale=2"]],
)
def test_samples_are_judged_as_they_are_decoded_and_placed_as_they_are_stored(tmp_path, settings):
    samples = planted(codes(50 * ARRAY, "u2", 2048), np.s_[2, 3, 9, 200:300], 2048)
    settings = [*settings, "channels=1,3", "gate_samples=[50,349]", "cpis=1-2", "conjugate=true"]
    (found,) = warnings(tmp_path, samples, *[f"--set=input.{setting}" for setting in settings])
    assert "100 zeros" in found and "CPI 2, channel 3, pulse 9, sample 200" in found


def test_cpis_that_overlap_report_a_pulse_once(tmp_path):
    options = ["--set=input.pulses_per_cpi=16", "--set=input.overlap_pulses=8"]
    (found,) = warnings(tmp_path, planted(SCENE, 12), *options)
    assert "CPI 0, channel 0 has only zeros in pulse 12. " in found


@pytest.mark.parametrize(
    ("number", "offset", "settings"),
    [("i2", 0, {}), ("i4", 0, {}), ("f4", 0, {}), ("u2", 32768, {"unsigned_codes": "offset_binary"})],
)
def test_small_faults_are_found_anywhere_in_a_million_samples(tmp_path, number, offset, settings):
    samples = np.tile(codes(100 * ARRAY[:1, :2] + 1000 * echo(0)), (40, 1, 1, 1, 1))
    samples[13, 1, 17, 333] = samples[29, 0, 31, 399] = -32768
    samples[21, 0, [3, 9, 14, 30], [50, 150, 250, 350], [0, 1, 0, 1]] = 32767
    samples[23, 1, 5, 201:225] = 0
    samples[27, :, 11:] = np.roll(samples[27, :, 11:], 3, axis=-2)
    stored = (samples.astype(int) + offset).astype(number)
    options = [f"--set=input.{key}={value}" for key, value in settings.items()]
    fill, clipping, zeros, slip = warnings(tmp_path, floats(stored) if number == "f4" else stored, *options)
    assert "CPI 13, channel 1, pulse 17, sample 333" in fill and "at least 2 in all, in 2 CPIs" in fill
    assert "CPI 21, channel 0, pulse 3, sample 50: 4 samples" in clipping
    assert "24 zeros" in zeros and "CPI 23, channel 1, pulse 5, sample 201" in zeros
    assert "CPI 27" in slip and "3 samples later in pulse 11 " in slip


def test_a_long_recording_has_the_same_findings_for_any_batch_and_threads(tmp_path, monkeypatch):
    """It is long enough that the odd CPIs are only probed."""
    samples = np.tile(codes(12 * ARRAY[:1, :2], "i1"), (1320, 1, 1, 1, 1))
    samples[[110, 31], 1, 8] = 0
    samples[77, 0, 3, 100:356] = 0
    samples[1201:, 1, :, :200] = codes(150 * ARRAY[1, 0, :, :200], "i1")
    samples[60:70, 0] = 5
    capture = write_capture(tmp_path / "c.h5", samples)
    found = warnings_of(tmp_path, [capture], "--tap-cpis", 0, "--batch", 200)
    for batch, threads in (1, 1), (7, 3):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        assert warnings_of(tmp_path, [capture], "--tap-cpis", 0, "--batch", batch) == found
    clipped = (abs(samples[-1, 1].astype(int)) >= 127).any(-1).sum()
    expected = [f"at least {59 * clipped} in all", "in 10 CPIs, from CPI 60", "pulse 8; also at CPI 110", "256 zeros"]
    assert all(words in line for words, line in zip(expected, found, strict=True))
    assert "CPI 1201, channel 1" in found[0]


def test_a_warning_that_files_share_is_given_once(tmp_path):
    captures = [write_capture(tmp_path / f"c{n}.h5", noise(4, 100, seed=n), attributes=RADAR) for n in range(3)]
    chain = write_json(tmp_path / "chain.json", {"radar": {"prf_hz": 77}, "stages": [{"type": "square_law"}]})
    done = radarchain("run", chain, *captures, "-o", tmp_path / "r.h5", "--backend", "cpu")
    (line,) = [line for line in done.stderr.splitlines() if line.startswith("warning: ")]
    assert "c0.h5 and 2 more: " in line and "prf_hz" in line


@pytest.mark.parametrize(
    ("names", "times", "words"),
    [
        (["c1", "c10", "c11", "c2", "c20", "c3"], None, "c11.h5, but its number is earlier"),
        (["c1", "c2", "c010"], None, None),
        (["west2", "east1"], None, None),
        (["a", "b"], [20.0, 10.0], "a.h5, but its start time is earlier"),
        (["a", "b"], ["2026-01-01T12:00:00.5Z", "2026-01-01T13:00:00.25+01:00"], "start time is earlier"),
        (["c2359", "c0001"], ["2026-01-01T23:59:00", "2026-01-02T00:01:00"], None),
    ],
)
def test_files_out_of_order_are_reported_once(tmp_path, names, times, words):
    stamps = [{"start_time": time} for time in times] if times else [{}] * len(names)
    captures = [
        write_capture(tmp_path / f"{name}.h5", noise(4, 100, seed=seed), attributes=RADAR | stamp)
        for seed, (name, stamp) in enumerate(zip(names, stamps, strict=True))
    ]
    assert ["out of order" in line and words in line for line in warnings_of(tmp_path, captures)] == [True] * bool(
        words
    )


def test_a_replay_keeps_the_warnings_of_its_input_alone(tmp_path):
    capture = write_capture(tmp_path / "c.h5", planted(SCENE, 20), attributes=RADAR)
    stages = [{"type": "pulse_compression"}, {"type": "square_law"}, {"type": "cfar", "guard": 0}]
    chain = write_json(tmp_path / "chain.json", {"stages": stages})
    options = ["--backend", "cpu", "--tap", "square_law"]
    first = radarchain("run", chain, capture, "-o", tmp_path / "0.h5", *options).stderr
    assert "warning: cfar: " in first
    (lost,) = [line for line in first.splitlines() if "lost pulses" in line]
    stages[2]["guard"] = 8
    write_json(chain, {"stages": stages})
    for n in range(2):
        files = [tmp_path / f"{n}.h5", "-o", tmp_path / f"{n + 1}.h5"]
        done = radarchain("run", chain, *files, "--from", "square_law", *options)
        assert [line for line in done.stderr.splitlines() if line.startswith("warning: ")] == [lost]
        with h5py.File(files[-1]) as result:
            assert result.attrs["warnings"] == lost.removeprefix("warning: ") + "\n"
