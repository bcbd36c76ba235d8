"""The HTML page in headless Chromium, driven with the mouse and keyboard."""

import shutil

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from browser import start_browser
from known import DB, row, write

pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="Chromium is missing")

ROW_HEIGHT = 19
DRAWN = """return graph.rows.flat().filter(box => box.frame.parent).map(box => [
    pathTo(box.frame).map(frame => data.labels[frame.label].name).join(";"),
    box.x / graph.canvas.clientWidth, box.width / graph.canvas.clientWidth])"""


@pytest.fixture(scope="module")
def browser():
    with start_browser() as started:
        yield started


class Page:
    def __init__(self, browser, host):
        self.browser, self.host = browser, host

    def open(self, command, environment=""):
        self.host.run(f"{environment} lookback {command} --format html >page.html")
        self.browser.get("about:blank")
        self.browser.get(f"file://{self.host.path}/page.html")

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def press(self, title):
        self.browser.find_element(By.XPATH, f"//button[.='{title}']").click()

    def widths(self):
        """Each drawn frame's path, and its percentage of the canvas."""
        return {path: round(100 * width) for path, _, width in self.browser.execute_script(DRAWN)}

    def position(self, path):
        x, width = next(box[1:] for box in self.browser.execute_script(DRAWN) if box[0] == path)
        return x + width / 2, (path.count(";") + 1.1) * ROW_HEIGHT

    def move(self, selector, share, y):
        target = self.find(selector)
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(
            target, (share - 0.5) * target.size["width"], y - target.size["height"] // 2
        )

    def point_at(self, path):
        return self.move("#graph", *self.position(path))

    def colour(self, path):
        return self.browser.execute_script(
            """const canvas = graph.canvas;
            return [...canvas.getContext("2d").getImageData(
                arguments[0] * canvas.width, arguments[1], 1, 1).data]""",
            *self.position(path),
        )

    def table(self):
        return self.browser.execute_script(
            """return [...document.querySelectorAll("tbody tr")].map(
                row => [...row.querySelectorAll("span, td + td")].map(cell => cell.textContent))"""
        )


@pytest.fixture
def page(browser, host):
    yield Page(browser, host)
    assert browser.get_log("browser") == []


@pytest.fixture
def known(page):
    web = {"container": "web"}
    write(page.host, "known", [
        row("main;parse;copy", 30, **web),
        row("main;read", 5, event="offcpu-time", state=2),
        row("main;walk;walk", 20, window=1, **web),
        row("main;walk;copy", 10, window=2, **DB),
        row("main", 40, window=3, **web),
    ])
    page.open("report -i known")
    return page


def test_widths_and_table_match_the_samples(known):
    assert known.widths() == {
        "main": 100,
        "main;parse": 30,
        "main;parse;copy": 30,
        "main;walk": 30,
        "main;walk;walk": 20,
        "main;walk;copy": 10,
    }
    assert sorted(known.table()) == [
        ["copy", "40.00%", "40.00%"],
        ["main", "40.00%", "100.00%"],
        ["parse", "0.00%", "30.00%"],
        ["walk", "20.00%", "30.00%"],
    ]
    known.press("Total")
    assert [line[0] for line in known.table()[:2]] == ["main", "copy"]
    known.point_at("main;walk").perform()
    assert known.find("#tooltip").text == "walk\napp\n30.00% · 30 ms · 30 samples"


def test_zoom_survives_a_reload_and_escape_ends_it(known):
    known.point_at("main;walk").click().perform()
    known.browser.refresh()
    assert known.widths() == {
        "main": 100, "main;walk": 100, "main;walk;walk": 67, "main;walk;copy": 33
    }
    assert known.table()[0] == ["walk", "20.00%", "30.00%"]
    known.find("body").send_keys(Keys.ESCAPE)
    assert known.widths()["main;walk"] == 30


def test_search_counts_each_sample_once(known):
    plain = known.colour("main;walk")
    known.find("body").send_keys("/")
    known.browser.switch_to.active_element.send_keys("(WALK|copy)")
    assert known.find("#matched").text == "60.00% matched"
    assert plain != known.colour("main;walk") == known.colour("main;parse;copy")
    assert known.colour("main;walk") != known.colour("main;parse")
    known.find("tbody tr").click()
    assert known.find("#matched").text == "40.00% matched"


