# SPDX-License-Identifier: GPL-3.0-or-later
"""The page, in a real Chromium."""

from functools import partial

import numpy as np
import pytest
import stores
from chromium import chromium
from gnuradio.gpufft._store.batch import Batch
from gnuradio.gpufft._store.writer import Writer
from gnuradio.gpufft._survey.ledger import open_ledger
from gnuradio.gpufft.io import Found
from graphs import until
from stores import BIN_HZ, LOW_HZ, START, make_store
from viewers import TOKEN, served

HOSTILE = "<img src=x onerror=alert(1)></dd><script>alert(2)</script>&amp;"
SPAN_S, BINS = 200, 256
BAND_HZ = BINS * BIN_HZ


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("page")


@pytest.fixture(scope="module")
def events(folder):
    channels = [(LOW_HZ + 20e3, 10e3)]
    return make_store(folder / "roof.db", SPAN_S, events=70, gaps=[(80, 120)], channels=channels)


@pytest.fixture(scope="module")
def url(folder, events):
    words = {"name": HOSTILE, "settings": {HOSTILE: HOSTILE}, "notes": [HOSTILE]}
    make_store(folder / "hostile.db", 4, max_bytes=10**8, **words)
    Writer(folder / "live.db", 1, 0, "", {})
    paths = (folder / name for name in ("roof.db", "hostile.db", "live.db"))
    with served(*paths, GPUFFT_TOKEN=TOKEN) as viewer:
        yield viewer.url


@pytest.fixture(scope="module")
def browser():
    with chromium() as page:
        yield page


@pytest.fixture
def page(browser):
    yield browser
    assert browser.complaints() == []


def open_roof(page, url, fragment="", **screen):
    page.open(f"{url}#{fragment}", **screen)
    page.wait_for("#event-count", "70 events")
    until(lambda: sum(page.pixel(64.5 / BINS, 0.9)) > 400)


def settled(page, key):
    until(lambda: key in page.view())
    return float(page.view()[key])


def test_the_waterfall_tells_signal_quiet_and_gap_apart(page, url):
    open_roof(page, url, "boxes=off&trace=mean")
    red, _, blue = page.pixel(0.6, 0.1)
    assert blue > 2 * red
    assert np.ptp(page.pixel(64.5 / BINS, 0.5)) < 20
    page.mouse("mouseMoved", page.point("waterfall", 0.6, 0.5))
    page.wait_for("#cursor", "not observed")
    page.mouse("mouseMoved", page.point("waterfall", 64.5 / BINS, 0.9))
    page.wait_for("#cursor", "-50.0 dBFS")
    assert "token" not in page.run("return location.href + document.cookie")
    loaded = page.run("return performance.getEntriesByType('resource').map((each) => each.name)")
    assert {each.split("/")[2] for each in loaded} == {url.split("/")[2]}


def test_wheel_and_drag_move_the_view_and_a_reload_keeps_it(page, url):
    open_roof(page, url)
    page.mouse("mouseWheel", page.point("waterfall", 0.5, 0.75), deltaX=0, deltaY=-300)
    end, span = settled(page, "until"), settled(page, "span")
    assert span < SPAN_S / 2
    assert end - 0.75 * span == pytest.approx(START + 0.25 * SPAN_S, abs=1)
    page.mouse("mouseWheel", page.point("spectrum", 0.25, 0.5), deltaX=0, deltaY=-300)
    low, high = settled(page, "low"), settled(page, "high")
    assert high - low < BAND_HZ / 2
    assert low + (high - low) / 4 == pytest.approx(LOW_HZ + BAND_HZ / 4, abs=BIN_HZ)
    page.drag(page.point("waterfall", 0.6, 0.6), page.point("waterfall", 0.4, 0.4))
    until(lambda: settled(page, "until") == pytest.approx(end - 0.2 * span, abs=1))
    assert settled(page, "low") == pytest.approx(low + 0.2 * (high - low), abs=BIN_HZ)
    shown = page.texts("#clock, #band")
    page.driver.refresh()
    until(lambda: page.texts("#clock, #band") == shown)


def test_at_the_finest_zoom_the_view_stays(page, url):
    def place():
        return page.driver.execute_async_script(
            "import('/static/state.js').then((state) => arguments[0](state.place()))"
        )

    def zoom_in(turns):
        points = [page.point(plot, 0.2, 0.8) for plot in ("waterfall", "spectrum")]
        for point in points * turns:
            page.mouse("mouseWheel", point, deltaX=0, deltaY=-400)

    page.open(f"{url}#span=0.5&until={START + 50}&low={LOW_HZ + 1000}&high={LOW_HZ + 1001}")
    page.wait_for("#event-count", "in view")
    zoom_in(2)
    until(lambda: place()["span"] == 0.1 and place()["high"] - place()["low"] < 0.26)
    finest = place()
    assert finest["until"] - 0.08 == pytest.approx(START + 50 - 0.4, rel=0, abs=0.005)
    assert finest["low"] + 0.2 * 0.256 == pytest.approx(LOW_HZ + 1000.2, rel=0, abs=0.005)
    zoom_in(4)
    page.driver.find_element("id", "plots").send_keys("+++")
    page.click("#narrower")
    starts = [page.point("waterfall", at, at) for at in (0.1, 0.5)]
    page.pinch(starts, [page.point("waterfall", at, at) for at in (0.02, 0.58)])
    assert place() == finest


