"""A signal ends a command wherever it is, and leaves no partial file."""

import os
import shutil
import signal
import subprocess
import time

import h5py
import pytest

from bench.one_machine import MPIRUN
from mpi_support import MPI_ENV
from support import EXAMPLE_CHAIN, EXAMPLE_SCENE, PROGRAM, RADAR

PATIENCE_S = 60


@pytest.fixture
def folder(tmp_path):
    """For outputs. It must be empty when the test ends."""
    (tmp_path / "out").mkdir()
    yield tmp_path / "out"
    assert not list((tmp_path / "out").iterdir())


@pytest.fixture
def endless_run(tmp_path, folder):
    with h5py.File(tmp_path / "c.h5", "w") as file:
        file.create_dataset("iq", (10**6, 66, 1024), "c8", chunks=(1, 66, 1024))
        file.attrs.update(RADAR)
    outputs = ["-o", folder / "r.h5", "--csv", folder / "r.csv", "--trace", folder / "r.json"]
    return [PROGRAM, "run", EXAMPLE_CHAIN, tmp_path / "c.h5", *outputs, "--set", "cfar.calibration=textbook"]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def start():
    started = []

    def start(command, hang_up=signal.SIG_DFL, **options):
        options |= {"stderr": subprocess.PIPE, "preexec_fn": lambda: signal.signal(signal.SIGHUP, hang_up)}
        started.append(subprocess.Popen(command, text=True, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def assert_ends(process, number):
    process.send_signal(number)
    assert "interrupted" in process.communicate(timeout=PATIENCE_S)[1]
    assert process.returncode == 2


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_run(start, endless_run, folder, number, backend):
    process = start([*endless_run, "--backend", backend])
    wait_until(lambda: any(folder.iterdir()))
    assert_ends(process, number)


def test_a_simulation(start, folder):
    command = [PROGRAM, "simulate", EXAMPLE_SCENE, "-o", folder / "c.h5", "--set", "cpis=5000", "--backend", "cpu"]
    process = start(command)
    wait_until(lambda: any(folder.iterdir()))
    assert_ends(process, signal.SIGHUP)


def test_a_command_that_is_stuck_in_opening(start, folder, tmp_path):
    os.mkfifo(tmp_path / "chain.json")
    process = start([PROGRAM, "run", tmp_path / "chain.json", "c.h5", "-o", folder / "r.h5"])
    with open(tmp_path / "chain.json", "w"):
        assert_ends(process, signal.SIGINT)


def test_a_closed_pipe_for_messages_does_not_cost_the_result(demo_capture, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    with h5py.File(shutil.copy(demo_capture, tmp_path / "c.h5"), "r+") as file:
        file["iq"][1, 0, 0, 0] = float("nan")  # warned of while the result is being written
    command = [PROGRAM, "run", EXAMPLE_CHAIN, tmp_path / "c.h5", "-o", tmp_path / "r.h5", "--backend", "cpu"]
    assert subprocess.run(command, stdout=writing, stderr=writing).returncode == -signal.SIGPIPE
    os.close(writing)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.h5", "r.h5"]


def test_a_run_under_nohup_goes_on(start, endless_run, folder):
    process = start([*endless_run, "--backend", "cpu", "--batch", "1"], signal.SIG_IGN)
    wait_until(lambda: any(folder.glob("r.json*")))
    process.send_signal(signal.SIGHUP)
    (trace,) = folder.glob("r.json*")
    size = trace.stat().st_size
    wait_until(lambda: trace.stat().st_size > size + 50_000)
    assert_ends(process, signal.SIGTERM)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_launcher(start, endless_run, folder, number):
    job = start([*MPIRUN, "-n", "3", *endless_run, "--backend", "cpu"], env=os.environ | MPI_ENV)
    wait_until(lambda: len(list(folder.iterdir())) == 3)
    job.send_signal(number)
    assert job.wait(PATIENCE_S) != 0
    wait_until(lambda: not any(folder.iterdir()))


def test_only_rank_0_reports_an_interruption(start, endless_run, folder, tmp_path):
    """After an error the launcher signals any rank that is slow to exit, which must not name a second cause."""
    command = [*endless_run, "--backend", "cpu"]
    noted = ["sh", "-c", 'echo $$ >"$0/pid"; exec "$@" 2>"$0/messages"', tmp_path]
    job = start([*MPIRUN, "-n", "1", *command, ":", "-n", "1", *noted, *command], env=os.environ | MPI_ENV)
    wait_until(lambda: len(list(folder.iterdir())) == 3)
    os.kill(int((tmp_path / "pid").read_text()), signal.SIGTERM)
    assert job.communicate(timeout=PATIENCE_S)[1].count("radarchain: interrupted") == 1
    assert job.returncode == 2
    assert "interrupted" not in (tmp_path / "messages").read_text()
