"""Samples as columns of text, as programs, instruments and spreadsheets save them."""

import numpy as np
import pytest

from reading import refused, run
from support import noise

CUBE = np.round(400 * noise(1, 8, 16)) / 4
FLAT = {"shape": [8, 16]}


def table(row, top="", end="\n"):
    return top + "".join(
        row.format(n=n, frame=n // 64, sample=n % 64, i=z.real, q=z.imag) + end for n, z in enumerate(CUBE.ravel())
    )


def written(tmp_path, text, encoding="utf-8", **settings):
    (tmp_path / "c.csv").write_bytes(text.encode(encoding))
    return tmp_path / "c.csv", FLAT | settings


TABLES = {
    "bare": table("{i},{q}"),
    "NumPy's": table("{i:.18e} {q:.18e}", "# I Q\n"),
    "NumPy's complex": table(" ({i:.6e}{q:+.6e}j)"),
    "MATLAB's complex": table("{i:g}{q:+g}i"),
    "aligned": table("{i:12.2f}\t{q:12.2f}  ", "% recorded today\n\n"),
    "Q first": table("{q},{i}", "Q,I\n"),
    "with an index": table("{n},{i},{q}", ",real,imag\n"),
    "with pandas' numbers": table("{n},{i},{q}", ",0,1\n"),
    "with unnamed times": table("{n}e-6,{i},{q}"),
    "with an index that starts again": table("{sample},{i},{q}"),
    "with the numbers of frames": table("{frame},{sample},{i},{q}", "Frame,Sample,a,b\n"),
    "with other columns": table('12:00:01,"a, b",{i},{q},7', "when,note,I (V),Q (V),gain\n"),
    "an oscilloscope's": table("{n},{i},{q},", "Model,X100\nSample rate,2e6\n\nTime,CH1,CH2,\ns,V,V,\n"),
    "a spreadsheet's": table(";{i};{q}", "\ufeffsep=;\r\nRun 4;;\r\n;;\r\n;I;Q\r\n", "\r\n").replace(".", ",")
    + ";;\r\n",
    "quoted": table('"{i}","{q}"', '"In-phase","Quadrature"\r', "\r"),
}


@pytest.mark.parametrize("form", TABLES)
def test_every_table_gives_the_same_samples(tmp_path, form):
    samples, warnings = run(*written(tmp_path, TABLES[form]))
    assert np.array_equal(samples, CUBE) and not warnings


def test_pairs_of_columns_are_channels(tmp_path):
    channels = {"shape": [8, 16, 2], "axes": ["pulse", "sample", "channel"], "channels": "1"}
    assert np.array_equal(run(*written(tmp_path, table("{q},{i},{i},{q}", "I0,I1,Q0,Q1\n"), **channels))[0], CUBE)
    assert np.array_equal(run(*written(tmp_path, table("{q},{i},{q},{i}", "I0,I1,Q1,Q0\n"), **channels))[0], CUBE)


def test_columns_are_chosen_by_name_or_number(tmp_path):
    text = table("{q},1,{i}", "left,sync,right\n")
    for settings in {"dataset": "right,left"}, {"dataset": "2,0"}, {"dataset": "right", "q_dataset": "left"}:
        assert np.array_equal(run(*written(tmp_path, text, **settings))[0], CUBE)
    assert "or by name: left, sync, right" in refused(*written(tmp_path, text, dataset="middle"))


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (table("{i},{q}") + "12", "its last line is cut short"),
        (table("{i},{q}", "Rate,2e6\n"), "line 1 is unlike the rows below it"),
    ],
    ids=["end", "start"],
)
def test_a_line_that_is_left_out_is_warned_of(tmp_path, text, warning):
    samples, warnings = run(*written(tmp_path, text))
    assert np.array_equal(samples, CUBE) and warning in warnings


def test_an_empty_field_is_a_missing_sample(tmp_path):
    assert "1 sample is not finite" in run(*written(tmp_path, "I,Q\n1,\n" + table("{i},{q}").partition("\n")[2]))[1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (table("{i},{q}") + "1,x\n", {}, 'line 129: "x" is not a number'),
        (table("{i},{q}") + "#N/A,1\n", {}, 'line 129: "#N/A" is not a number'),
        (table("{i},{q}", "I,Q\nn/a,n/a\n"), {}, 'line 2: "n/a" is not a number'),
        (table("{i},{q}", "I,Q\nabout 3,4\n"), {}, "line 2: the first row is not all numbers"),
        (table("{i},{q}") + "(3),4\n", {}, '"(3)" is not a number'),
        (table("{i},{q}") + "1,2,3\n", {}, "line 129: has 3 fields, but other rows have 2"),
        (table("{i},{q}") + "1\n2,3\n", {}, "line 129: has 1 field, but other rows have 2"),
        (table("{i}").replace(".", ","), {}, "its commas may be decimal marks"),
        (table("{i},{q}", "magnitude,phase\n"), {}, "not magnitude and phase"),
        (table("{n},{i}", "time,volts\n"), {}, "For real samples set input.real"),
        (table("{i},{q}"), {"encoding": "utf-16"}, "save it in UTF-8"),
        (table("{i},{q}"), {"raw_type": "int16"}, "is not raw, but text"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else None,
)
def test_what_is_no_table_of_samples(tmp_path, text, options, message):
    assert message in refused(*written(tmp_path, text, **options))
