"""The Python package as users get it, in new virtual environments outside the checkout."""

import os
import re
import sys
from pathlib import Path

import pytest

from installing import make, output, quick_build
from support import EXAMPLE_CHAIN, PROGRAM, ROOT, noise, read, write_capture

README_EXAMPLE = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[0]
KEEP_RESULTS = """
import json
with open("chain.json", "w") as file:
    json.dump(chain, file)
result.plots.tofile("plots.bin")
"""
# What every Linux that runs NumPy has.
BASE_LIBRARIES = r"lib(c|m|dl|rt|pthread|resolv|mvec|gcc_s|stdc\+\+|z)\.so"


class Environment:
    def __init__(self, folder, *requirements, env=None):
        self.folder = folder
        output(sys.executable, "-m", "venv", "--without-pip", folder)
        self.python, self.command = folder / "bin" / "python", folder / "bin" / "radarchain"
        pip = sys.executable, "-m", "pip", "--python", self.python
        output(*pip, "install", "--no-compile", *requirements, cwd=folder, env=env)


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    make("wheel")
    (wheel,) = PROGRAM.parent.glob("radarchain-*-py3-none-manylinux*.whl")
    return Environment(tmp_path_factory.mktemp("wheel"), wheel, "h5py")


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """Of what is committed."""
    return Environment(tmp_path_factory.mktemp("git"), f"git+{ROOT.as_uri()}", env=quick_build(tmp_path_factory))


@pytest.fixture(autouse=True)
def nothing_of_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    for name in "PYTHONPATH", "RADARCHAIN_LIBRARY", "PYTHONDONTWRITEBYTECODE":
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_the_readmes_example_gives_the_commands_plots(source, request):
    installed = request.getfixturevalue(source)
    Path("no drivers").mkdir()
    env = {"OCL_ICD_VENDORS": os.path.abspath("no drivers")}
    output(installed.python, "-W", "error::UserWarning", "-c", README_EXAMPLE + KEEP_RESULTS, env=env)
    output(installed.command, "run", "chain.json", "capture.h5", "-o", "result.h5", env=env)
    plots = read("result.h5", "plots")
    assert len(plots) >= len(read("result.h5", "truth")) > 0
    assert Path("plots.bin").read_bytes() == plots.tobytes()
    assert list(installed.folder.glob("lib/*/site-packages/radarchain/py.typed"))


def test_the_wheel_carries_its_libraries_and_their_licences(from_wheel):
    (packages,) = from_wheel.folder.glob("lib/*/site-packages")
    plugin = next(packages.glob("radarchain_command/hdf5-plugins/*"))
    for binary in packages / "radarchain/libradarchain.so.0", packages / "radarchain_command/radarchain", plugin:
        for name, path in re.findall(r"(\S+) => (\S+)", output("ldd", binary)):
            assert path.startswith(str(packages)) or re.match(BASE_LIBRARIES, name), name
    assert "GNU" in next(packages.glob("radarchain-*/licenses/libfftw3-single*")).read_text()


@pytest.mark.parametrize("modules", ["h5py, radarchain", "radarchain, h5py"])
def test_the_wheel_finds_the_driver_and_its_plug_in_beside_h5py(from_wheel, modules):
    write_capture("capture.h5", noise(16, 128), compression="lzf")
    script = f"""
import {modules}
with h5py.File("capture.h5") as file:
    result = radarchain.run({{"stages": [{{"type": "square_law"}}]}}, "capture.h5", "opencl", output="result.h5")
    power = abs(file["iq"][...]) ** 2
with h5py.File("result.h5") as file:
    assert abs(file["stages/square_law"][0, 0] / power - 1).max() < 1e-5 and result.device != "CPU twins"
"""
    assert output(from_wheel.python, "-c", script, env={"HDF5_PLUGIN_PATH": os.getcwd()}) == ""


def test_the_wheels_command_has_its_plug_in_and_its_font(from_wheel):
    write_capture("capture.h5", noise(16, 512), compression="lzf")
    bare = {"HDF5_PLUGIN_PATH": os.getcwd(), "FONTCONFIG_PATH": os.getcwd()}
    job = "run", EXAMPLE_CHAIN, "capture.h5", "-o", "result.h5", "--tap", "mtd", "--backend", "cpu"
    output(from_wheel.command, *job, env=bare)
    chosen = output(from_wheel.command, "plot", "result.h5", "-o", "map.png", env=bare | {"FC_DEBUG": "1"})
    assert "radarchain_command/fonts" in chosen and "Fontconfig" not in chosen
