"""The report in headless Chromium, used as a person would use it."""

import json
import re
import shutil

import h5py
import numpy as np
import pytest
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

import bursts
from support import EXAMPLE_CHAIN, RADAR, ROOT, noise, radarchain, read, write_capture, write_json

POWER = [{"type": "square_law"}]


def run(folder, samples, stages, *options, attributes=RADAR):
    capture = write_capture(folder / "capture.h5", samples, attributes=attributes)
    chain = write_json(folder / "chain.json", {"version": 1, "stages": stages})
    radarchain("run", chain, capture, "-o", folder / "result.h5", "--backend", "cpu", *options)
    return folder / "result.h5"


def level(result, name, *index):
    cell = read(result, f"stages/{name}")[index]
    return pytest.approx((20 if np.iscomplexobj(cell) else 10) * np.log10(np.abs(cell)), abs=0.0051)


def test_values_under_the_pointer_are_the_files_at_every_stage(report, demo_result):
    page = report(demo_result)
    page.choose("cpi", 2)
    for name, rows, first_bin in ("input", 66, 0), ("mti", 64, 0), ("mtd", 64, -32), ("cfar/threshold", 64, -32):
        page.press("nav b", name)
        for column, row in (100, 5), (900, 50):
            range_bin, row_bin, db = page.hover((column + 0.5) / 1024, (row + 0.5) / rows)
            assert abs(range_bin - column) <= 1 and row_bin == row + first_bin
            assert db == level(demo_result, name, 2, 0, row, range_bin)


