"""Raw SAR echoes against their definition."""

import h5py
import numpy as np
import pytest

from sar_support import SATELLITE, C, echoes, scene_of, simulate, simulated
from support import radarchain, refusal, relative_rms, write_json

BACKENDS = ["cpu", "opencl"]
SINC = {"pattern": "sinc", "length_m": 150, "squint_deg": -1.6}
FLAT = {"pattern": "rectangular", "beamwidth_deg": 0.01}
FAST = SATELLITE | {"carrier_hz": 35e9, "sample_rate_hz": 3e8, "bandwidth_hz": 2.5e8, "pulse_width_s": 3e-6}


def crowd(radar, antenna, pulses, samples, count):
    """Scatterers all over a strip and beyond each of its edges."""
    random = np.random.default_rng(1)
    places = zip(random.uniform(-20, pulses + 20, count), random.uniform(-300, samples + 20, count), strict=True)
    scene = scene_of(radar, antenna, pulses, samples, places)
    for scatterer in scene["scatterers"]:
        scatterer |= {"snr_db": random.uniform(-10, 10), "phase_deg": random.uniform(-180, 180)}
    return scene


@pytest.mark.parametrize(
    "scene",
    [
        crowd(SATELLITE, SINC, 24, 333, 300),
        crowd(SATELLITE | {"sweep": "down"}, FLAT, 60, 300, 40),
        crowd(SATELLITE | {"pulse_width_s": 2e-7}, SINC, 20, 50, 100),
        crowd(FAST, FLAT | {"squint_deg": 40}, 20, 5000, 30),
    ],
    ids=["sinc", "rectangular", "pulse within a run", "Ka band, 40 degrees, two tiles"],
)
def test_echoes_at_1000_km_match_a_float64_sum(tmp_path, scene):
    expected = echoes(scene)
    for backend in BACKENDS:
        assert relative_rms(simulated(tmp_path, scene, "--backend", backend), expected) < 1e-4


def test_noise_and_codes_depend_on_neither_batches_nor_backend(tmp_path):
    scene = crowd(SATELLITE, FLAT, 60, 300, 40) | {"noise_power": 100, "seed": 3}
    made = {backend: simulated(tmp_path, scene, "--backend", backend) for backend in BACKENDS}
    assert relative_rms(made["opencl"], made["cpu"]) < 1e-4
    assert np.mean(abs(made["cpu"] - 10 * echoes(scene)) ** 2) == pytest.approx(100, rel=0.03)
    for backend in BACKENDS:
        assert np.array_equal(simulated(tmp_path, scene, "--backend", backend, "--batch", 7), made[backend])
    codes = simulated(tmp_path, scene | {"adc_bits": 7}, "--backend", "cpu", "--batch", 7)
    assert np.array_equal(codes["r"], np.clip(np.rint(made["cpu"].real), -64, 63))


def test_each_pixel_of_an_image_is_a_scatterer(tmp_path):
    pixels = np.array([[1, 0, 2j], [0, -0.5, 0]])
    with h5py.File(tmp_path / "ground.h5", "w") as file:
        file["ground"] = pixels
    image = {"file": "ground.h5", "range_m": 1e6 + 50, "azimuth_m": 30, "range_step_m": 21, "azimuth_step_m": 150}
    scene = scene_of(SATELLITE, FLAT, 50, 300, [])
    listed = [
        {"range_m": 1e6 + 50 + 21 * c, "azimuth_m": 30 + 150 * r}
        | {"snr_db": 6 + 20 * np.log10(abs(pixels[r, c])), "phase_deg": np.angle(pixels[r, c], deg=True)}
        for r, c in np.argwhere(pixels)
    ]
    expected = echoes(scene | {"scatterers": listed})
    assert relative_rms(simulated(tmp_path, scene | {"image": image | {"snr_db": 6}}), expected) < 1e-4
    rough = simulated(tmp_path, scene | {"image": image | {"snr_db": 6, "speckle": True}})
    assert relative_rms(rough, expected) > 0.3
    assert np.linalg.norm(rough) == pytest.approx(np.linalg.norm(expected), rel=0.05)


def test_the_capture_describes_its_beam(tmp_path):
    with h5py.File(simulate(tmp_path, scene_of(SATELLITE, SINC, 4, 8, []))) as file:
        squint = np.radians(-1.6)
        assert file.attrs["doppler_centroid_hz"] == pytest.approx(2 * 7100 * 5.3e9 / C * np.sin(squint))
        assert file.attrs["doppler_bandwidth_hz"] == pytest.approx(0.886 * 2 * 7100 / 150 * np.cos(squint))


def test_unseen_scatterers_and_an_aliased_beam_are_named(tmp_path):
    scene = scene_of(SATELLITE, SINC | {"length_m": 5}, 4, 8, [(2, 4), (2, 40), (5000, 4)])
    done = radarchain("simulate", write_json(tmp_path / "scene.json", scene), "-o", tmp_path / "capture.h5")
    assert "2 of 3 scatterers lie outside" in done.stderr
    assert "more than the PRF" in done.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"antenna": {}}, 'antenna: give either "beamwidth_deg" or "length_m"'),
        ({"antenna": {"beamwidth_deg": 30, "squint_deg": 80}}, "reaches the line of flight"),
        ({"radar": SATELLITE | {"doppler_centroid_hz": 5}}, "follow from its antenna"),
        ({"radar": {"carrier_hz": 1e9, "prf_hz": 1}}, "needs radar.platform_speed_mps"),
        ({"scatterers": [{"range_m": 5}]}, "scatterers[0]"),
        ({"targets": []}, 'unknown key "targets"'),
        ({"image": {"file": "no.h5", "range_m": 1, "azimuth_m": 0, "range_step_m": 1, "azimuth_step_m": 1}}, "no.h5"),
    ],
)
def test_faults_in_a_scene(tmp_path, change, message):
    scene = write_json(tmp_path / "scene.json", scene_of(SATELLITE, SINC, 4, 8, []) | change)
    assert message in refusal("simulate", scene, "-o", tmp_path / "capture.h5")
    assert not (tmp_path / "capture.h5").exists()
