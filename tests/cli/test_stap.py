"""Adaptive beams: what they cancel, what they keep, and what the stages after them make of it."""

import json

import numpy as np
import pytest

from stap_support import (
    ARRAY,
    COMPRESS,
    DETECT,
    MTD,
    WAVELENGTH_M,
    background,
    beams,
    decibels,
    echo,
    files,
    run,
    stap,
    steering,
)
from support import PATHS, noise, radarchain, read, refusal, relative_rms

# Snapshots of 5 to 8 values share one OpenCL program.
SHAPE = (8, 16, 500)
CPU = PATHS["cpu"]
ZERO_ROW = 8


def power_db(cells):
    return decibels(np.mean(np.abs(cells) ** 2))


def fixed(angle_deg):
    return {"type": "beamform", "angles_deg": angle_deg}


@pytest.mark.parametrize("path", ["cpu", "fused"])
@pytest.mark.parametrize("level_db", [20, 60, 90])
def test_jammers_are_cancelled_as_the_true_covariance_would_cancel_them(tmp_path, level_db, path):
    jammers = [(-30, level_db), (24, level_db - 10)]
    covariance = np.eye(8) + sum(10 ** (db / 10) * np.outer(steering(a, 8), steering(a, 8).conj()) for a, db in jammers)
    look = steering(10, 8) / np.sqrt(8)
    best_db = decibels(np.vdot(look, np.linalg.solve(covariance, look)).real)
    samples = background(SHAPE, jammers) + echo(SHAPE, 200, 3, 10, 45)
    stages = [COMPRESS, MTD | {"window": "none"}, stap(10)]
    (beam,) = beams(tmp_path, samples, stages, *PATHS[path])
    floor_db = power_db(beam[:ZERO_ROW, :400])
    assert floor_db == pytest.approx(0, abs=0.3)
    assert power_db(beam[ZERO_ROW + 3, 200]) - floor_db == pytest.approx(45 + best_db, abs=0.4)


@pytest.mark.parametrize("path", ["cpu", "fused"])
def test_all_channels_but_one_can_go_to_jammers(tmp_path, path):
    samples = background((5, 4, 500), [(-55, 50), (-25, 50), (24, 50), (50, 50)])
    assert power_db(beams(tmp_path, samples, [MTD, stap(0)], *PATHS[path])) == pytest.approx(0, abs=0.3)


@pytest.mark.parametrize("snr_db", [30, 50, 80])
@pytest.mark.parametrize("angle_deg, gain_error", [(10, 0), (13, 0), (10, 0.1)])
def test_a_strong_target_nulls_neither_itself_nor_a_weak_one_in_its_row(tmp_path, snr_db, angle_deg, gain_error):
    """The strong one's range sidelobes cover a third of the row."""
    gains = 1 + gain_error * noise(8, 1, 1, seed=3)
    targets = gains * (echo(SHAPE, 120.3, 3.3, angle_deg, snr_db) + echo(SHAPE, 380, 3, angle_deg, 30))
    (wanted,) = beams(tmp_path, targets, [COMPRESS, MTD, fixed(10)], *CPU)
    (beam,) = beams(tmp_path, gains * background(SHAPE, [(-30, 50)]) + targets, [COMPRESS, MTD, stap(10)], *CPU)
    for cell in (ZERO_ROW + 3, 120), (ZERO_ROW + 3, 380):
        assert power_db(beam[cell]) == pytest.approx(power_db(wanted[cell]), abs=1)


def test_cells_within_the_guard_do_not_train(tmp_path):
    """An echo in a sidelobe is nulled by a like one, unless that is within the guard."""
    samples = background((8, 1, 512))
    samples[:, 0, [200, 260]] += 1000 * steering(32, 8)[:, None]
    sidelobe_db = power_db(1000 * np.vdot(steering(10, 8), steering(32, 8)) / np.sqrt(8))
    near, far = (beams(tmp_path, samples, [MTD, stap(10, guard=guard)], *CPU)[0, 0, 200] for guard in (60, 30))
    assert power_db(near) == pytest.approx(sidelobe_db, abs=2)
    assert power_db(far) < sidelobe_db - 30


def test_near_training_follows_interference_that_moves_along_the_row(tmp_path):
    shape = (8, 2, 2048)
    phases = np.exp(1j * np.pi * np.arange(8)[:, None, None] * np.linspace(0.35, 1.65, 2048))
    samples = background(shape) + 70 * noise(1, 2, 2048, seed=1) * phases
    whole, near = (power_db(beams(tmp_path, samples, [MTD, stap(0, **more)], *CPU)) for more in ({}, {"train": 64}))
    assert near < 4 and whole > 15


