"""Scenes of FMCW, transmitters in turn, jammers and real samples, against signals that are mixed here."""

import json

import h5py
import numpy as np
import pytest

from support import RADAR, radarchain, read, refusal, relative_rms, write_json

C = 299792458.0
FMCW = {"carrier_hz": 24e9, "sample_rate_hz": 2e5, "prf_hz": 1000, "slope_hz_per_s": 1e12}
RECEIVERS, TRANSMITTERS = np.array([[0, 0], [6e-3, 0], [0.019, 4e-3]]), np.array([[0, 0], [0.025, 6e-3]])
ARRAY = {"element_positions_m": RECEIVERS.tolist(), "transmitter_positions_m": TRANSMITTERS.tolist()}
TARGET = {"range_m": 9.3, "range_rate_mps": -2.5, "snr_db": 6, "angle_deg": 25, "elevation_deg": -10}


def scene_file(folder, radar, **scene):
    return write_json(folder / "scene.json", {"radar": radar, "pulses": 5, "samples": 48, "noise_power": 0} | scene)


@pytest.fixture
def simulate(tmp_path):
    def samples(radar, **scene):
        radarchain("simulate", scene_file(tmp_path, radar, **scene), "-o", tmp_path / "c.h5", "--backend", "cpu")
        return read(tmp_path / "c.h5", "iq")

    return samples


def nearer_m(places, source):
    angle, elevation = np.radians([source["angle_deg"], source.get("elevation_deg", 0)])
    return places @ [np.cos(elevation) * np.sin(angle), np.sin(elevation)]


@pytest.mark.parametrize(
    ("sweep", "signs", "middle"),
    [
        ({}, [1], 24),
        ({"slope_hz_per_s": -1e12}, [-1], 24),
        ({"sweep": "down"}, [-1], 24),
        ({"sweep": "triangle"}, [1, -1], 24),
        ({"sweep": "triangle", "slope_hz_per_s": -1e12, "pulse_width_s": 3e-4, "adc_start_s": 2e-5}, [-1, 1], 26),
    ],
)
def test_beats_are_the_sweep_times_its_conjugate_echo(simulate, sweep, signs, middle):
    radar = FMCW | ARRAY | {"transmitter_step_s": 4e-4} | sweep
    scene = {"dechirped": True, "cpis": 2, "transmitters": 2, "channels": 3, "targets": [TARGET]}
    cpi, transmitter, _, pulse, sample = np.ogrid[:2, :2, :3, :5, :48]
    row, fast_s = 5 * cpi + pulse, (sample - middle) / 2e5
    slope = 1e12 * np.array(signs)[row % len(signs)]
    delay_s = 2 * (9.3 - 2.5 * (row / 1000 + 4e-4 * transmitter + fast_s)) / C

    def sent(time_s):
        return np.exp(2j * np.pi * (24e9 * time_s + slope * time_s**2 / 2))

    lead = np.exp(2j * np.pi * 24e9 / C * nearer_m(TRANSMITTERS[:, None] + RECEIVERS, TARGET))[..., None, None]
    beats = 10 ** (6 / 20) * sent(fast_s) * (lead * sent(fast_s - delay_s)).conj()
    assert relative_rms(simulate(radar, **scene), beats) < 1e-6
    assert relative_rms(simulate(radar, **scene, real=True), np.sqrt(2) * beats.real) < 1e-6


@pytest.mark.parametrize(("real", "range_m"), [(False, 30.5), (True, 15.5)])
def test_a_beat_that_would_alias_is_filtered_out(tmp_path, real, range_m):
    scene = scene_file(tmp_path, FMCW, dechirped=True, real=real, targets=[{"range_m": range_m, "snr_db": 0}])
    assert "outside the 0 to" in radarchain("simulate", scene, "-o", tmp_path / "c.h5", "--backend", "cpu").stderr
    assert not read(tmp_path / "c.h5", "iq").any()


def test_dechirped_clutter_has_its_ranges_power_and_motion(simulate):
    patch = {"range_from_m": 5, "range_to_m": 15, "cnr_db": 20, "range_rate_mps": 0.5, "angle_deg": 30}
    radar = FMCW | {"element_spacing_m": C / 48e9}
    samples = simulate(radar, dechirped=True, cpis=100, transmitters=2, clutter=[patch])
    bins = np.fft.fft(samples, norm="ortho")[:, :, 0]
    range_m = np.arange(48) * C * 2e5 / (2e12 * 48)
    inside = (range_m >= 5) & (range_m < 15)
    assert np.mean(abs(bins[..., inside]) ** 2) == pytest.approx(100, rel=0.1)
    assert abs(bins[..., ~inside]).max() < 1e-4
    step = np.exp(2j * np.pi * 2 * 0.5 * 24e9 / C / 1000)
    assert relative_rms(bins[:, :, 1:], step * bins[:, :, :-1]) < 1e-5
    assert relative_rms(bins[:, 1], np.sqrt(step) * -1j * bins[:, 0]) < 1e-5