def test_cpi_and_channel_selectors(report, tmp_path):
    result = run(tmp_path, noise(4, 3, 4, 10), POWER, "--tap-cpis", "1,3", "--tap-channels", "0,2")
    page = report(result)
    assert (page.texts("#cpi option"), page.texts("#channel option")) == (["1", "3"], ["0", "2"])
    for cpi, channel in (1, 2), (3, 2), (3, 0):
        page.choose("cpi", cpi)
        page.choose("channel", channel)
        assert page.hover(0.75, 0.3) == (7, 1, level(result, "square_law", cpi // 2, channel // 2, 1, 7))


def test_axes_and_readings_follow_the_mode_of_the_chosen_cpi(report, tmp_path):
    result = bursts.run(bursts.write(tmp_path), "--tap", "all", "--tap-cpis", "1,2,4")
    page = report(result)
    modes = "16 pulses at 1000 Hz (2 CPIs), 21 pulses at 1300 Hz (2 CPIs), 40 pulses at 1700 Hz (2 CPIs)"
    assert {modes, "1 × 16 or 21 or 40 × 500"} <= set(page.texts("#facts dd"))
    assert page.column("prf_hz") == ["1000", "1300", "1700"] * 2
    assert page.column("azimuth_deg") == [f"{bursts.azimuth_deg(cpi):.2f}" for cpi in range(6)]
    page.press("nav b", "mtd")
    for cpi, stored in (1, 0), (2, 0), (4, 1):
        prf_hz, bins = bursts.PRFS_HZ[cpi % 3], bursts.DOPPLER_BINS[cpi % 3]
        page.choose("cpi", cpi)
        timing = f"PRF {prf_hz} Hz, {bursts.time_s(cpi):.4f} s, azimuth {bursts.azimuth_deg(cpi):.2f}°"
        assert page.find("#cpi-timing").text == timing and f"I/Q, {bins} × 500" in page.texts("nav small")
        cell = read(result, f"mode_{cpi % 3}/stages/mtd")[stored, 0, bins * 3 // 4, 100]
        db = pytest.approx(20 * np.log10(abs(cell)), abs=0.0051)
        assert page.hover(100.5 / 500, 0.75 + 0.5 / bins) == (100, bins // 4, db)
        assert f"({prf_hz // 4} Hz, {-prf_hz / 4 * 0.0499654:.2f} m/s)" in page.find("#readout").text
    page.choose("cpi", 3)  # whose mode stores no maps
    assert page.find("#cpi-timing").text.startswith("PRF 1000 Hz") and "no maps of CPI 3" in page.find("#absence").text


def test_a_plot_leads_to_its_cell_in_its_own_mode(report, tmp_path):
    page = report(bursts.run(bursts.write(tmp_path), "--tap", "all"))
    for cpi, doppler_bin in (2, 29), (4, -13):
        page.driver.find_elements(By.CSS_SELECTOR, "#rows tbody tr")[cpi].click()
        assert page.find("#readout").text.startswith("Pinned") and page.reading()[1] == doppler_bin
    page.choose("cpi", 0)
    assert page.find("#readout").text.startswith("Strongest") and page.reading()[1] == -4
    page.move(0.5, 0.5).double_click().perform()
    page.move((20000 / bursts.PULSED.bin_m + 0.5) / 500, 0.5 + 0.5 / 16 - 230 / 1000).click().perform()
    assert page.texts("#rows .selected td")[0] == "0"


def test_a_doppler_axis_has_the_cpis_own_prf_where_that_jitters(report, tmp_path):
    page = report(bursts.run(bursts.write_recorded(tmp_path, [1000, 1001, 1002]), "--tap", "mtd"))
    page.press("nav b", "mtd")
    for cpi, doppler_hz in (0, 250), (2, 250.5):
        page.choose("cpi", cpi)
        page.hover(0.5, 0.75 + 0.5 / 32)
        assert f"Doppler bin 8 ({doppler_hz} Hz" in page.find("#readout").text


def test_beams_have_their_own_channels_and_an_angle_column(report, tmp_path):
    samples = noise(1, 4, 4, 60)
    samples[..., 1, 30] += 100
    beams = {"type": "beamform", "weights": [[1, -1, 0, 0], [1, 1, 1, 1]], "angles_deg": [-5, 12.5]}
    stages = [beams, *POWER, {"type": "cfar", "scale": 50}, {"type": "plots"}]
    result = run(tmp_path, samples, stages, "--tap", "input", "--tap", "square_law")
    page = report(result)
    assert (page.column("channel"), page.column("angle_deg")) == (["1"], ["12.50"])
    page.press("nav b", "input")
    page.choose("channel", 3)
    assert page.texts("nav small").count("1 on this map") == 2
    assert page.hover(10.5 / 60, 0.6) == (10, 2, level(result, "input", 0, 3, 2, 10))
    page.press("nav b", "square_law")  # which has no channel 3
    assert page.hover(10.5 / 60, 0.6) == (10, 2, level(result, "square_law", 0, 0, 2, 10))


def test_zoom_by_dragging_and_by_the_wheel_and_pan(report, demo_result):
    page = report(demo_result)
    page.drag((0.25, 0.5), (0.5, 0.75))
    assert page.hover(0.01, 0.02)[:2] == (pytest.approx(258, abs=2), 0)
    assert page.hover(0.99, 0.98)[:2] == (pytest.approx(509, abs=2), 15)
    ActionChains(page.driver).key_down(Keys.SHIFT).perform()
    page.drag((0.75, 0.5), (0.25, 0.5))
    ActionChains(page.driver).key_up(Keys.SHIFT).perform()
    page.press("nav b", "mtd")
    assert page.hover(0.01, 0.02)[:2] == (pytest.approx(386, abs=2), 0)
    page.move(0.5, 0.5).double_click().perform()
    assert page.hover(0.01, 0.5)[0] == pytest.approx(10, abs=2)
    origin = ScrollOrigin.from_viewport(*page.point(0.5, 0.5))
    ActionChains(page.driver).scroll_from_origin(origin, 0, -200).perform()
    WebDriverWait(page.driver, 10).until(lambda _: abs(page.hover(0.01, 0.5)[0] - 261) <= 3)
    page.find("#reset-zoom").click()
    assert page.hover(0.99, 0.5)[0] == pytest.approx(1013, abs=2)


def test_one_cell_stays_visible_and_a_maximum_is_called_one(report, tmp_path):
    samples = np.ones((2, 30000), "c8")
    samples[1, 17777] = 100
    page = report(run(tmp_path, samples, POWER))
    assert page.colour_count([255, 246, 140]) == pytest.approx((page.find("#map").size["height"] - 50) / 2, abs=1)
    page.hover(0.2, 0.75)
    assert re.search(r"the maximum of 2\d cells", page.find("#readout").text)
    page.drag((0.585, 0.75), (0.6, 0.75))
    page.hover(0.2, 0.75)
    assert "maximum" not in page.find("#readout").text


def test_the_table_sorts_and_filters(report, demo_result):
    page, plots = report(demo_result), read(demo_result, "plots")
    for name in "snr_db", "doppler_bin":
        for order in sorted(plots[name]), sorted(plots[name], reverse=True):
            page.press("#rows th button", name)
            assert [float(text) for text in page.column(name)] == pytest.approx(order, abs=0.051)
    page.choose("cpi", 3)
    page.find("#this-map").click()
    assert page.column("cpi") == ["3"] * 5


def test_a_row_leads_to_its_plot_and_a_plot_to_its_row(report, demo_result):
    page, plots = report(demo_result), read(demo_result, "plots")
    plot = plots[12]
    cell = plot["cpi"], 0, plot["doppler_bin"] + 32, plot["range_bin"]
    page.press("nav b", "input")
    page.find("#rows tbody tr:nth-child(13)").click()
    assert page.find("#cpi").get_attribute("value") == "2" and page.find("#stage-name").text == "plots"
    assert page.reading() == (plot["range_bin"], plot["doppler_bin"], level(demo_result, "square_law", *cell))
    threshold = re.search(r"threshold (\S+) dB", page.find("#readout").text)[1]
    assert float(threshold) == level(demo_result, "cfar/threshold", *cell)
    assert float(page.texts("nav .pinned")[3].split()[0]) == level(demo_result, "mtd", *cell)
    assert page.hover(0.5, 0.5)[0] == plot["range_bin"]

    page.find("#reset-zoom").click()
    other = plots[10]
    page.move((other["range_bin"] + 0.5) / 1024, (other["doppler_bin"] + 32.5) / 64).click().perform()
    assert page.texts("#rows .selected td") == page.texts("#rows tbody tr:nth-child(11) td")


def test_names_stay_text(report, tmp_path):
    names = ["<img src=x onerror=window.injected=1>", "<!--<script>", "&amp;\"'`${x}\\"]
    stages = [{"type": kind, "name": name} for kind, name in zip(["mtd", "square_law", "cfar"], names, strict=True)]
    folder = tmp_path / "<" / "script><script>window.injected=1<" / "script>"
    folder.mkdir(parents=True)
    result = run(folder, noise(4, 64), stages, "--tap", "all")
    comparison = json.loads(radarchain("compare", result, result, "--json").stdout)
    page = report(result, "--comparison", write_json(tmp_path / "comparison.json", comparison))
    for name in names:
        page.press("nav b", name)
        assert page.texts("#stage-name") == [name]
        assert name in page.texts("#timings td") and name in page.texts("#comparison td")
    assert page.texts("h1") == [str(result)] and str(result) in page.texts("#comparison p")[0]
    assert [stage["name"] for stage in json.loads(page.texts("#config")[0])["stages"]] == names
    assert page.texts("img") == [] and page.driver.execute_script("return window.injected") is None


def test_a_failed_comparison_names_its_stage(report, demo_result, tmp_path):
    spoilt = shutil.copy(demo_result, tmp_path / "spoilt.h5")
    with h5py.File(spoilt, "r+") as file:
        file["stages/mti"][0, 0, 3, 7] = np.nan
        file["plots"].resize((19,))
    (tmp_path / "comparison.json").write_text(radarchain("compare", spoilt, demo_result, "--json", status=1).stdout)
    page = report(spoilt, "--comparison", tmp_path / "comparison.json")
    text = page.find("#comparison").text
    assert "The first guilty stage is mti." in text and "not finite" in text and "19 against 20 rows" in text
    page.press("nav b", "mti")
    assert page.colour_count([255, 0, 255]) > 0 and page.find("#readout").text.endswith("NaN")


def test_a_result_without_cubes_shows_its_plots(report, demo_capture, tmp_path):
    radarchain("run", EXAMPLE_CHAIN, demo_capture, "-o", tmp_path / "result.h5", "--backend", "cpu")
    page = report(tmp_path / "result.h5")
    assert page.find("#absence").text.endswith("--tap square_law") and not page.find("#omissions").is_displayed()
    assert page.texts("#cpi option") == ["0", "1", "2", "3"] and page.colour_count([255, 157, 46]) > 0
    page.find("#rows tbody tr").click()
    range_bin = read(tmp_path / "result.h5", "plots")["range_bin"][0]
    assert page.find("#readout").text.startswith(f"Pinned: range bin {range_bin} ")


def test_a_run_that_stopped_early_claims_no_plots(report, demo_capture, tmp_path):
    result = tmp_path / "result.h5"
    radarchain("run", EXAMPLE_CHAIN, demo_capture, "-o", result, "--backend", "cpu", "--stop-after", "mti")
    page = report(result)
    assert page.find("#stage-name").text == "mti"
    assert not page.find("#found").is_displayed() and "Plots" not in page.texts("dt")


def test_one_zero_cell_of_an_unknown_radar(report, tmp_path):
    page = report(run(tmp_path, np.zeros((1, 1), "c8"), POWER, attributes={}))
    page.drag((0.2, 0.2), (0.8, 0.8))
    page.move(0.5, 0.5).perform()
    assert page.find("#readout").text == "Pointer: range bin 0 (0 sample), pulse 0 (0 pulse)\nzero"


def test_the_page_says_what_it_left_out(report, tmp_path):
    stages = [*POWER, {"type": "cfar", "train": 2, "scale": 4}, {"type": "plots"}]
    result = run(tmp_path, noise(12, 64, 8192), stages, "--tap", "all", "--tap", "input")
    page, plots = report(result), read(result, "plots")
    notes = page.find("#omissions").text
    assert f"15,000 of the {len(plots):,} rows of plots" in notes
    assert page.find("nav button:last-child small").text.startswith("at least ")
    rows, columns = map(int, re.search(r"maximum of (\d+) × (\d+) cells .* square_law", notes).groups())
    page.drag((0.5, 0.5), (0.51, 0.7))
    range_bin, pulse, db = page.hover(0.5, 0.5)
    assert f"the maximum of {rows * columns} cells" in page.find("#readout").text
    block = read(result, "stages/square_law")[0, 0, pulse : pulse + rows, range_bin : range_bin + columns]
    assert db == pytest.approx(10 * np.log10(block.max()), abs=0.0051)
    page.find("#next-page").click()
    assert page.find("#page-place").text == "201 to 400 of 15,000"


def test_the_page_lists_the_cpis_that_it_kept(report, tmp_path):
    page = report(run(tmp_path, noise(10001, 1, 2), POWER, "--tap", "input"))
    assert "Maps are here for 10,000 of the 10,001 stored CPIs: 0-9998, 10000." in page.find("#omissions").text


def test_passive_location_shows_fixes_pictures_delays_and_correlations(report, tmp_path):
    examples, capture, result = ROOT / "config" / "examples", tmp_path / "capture.h5", tmp_path / "result.h5"
    scene = [
        "--set",
        "emitters[0].count=14",
        "--set",
        "samples=1300",
        "--set",
        "station_gains_db=[0,0,-99,0,0,0,0,0,0]",
    ]
    radarchain("simulate", examples / "tdoa-scene.json", "-o", capture, "--backend", "cpu", *scene)
    options = ["--backend", "cpu", "--set", "tdoa_locate.grid_m=2000"]
    radarchain("run", examples / "tdoa.json", capture, "-o", result, "--tap", "all", "--tap", "input", *options)
    page, fixes, delays = report(result), read(result, "fixes"), read(result, "delays").reshape(14, 36)
    assert page.column("x_m") == [f"{x:.2f}" for x in fixes["x_m"]]
    page.find("#rows tbody tr:nth-child(4)").click()
    WebDriverWait(page.driver, 10).until(lambda _: page.find("#picture").get_attribute("data-cpi") == "3")
    assert page.texts("#delays td:nth-child(4)")[:2] == [f"{delays['delay_s'][3, 0]:.12f}", "–"]
    assert page.texts("#delays td:last-child")[:2] == ["", "weak"]
    assert page.find("#stage-name").text == "tdoa_correlate/correlation"
    peak = re.match(r"Strongest: pair (\d+) \(stations (\d) and (\d)\), delay (\S+) µs", page.find("#readout").text)
    delay = delays[3, int(peak[1])]
    assert [*map(float, peak.groups()[1:])] == pytest.approx([*delay.tolist()[1:3], 1e6 * delay["delay_s"]], abs=0.51)
    page.choose("passive-cpi", 13)
    assert not page.find("#picture").is_displayed() and "plot --cpi 13" in page.find("#no-picture").text
    assert page.texts("#rows .selected td")[0] == "13"

    alone = write_json(tmp_path / "alone.json", {"stages": [{"type": "tdoa_locate"}]})
    radarchain("run", alone, result, "-o", tmp_path / "alone.h5", *options)
    page = report(tmp_path / "alone.h5")
    assert len(page.column("x_m")) == 14 and page.find("#picture").is_displayed()
    assert not page.find("#explorer").is_displayed()

    phat = ["-o", tmp_path / "phat.h5", "--set", "tdoa_correlate.weighting=phat"]
    radarchain("run", examples / "tdoa.json", capture, *phat, *options)
    (tmp_path / "comparison.json").write_text(radarchain("compare", phat[1], result, "--json", status=1).stdout)
    cells = report(result, "--comparison", tmp_path / "comparison.json").texts("#comparison td")
    assert "CPI 0, stations 0 and 1" in cells and "CPI 0" in cells


def test_a_pin_and_a_zoom_keep_their_range_across_decimation(report, tmp_path):
    stages = [{"type": "ddc", "frequency_hz": 2e6, "decimation": 4}, *POWER]
    radar = RADAR | {"sample_rate_hz": 4 * RADAR["sample_rate_hz"]}
    result = run(tmp_path, noise(1, 1, 4, 80), stages, "--tap", "all", "--tap", "input", attributes=radar)
    page = report(result)
    for column, decimated in (43, 11), (79, 19):
        page.press("nav b", "input")
        page.move((column + 0.5) / 80, 0.3).click().perform()
        page.press("nav b", "ddc")
        assert page.reading() == (decimated, 1, level(result, "ddc", 0, 0, 1, decimated))
    page.drag((0.5, 0.5), (0.75, 0.5))
    assert page.hover(0.5, 0.3)[0] == 12
    page.press("nav b", "input")
    assert page.hover(0.5, 0.3)[0] == 48
