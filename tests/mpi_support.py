"""Runs the program on several MPI ranks of this machine."""

import os
import subprocess

from support import PROGRAM

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1"]
MPIRUN += ["--mca", "btl", "self,vader", "--mca", "btl_vader_single_copy_mechanism", "none"]
# Open MPI does not free all that it allocates, and unloads the modules that would name the leaks.
MPI_ENV = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}


def mpirun(*words, status=0):
    command = [*MPIRUN, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | MPI_ENV, timeout=240, check=False)
    assert done.returncode == status, done.stderr
    return done


def on_ranks(count):
    return lambda *arguments, status=0: mpirun("-n", count, PROGRAM, *arguments, status=status)
