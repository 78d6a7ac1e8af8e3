"""`Chain`, and the arrays that it and `run` take."""

import gc
import pickle
import tracemalloc

import numpy as np
import pytest
import xarray as xr

import radarchain
from python_support import CFAR, MTD, PLOTS, POWER, RADAR, TARGET_BIN, chain_of, echoes, same_rows

IQ = np.round(4 * echoes())
PAIRS = IQ.view("f4").reshape(*IQ.shape, 2)
FORMS = {
    "complex128": IQ.astype("c16"),
    "big-endian": IQ.astype(">c8"),
    "fortran": np.asfortranarray(IQ),
    "every other": np.repeat(IQ, 2, axis=-1)[..., ::2],
    "reversed": IQ[..., ::-1, :].copy()[..., ::-1, :],
    "unaligned": np.frombuffer(b"." + IQ.tobytes(), "c8", offset=1).reshape(IQ.shape),
    "fields": PAIRS.astype("i2")[..., ::-1].copy().view([("Q", "i2"), ("I", "i2")])[..., 0],
    **{name: PAIRS.astype(name) for name in ("int8", "int16", "int32", "int64", "float16", "float32", "float64")},
}


@pytest.fixture(scope="module")
def plots():
    plots = radarchain.run(chain_of(), IQ, "cpu").plots
    assert plots["range_bin"].tolist() == [TARGET_BIN] * 6
    return plots


def joined(results, table="plots"):
    return np.concatenate([result.table(table) for result in results])


@pytest.mark.parametrize("form", FORMS)
def test_every_type_and_stride_reads_alike(plots, form):
    assert same_rows(radarchain.run(chain_of(), FORMS[form], "cpu").plots, plots)
    chain = radarchain.Chain(chain_of(), "cpu")
    assert same_rows(joined(map(chain.push, FORMS[form])), plots)


def test_named_dimensions_are_read_by_name():
    iq = echoes()
    named = xr.DataArray(iq, dims=["cpi", "channel", "pulse", "range"])
    for given, meant in [(named.T, iq), (named[0], iq[:1]), (named[:, 0], iq[:, :1]), (named[0, 0].T, iq[0, 0])]:
        plots = radarchain.run(chain_of(), meant, "cpu").plots
        assert same_rows(radarchain.run(chain_of(), given, "cpu").plots, plots)
        assert same_rows(radarchain.Chain(chain_of(), "cpu").push(given).plots, plots)
    config = chain_of(input={"axes": ["sample", "pulse"]})
    assert same_rows(radarchain.run(config, given, "cpu").plots, plots)


def test_a_chain_that_was_never_used_closes():
    with radarchain.Chain(chain_of(), "cpu") as chain:
        pass
    with pytest.raises(radarchain.Error, match="the chain is closed"):
        chain.push(echoes())


def test_misplaced_settings_are_named():
    with pytest.raises(TypeError, match='under the key "function"'):
        radarchain.run(chain_of(POWER | {"func": abs}), echoes(), "cpu")
    with pytest.raises(radarchain.Error, match="tap_cpis: chooses what the output file keeps"):
        radarchain.run(chain_of(), echoes(), "cpu", "mtd", tap_cpis="0")


def test_unsigned_codes_must_be_explained(plots):
    codes = (PAIRS + 128).astype("u1")
    with pytest.raises(radarchain.Error, match="unsigned_codes"):
        radarchain.Chain(chain_of(), "cpu").push(codes)
    config = chain_of(input={"unsigned_codes": "offset_binary"})
    assert same_rows(radarchain.Chain(config, "cpu").push(codes).plots, radarchain.run(config, codes, "cpu").plots)


@pytest.mark.parametrize("dtype", ["int16", "float64"])
def test_real_samples_of_a_sweep(dtype):
    beat = np.round(50 * np.cos(2 * np.pi * 40 / 256 * np.arange(256)) + PAIRS[..., 0] / 4).astype(dtype)
    config = chain_of({"type": "range_fft"}, input={"real": True})
    config["radar"] = RADAR | {"bandwidth_hz": 1e8, "pulse_width_s": 256e-6}
    cube = radarchain.run(config, beat, "cpu")["range_fft"]
    assert (abs(cube[..., :128]).argmax("range") == 40).all()
    assert radarchain.Chain(config, "cpu").push(beat)["range_fft"].identical(cube)
    with pytest.raises(radarchain.Error, match="input.real"):
        radarchain.Chain(config | {"input": {}}, "cpu").push(beat)


def test_complex64_is_not_copied():
    iq = echoes(64)
    tracemalloc.start()
    radarchain.run(chain_of(), iq, "cpu")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < iq.nbytes / 10


