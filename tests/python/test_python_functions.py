"""Python functions as stages."""

import functools
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import radarchain
import support
from python_support import CFAR, MTD, PLOTS, POWER, TARGET_BIN, TARGET_HZ, chain_of, echoes, same_rows
from support import noise, refusal, write_json

IQ = echoes()
LONG = echoes(8, 1, 16, 1024)


def run(*stages, source=IQ, backend="cpu", **options):
    return radarchain.run(chain_of(*stages), source, backend, **options)


def own(function, **keys):
    return {"type": "function", "function": function} | keys


def squared(x):
    return abs(x) ** 2


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_a_function_replaces_the_arithmetic_of_a_stage_that_would_be_fused(backend):
    plain = run(backend=backend, taps=["mtd"])
    doubled = run(MTD, POWER | {"function": lambda x: 2 * squared(x)}, CFAR, PLOTS, backend=backend, batch=2)
    assert doubled.device == plain.device and (doubled.plots["range_bin"] == TARGET_BIN).all()
    np.testing.assert_allclose(doubled.plots["power"], 2 * plain.plots["power"], rtol=1e-5)
    np.testing.assert_allclose(doubled.plots["snr_db"], plain.plots["snr_db"], atol=1e-3)
    assert doubled.config["stages"][2]["calibration"] == "correlated"


@pytest.mark.filterwarnings("ignore:.*cannot be known from")
def test_a_replaced_stage_keeps_its_axes():
    window = np.hanning(18)[1:-1, None]
    doppler = MTD | {"function": lambda x: np.fft.fftshift(np.fft.fft(window * x, axis=1), axes=1)}
    assert run(doppler, POWER, CFAR, PLOTS).plots["doppler_hz"] == pytest.approx([TARGET_HZ] * 6, abs=5)


@pytest.mark.parametrize("place", range(3))
def test_a_function_that_changes_nothing_goes_anywhere(place):
    stages = [MTD, POWER, CFAR, PLOTS]
    stages.insert(place, own(lambda x: x))
    assert same_rows(run(*stages, source=LONG).plots, run(source=LONG).plots)


def test_what_no_stage_takes_is_what_the_function_returns():
    result = run(MTD, own(squared), own(lambda p: 10 * np.log10(p), name="db"), taps=["mtd", "function"])
    assert result["function"].dims == result["mtd"].dims and result["db"].dtype == np.float32
    np.testing.assert_allclose(result["db"], 20 * np.log10(abs(result["mtd"])), atol=1e-4)
    assert len(run(MTD, POWER, own(lambda p: p == p.max())).detections) == len(IQ)


def test_a_function_forms_channels():
    beam = own(lambda x: x.sum(0, keepdims=True), channels=1, keeps_noise=True)
    gain_db = run(beam, MTD, POWER, CFAR, PLOTS).plots["snr_db"].mean() - run().plots["snr_db"].mean()
    assert gain_db == pytest.approx(3, abs=1)


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
@pytest.mark.parametrize("stage", ["cfar", "function"])
@pytest.mark.parametrize("gives_mask", [False, True])
def test_plots_follow_a_detector(backend, stage, gives_mask):
    def detector(power):
        threshold = 25 * np.median(power, axis=-1, keepdims=True)
        return power > threshold if gives_mask else threshold

    result = run(MTD, POWER, {"type": stage, "function": detector}, PLOTS, backend=backend, taps="all")
    power, found = result["square_law"].values, result.detections
    passed = power > 25 * np.median(power, axis=-1, keepdims=True)
    cells = found["cpi"], found["channel"], found["doppler_bin"] + 8, found["range_bin"]
    assert passed[cells].all() and len(found) == passed.sum()
    assert np.array_equal(power > result[f"{stage}/threshold"], passed)
    assert np.array_equal(result[f"{stage}/noise"].values[cells], found["noise"])
    assert result.plots[["range_bin", "doppler_bin"]].tolist() == [(TARGET_BIN, 4)] * 6


