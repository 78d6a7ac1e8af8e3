"""The report's plan-position picture and its slider, in headless Chromium."""

import re

import numpy as np
import pytest
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

import ppi_support
from page import BOTTOM, LEFT, RIGHT, TOP
from support import read


class Scope:
    """The page's plan-position picture. Places are east + j north, and the outer ring is at `far_m`."""

    def __init__(self, page, far_m):
        self.page, self.canvas = page, page.find("#scope")
        script = "arguments[0].scrollIntoView({block: 'center'}); return arguments[0].getBoundingClientRect()"
        self.box = page.driver.execute_script(script, self.canvas)
        width, height = self.box["width"] - LEFT - RIGHT, self.box["height"] - TOP - BOTTOM
        self.radar, self.pixel_m = LEFT + width / 2 + 1j * (TOP + height / 2), far_m / (min(width, height) / 2 - 44)

    def marks(self, colour):
        """The places of the pixels of a colour, inside the outer ring."""
        script = """const [canvas, colour] = arguments, found = [];
            const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            for (let i = 0; i < data.length; i += 4)
              if (data[i + 3] && colour.every((part, c) => Math.abs(data[i + c] - part) < 12))
                found.push([(i / 4) % canvas.width + 0.5, Math.floor(i / 4 / canvas.width) + 0.5]);
            return found"""
        pixels = np.reshape(self.page.driver.execute_script(script, self.canvas, colour), (-1, 2)) @ [1, 1j]
        return np.conj(pixels - self.radar) * self.pixel_m

    def window_point(self, place):
        script = "return arguments[0].getBoundingClientRect()"
        box = self.page.driver.execute_script(script, self.canvas)
        pixel = self.radar + np.conj(place) / self.pixel_m
        return round(box["left"] + pixel.real), round(box["top"] + pixel.imag)

    def hover(self, place):
        actions = ActionChains(self.page.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(*self.window_point(place))
        actions.perform()
        return self.page.find("#scope-readout").text


WHITE, TRACK_PINK = [255, 255, 255], [255, 95, 162]


def test_the_slider_goes_through_the_scans_of_tracks_with_their_tails(report, tmp_path):
    times_s, places = ppi_support.flight(-9000 + 4000j, 150 + 60j, 30)
    page = report(ppi_support.track_table(tmp_path, [(times_s, places)]))
    scope, slider = Scope(page, 1.03 * abs(places).max()), page.find("#scan")

    def scans_drawn():
        gaps = abs(scope.marks(TRACK_PINK)[:, None] - places).min(axis=0, initial=np.inf)
        return np.flatnonzero(gaps < 7 * scope.pixel_m).tolist()

    assert not page.find("#explorer").is_displayed()
    assert page.find("#scan-text").text.startswith("29: ") and scans_drawn() == [*range(19, 30)]
    slider.send_keys(Keys.LEFT * 9)
    assert page.find("#scan-text").text.startswith("20: ") and scans_drawn() == [*range(10, 21)]
    assert re.search(r"Track \d+ in scan 15: 62.000 s, .* 161.6 m/s towards 68°", scope.hover(places[15]))
    page.find("#tail").send_keys(Keys.BACKSPACE * 2, "3")
    assert scans_drawn() == [17, 18, 19, 20]
    slider.send_keys(Keys.HOME)
    assert scans_drawn() == []
    page.find("#rows tbody tr:nth-child(27)").click()
    assert slider.get_attribute("value") == page.texts("#rows tbody tr:nth-child(27) td")[0] == "26"
    page.find("#play").click()
    WebDriverWait(page.driver, 10).until(lambda _: page.find("#play").text == "Play")
    assert slider.get_attribute("value") == "29"


def test_reports_lie_over_the_clutter_map_and_the_view_zooms_about_the_pointer(report, tmp_path):
    stages = [*ppi_support.PLOTS, ppi_support.MAP, ppi_support.REPORTS, ppi_support.TRACK]
    result = ppi_support.run(ppi_support.simulate(tmp_path, ppi_support.TURNING), stages)
    page, reports = report(result), read(result, "reports")
    scope, places = Scope(page, ppi_support.FAR_M), reports["range_m"] * 1j ** (1 - reports["azimuth_deg"] / 90)
    page.find("#tail").send_keys(Keys.BACKSPACE * 2, "0")
    page.find("#scan").send_keys(Keys.HOME, Keys.RIGHT * 4)
    gaps = abs(scope.marks(WHITE)[:, None] - places[reports["scan"] == 4]) / scope.pixel_m
    assert gaps.min(axis=0).max() < 1.5 and gaps.min(axis=1).max() < 3
    page.find("#show-reports").click()
    assert len(scope.marks(WHITE)) == 0

    def pointer(place):
        return [
            *map(float, re.match(r"Pointer: (\S+) m, azimuth (\S+)°, clutter (\S+) dB", scope.hover(place)).groups())
        ]

    hill = 9000 * 1j ** (1 - 300 / 90)
    range_m, azimuth_deg, level_db = pointer(hill)
    assert range_m == pytest.approx(9000, abs=100) and azimuth_deg == pytest.approx(300, abs=1)
    assert level_db > pointer(-hill.conjugate())[2] + 25
    origin = ScrollOrigin.from_viewport(*scope.window_point(hill))
    ActionChains(page.driver).scroll_from_origin(origin, 0, -200).perform()
    WebDriverWait(page.driver, 10).until(lambda _: pointer(2 * hill)[0] == pytest.approx(13500, abs=150))
    assert pointer(hill)[0] == pytest.approx(range_m, abs=50)


def test_a_staring_radar_has_range_against_time(report, tmp_path):
    stages = [*ppi_support.PLOTS, ppi_support.MAP, ppi_support.REPORTS, ppi_support.TRACK]
    page = report(ppi_support.run(ppi_support.simulate(tmp_path, ppi_support.STARING), stages))
    scope = Scope(page, 1)
    assert page.find("#ppi h2").text == "Range against time"
    whole = np.ptp(scope.marks(TRACK_PINK).imag)
    page.find("#scan").send_keys(Keys.LEFT * 20)
    assert np.ptp(scope.marks(TRACK_PINK).imag) == pytest.approx(whole / 2, rel=0.25)


def test_a_point_cloud_has_its_picture_and_its_columns(report, tmp_path):
    target = {"range_m": 9000, "range_rate_mps": 30, "snr_db": 10, "angle_deg": 30}
    radar = ppi_support.RADAR | {"prf_hz": 1000, "element_spacing_m": 0.1}
    source = ppi_support.simulate(tmp_path, {"radar": radar, "cpis": 1, "channels": 4, "targets": [target]})
    stages = [*ppi_support.PLOTS[:3], {"type": "integrate"}, *ppi_support.PLOTS[3:], {"type": "angle"}]
    page = report(ppi_support.run(source, stages))
    WebDriverWait(page.driver, 10).until(lambda _: page.find("#points").get_attribute("width") == "1280")
    assert page.find("#point-cloud").is_displayed() and "z_m" not in page.texts("#rows th")
    assert float(page.column("x_m")[0]) == pytest.approx(4500, rel=0.05)
