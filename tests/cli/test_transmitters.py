"""A transmitter axis makes the channels of a virtual array, wherever the file has it."""

import json

import h5py
import numpy as np
import pytest

from support import RADAR, noise, radarchain, refusal, write_capture, write_json

AXES = ["cpi", "transmitter", "channel", "pulse", "sample"]
CUBE = noise(2, 3, 4, 5, 40)
VIRTUAL = CUBE.reshape(2, 12, 5, 40)


def command(path, **settings):
    chain = {"radar": RADAR, "input": settings, "stages": [{"type": "square_law"}]}
    config, result = write_json(path.with_name("chain.json"), chain), path.with_name("result.h5")
    return "run", config, path, "-o", result, "--tap", "input", "--backend", "cpu"


def run(path, **settings):
    """The samples that the stages get, and the resolved input."""
    radarchain(*command(path, **settings))
    with h5py.File(path.with_name("result.h5")) as result:
        return result["stages/input"][...], json.loads(result.attrs["config"])["input"]


@pytest.mark.parametrize("order", [(0, 1, 2, 3, 4), (0, 3, 1, 2, 4), (4, 3, 2, 1, 0), (2, 0, 4, 1, 3)])
@pytest.mark.parametrize("chosen", [range(12), [1, 2, 3, 4, 5, 6, 7, 8, 9], [0, 1, 2, 3, 8, 9, 10, 11], [6]])
def test_any_order_of_axes_and_any_choice_of_channels(tmp_path, order, chosen):
    np.save(tmp_path / "c.npy", CUBE.transpose(order))
    samples, resolved = run(tmp_path / "c.npy", axes=[AXES[a] for a in order], channels=",".join(map(str, chosen)))
    assert np.array_equal(samples, VIRTUAL[:, list(chosen)])
    assert (resolved["transmitters"], resolved["receivers"]) == (3, 4)


def test_transmitters_as_consecutive_chirps_of_a_raw_file(tmp_path):
    CUBE.transpose(0, 3, 1, 2, 4).tofile(tmp_path / "c.bin")
    axes = ["cpi", "pulse", "transmitter", "channel", "sample"]
    assert np.array_equal(run(tmp_path / "c.bin", raw_type="float32", shape=[-1, 5, 3, 4, 40], axes=axes)[0], VIRTUAL)


@pytest.mark.parametrize("by_scales", [False, True])
def test_a_file_names_its_own_axes(tmp_path, by_scales):
    order = (3, 1, 0, 4, 2)
    with h5py.File(write_capture(tmp_path / "c.h5", CUBE.transpose(order)), "a") as file:
        for dimension, axis in zip(file["iq"].dims, order, strict=True):
            if by_scales:
                scale = file.create_dataset(AXES[axis], data=np.arange(CUBE.shape[axis]))
                scale.make_scale()
                dimension.attach_scale(scale)
            else:
                dimension.label = AXES[axis]
    assert np.array_equal(run(tmp_path / "c.h5")[0], VIRTUAL)


def test_a_channel_axis_is_divided_among_transmitters(tmp_path):
    path = write_capture(tmp_path / "c.h5", VIRTUAL)
    assert run(path, transmitters=3)[1]["receivers"] == 4
    assert run(path, receivers=6)[1]["transmitters"] == 2
    assert "5 transmitters by 3 receivers are not the 12 channels" in refusal(*command(path, transmitters=5))
    path = write_capture(path, CUBE)
    assert "is 2, but the transmitter axis has 3" in refusal(*command(path, axes=AXES, transmitters=2))