def test_inverted_view_groups_and_events(known):
    known.press("Inverted")
    assert {"copy": 40, "copy;parse": 30, "copy;walk;main": 10}.items() <= known.widths().items()
    Select(known.find("#group")).select_by_visible_text("process")
    assert {"app (10)": 90, "db (20);copy": 10}.items() <= known.widths().items()
    Select(known.find("#group")).select_by_visible_text("container")
    assert {"web": 90, "pg-0/pg": 10}.items() <= known.widths().items()
    Select(known.find("#group")).select_by_visible_text("state")
    known.press("offcpu-time")
    assert list(known.widths()) == [
        "uninterruptible", "uninterruptible;read", "uninterruptible;read;main"
    ]


def test_dragging_the_timeline_selects_a_range(known):
    known.move("#timeline", 0.6, 20).click_and_hold().perform()
    known.move("#timeline", 0.3, 20).release().perform()
    assert known.find("#range").text == "00:00:10 to 00:00:30 (20 s)"
    assert known.find("#total-detail").text == "30 samples"
    assert known.widths()["main;walk"] == 100
    known.press("Whole range")
    assert known.find("#total-detail").text == "100 samples"


def test_the_timeline_follows_daylight_saving(page):
    change = (86 * 24 + 1) * 360  # the window at 01:00 UTC on 28 March
    write(page.host, "spring", [row("main", 1, window=change + n) for n in (-2, -1, 0, 1)])
    page.open("report -i spring", "TZ=Europe/Berlin")
    assert "01:59:40 CET to 03:00:20 CEST" in page.find("#headers").text
    assert page.find("#range").text.startswith("01:59:40 to 03:00:20 (40 s)")


def test_difference_shows_what_grew_and_what_went(page):
    write(page.host, "before", [row("main;same", 50), row("main;gone", 50)])
    write(page.host, "after", [row("main;same", 100), row("main;new", 100)])
    page.open("diff before after")
    assert page.widths() == {"main": 100, "main;same": 50, "main;gone": 25, "main;new": 25}
    new, gone, same = (page.colour(f"main;{name}") for name in ["new", "gone", "same"])
    assert new[0] > new[2] + 80 and gone[2] > gone[0] + 80 and abs(same[0] - same[2]) < 10
    assert sorted(page.table()[:2]) == [
        ["gone", "50.00%", "0.00%", "−50.00%"],
        ["new", "0.00%", "50.00%", "+50.00%"],
    ]
    page.press("Before")
    assert page.widths() == {"main": 100, "main;same": 50, "main;gone": 50}


def test_hostile_names_stay_text(page):
    names = ["</script><script>document.title='x'</script>", "<img src=x onerror=alert(1)>",
             "@@SCRIPT@@<!--", "__proto__", "naïve\\033[2J\\377"]
    fields = {"comm": names[1], "event": names[0]}
    write(page.host, "'<b>'", [row(f"app!{name}", 1, **fields) for name in names])
    page.open("report -i '<b>'")
    shown = [*names[:-1], r"naïve\x1b[2J\xff"]
    assert sorted(line[0] for line in page.table()) == sorted(page.widths()) == sorted(shown)
    page.point_at(names[1]).perform()
    assert page.find("#tooltip").text.startswith(names[1])
    assert "Input: <b>" in page.find("#headers").text
    assert page.browser.execute_script(
        "return [document.scripts.length, document.querySelectorAll('img, b').length]"
    ) == [3, 0]


def test_empty_selection_says_so(known):
    known.open("report -i known --comms nobody")
    assert known.find("#zoomed").text == "no samples in this selection"


def test_many_windows_of_many_hosts_agree_with_the_report(page):
    page.host.run("simulate_hosts --hosts 4 --windows 500 --rows 10 --stacks 20000 many")
    page.open("report -i many")
    report = page.host.run("lookback report -i many -s symbol --children --format json").json()
    expected = {line["symbol"]: [line["self_percent"], line["children_percent"]]
                for line in report["rows"]}
    assert len(page.table()) == 100
    for name, *shares in page.table():
        assert [float(share[:-1]) for share in shares] == pytest.approx(expected[name], abs=0.011)
    assert page.find("#total-detail").text == f"{report['total_samples']:,} samples"
    assert page.browser.execute_script("return about.bins.length") == 250
