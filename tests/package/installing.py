"""What the tests of installed copies share."""

import os
import subprocess

import numpy as np

from support import ROOT, read


def output(*words, status=0, env=None, **options):
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | (env or {}), check=False, **options)
    assert done.returncode == status, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done.stdout + done.stderr


def make(*words):
    return output("make", f"BUILD={os.environ.get('BUILD', 'build')}", *words, cwd=ROOT)


def quick_build(tmp_path_factory):
    """The environment for building a clone. Tests that do so share their objects."""
    cache = str(tmp_path_factory.getbasetemp() / "ccache")
    return {"CC": "ccache cc", "CCACHE_DIR": cache, "CFLAGS": "-O0", "BUILD": "build", "MAKEFLAGS": ""}


def run_the_demo(prefix, folder):
    """In a folder of its own, with nothing but the installed copy."""
    program, examples = prefix / "bin" / "radarchain", prefix / "share" / "radarchain" / "examples"
    output(program, "simulate", examples / "scene.json", "-o", "capture.h5", cwd=folder)
    output(program, "run", examples / "chain.json", "capture.h5", "-o", "result.h5", "--tap", "all", cwd=folder)
    output(program, "report", "result.h5", "-o", "report.html", cwd=folder)
    plots, truth = read(folder / "result.h5", "plots"), read(folder / "result.h5", "truth")
    assert len(truth) > 0
    for target in truth:
        assert np.any((plots["cpi"] == target["cpi"]) & (abs(plots["range_m"] - target["range_m"]) < 75))
    assert "<html" in (folder / "report.html").read_text()