def test_loading_spares_what_is_weaker(tmp_path):
    samples = background(SHAPE, [(32, 10)])
    loaded = beams(tmp_path, samples, [MTD, stap(10, loading_db=60, window="hamming")], *CPU)
    assert relative_rms(loaded, beams(tmp_path, samples, [MTD, fixed(10) | {"window": "hamming"}], *CPU)) < 1e-3


def test_neighbouring_rows_cancel_a_moving_platforms_clutter(tmp_path):
    """Each patch of ground has a Doppler in proportion to the sine of its angle."""
    shape = channels, pulses, cells = 4, 16, 600
    sines = np.linspace(-1, 1, 64)
    patches = np.exp(1j * np.pi * sines * (np.arange(channels)[:, None, None] + np.arange(pulses)[:, None]))
    samples = background(shape) + patches @ (9 * noise(64, cells, seed=1))
    samples[..., 300] += 30 * np.exp(2j * np.pi * 3 * np.arange(pulses) / pulses)

    def snr_db(neighbours):
        row = beams(tmp_path, samples, [MTD, stap(0, neighbours=neighbours)], *CPU)[0, ZERO_ROW + 3]
        return power_db(row[300]) - power_db(row[:280])

    clear_db = decibels(30**2 * channels * pulses) - 1.5  # the window's loss
    assert clear_db > snr_db(1) > max(clear_db - 3, snr_db(0) + 2)


def test_neighbouring_rows_leave_a_clear_beam_as_it_was(tmp_path):
    shape = (2, 8, 4000)
    samples, mtd = background(shape), MTD | {"fft_size": 16}
    beam = beams(tmp_path, samples, [mtd, stap(10, neighbours=1)], *CPU)
    assert relative_rms(beam, beams(tmp_path, samples, [mtd, fixed(10)], *CPU)) < 0.04


@pytest.mark.parametrize("path", ["cpu", "fused"])
@pytest.mark.parametrize(
    "fault", ["a dead channel", "an empty channel", "a copied channel", "no noise", "nothing", "tiny", "huge"]
)
def test_degenerate_data_keep_their_target(tmp_path, fault, path):
    scale = {"nothing": 0, "tiny": 1e-9, "huge": 1e9}.get(fault, 1)
    samples = (fault != "no noise") * background(SHAPE, [(-30, 40)]) + echo(SHAPE, 200, 3, 0, 40)
    if fault.endswith("channel"):
        samples[5] = samples[4] * ("copied" in fault)
        samples[5] += 0.01 * noise(*SHAPE[1:], seed=5) * ("dead" in fault)
    (beam,) = beams(tmp_path, scale * samples, [COMPRESS, MTD, stap(0)], *PATHS[path])
    assert np.abs(beam).max() == np.abs(beam)[ZERO_ROW + 3, 200] == pytest.approx(scale * 100 * 0.84, rel=0.2)
    assert np.median(np.abs(beam)) <= 1.2 * scale


@pytest.mark.parametrize("path", ["cpu", "fused"])
def test_each_target_is_one_plot_with_its_beams_angle(tmp_path, path):
    """Two share a cell, one is between beams, and one shares its cell with far stronger clutter in another beam."""
    targets = [(60, -5, -28, 26), (100, -2, -14, 27), (100, -2, 28, 26), (250, 3, 19, 60), (380, 6, 14, 26)]
    clutter = steering(0, 8)[:, None, None] * np.exp(-2j * np.pi * 5 / 16 * np.arange(16))[:, None] * noise(500, seed=4)
    samples = background(SHAPE, [(55, 55)]) + 20 * clutter + sum(echo(SHAPE, *target) for target in targets)
    stages = [COMPRESS, MTD, stap([-28, -14, 0, 14, 28]), *DETECT]
    plots = np.sort(read(run(tmp_path, samples, stages, *PATHS[path]), "plots"), order=["range_bin", "angle_deg"])
    assert plots[["range_bin", "doppler_bin"]].tolist() == [target[:2] for target in targets]
    assert plots["angle_deg"].tolist() == [-28, -14, 28, 14, 14]
    gains = np.array(
        [np.vdot(steering(p["angle_deg"], 8), steering(t[2], 8)) / 8 for p, t in zip(plots, targets, strict=True)]
    )
    expected_db = np.array(targets)[:, 3] + decibels(np.abs(gains) ** 2) - 1.5  # the window's loss
    assert plots["snr_db"] == pytest.approx(expected_db, abs=1.5)
    lost = radarchain(
        "probe", *files(tmp_path, samples, stages), "--range-bin", 250, "--doppler-bin", 3, "--channel", 4
    )
    assert "is stronger in the beam at 14 degrees" in lost.stdout


