"""The manual's way from a TI capture to a point cloud, and the cloud's picture."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from support import PROGRAM, ROOT, radarchain, read, refusal, write_json

CHAIN = ROOT / "config" / "examples" / "ti-dca1000.json"
SCENE = json.loads((ROOT / "config" / "examples" / "fmcw-scene.json").read_text())
CPU = "--backend", "cpu"


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL))


def record(folder, gains=1, **changes):
    """What the card would write of the example's targets: chirp after chirp, and I I Q Q."""
    scene = write_json(folder / "scene.json", SCENE | {"radar": json.loads(CHAIN.read_text())["radar"]} | changes)
    radarchain("simulate", scene, "-o", folder / "scene.h5", *CPU)
    pairs = read(folder / "scene.h5", "iq")
    x = (pairs.view("i2").astype("f4").view("c8") * gains).transpose(0, 3, 1, 2, 4).reshape(-1, 2)
    np.hstack([x.real, x.imag]).round().astype("<i2").tofile(folder / "adc_data.bin")
    return folder / "adc_data.bin"


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cloud")
    radarchain("run", CHAIN, record(folder, cpis=2), "-o", folder / "result.h5", *CPU)
    return folder / "result.h5"


@pytest.mark.lengthy
def test_the_page_runs_as_written(tmp_path):
    record(tmp_path, cpis=2)
    (tmp_path / "config").symlink_to(ROOT / "config")
    environment = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", blocks("point-cloud.md", "sh")], cwd=tmp_path, env=environment, check=True)
    points, truth = (
        np.genfromtxt(tmp_path / "points.csv", delimiter=",", names=True),
        read(tmp_path / "scene.h5", "truth"),
    )
    angle, elevation = np.radians([truth["angle_deg"], truth["elevation_deg"]])
    places = [np.sin(angle) * np.cos(elevation), np.cos(angle) * np.cos(elevation), np.sin(elevation)]
    for name, place, within in zip(("x_m", "y_m", "z_m"), places, (0.02, 0.02, 0.06), strict=True):
        np.testing.assert_allclose(points[name] / truth["range_m"], place, atol=within)
    page = (tmp_path / "report.html").read_text()
    assert 'id="point-cloud-png">iVBOR' in page and (tmp_path / "points.png").exists()


def test_the_recipe_calibrates_a_board(tmp_path):
    gains = np.exp(0.2 * np.cos(np.arange(12)) + 1j * np.arange(12) ** 2).reshape(3, 4, 1, 1)
    reflector = record(tmp_path, gains, cpis=1, targets=[{"range_m": 4, "snr_db": 10}])
    radarchain("run", CHAIN, reflector, "-o", tmp_path / "result.h5", "--tap", "mtd", *CPU)
    subprocess.run([sys.executable, "-c", blocks("angles.md", "python")], cwd=tmp_path, check=True)
    setting = f'angle.calibration={{"file": "{tmp_path / "calibration.npy"}"}}'
    radarchain(
        "run",
        CHAIN,
        record(tmp_path, gains, cpis=1),
        "-o",
        tmp_path / "result.h5",
        "--set",
        setting,
        "--set",
        "cfar.pfa=1e-9",
        *CPU,
    )
    plots = read(tmp_path / "result.h5", "plots")
    np.testing.assert_allclose(plots["angle_deg"], [target["angle_deg"] for target in SCENE["targets"]], atol=1)
    assert not (plots["flags"] & 32).any()


def marks(result, *options):
    """The places of a picture's dots, as x + jy in pixels from the radar, with their brightness."""
    radarchain("plot", result, "-o", result.with_name("out.png"), *options)
    frame = np.asarray(Image.open(result.with_name("out.png")).convert("RGB")).astype(int)[65:638, 82:1170].sum(axis=2)
    labels, count = ndimage.label(ndimage.binary_fill_holes(frame < 600))
    rows, columns = np.transpose(ndimage.center_of_mass(labels > 0, labels, range(1, count + 1)))
    places = (columns - columns[-1] + 1j * (rows[-1] - rows))[:-1]  # the radar is lowest
    order = abs(places).argsort()
    return places[order], frame[rows.round().astype(int), columns.round().astype(int)][order]


def test_the_picture_is_from_above_and_to_scale(result):
    plots = read(result, "plots")
    plots = plots[plots["cpi"] == 1]
    true = plots["x_m"] + 1j * plots["y_m"]
    places, brightness = marks(result, "--cpi", 1)
    np.testing.assert_allclose(places, true * abs(places[-1] / true[-1]), atol=1)
    assert list(brightness.argsort()) == list(plots["range_rate_mps"].argsort())
    assert len(marks(result, "--cpi", 0, "--range-m", "5,15")[0]) == 2


def test_the_picture_refuses_what_it_cannot_draw(result):
    assert "has no CPI 2" in refusal("plot", result, "-o", result.with_name("out.png"), "--cpi", 2)
    assert "takes only --cpi" in refusal("plot", result, "-o", result.with_name("out.png"), "--cut")
