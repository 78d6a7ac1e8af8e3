"""The package is imported from python/, with the library that was built beside the program."""

import os

from support import PROGRAM

os.environ["RADARCHAIN_LIBRARY"] = str(PROGRAM.with_name("libradarchain.so.0"))
