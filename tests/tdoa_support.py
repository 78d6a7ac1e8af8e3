"""Geometry for the tests of passive location, in NumPy."""

import numpy as np

C = 299792458.0
EARTH_RADIUS_M = 6371008.8


def places(table, prefix=""):
    names = ("x_m", "y_m") if "x_m" in table.dtype.names else ("latitude_deg", "longitude_deg")
    return np.stack([table[prefix + name] for name in names], axis=-1)


def unit_vectors(degrees):
    latitude, longitude = np.radians(np.asarray(degrees, float)).T
    return np.stack([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)], -1)


def ranges_m(emitters, stations, key="stations_m"):
    """From each emitter to each station."""
    if key == "stations_m":
        return np.linalg.norm(np.asarray(emitters, float)[:, None] - stations, axis=-1)
    chords = np.linalg.norm(unit_vectors(emitters)[:, None] - unit_vectors(stations), axis=-1)
    return 2 * EARTH_RADIUS_M * np.arcsin(chords / 2)


def inside_ellipse(fixes, offsets_m):
    """Offsets are east and north."""
    bearing, (east, north) = np.radians(fixes["bearing_deg"]), offsets_m.T
    along, across = east * np.sin(bearing) + north * np.cos(bearing), east * np.cos(bearing) - north * np.sin(bearing)
    return (along / fixes["major_m"]) ** 2 + (across / fixes["minor_m"]) ** 2 <= 1