def test_a_detector_keeps_to_the_ignored_zones_and_to_its_room():
    everything = CFAR | {"function": lambda p: 0, "ignore_doppler_bins": 6, "ignore_range_m": [0, 38000]}
    found = run(MTD, POWER, everything).detections
    assert set(found["doppler_bin"]) == {-8, -7, 7} and set(found["range_bin"]) == {254, 255}

    jammed = CFAR | {"function": lambda p, context: 0 if context.cpi == 1 else p.max() / 2, "max_detections": 50}
    with pytest.warns(radarchain.RadarWarning, match="CPI 1 has more than 50"):
        result = run(MTD, POWER, jammed, PLOTS)
    assert result.overflows.tolist() == [(1, IQ[0].size)] and set(result.plots["cpi"]) == {0, 2}


def test_cfar_measures_the_noise_that_a_function_has_changed():
    """The square of a power has a far longer tail than the plan's noise."""
    source, stages = noise(16, 1, 16, 1024), (MTD, own(lambda x: abs(x) ** 4), CFAR | {"pfa": 2e-3})
    assert len(run(*stages, source=source).detections) / source.size == pytest.approx(2e-3, rel=0.25)
    trusted = run(MTD, stages[1] | {"keeps_noise": True}, stages[2], source=source)
    assert len(trusted.detections) / source.size > 2e-2
    with radarchain.Chain(chain_of(*stages), "cpu", sample=source) as chain:
        assert len(chain.push(source).detections) / source.size == pytest.approx(2e-3, rel=0.25)


def smoothed_doppler(x):
    return np.fft.fftshift(np.fft.fft(sum(np.roll(x, lag, -1) for lag in range(4)), axis=1), axes=1)


@pytest.mark.parametrize(
    "stages",
    [(MTD, POWER | {"function": abs}), (MTD | {"function": smoothed_doppler}, POWER)],
    ids=["linear law", "colour"],
)
def test_cfar_measures_after_a_replacement_that_is_unlike_its_stage(stages, tmp_path):
    source, config = noise(16, 1, 16, 1000), chain_of(*stages, CFAR | {"pfa": 4e-3})
    stream = config | {"input": {"samples_per_pri": 1000, "pulses_per_cpi": 16}}
    results = [
        radarchain.run(config, source, "cpu", "square_law", output=tmp_path / "result.h5"),
        radarchain.run(config, tmp_path / "result.h5", "cpu", replay_from="square_law"),
        radarchain.Chain(config, "cpu").push(source),
        radarchain.Chain(stream, "cpu", sample=source.ravel()).feed(source.ravel()),
    ]
    assert [len(result.detections) / source.size for result in results] == pytest.approx([4e-3] * 4, rel=0.2)


def test_scales_do_not_outlast_the_function_that_they_were_measured_after(tmp_path):
    source, path = noise(16, 1, 16, 1024), tmp_path / "result.h5"
    config = run(MTD, own(lambda x: abs(x)), CFAR | {"pfa": 4e-3}, source=source, taps="mtd", output=path).config
    config["stages"][1]["function"] = lambda x: abs(x) ** 4
    for result in radarchain.run(config, source, "cpu"), radarchain.run(config, path, "cpu", replay_from="mtd"):
        assert len(result.detections) / source.size == pytest.approx(4e-3, rel=0.2)


