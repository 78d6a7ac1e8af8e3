"""Runs each C test in a process of its own, so that one report covers the whole suite and a crash spoils one test."""

import subprocess

import pytest

from support import UNIT_TESTS


@pytest.mark.parametrize("name", subprocess.check_output([UNIT_TESTS, "--list"], text=True).split())
def test_unit(name):
    done = subprocess.run([UNIT_TESTS, name], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    print(done.stdout)
    assert done.returncode == 0
    assert f"[       OK ] {name}" in done.stdout
