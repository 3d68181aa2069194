# SPDX-License-Identifier: GPL-3.0-or-later
"""A real Chromium with no screen, which can reach nothing but loopback."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import pytest
from graphs import until

_FLAGS = (
    "--headless=new",
    # Its sandbox refuses root, and needs namespaces that a container may lack.
    "--no-sandbox",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


class Page:
    def __init__(self, driver):
        self.driver, self.run = driver, driver.execute_script

    def open(self, url, width=1280, height=800, phone=False):
        self.driver.get("about:blank")
        screen = {"width": width, "height": height, "deviceScaleFactor": 1 + phone, "mobile": phone}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": phone})
        self.driver.get(url)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run(script, selector)

    def wait_for(self, selector, text):
        until(lambda: any(text in each for each in self.texts(selector)))

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def view(self):
        """The fields of the address's fragment."""
        return dict(parse_qsl(urlsplit(self.run("return location.href")).fragment))

    def point(self, canvas, x, y):
        """The place in the window of these shares of a plot's area, from its top left."""
        script = """const [id, x, y, done] = arguments;
            import(`/static/${id}.js`).then(({ [id]: { area, canvas } }) => {
              const { left, top } = canvas.getBoundingClientRect();
              done({ x: left + area.left + x * area.width, y: top + area.top + y * area.height });
            });"""
        return self.driver.execute_async_script(script, canvas, x, y)

    def pixel(self, x, y):
        """Red, green and blue of the waterfall at these shares."""
        script = """const [{ x, y }] = arguments, canvas = document.getElementById("waterfall");
            const { left, top } = canvas.getBoundingClientRect(), scale = devicePixelRatio;
            const pen = canvas.getContext("2d");
            return [...pen.getImageData((x - left) * scale, (y - top) * scale, 1, 1).data];"""
        return self.run(script, self.point("waterfall", x, y))[:3]

    def mouse(self, kind, point, **more):
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind, **point, **more})

    def drag(self, start, end):
        for kind, point in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            self.mouse(kind, point, button="left", clickCount=1)

    def pinch(self, starts, ends):
        for kind, points in (("touchStart", starts), ("touchMove", ends), ("touchEnd", [])):
            touches = [point | {"id": index} for index, point in enumerate(points)]
            event = {"type": kind, "touchPoints": touches}
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", event)

    def complaints(self):
        """Errors of scripts, requests and the content policy, since the last call."""
        log = self.driver.get_log("browser")
        return [each["message"] for each in log if each["level"] == "SEVERE"]


@contextmanager
def chromium():
    try:
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service
    except ImportError:
        webdriver = None
    browser, controller = shutil.which("chromium"), shutil.which("chromedriver")
    if not (webdriver and browser and controller):
        stop = pytest.fail if os.environ.get("GPUFFT_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("no browser: install chromium, chromium-driver and python3-selenium")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in _FLAGS:
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(controller), options=options) as driver:
        yield Page(driver)
