"""`run` and `open` against the files that the command writes."""

import itertools

import h5py
import numpy as np
import pandas as pd
import pytest

import radarchain
from python_support import CFAR, MTD, PLOTS, POWER, RADAR, chain_of, echoes, same_rows
from sar_support import SATELLITE
from support import EXAMPLE_CHAIN, ROOT, noise, read


@pytest.fixture(scope="module")
def result(demo_capture):
    return radarchain.run(EXAMPLE_CHAIN, demo_capture, "cpu", ["input", "all"])


@pytest.mark.parametrize("table", ["plots", "detections", "truth"])
def test_tables_are_the_commands_byte_for_byte(result, demo_result, table):
    stored = read(demo_result, table)
    assert len(stored) and result.table(table).dtype == stored.dtype
    assert result.table(table).tobytes() == stored.tobytes()
    assert list(pd.DataFrame(result.table(table)).columns) == list(stored.dtype.names)


def test_cubes_have_the_files_values_coordinates_and_units(result, demo_result):
    cube = result["mtd"]
    assert cube.dims == ("cpi", "channel", "doppler", "range")
    with h5py.File(demo_result) as file:
        assert np.array_equal(cube, file["stages/mtd"]) and cube.quantity == file["stages/mtd"].attrs["quantity"]
        for name in "doppler", "range":
            assert np.array_equal(cube[name], file[name]) and cube[name].units == file[name].attrs["units"]
    strongest = result.plots[result.plots["snr_db"].argmax()]
    nearest = abs(
        cube.sel(cpi=strongest["cpi"], channel=0).sel(
            range=strongest["range_m"], doppler=strongest["doppler_hz"], method="nearest"
        )
    )
    assert nearest**2 == pytest.approx(strongest["power"], rel=1e-5) and nearest.time == strongest["time_s"]


def test_open_gives_what_run_gave(result, demo_result):
    stored = radarchain.open(demo_result)
    assert (stored.config, stored.device, stored.cube_names) == (result.config, result.device, result.cube_names)
    assert {name: rows.tobytes() for name, rows in stored.tables.items()} == {
        name: rows.tobytes() for name, rows in result.tables.items()
    }
    assert stored["mtd"][1, 0, ::-2, [3, 9]].identical(result["mtd"][1, 0, ::-2, [3, 9]])
    for name in result.cube_names:
        assert stored[name].identical(result[name])


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/released/*/result.h5")))
def test_released_results_open_with_todays_columns(result, path):
    old, plots = radarchain.open(path), read(path, "plots")
    assert old.plots.dtype == result.plots.dtype
    for column in plots.dtype.names:
        np.testing.assert_array_equal(old.plots[column], plots[column])
    assert np.array_equal(old["mtd"], read(path, "stages/mtd"))


def assert_stored_alike(config, source, path):
    result = radarchain.run(config, source, "cpu", "all")
    stored = radarchain.run(config, source, "cpu", "all", output=path)
    assert {name: rows.tobytes() for name, rows in stored.tables.items()} == {
        name: rows.tobytes() for name, rows in result.tables.items()
    }
    for name, mode in itertools.product(result.cube_names, range(result.modes)):
        assert stored.cube(name, mode).identical(result.cube(name, mode))
    return result


def test_beams_and_modes_keep_their_coordinates(tmp_path):
    stages = {"type": "beamform", "angles_deg": [-30, 0]}, MTD, POWER, CFAR, PLOTS
    config = chain_of(*stages) | {"radar": RADAR | {"prf_hz": [1000, 800], "element_spacing_m": 0.05}}
    cube = assert_stored_alike(config, echoes(5), tmp_path / "result.h5").cube("mtd", 1)
    assert cube.cpi.values.tolist() == [1, 3] and cube.doppler[0] == -400 and cube.angle.values.tolist() == [-30, 0]


def test_a_strips_blocks_keep_their_places(tmp_path):
    radar = SATELLITE | {"range_start_m": 5e4, "pulse_width_s": 1e-6, "doppler_centroid_hz": 0}
    config = {"radar": radar, "input": {"pulses_per_cpi": 256}, "stages": [{"type": "sar_focus"}]}
    image = assert_stored_alike(config, noise(600, 64), tmp_path / "result.h5")["sar_focus"]
    assert len(image.cpi) > 2
    assert np.array_equal(image.azimuth_offset, read(tmp_path / "result.h5", "azimuth_offset"))
    first, end = image.own_rows
    assert np.diff(image.azimuth_offset) == pytest.approx((end - first) * 7100 / 1250)


def test_a_table_is_a_source(tmp_path):
    times_s = 4.0 * np.arange(8)
    pd.DataFrame({"time_s": times_s, "range_m": 2e4 + 100 * times_s, "azimuth_deg": 90}).to_csv(tmp_path / "in.csv")
    tracks = assert_stored_alike(radarchain.examples / "track.json", tmp_path / "in.csv", tmp_path / "out.h5").tracks
    assert tracks["east_mps"][-1] == pytest.approx(100, abs=5)


def test_a_replay_takes_a_stored_cube(result, demo_result):
    assert same_rows(radarchain.run(EXAMPLE_CHAIN, demo_result, "cpu", replay_from="mtd").plots, result.plots)


def test_cubes_that_come_in_steps_are_joined(result, demo_capture, monkeypatch):
    monkeypatch.setattr(radarchain._run, "STEP_BYTES", 1)
    stepped = radarchain.run(EXAMPLE_CHAIN, demo_capture, "cpu", ["mtd"])
    assert stepped["mtd"].identical(result["mtd"]) and same_rows(stepped.plots, result.plots)
