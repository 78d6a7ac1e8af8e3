"""What pyproject.toml cannot say: `make` builds the C library and the program, which the packages carry."""

import os
import re
import sysconfig
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

BUILD = os.environ.get("BUILD", "build")


class BuildWithMake(build_py):  # type: ignore[misc]
    def run(self) -> None:
        super().run()
        packages = "python" if self.editable_mode else self.build_lib
        self.spawn(["make", f"-j{len(os.sched_getaffinity(0))}", "python-binaries", f"PYTHON_PACKAGES={packages}"])


setup(
    version=re.findall(r'RADARCHAIN_VERSION "(.*)"', Path("pipeline/base/version.h").read_text())[0],
    cmdclass={"build_py": BuildWithMake},
    options={
        "build": {"build_base": f"{BUILD}/setuptools"},
        "bdist_wheel": {"plat_name": sysconfig.get_platform()},  # for any Python, since the binding is ctypes
    },
)