def test_a_stream_is_cut_as_a_file_is():
    config = chain_of(input={"samples_per_pri": 256, "pulses_per_cpi": 16}) | {"radar": RADAR | {"prf_hz": 1e6 / 256}}
    plots = radarchain.run(chain_of() | {"radar": config["radar"]}, IQ, "cpu").plots
    for stream in IQ.swapaxes(0, 1).reshape(2, -1), FORMS["int16"].swapaxes(0, 1).reshape(2, -1, 2):
        chain = radarchain.Chain(config, "cpu")
        results = [chain.feed(piece) for piece in np.array_split(stream, 7, axis=1)]
        assert same_rows(joined([*results, chain.flush()]), plots)


def test_tracks_are_kept_until_a_flush_or_a_reset():
    radar = RADAR | {"scan_s": 0.128, "beamwidth_deg": 90, "start_azimuth_deg": 0}
    config = chain_of(MTD, POWER, CFAR, PLOTS, {"type": "reports"}, {"type": "track"}) | {"radar": radar}
    iq = echoes(48, 1)
    iq[np.isin(np.arange(48) % 8, (2, 3, 4), invert=True), ..., TARGET_BIN] = 0
    whole = radarchain.run(config, iq, "cpu").tracks
    assert (whole["status"] == 1).any()
    with radarchain.Chain(config, "cpu", sample=iq) as chain:
        chain.push(iq[:20])
        chain.reset()
        for _ in range(2):
            assert same_rows(joined([*map(chain.push, iq), chain.flush()], "tracks"), whole)


def test_modes_and_recorded_values():
    config = chain_of(input={"pulses_per_cpi": [12, 16]}) | {"radar": RADAR | {"prf_hz": [800, 1000]}}
    chain = radarchain.Chain(config, "cpu", taps=["mtd"])
    assert chain.push(IQ[0, :, :12], start_s=5, azimuth_deg=30).cube("mtd", 0).shape[:2] == (1, 2)
    with pytest.raises(ValueError, match="CPI 1 must have 16 pulses, and has 12"):
        chain.push(IQ[0, :, :12])
    result = chain.push(IQ[1], 8, start_s=6, azimuth_deg=31, prf_hz=1010)
    assert result.cpis[["cpi", "mode", "start_s", "azimuth_deg"]].tolist() == [(8, 1, 6, 31)]
    assert result.plots["doppler_hz"] == pytest.approx(252.5, abs=4)
    with pytest.raises(KeyError, match="each mode has its own cubes"):
        result["mtd"]


def test_samples_unlike_the_first_are_refused():
    chain = radarchain.Chain(chain_of(), "cpu")
    chain.push(IQ[0])
    for other in IQ[0, :1], IQ[0, ..., :200], FORMS["int16"][0]:
        with pytest.raises(ValueError, match=r"planned for CPIs of complex64 \(2, pulses, 256\), and cannot take"):
            chain.push(other)
    assert chain.push(IQ[1]).cpis["cpi"].tolist() == [1]
    chain.close()
    with pytest.raises(radarchain.Error, match="closed"):
        chain.push(IQ[0])


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_results_outlive_their_chain_and_chains_each_other(backend):
    first, second = (radarchain.Chain(chain_of(), backend, ["mtd"], no_fuse=True) for _ in range(2))
    result, expected = first.push(IQ[0]), pickle.loads(pickle.dumps(second.push(IQ[0])))
    first.push(IQ[1])
    del first
    gc.collect()
    assert len(second.push(IQ[1]).plots) == 2
    assert same_rows(result.plots, expected.plots) and result["mtd"].identical(expected["mtd"])


def test_numpy_values_are_settings():
    weights = np.exp([[0.3j, 0.3j]])
    stages = {"type": "beamform", "weights": weights}, MTD | {"fft_size": np.int64(16)}
    stored = radarchain.run(chain_of(*stages), IQ, "cpu").config["stages"][0]["weights"]
    assert np.add(stored["real"], 1j * np.array(stored["imag"])) == pytest.approx(weights[0])


@pytest.mark.parametrize("axes", [["cpi", "pulse", "sample"], ["cpi", "transmitter", "channel", "pulse", "sample"]])
def test_a_runs_config_serves_a_chain(axes):
    iq = echoes(3, 4).reshape(3, 2, 2, 16, 256) if "transmitter" in axes else IQ[:, 0]
    result = radarchain.run(chain_of(input={"axes": axes}), iq, "cpu")
    assert same_rows(radarchain.Chain(result.config, "cpu").push(iq).plots, result.plots)
    assert same_rows(joined(map(radarchain.Chain(result.config, "cpu").push, iq)), result.plots)
