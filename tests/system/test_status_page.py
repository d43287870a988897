"""The status page, in Chromium."""
import os

import pytest

from harness.program import serve
from harness.scripted import Scripted, finding, with_plugins
from harness.vm import tool

webdriver = pytest.importorskip("selenium.webdriver")

DESKTOP, PHONE = (1280, 800), (360, 740)
MARKUP = "<img src=x onerror=alert(1)> & </details><h1>"
GPUS = [f"0000:{bus:02x}:00.0" for bus in range(0x19, 0x21)]
HEALTHY = [finding(check="kernel", device=device) for device in (*GPUS, "mlx5_2", "mlx5_2/1", "mlx5_10/1")]
FAULT = finding("fail", "melted", check="heat", device=GPUS[3], message=f"It says {MARKUP}.",
                fix="Run `cool --down`.", library="/very/long" * 30, words=MARKUP)


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = tool("chromium")
    for flag in ["--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update",
                 "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                 *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    with webdriver.Chrome(service=webdriver.chrome.service.Service(tool("chromedriver")), options=options) as browser:
        yield browser


def visit(browser, daemon, size):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False})
    browser.get(f"http://{daemon.address}/")


def elements(within, selector):
    return within.find_elements("css selector", selector)


def overflows(browser):
    return browser.execute_script("const page = document.documentElement; return page.scrollWidth > page.clientWidth")


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_healthy_then_sick(browser, node, size):
    probe = Scripted(node, "site", *HEALTHY)
    with serve(node, "site", config=with_plugins(node, "probes: {site: {interval: 1s}}")) as daemon:
        visit(browser, daemon.wait_until_ready(), size)
        assert elements(browser, "h1")[0].text == "gpu-017 is fit for jobs"
        assert [name.text for name in elements(browser, ".grid summary b")] == [*GPUS, "mlx5_2/1", "mlx5_10/1", "site"]
        assert not overflows(browser)
        assert browser.execute_script("return performance.getEntriesByType('resource')") == []

        probe.does(*HEALTHY, FAULT)
        daemon.wait_for(reason="melted")
        visit(browser, daemon, size)

    [header] = elements(browser, "header")
    assert [title.text for title in elements(browser, "h1")] == ["gpu-017 is not fit for jobs"]
    assert f"It says {MARKUP}." in header.text and "Fix: Run cool --down." in header.text
    assert header.rect["y"] + header.rect["height"] < size[1]
    assert MARKUP in elements(browser, "ol li")[0].text
    assert not elements(browser, "img")

    tile = elements(browser, ".grid .card.fail")[0]
    assert GPUS[3] in tile.text and "/very/long" not in tile.text
    elements(tile, "summary")[0].click()
    assert "/very/long" in tile.text and MARKUP in tile.text
    assert not overflows(browser)
