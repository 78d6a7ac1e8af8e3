"""How the package behaves in its user's process."""

import ctypes
import gc
import os
import re
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import radarchain
from python_support import POWER, chain_of, echoes, same_rows
from support import ROOT

IQ = echoes(6)


def python(script, folder):
    """In a new interpreter, which must end cleanly."""
    paths = os.pathsep.join(str(ROOT / name) for name in ("python", "tests", "tests/python"))
    command = [sys.executable, "-c", textwrap.dedent(script)]
    done = subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": paths}, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_errors_are_exceptions(tmp_path):
    with pytest.raises(radarchain.Error, match=r'stages\[0\]: unknown key "windw"; did you mean "window"'):
        radarchain.run(chain_of({"type": "mtd", "windw": "hann"}), IQ)
    with pytest.raises(radarchain.Error, match="absent.h5"):
        radarchain.open(tmp_path / "absent.h5")
    with pytest.raises(TypeError, match="expected samples that are numbers"):
        radarchain.run(chain_of(), IQ.real > 0)
    with pytest.raises(AttributeError, match="no table 'tracks'; it has detections, plots"):
        _ = radarchain.run(chain_of(), IQ, "cpu").tracks


def test_warnings_are_given_once_at_the_users_line():
    dead = IQ.copy()
    dead[:, 1] = 0
    with pytest.warns(radarchain.RadarWarning, match="channel 1") as given:
        result = radarchain.run(chain_of(), dead, "cpu")
    assert [(str(warning.message), warning.filename) for warning in given] == [(result.warnings[0], __file__)]


def test_progress_is_reported_and_drawn(capsys):
    reports = []
    radarchain.run(chain_of(), IQ, "cpu", batch=2, progress=lambda *counts: reports.append(counts))
    assert reports == [(2, 6), (4, 6), (6, 6)] and capsys.readouterr().err == ""
    radarchain.run(chain_of(), IQ, "cpu", batch=2, progress=True)
    assert "] 2/6" in capsys.readouterr().err


def test_ctrl_c_stops_a_run_and_leaves_no_file(tmp_path):
    """The signal comes from another thread, which can send it only if the run has let go of the GIL."""
    reports, handler = [], signal.getsignal(signal.SIGINT)

    def interrupt():
        while not reports:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    config = chain_of(input={"pulses_per_cpi": 16, "overlap_pulses": 15})
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        source = echoes(1, 1, 8000)[0, 0]
        radarchain.run(config, source, "cpu", batch=1, output=tmp_path / "r.h5", progress=lambda *n: reports.append(n))
    assert reports[-1][0] < reports[-1][1] and not list(tmp_path.iterdir())
    assert signal.getsignal(signal.SIGINT) is handler


def test_ctrl_c_interrupts_a_function_and_the_chain_goes_on():
    def slow(x, context):
        if context.cpi == 0:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(60)
            pytest.fail("it slept on")
        return abs(x)

    chain = radarchain.Chain(chain_of(POWER | {"function": slow}), "cpu")
    with pytest.raises(KeyboardInterrupt):
        chain.push(IQ[0])
    assert np.array_equal(chain.push(IQ[1])["square_law"].sel(cpi=1), abs(IQ[1]))


def test_threads_run_chains_at_once():
    sources = [echoes(seed=seed) for seed in range(6)]

    def plots(source):
        return radarchain.run(chain_of(), source, "cpu").plots

    with ThreadPoolExecutor(3) as pool:
        assert all(map(same_rows, pool.map(plots, sources), map(plots, sources)))


class Heap(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = [("counts", ctypes.c_size_t * 4), ("mapped", ctypes.c_size_t), ("fast", ctypes.c_size_t * 2)]
    _fields_ += [("used", ctypes.c_size_t), ("free", ctypes.c_size_t * 2)]


def test_pushes_leave_nothing_behind():
    libc = ctypes.CDLL(None)
    libc.mallinfo2.restype = Heap
    iq, config = echoes(1, 1, 4, 128), chain_of()
    config["stages"][1] = POWER | {"function": lambda x: abs(x) ** 2}
    chain = radarchain.Chain(config, "cpu", ["mtd"])

    def taken_after(pushes):
        for _ in range(pushes):
            assert len(chain.push(iq).plots)
        gc.collect()
        heap = libc.mallinfo2()
        return np.array([heap.used + heap.mapped, 16 * sys.getallocatedblocks()])

    before = taken_after(100)
    assert (taken_after(1000) - before < 8000).all()


@pytest.mark.parametrize("modules", ["h5py, radarchain", "radarchain, h5py"])
def test_h5py_and_forked_workers_share_the_process(tmp_path, modules):
    python(
        f"""
        import {modules}, multiprocessing
        from python_support import *
        def count(seed):
            return len(radarchain.run(chain_of(), echoes(seed=seed), "cpu").plots)
        with h5py.File("capture.h5", "w") as file:
            file["iq"] = echoes()
        with h5py.File("capture.h5") as file:
            result = radarchain.run(chain_of(), "capture.h5", "cpu", ["mtd"], output="result.h5")
            assert same_rows(h5py.File("result.h5")["plots"][...], result.plots) and file["iq"].shape
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.map(count, [1]) == [6]
        """,
        tmp_path,
    )


def test_a_write_that_fails_is_an_exception_and_no_crash_at_exit(tmp_path):
    python(
        """
        import numpy, pytest, radarchain, resource
        iq = numpy.random.default_rng(0).normal(size=(4, 32, 256, 2))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        with pytest.raises(radarchain.Error, match="result.h5"):
            radarchain.run({"stages": [{"type": "mti"}]}, iq, "cpu", output="result.h5")
        """,
        tmp_path,
    )
    assert not list(tmp_path.iterdir())


def test_the_manual_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL):
        exec(block, names)