@pytest.mark.parametrize(("radar", "dechirped"), [(RADAR, False), (FMCW, True)])
def test_jammers_are_white_plane_waves_that_no_two_turns_share(simulate, radar, dechirped):
    jammers = [{"jnr_db": 10, "angle_deg": -35, "elevation_deg": 20}, {"jnr_db": 5, "angle_deg": 10}]
    scene = {"dechirped": dechirped, "cpis": 2, "pulses": 100, "transmitters": 2, "channels": 3, "noise_power": 4}
    x = np.moveaxis(simulate(radar | ARRAY, **scene, jammers=jammers), 0, 2).reshape(6, -1)
    expected = np.eye(3, dtype=complex)
    for jammer in jammers:
        lead = np.exp((-2j if dechirped else 2j) * np.pi * radar["carrier_hz"] / C * nearer_m(RECEIVERS, jammer))
        expected += 10 ** (jammer["jnr_db"] / 10) * np.outer(lead, lead.conj())
    assert abs(x @ x.conj().T / x.shape[1] / 4 - np.kron(np.eye(2), expected)).max() < 0.6
    for lag in 1, 48, 4800:
        assert abs(np.vdot(x[0], np.roll(x[0], lag))) < 0.04 * np.vdot(x[0], x[0]).real


def test_pulses_at_an_if_in_real_samples(simulate):
    radar = RADAR | {"bandwidth_hz": 5e5}
    scene = {"cpis": 2, "samples": 200, "targets": [{"range_m": 9000, "range_rate_mps": 20, "snr_db": 3}]}
    time_s = np.arange(10).reshape(2, 1, 5, 1) / radar["prf_hz"] + np.arange(200) / radar["sample_rate_hz"]
    mixed = simulate(radar, **scene) * np.exp(2j * np.pi * 1.4711e6 * time_s)
    assert relative_rms(simulate(radar, **scene, real=True, if_hz=1.4711e6), np.sqrt(2) * mixed.real) < 1e-6


def test_the_capture_names_its_axes_and_has_the_truth(tmp_path, simulate):
    scene = {"dechirped": True, "real": True, "adc_bits": 12, "transmitters": 2, "channels": 3, "noise_power": 900}
    for _ in range(2):  # the second takes the place of the first
        samples = simulate(FMCW | ARRAY, **scene, targets=[TARGET | {"snr_db": -40}])
    assert samples.dtype == np.int16 and samples.std() == pytest.approx(30, rel=0.06)
    with h5py.File(tmp_path / "c.h5") as file:
        assert [axis.label for axis in file["iq"].dims] == ["cpi", "transmitter", "channel", "pulse", "sample"]
        assert file["truth"][...][["angle_deg", "elevation_deg"]].tolist() == [(25, -10)]


def test_a_capture_needs_no_settings_to_be_run_and_scored(tmp_path, simulate):
    radar = FMCW | {"sweep": "triangle", "element_spacing_m": C / 48e9}
    scene = {"dechirped": True, "real": True, "transmitters": 2, "channels": 2, "pulses": 16, "samples": 96}
    target = TARGET | {"range_m": 6, "elevation_deg": 0}
    simulate(radar, **scene, noise_power=1, targets=[target])
    radarchain("init", tmp_path / "c.h5", "-o", tmp_path / "chain.json")
    radarchain("run", tmp_path / "chain.json", tmp_path / "c.h5", "-o", tmp_path / "r.h5", "--backend", "cpu")
    (plot,) = read(tmp_path / "r.h5", "plots")
    assert plot[["range_m", "range_rate_mps"]].tolist() == pytest.approx((6 - 2.5 * 0.0075, -2.5), abs=0.03)
    assert plot["angle_deg"] == pytest.approx(25, abs=0.7)
    assert json.loads(radarchain("score", tmp_path / "r.h5", "--json").stdout)["targets"][0]["pd"] == 1


@pytest.mark.parametrize(
    ("radar", "scene", "message"),
    [
        (FMCW, {}, 'is for a scene that has "dechirped": true'),
        (RADAR | {"sweep": "triangle"}, {}, 'an FMCW scene has "dechirped": true'),
        (FMCW | {"pulse_width_s": 2e-4}, {"dechirped": True}, "samples: 48 are more than the 40 that a sweep lasts"),
        (FMCW, {"dechirped": True, "transmitters": 5}, "cannot take turns"),
        (FMCW, {"dechirped": True, "if_hz": 1e4}, "dechirped samples have no IF"),
        (FMCW, {"dechirped": True, "second_time_around": True}, "only for the pulses of one transmitter"),
        (FMCW | ARRAY, {"dechirped": True, "channels": 3}, "transmitter_positions_m has 2 positions"),
        (RADAR, {"real": True}, "would overlap its mirror image"),
        (RADAR, {"channels": 2, "jammers": [{"jnr_db": 9, "angle_deg": 9}]}, "jammers[0].angle_deg: needs radar.el"),
    ],
)
def test_scenes_that_cannot_be(tmp_path, radar, scene, message):
    assert message in refusal("simulate", scene_file(tmp_path, radar, **scene), "-o", tmp_path / "c.h5")
