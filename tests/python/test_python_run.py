"""`run` and `open` against the files that the command writes."""

import h5py
import numpy as np
import pandas as pd
import pytest

import radarchain
from support import EXAMPLE_CHAIN, ROOT, read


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