def test_an_event_leads_to_its_place_and_back(page, url, events):
    open_roof(page, url, "order=level")
    strongest = events[events["level"].argmax()]
    page.click("#page-on")
    page.wait_for("#page", "51 to 70")
    page.click("#page-back")
    page.wait_for("#page", "1 to 50")
    page.click("#event-rows a.place")
    page.wait_for("#event", f"{strongest['level']:.1f} dBFS")
    end, span = settled(page, "until"), settled(page, "span")
    assert end - span / 2 == pytest.approx(strongest["time"], abs=0.1)
    assert settled(page, "low") < strongest["peak_freq_hz"] < settled(page, "high")
    until(lambda: page.texts("#event-count") != ["70 events in view"])
    page.driver.back()
    page.wait_for("#event-count", "70 events")


def test_back_works_at_the_moment_that_the_address_is_saved(page, url):
    open_roof(page, url)
    page.click("#event-rows a.place")
    until(lambda: page.texts("#event-count") != ["70 events in view"])
    # The timer that this click sets runs after the address has gone back, before hashchange.
    page.run("""const usual = setTimeout;
        window.setTimeout = (save) => addEventListener("popstate", save);
        document.getElementById("clock").click();
        window.setTimeout = usual;""")
    page.driver.back()
    page.wait_for("#event-count", "70 events")
    until(lambda: "until" not in page.view())


def test_markers_find_peaks_and_read_their_difference(page, url, events):
    open_roof(page, url)
    first, second = np.sort(events, order="level")[:-3:-1]
    page.click("#peak")
    page.click("#add-marker")
    page.wait_for("#markers li", "M2")
    markers = [text.split() for text in page.texts("#markers button:first-child")]
    assert float(markers[0][1]) == pytest.approx(first["peak_freq_hz"] / 1e6, abs=1e-3)
    assert float(markers[0][3]) == pytest.approx(first["level"], abs=0.1)
    assert float(markers[1][-2]) == pytest.approx(second["level"] - first["level"], abs=0.1)
    assert float(markers[1][-4]) * 1e3 == second["peak_freq_hz"] - first["peak_freq_hz"]


def test_occupancy_is_shown_for_measured_and_for_named_channels(page, url):
    page.open(f"{url}#panel=occupancy")
    page.wait_for("#channel-rows", "25.0%")
    page.driver.find_element("id", "channels").send_keys("100.0645M:3k,100:3k\n")
    page.wait_for("#channel-rows", "100.0%")
    page.wait_for("#channel-note", "Not observed whole in this view: 100 Hz")


def test_users_text_stays_text_and_a_spoiled_fragment_does_no_harm(page, url):
    page.open(f"{url}#sensor=1&panel=health&span=x&until=&low=9&high=NaN&markers=,a&trace=<b>")
    for selector in ("#sensors span", "#notes dd", "#settings dt", "#settings dd", "title"):
        page.wait_for(selector, HOSTILE)
    assert page.texts("main img, nav img, body script") == []
    page.wait_for("#tiles", "of at most 100 MB")
    page.click("#sensors button")
    page.wait_for("#tiles", "80.0%")
    page.wait_for("#tiles", "Stopped")


def test_it_follows_a_sensor_except_while_the_tab_is_hidden(page, url, folder):
    writer = Writer(folder / "live.db", 1, 0, "", {})

    write = partial(write_second, writer)
    write(0, -70)
    page.open(f"{url}#sensor=2&span=10&markers={LOW_HZ + 500}")
    page.wait_for("#markers", "-70.0 dBFS")
    write(1, -40)
    page.wait_for("#markers", "-40.0 dBFS")
    page.wait_for("#event-rows", "-40.0")

    page.run("""const fetched = fetch;
        window.askedHidden = [];
        document.onvisibilitychange = () => (window.wasHidden ||= document.hidden);
        window.fetch = (...a) => (document.hidden && askedHidden.push(a[0]), fetched(...a));""")
    own = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    write(2, -55)
    page.driver.get(f"{url}#sensor=2&span=10&markers={LOW_HZ + 500}")
    page.wait_for("#markers", "-55.0 dBFS")
    page.driver.close()
    page.driver.switch_to.window(own)
    page.wait_for("#markers", "-55.0 dBFS")
    assert page.run("return [wasHidden, askedHidden]") == [True, []]

    levels = np.where(np.arange(8) == 5, -20, -80)
    writer.write(stores.spectra_batch([START + 3], 1, [[levels, levels, np.zeros(8)]]))
    page.wait_for("#markers", "-80.0 dBFS")
    page.click("#peak")
    page.wait_for("#markers", "-20.0 dBFS")