def test_results_do_not_depend_on_the_batch_and_the_tools_follow_them(tmp_path):
    shape = (3, *SHAPE)
    samples = background(shape, [(-30, 60)]) + echo(shape, 200, 3, 10, 30)
    stages = [COMPRESS, MTD, stap([-5, 10]), *DETECT]
    for path in CPU, PATHS["fused"]:
        one, all_ = (
            read(run(tmp_path, samples, stages, "--tap", "stap", "--batch", batch, *path), "stages/stap")
            for batch in (1, 3)
        )
        assert one.tobytes() == all_.tobytes()
    chain, capture = files(tmp_path, samples, stages)
    radarchain("compare", chain, capture)
    plot = next(plot for plot in read(tmp_path / "result.h5", "plots") if plot["channel"] == 1)
    at = ["--range-m", plot["range_m"], "--doppler-hz", plot["doppler_hz"], "--channel", 1]
    assert "reported: its plot" in radarchain("probe", chain, capture, *at, *CPU).stdout
    radarchain("plot", tmp_path / "result.h5", "-o", tmp_path / "map.png", "--stage", "stap", "--channel", 1)


def test_a_stored_cube_can_be_adapted_again(tmp_path):
    samples, stages = background(SHAPE, [(-30, 40)]), [COMPRESS, MTD, stap(10)]
    result = run(tmp_path, samples, stages, "--tap", "mtd", "--tap", "stap", *CPU)
    radarchain("run", tmp_path / "chain.json", result, "--from", "mtd", "-o", tmp_path / "again.h5", *CPU)
    assert np.array_equal(read(tmp_path / "again.h5", "stages/stap"), read(result, "stages/stap"))


