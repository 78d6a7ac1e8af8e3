"""The analysis tools on chains that have Python functions, and the shipped example of one."""

import re
import runpy

import matplotlib
import numpy as np
import pytest
from PIL import Image
from scipy import stats

import radarchain
from support import RADAR

PFA, PULSES = 1e-3, 4
# A pulse of one sample and an unweighted FFT leave every cell independent.
SCENE = {
    "radar": RADAR | {"pulse_width_s": 1 / RADAR["sample_rate_hz"]},
    "cpis": 3,
    "pulses": PULSES,
    "samples": 128,
    "targets": [{"range_m": 9000, "range_rate_mps": 0, "snr_db": 20}],
}


def chain(*middle):
    return {"stages": [{"type": "mtd", "window": "none"}, {"type": "square_law"}, *middle, {"type": "plots"}]}


def fixed_threshold(power):
    return power > -np.log(PFA)  # the filters keep the noise at a power of 1


def test_a_fixed_threshold_has_marcums_pd_and_no_cfar_theory():
    rows = radarchain.sweep(
        chain({"type": "function", "function": fixed_threshold}), SCENE, [6, 10], 400, backend="cpu"
    ).rows
    assert rows["pd"] == pytest.approx(
        stats.ncx2.sf(-2 * np.log(PFA), 2, 2 * 10 ** (rows["cell_snr_db"] / 10)), abs=0.07
    )
    assert np.isnan(rows["theory_pd"]).all()


@pytest.mark.lengthy
def test_a_sweep_measures_the_noise_after_a_function():
    cfar = {"type": "cfar", "guard": 1, "train": 8, "pfa": PFA}
    chains = {"plain": chain(cfar), "root": chain({"type": "function", "function": np.sqrt}, cfar)}
    curves = radarchain.sweep(chains, SCENE, 12, 400, backend="cpu")
    # An order statistic makes the same decisions after any power law, if its scale is right.
    for figure in "false_plots", "trials":
        assert curves["root"][figure] == pytest.approx(curves["plain"][figure], rel=0.25)
    assert curves["plain"]["false_plots"] > 100 and np.isnan(curves["root"]["theory_pd"]).all()


def test_score_probe_and_compare_follow_a_function():
    capture, config = radarchain.simulate(SCENE, backend="cpu"), chain({"type": "cfar", "function": fixed_threshold})
    result = radarchain.run(config, capture, "cpu")
    assert radarchain.score(result).pd == 1 and radarchain.compare(result, result)
    assert radarchain.probe(config, capture, target=0, backend="cpu").fate == "reported"
    deaf = chain({"type": "function", "name": "deaf", "function": lambda power: power < 0})
    assert radarchain.probe(deaf, capture, target=0, backend="cpu").lost_in == "deaf"
    assert radarchain.compare(config, capture)


def test_a_functions_exception_comes_through_each_tool():
    capture, config = radarchain.simulate(SCENE, backend="cpu"), chain({"type": "cfar", "function": lambda _: 1 / 0})
    for call in (
        lambda: radarchain.sweep(config, SCENE, 10, 2, backend="cpu"),
        lambda: radarchain.probe(config, capture, target=0, backend="cpu"),
        lambda: radarchain.compare(config, capture),
    ):
        with pytest.raises(ZeroDivisionError):
            call()


@pytest.mark.lengthy
def test_the_example_compares_at_one_false_alarm_rate(tmp_path, capsys):
    matplotlib.use("agg")
    runpy.run_path(str(radarchain.examples / "own_detector.py"))["main"](tmp_path / "pd.png")
    (cfar_pfa, cfar_db), (own_pfa, own_db) = np.array(
        re.findall(r"is (\S+), .* (\S+) dB", capsys.readouterr().out), float
    )
    assert [cfar_pfa, own_pfa] == pytest.approx([1e-4, 1e-4], rel=0.3)  # three standard errors, with the calibration's
    # Marcum's Pd is 0.5 at 9.4 dB, which a detector with hundreds of training cells comes close to.
    assert own_db == pytest.approx(9.4, abs=0.5) and cfar_db > own_db + 0.5
    assert Image.open(tmp_path / "pd.png").size == (640, 480)
