"""The demo's page, in a real browser."""

import itertools

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import capacity

pytestmark = pytest.mark.slow

N, KAPPA, SEED = 15, "-0.25", 4
G = capacity.instance(N, 0, 10 * N, seed=SEED)
COUNTS = [*capacity.solve(G, KAPPA).counts, 0]
M_N = len(COUNTS) - 2

LIT_CELLS = """
const canvas = document.querySelector("canvas");
const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
return data.filter((value, at) => at % 4 === 1 && value > 128).length;
"""


@pytest.fixture(scope="module")
def page(tmp_path_factory, few_trials):
    path = tmp_path_factory.mktemp("demo") / "cube.html"
    capacity.write_demo(path, N, KAPPA, SEED)
    return path


@pytest.fixture(scope="module")
def largest_page(tmp_path_factory, few_trials):
    path = tmp_path_factory.mktemp("demo") / "cube.html"
    capacity.write_demo(path, 20, 1)
    return path


def box(browser, selector):
    return browser.execute_script(
        "return document.querySelector(arguments[0]).getBoundingClientRect()", selector
    )


def middle(box):
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def move_mouse(browser, x, y):
    browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": x, "y": y})


def tap(browser, x, y):
    for kind, points in ("touchStart", [{"x": x, "y": y}]), ("touchEnd", []):
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def inspected(browser):
    """The spins that the page reports and the rows that they satisfy, checked against G."""
    spins, *_, row = browser.find_element("id", "pointed").text.split()
    x = np.array([1 if spin == "+" else -1 for spin in spins])
    satisfied = np.argmin(G @ x >= float(KAPPA) * N**0.5)
    assert row == f"{satisfied + 1}."
    return x, satisfied


def test_the_slider_shows_the_librarys_counts(open_page, page):
    browser = open_page(page)
    slider, count = (browser.find_element("id", name) for name in ("slider", "count"))
    for Z in COUNTS:
        assert count.text == f"{Z:,}"
        assert browser.find_element("id", "verdict").is_displayed() == (Z == 0)
        slider.send_keys(Keys.RIGHT)
    slider.click()
    M = int(slider.get_property("value"))
    assert 0 < M < len(COUNTS) - 1
    assert browser.execute_script(LIT_CELLS) == int(count.text.replace(",", "")) == COUNTS[M]


def test_arrow_keys_and_play(open_page, page):
    browser = open_page(page)
    M = browser.find_element("id", "M")
    ActionChains(browser).send_keys(Keys.RIGHT, Keys.RIGHT, Keys.LEFT).perform()
    assert M.text == "1"
    for button, expected in ("forward", "2"), ("back", "1"):
        browser.find_element("id", button).click()
        assert M.text == expected
    browser.find_element("id", "play").click()
    WebDriverWait(browser, 20, 0.1).until(lambda _: int(M.text) > 1)


def test_all_of_an_enlarged_dot_reports_its_own_solution(open_page, page):
    browser = open_page(page)
    browser.execute_script(f"show({M_N - 2})")
    dot = box(browser, "#dots .alive:last-child")
    assert dot["width"] > 2 * box(browser, "canvas")["width"] / 2 ** (N - N // 2)
    for offset in itertools.product((-0.3, 0.3), repeat=2):
        move_mouse(browser, *middle(dot) + dot["width"] * np.array(offset))
        assert inspected(browser)[1] >= M_N - 2
        assert middle(box(browser, "#mark")) == pytest.approx(middle(dot), abs=dot["width"])
    move_mouse(browser, *middle(box(browser, "canvas")))
    assert inspected(browser)[1] < M_N - 2


def test_a_tap_near_a_dot_marks_it_and_the_mark_stays(open_page, page):
    browser = open_page(page, 390, 844)
    browser.execute_script(f"show({M_N - 2})")
    tap(browser, *middle(box(browser, "#dots .alive")) + np.array([0, 9]))
    x, satisfied = inspected(browser)
    assert satisfied >= M_N - 2
    assert box(browser, "#pointed")["bottom"] <= 844
    browser.find_element("id", "back").click()
    assert inspected(browser)[0].tolist() == x.tolist()


def test_the_keyboard_visits_the_solutions_and_their_neighbours(open_page, page):
    browser = open_page(page)
    browser.execute_script(f"show({M_N - 1}); forward.focus()")
    seen = set()
    for key in [Keys.TAB] + [Keys.ENTER] * COUNTS[M_N - 1]:
        ActionChains(browser).send_keys(key).perform()
        seen.add(tuple(x := inspected(browser)[0]))
    assert seen == set(map(tuple, capacity.solutions(G, M_N - 1, KAPPA)))
    ActionChains(browser).send_keys(Keys.RIGHT).perform()
    assert (inspected(browser)[0] != x).sum() == 1
    ActionChains(browser).send_keys(Keys.ESCAPE, Keys.RIGHT).perform()
    assert browser.find_element("id", "M").text == str(M_N)
    assert inspected(browser)[1] == M_N
    assert "last survivor" in browser.find_element("id", "pointed").text


def test_no_text_is_cut_small_or_covered(open_page, largest_page, screen, layout_faults):
    browser = open_page(largest_page, *screen)
    assert layout_faults() == []
    browser.execute_script("show(LAST_M)")
    assert layout_faults() == []


@pytest.mark.parametrize("size", [(844, 390), (640, 330), (1280, 720)])
def test_the_cube_the_controls_and_a_chart_share_one_screen(open_page, page, size):
    browser = open_page(page, *size)
    browser.execute_script("scrollTo(0, controls.getBoundingClientRect().top)")
    for selector in ("#cube", "#controls", "#decay"):
        assert -1 <= box(browser, selector)["top"] < box(browser, selector)["bottom"] <= size[1]