def write_second(writer, at_s, level):
    batch = stores.spectra_batch([START + at_s], 1, np.full((1, 3, 8), [[level], [level], [0]]))
    batch.events = stores.made_events([START + at_s], LOW_HZ + 4e3, level)
    writer.write(batch)


def test_it_follows_a_sensor_whose_clock_was_ahead_and_a_store_that_is_replaced(page, tmp_path):
    path = tmp_path / "roof.db"
    make_store(path, 20, start=START + 86400, bins=8, events=5)
    writer = Writer(path, 1, 0, "", {})
    write_second(writer, 100, -70)
    with served(path) as viewer:
        page.open(f"{viewer.url}#span=10&markers={LOW_HZ + 500}")
        page.wait_for("#markers", "-70.0 dBFS")
        write_second(writer, 101, -41)
        page.wait_for("#markers", "-41.0 dBFS")
        page.wait_for("#event-count", "2 events")
        assert [each["level"] for each in viewer.ask("0/live")["events"]] == [-41, -70]

        page.click("#spans button[value=all]")
        page.wait_for("#event-count", "7 events")
        page.click("#spans button[value='10']")
        page.click("#live")
        page.wait_for("#event-count", "2 events")
        # The clock goes back under the running sensor.
        write_second(writer, 50, -52)
        page.wait_for("#markers", "-52.0 dBFS")

        other = Writer(tmp_path / "other.db", 1, 0, "", {})
        write_second(other, 20, -63)
        for each in (writer, other):
            each.write(Batch(stopped=True))
        (tmp_path / "other.db").replace(path)
        page.wait_for("#event-rows", "-63.0")
        page.wait_for("#markers", "-63.0 dBFS")
        page.driver.get("about:blank")


def test_a_recording_with_no_centre_is_shown_alone_and_its_events_name_it(page, tmp_path):
    path = tmp_path / "archive.db"
    with open_ledger(path, {}) as ledger:
        for name, level in ((HOSTILE.replace("/", ""), -30), ("quiet.cs8", -70)):
            found = Found(tmp_path / name, [(name, 0, 0)])
            run, _ = ledger.begin(found, name, 1, is_dated=False, stands_apart=True)
            batch = stores.spectra_batch([START], 1, np.full((1, 3, 8), [[level], [level], [0]]))
            batch.events, batch.stopped = stores.made_events([START], LOW_HZ + 4e3, level), True
            ledger.add(run, 1, batch)
    with served(path) as viewer:
        page.open(viewer.url)
        page.wait_for("#event-rows small", "<img src=x")
        page.wait_for("#recordings", "quiet.cs8")
        page.click("#recordings option:last-child")
        until(lambda: page.texts("#event-rows small") == ["quiet.cs8"])
        page.click("#event-rows a.place")
        page.wait_for("#event", "quiet.cs8")
        page.driver.refresh()
        page.wait_for("#event", "quiet.cs8")
        until(lambda: page.click("#peak") or page.texts("#markers li"))
        page.wait_for("#markers", "-70.0 dBFS")
        assert page.texts("main img") == []
        page.driver.get("about:blank")


def test_it_fits_a_phone_and_a_pinch_zooms(page, url):
    open_roof(page, url, width=360, height=740, phone=True)
    page.click("#peak")
    page.click("#add-marker")
    assert page.run("return [innerWidth, document.documentElement.scrollWidth]") == [360, 360]
    page.run("scrollTo(0, 0)")
    starts = [page.point("waterfall", at, at) for at in (0.3, 0.7)]
    page.pinch(starts, [page.point("waterfall", at, at) for at in (0.1, 0.9)])
    assert settled(page, "high") - settled(page, "low") == pytest.approx(BAND_HZ / 2, rel=0.05)
    assert settled(page, "span") == pytest.approx(SPAN_S / 2, rel=0.05)


def test_it_says_when_the_server_has_gone_and_goes_on_when_it_is_back(browser, folder, events):
    with served(folder / "roof.db") as viewer:
        open_roof(browser, viewer.url)
    browser.click("#narrower")
    browser.wait_for("#trouble", "does not answer")
    with served(folder / "roof.db", "--port", viewer.port):
        inside = np.abs(events["peak_freq_hz"] - LOW_HZ - BAND_HZ / 2) <= BAND_HZ / 4 + 2e3
        browser.wait_for("#event-count", f"{inside.sum()} events")
        until(lambda: browser.texts("#trouble") == [""])
        browser.driver.get("about:blank")
    assert all("Failed to load" in each for each in browser.complaints())
