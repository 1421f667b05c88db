import json
import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver

QUIET_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--hide-scrollbars",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

FAULTS = Path(__file__).with_name("layout_faults.js").read_text()
SCREENS = {
    "phone": (390, 844, "screen"),
    "small phone": (360, 640, "screen"),
    "phone sideways": (844, 390, "screen"),
    "200% zoom": (640, 330, "screen"),
    "laptop": (1280, 720, "screen"),
    "paper": (718, 1047, "print"),
}


@pytest.fixture(scope="module")
def few_trials():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("capacity.teaching.lesson.ENSEMBLE_TRIALS", 200)
        yield


@pytest.fixture(params=SCREENS)
def screen(request):
    """The arguments of `open_page` for each place where a page is read."""
    return SCREENS[request.param]


@pytest.fixture
def layout_faults(chromium, screen):
    # On paper, 10 px is 7.5 points.
    return lambda: chromium.execute_script(FAULTS, 10 if screen[2] == "print" else 12)


@pytest.fixture(scope="package")
def chromium():
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (browser and driver):
        pytest.skip("needs chromium and chromedriver on PATH (Debian: chromium chromium-driver)")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in QUIET_FLAGS + ["--no-sandbox"] * as_root:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


@pytest.fixture
def open_page(chromium):
    """Opens a file at a screen size. The test fails if the page logs or fetches anything."""
    opened = set()

    def open_page(path, width=1280, height=720, media="screen"):
        chromium.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media})
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        opened.add(path.as_uri())
        chromium.get(path.as_uri())
        return chromium

    chromium.get_log("performance")
    yield open_page
    assert chromium.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in chromium.get_log("performance")]
    requests = [event for event in events if event["method"] == "Network.requestWillBeSent"]
    urls = {request["params"]["request"]["url"] for request in requests}
    assert {url for url in urls if not url.startswith(("data:", "chrome:"))} == opened
