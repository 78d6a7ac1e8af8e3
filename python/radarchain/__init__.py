"""A radar processing chain, from echoes to tracks, on a GPU or the CPU.

>>> result = radarchain.run("chain.json", "capture.h5", taps=["mtd"])
>>> result.plots["range_m"], result["mtd"].sel(cpi=0, channel=0)
"""

from ._library import Error, RadarWarning, version
from ._result import Result, open
from ._run import run

__version__ = version()
__all__ = ["Error", "RadarWarning", "Result", "open", "run"]