def test_a_function_owns_its_input_and_is_told_where_it_is():
    seen = {}

    def keep(x, context):
        seen[context.cpi] = x, context
        x *= 2
        return x

    result = run(MTD, own(keep, gives="iq"), taps=["mtd"])
    cube, context = seen[2]
    assert np.array_equal(cube, 2 * result["mtd"][2]) and context.time_s == result.cpis["time_s"][2]
    assert np.array_equal(context.rows, result["mtd"].doppler) and np.array_equal(context.columns, result["mtd"].range)


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        (
            [POWER | {"function": lambda x: x}],
            "square_law: <lambda> returned complex64, but the stage gives real power",
        ),
        ([own(abs), MTD], "returned float32, but the stage gives complex I/Q"),
        ([POWER | {"function": lambda x: abs(x[0])}], r"shape \(16, 256\), but the stage gives \(2, 16, 256\)"),
        ([POWER | {"function": lambda x: None}], "returned None, and not an array"),
        ([POWER | {"function": np.real}, CFAR], r"real gave -.* of CPI \d, but the next stage needs power that is"),
        ([MTD | {"function": lambda x: x * np.nan}, POWER], r"gave -?nan at \[0, 0, 0\]"),
        ([POWER, CFAR | {"function": lambda p: (p > 9).astype(int)}], "int64, but a detector gives a mask of bool"),
        ([POWER, CFAR | {"function": lambda p: p[0] > 9}], r"a mask of shape \(16, 256\)"),
        ([POWER, CFAR | {"function": lambda p: p[..., 1:]}], "does not broadcast"),
        ([POWER, CFAR, PLOTS | {"function": abs}], r"stages\[2\].function: can stand in for cfar or .* not for plots"),
        ([POWER, CFAR | {"function": lambda p: np.ma.masked_less(p, 1)}], "returned a masked array"),
        ([POWER, CFAR, own(abs)], 'needs a cube, but "cfar" gives detections'),
        ([{"type": "function"}], r"stages\[0\].function: is required"),
        ([own(abs, backend="opencl")], "a function runs on the cpu"),
        ([own("absent")], 'no function is called "absent"'),
    ],
)
def test_a_misfit_is_named(stages, message):
    with pytest.raises(radarchain.Error, match=message):
        run(*stages)


@pytest.mark.parametrize("stages", [(POWER,), (own(None),), (own(None), POWER, CFAR)], ids=["run", "trial", "survey"])
def test_an_exception_comes_back_with_its_traceback(stages):
    def faulty(x):
        return {}["gain"]

    with pytest.raises(KeyError, match="gain") as raised:
        run(stages[0] | {"function": faulty}, *stages[1:])
    assert traceback.extract_tb(raised.tb)[-1].name == "faulty" and raised.value.__context__ is None
    assert stages[0]["type"] in raised.value.__notes__[0]


def test_functions_of_one_name_do_not_meet_in_threads():
    def strongest(gain):
        return run(POWER | {"function": functools.partial(lambda x, g: g * squared(x), g=gain)})["square_law"].max()

    with ThreadPoolExecutor(4) as pool:
        peaks = np.array(list(pool.map(strongest, range(1, 9))))
    np.testing.assert_allclose(peaks / peaks[0], range(1, 9), rtol=1e-6)


def test_its_result_opens_without_the_function_and_its_config_runs_again(tmp_path):
    path = tmp_path / "result.h5"
    result = run(MTD, own(squared), own(lambda p: p > 25 * np.median(p)), PLOTS, taps="all", output=path)
    assert same_rows(radarchain.run(result.config, IQ, "cpu").plots, result.plots)
    support.radarchain("report", path, "-o", tmp_path / "report.html")
    config = write_json(tmp_path / "chain.json", radarchain.open(path).config)
    assert "a Python or C program must supply it" in refusal("run", config, path, "--from", "mtd", "--backend", "cpu")


def test_too_few_cells_to_measure_are_a_warning():
    with pytest.warns(radarchain.RadarWarning, match="pfa 1e-07 cannot be known from"):
        assert len(run(own(np.negative), MTD, POWER, CFAR, PLOTS, source=IQ[0, 0]).plots) == 1


def test_probe_and_compare_follow_a_function():
    config = chain_of(MTD, own(squared), own(lambda p: p > 25 * np.median(p)), PLOTS)
    assert radarchain.probe(config, IQ, range_bin=TARGET_BIN, doppler_bin=4, backend="cpu").fate == "reported"
    missed = radarchain.probe(config, IQ, range_bin=30, doppler_bin=4, backend="cpu")
    assert "the function <lambda> did not pass the cell" in missed.explanation
    assert "agree" in str(radarchain.compare(config, IQ))
