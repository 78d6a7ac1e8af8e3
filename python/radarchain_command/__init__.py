"""Starts the `radarchain` program that lies beside this file. It is a package of its own so as not to load NumPy."""

import os
import signal
import sys

FOLDER = os.path.dirname(__file__)
HDF5_PLUGINS = os.path.join(FOLDER, "hdf5-plugins")  # like the fonts, only in a wheel that carries its libraries


def main() -> None:
    if os.path.isdir(HDF5_PLUGINS):
        os.environ["HDF5_PLUGIN_PATH"] = os.pathsep.join(filter(None, [HDF5_PLUGINS, os.getenv("HDF5_PLUGIN_PATH")]))
        os.environ["FONTCONFIG_FILE"] = os.path.join(FOLDER, "fonts", "fonts.conf")
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # which Python ignores, and the program would inherit so
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(FOLDER, "radarchain"), ["radarchain", *sys.argv[1:]])
