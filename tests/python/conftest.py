"""The package is imported from python/, with the library that was built beside the program."""

import os
import signal

from support import PROGRAM

os.environ["RADARCHAIN_LIBRARY"] = str(PROGRAM.with_name("libradarchain.so.0"))

# A shell starts background jobs with Ctrl-C ignored, and Python then leaves it so.
signal.signal(signal.SIGINT, signal.default_int_handler)
