"""What a release wrote, every later one must read and reproduce."""

import h5py
import pytest

from support import ROOT, radarchain, read, relative_rms

RELEASES = pytest.mark.parametrize(
    "folder", sorted((ROOT / "tests" / "released").iterdir()), ids=lambda path: path.name
)


@RELEASES
def test_a_released_scene_gives_the_same_capture(folder, tmp_path):
    radarchain("simulate", folder / "scene.json", "-o", tmp_path / "c.h5")
    assert relative_rms(read(tmp_path / "c.h5", "iq"), read(folder / "capture.h5", "iq")) < 1e-6


@RELEASES
def test_a_released_result_opens_replays_and_is_reproduced(folder, tmp_path):
    released, again = folder / "result.h5", tmp_path / "again.h5"
    with h5py.File(released) as file:
        (tmp_path / "resolved.json").write_text(file.attrs["config"])
    for config in (folder / "chain.json", tmp_path / "resolved.json"):
        radarchain("run", config, folder / "capture.h5", "-o", again, "--tap", "all")
        assert "Note" not in radarchain("compare", again, released).stdout
        radarchain("run", config, released, "--from", "mti", "-o", again)
        radarchain("compare", again, released)
    radarchain("report", released, "-o", tmp_path / "report.html")
