"""Draws the README's picture: the example scanning radar, from its raw echoes to its tracks.

Usage: readme_picture.py docs/echoes-to-tracks.png
"""

import sys
from typing import Any

import numpy as np
from matplotlib import pyplot, ticker
from PIL import Image

import radarchain

SCENE = radarchain.examples / "scan-scene.json"
SCAN, TARGET = 6, 7  # an aircraft that flies through the rain
COVER_M, GROUND = 52e3, "#101426"


def draw_echoes(ax: Any, capture: radarchain.Capture, result: radarchain.Result, ranges_m: Any) -> None:
    cpis = result.cpis[result.cpis["scan"] == SCAN]
    power_db = 10 * np.log10(np.mean(abs(capture.iq[cpis["cpi"], 0]) ** 2, axis=1))
    azimuth = np.radians(np.append(cpis["azimuth_deg"], cpis["azimuth_deg"][0] + 360))[:, None]
    east_m, north_m, noise_db = ranges_m * np.sin(azimuth), ranges_m * np.cos(azimuth), np.percentile(power_db, 10)
    ax.pcolormesh(east_m, north_m, power_db[:, :-1], vmin=noise_db, vmax=noise_db + 30)


def draw_plan(ax: Any, title: str) -> None:
    cover = (-COVER_M, COVER_M)
    ax.set(title=title, xlim=cover, ylim=cover, xlabel="east (km)", ylabel="north (km)", facecolor=GROUND)
    ax.set_aspect("equal", adjustable="box")
    ax.yaxis.set_major_formatter(ticker.FuncFormatter(lambda metres, _: f"{metres / 1000:g}"))


def strongest_plot(result: radarchain.Result) -> Any:
    """Of that aircraft."""
    passes = result.truth[result.truth["target"] == TARGET]
    gaps = [abs(result.plots[column][:, None] - passes[column]) for column in ("cpi", "range_m")]
    own = result.plots[np.any((gaps[0] <= 1) & (gaps[1] < 150), axis=1)]
    return own[own["snr_db"].argmax()]


def main(path: str) -> None:
    capture = radarchain.simulate(SCENE)
    config = radarchain.init(capture)
    result = radarchain.run(config, capture)
    plot = strongest_plot(result)
    one = config | {"input": config["input"] | {"cpis": plot["cpi"]}}
    look = radarchain.run(one, capture, taps=["mtd"], stop_after="mtd")

    figure, (echoes, doppler, tracks) = pyplot.subplots(1, 3, figsize=(12, 4.2), layout="constrained")
    draw_echoes(echoes, capture, result, look.cube("mtd", 0)["range"].values)
    draw_plan(echoes, "Raw echoes of one scan: ground and rain")
    look.plot("mtd", doppler, marks=False)
    doppler.images[0].colorbar.remove()
    doppler.scatter(plot["range_m"], plot["doppler_hz"], 900, "none", edgecolors="white")
    doppler.set(title="One beam, filtered: an aircraft in the rain", xlabel="range (km)", box_aspect=1)
    result.plot("tracks", tracks, marks=False, color="#fde725")
    draw_plan(tracks, "Tracks of the aircraft")
    for label in list(tracks.texts):
        label.remove()
    for ax in echoes, doppler, tracks:
        ax.xaxis.set_major_formatter(ticker.FuncFormatter(lambda metres, _: f"{metres / 1000:g}"))
    figure.savefig(path, dpi=100)
    Image.open(path).convert("RGB").quantize(128).save(path, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