@pytest.mark.parametrize("invert", [False, True])
def test_steering_follows_a_mover_from_one_transmitter_to_the_next(tmp_path, invert):
    """An FMCW beat's phase is that of its delay, which is less at the elements that are nearer the target."""
    transmitters, receivers, sweeps, samples = 2, 4, 16, 256
    radar = ARRAY | {"pulse_width_s": 128e-6, "transmitter_step_s": 0.4 / ARRAY["prf_hz"], "range_start_m": 0}
    element = np.arange(transmitters * receivers).reshape(transmitters, receivers, 1, 1)
    time = np.arange(sweeps)[:, None] + 0.4 * (element // receivers)  # in PRIs
    path_turns = -element * np.sin(np.radians(20)) / 2 - 6 / sweeps * time
    beats = np.exp(2j * np.pi * (path_turns + 50 * np.arange(samples) / samples))
    beats = 3 * beats + background(beats.shape, seed=1)
    stages = [{"type": "range_fft", "window": "none"}, MTD | {"window": "none"}, stap([-20, 20])]
    settings = {"axes": ["transmitter", "channel", "pulse", "sample"], "invert_doppler": invert}
    cells = beams(tmp_path, beats, stages, *CPU, radar=radar, input=settings)[:, ZERO_ROW + (-6 if invert else 6), 50]
    assert power_db(cells[1]) == pytest.approx(decibels(9 * beats.size), abs=0.2)
    assert power_db(cells[0]) < power_db(cells[1]) - 12


def test_a_sparse_array_is_steered_by_its_positions(tmp_path):
    places = np.array([0, 1, 4, 6, 9])
    shape = (10, *SHAPE[1:])
    samples = (background(shape, [(-35, 40)]) + echo(shape, 200, 3, 12, 43))[places]
    radar = ARRAY | {"element_positions_m": places * WAVELENGTH_M / 2}
    del radar["element_spacing_m"]
    (beam,) = beams(tmp_path, samples, [COMPRESS, MTD | {"window": "none"}, stap(12)], *CPU, radar=radar)
    kept = 1 - abs(np.vdot(steering(12, 10)[places], steering(-35, 10)[places]) / 5) ** 2
    assert power_db(beam[ZERO_ROW + 3, 200]) == pytest.approx(40 + decibels(kept), abs=0.3)


def narrow_jammer(shape):
    """A fifth of the band, which is not the spectrum of the noise that is left."""
    spectrum = noise(*shape[:-3], 1, *shape[-2:], seed=2) * (np.abs(np.fft.fftfreq(shape[-1])) < 0.1)
    return steering(-30, shape[-3])[:, None, None] * 300 * np.fft.ifft(spectrum, norm="ortho")


@pytest.mark.lengthy
@pytest.mark.parametrize("jamming", ["none", "barrage", "narrow"])
def test_cfar_holds_its_rate(tmp_path, jamming):
    """Each count is of 512 alarms, which alone scatter by 5% or more."""
    shape = (8, 4, 32, 1000)
    samples = background(shape, [(-30, 55), (40, 40)] if jamming == "barrage" else [])
    chain, capture = files(tmp_path, samples + narrow_jammer(shape) if jamming == "narrow" else samples, [])
    config = json.loads(chain.read_text())
    for training in {}, {"train": 24}, {"neighbours": 1}:
        cfar = {"type": "cfar", "method": "ca", "pfa": 2e-3}
        chain.write_text(json.dumps(config | {"stages": [COMPRESS, MTD, stap(10, **training), DETECT[0], cfar]}))
        radarchain("run", chain, capture, "-o", tmp_path / "r.h5", *CPU)
        assert len(read(tmp_path / "r.h5", "detections")) == pytest.approx(512, rel=0.25), training


@pytest.mark.parametrize(
    "shape, stages, message",
    [
        ((8, 4, 500), [MTD, stap(0, train=15)], "stages[1].train: 15 training cells are too few for 8 weights"),
        ((8, 4, 39), [MTD, stap(0)], 'too few training cells: 8 weights need at least 16, but "mtd" gives rows of 39'),
        ((8, 4, 60), [MTD, stap(0, neighbours=1)], "24 weights need at least 48"),
        ((8, 4, 500), [MTD, stap(0, guard=250)], "a block and its guard take 500"),
        ((8, 4, 500), [MTD, stap(0, train=490)], "a row has only 452 cells beyond the guard"),
        ((8, 4, 500), [stap(0)], "needs Doppler bins"),
        ((1, 4, 500), [MTD, stap(0)], 'is given 1; if the input has an axis of them, name it "channel"'),
        ((65, 1, 500), [MTD, stap(0)], "adapts at most 64 channels"),
        ((22, 4, 500), [MTD, stap(0, neighbours=1)], "need 66 weights"),
        ((2, 4, 500), [MTD, stap(0, neighbours=2)], "span 5 Doppler bins"),
        ((8, 4, 500), [fixed([0, 10]), MTD, stap(0)], '"beamform" has formed beams'),
        ((8, 4, 500), [MTD, stap(0), *DETECT, {"type": "angle"}], "would measure the interference"),
        ((8, 4, 500), [MTD, {"type": "stap"}], "angles_deg"),
    ],
)
def test_refusals(tmp_path, shape, stages, message):
    assert message in refusal("plan", *files(tmp_path, background(shape), stages), *CPU)


@pytest.mark.parametrize(
    "spacing, stage, warning",
    [(1, stap(30), "-30"), (0.5, stap(0, train=20), "independent")],
)
def test_warnings(tmp_path, spacing, stage, warning):
    radar = ARRAY | {"element_spacing_m": spacing * WAVELENGTH_M}
    stages = [COMPRESS | {"window": "hamming"}, MTD, stage]
    done = radarchain("plan", *files(tmp_path, background(SHAPE), stages, radar), *CPU)
    assert warning in done.stderr


def test_init_cancels_a_jammer_and_probe_names_one_that_is_left(tmp_path):
    samples = background((1, *SHAPE), [(-30, 40)]) + echo(SHAPE, 200, 5, 13, 24)
    chain, capture = files(tmp_path, samples, [COMPRESS, MTD, *DETECT])
    lost = radarchain("probe", chain, capture, "--range-bin", 200, "--doppler-bin", 5, *CPU).stdout
    assert "as from a jammer, 49 dB over the noise in a beam. The stage stap" in lost
    assert "49 dB over the noise in a beam, so the chain" in radarchain("init", capture, "-o", chain, "--force").stdout
    radarchain("run", chain, capture, "-o", tmp_path / "result.h5", *CPU)
    (plot,) = read(tmp_path / "result.h5", "plots")
    assert (plot["range_bin"], plot["angle_deg"]) == (200, pytest.approx(13, abs=1))


@pytest.mark.parametrize(
    "jammer_db, samples, settings, note, has_stap",
    [
        (-30, 500, [], "measures each plot's angle", False),
        (5, 500, [], "stap can cancel it, given stap.angles_deg", False),
        (-30, 500, ["--set", "stap.angles_deg=10"], "ready", True),
        (40, 500, ["--set", 'stages+={"type": "binary_integration"}'], "stap can cancel it", False),
        (40, 32, ["--set", "radar.pulse_width_s=4e-6"], "too few training cells", False),
    ],
)
def test_init_writes_stap_only_where_it_is_wanted(tmp_path, jammer_db, samples, settings, note, has_stap):
    chain, capture = files(tmp_path, background((1, 8, 16, samples), [(-30, jammer_db)]), [])
    assert note in radarchain("init", capture, "-o", chain, "--force", *settings).stdout
    assert ("stap" in chain.read_text()) == has_stap
