"""A radar processing chain, from echoes to tracks, on a GPU or the CPU.

>>> result = radarchain.run("chain.json", "capture.h5", taps=["mtd"])
>>> result.plots["range_m"], result["mtd"].sel(cpi=0, channel=0)
"""

from ._capture import Capture, simulate
from ._chain import Chain
from ._findings import Comparison, Probe, Score, compare, probe, score
from ._functions import Context
from ._library import PACKAGE, Error, RadarWarning, version
from ._proposal import Proposal, init
from ._result import Result, open
from ._run import run
from ._sweep import Curves, sweep

__version__ = version()
examples = PACKAGE / "examples"  # of chains and scenes
__all__ = [
    "Capture",
    "Chain",
    "Comparison",
    "Context",
    "Curves",
    "Error",
    "Probe",
    "Proposal",
    "RadarWarning",
    "Result",
    "Score",
    "compare",
    "examples",
    "init",
    "open",
    "probe",
    "run",
    "score",
    "simulate",
    "sweep",
]
