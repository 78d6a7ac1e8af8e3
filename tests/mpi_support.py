"""Runs the program on several MPI ranks of this machine."""

import os
import subprocess

from bench.one_machine import MPIRUN, OPEN_MPI
from support import PROGRAM

# Open MPI does not free all that it allocates, and unloads the modules that would name the leaks.
MPI_ENV = OPEN_MPI | {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}


def mpirun(*words, status=0):
    command = [*MPIRUN, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | MPI_ENV, timeout=240, check=False)
    assert done.returncode == status, done.stderr
    return done


def on_ranks(count):
    return lambda *arguments, status=0: mpirun("-n", count, PROGRAM, *arguments, status=status)
