"""The dashboard, as Chromium shows it. The figures here are made up, so that changes are known."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest
from conftest import Gemmbench, lacking
from servers import get, serving

try:
    from playwright.sync_api import expect, sync_playwright
except ImportError:
    sync_playwright = None

H100 = Path(__file__).parents[1] / "reports/fixtures/h100_mx.json"
MARKUP = """</script><script>window.broken=1</script><!--<img src=x> "'&amp; {{data}} \\ é"""
NIGHTS = 20


def cases_of(night, jitter):
    """2 GFLOP in 1 ms, unless the case's name says otherwise."""
    last = NIGHTS - night

    def case(name, k, time_s=1e-3, **fields):
        gflops = 2e-3 * k / time_s
        problem = {"name": name, "m": 1000, "n": 1000, "k": k, "a_type": "f32", "layout": "nt"}
        place = {"backend": "cuda", "device": "GPU", "mode": "hardware", "kernel": "mma"}
        speed = {"time_s": time_s, "gflops": gflops, "gbytes_per_s": gflops / 100}
        costs = {"compile_s": 2.0, "ir_lines": 12345, "load_s": 0.004}
        return problem | place | speed | costs | {"status": "pass", "rerun": "again"} | fields

    wrong = {"status": "wrong", "message": MARKUP, "diagnosis": "K tail", "rerun": MARKUP}
    return [
        case("steady", 1000, roofline_percent=50),
        case("slowed", 1001, 1.25e-3 if last < 5 else 1e-3),
        case("grown", 1002, ir_lines=23456 if last == 0 else 12345),
        case("jittery", 1003, 1e-3 * (1 + 0.1 * jitter.uniform(-1, 1) * (last > 3))),
        case(MARKUP, 1004, **(wrong if last == 0 else {})),
        *([case("gone", 1005)] if last > 0 else []),
        # A module that wrongly gives an emulated case a time.
        case("steady", 1000, backend="aie", device="model", mode="emulated"),
        case("swept", 1006, 4e-3, kernel="tile[BM=16]"),
        case("swept", 1006, 1e-3, kernel="tile[BM=64]"),
        *(case(f"filler{i}", 2000 + i) for i in range(30)),
    ]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium-headless-shell")
    if not program or not sync_playwright:
        lacking("needs chromium-headless-shell and the Python package playwright")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds history.db and its dashboard.html."""
    gemmbench = Gemmbench(tmp_path_factory.mktemp("dashboard"))
    jitter = random.Random(1)
    for night in range(1, NIGHTS + 1):
        context = {"run_id": f"run{night}", "date": f"2027-01-{night:02}T02:00:00Z"}
        context |= {"host_name": MARKUP, "labels": {"commit": f"c{night}", MARKUP: MARKUP}}
        run = {"format_version": 1, "context": context, "cases": cases_of(night, jitter)}
        (gemmbench.folder / f"{night}.json").write_text(json.dumps(run))
    added = gemmbench("history", "add", "history.db", *gemmbench.folder.glob("*.json"))
    assert added.status == 0, added.output
    assert gemmbench("dashboard", "history.db").status == 0
    return gemmbench.folder


@pytest.fixture(scope="module")
def tab(browser):
    """A tab with no network, and the list of all that has gone wrong in it."""
    page = browser.new_page(offline=True)
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request))
    return page, faults


@pytest.fixture
def visit(tab, folder):
    """A change of `state` alone loads nothing, which keeps these tests quick."""
    page, faults = tab

    def go(state="all", file=folder / "dashboard.html"):
        page.goto(f"{file.as_uri()}#{state}")
        return page

    faults.clear()
    yield go
    assert faults == []


def section(page, name):
    page.get_by_role("navigation").get_by_role("button", name=name).click()
    return page.locator("#" + name.lower())


def datasets(canvas):
    return canvas.evaluate(
        "canvas => Chart.getChart(canvas).data.datasets.map(set => set.data.map(p => [p.x, p.y]))"
    )


def test_what_changed_comes_first_and_the_new_before_the_old(visit):
    changes = visit().locator("main section").first
    expect(changes.locator(".verdict")).to_have_text("4 cases have regressed")
    rows = changes.get_by_role("listitem")
    expect(rows.filter(has_text="grown")).to_contain_text("newIR lines 12345 → 23456")
    expect(rows.filter(has_text="gone")).to_contain_text("newvanished")
    expect(rows.filter(has_text="no longer passes: wrong")).to_have_count(1)
    expect(rows.last).to_contain_text("1.00 ms → 1.25 ms (+25.0%)since 2027-01-16 02:00 (c16)")
    expect(rows.last.locator(".fresh")).to_have_count(0)


def test_emulated_results_look_different_and_have_no_speed(visit):
    page = visit("q=steady")
    cells = section(page, "Tracker").locator("td")
    expect(cells).to_have_text(["2.00 TFLOP/s50%", "emulated-ok"])
    expect(cells.first).to_have_css("background-image", "none")
    expect(cells.last).to_have_css("background-image", re.compile("gradient"))
    cells.last.click()
    expect(page.get_by_role("dialog")).to_contain_text("Compile time")
    expect(page.get_by_role("dialog")).not_to_contain_text(re.compile("FLOP|Throughput|time_s"))
    page = visit("show=emulated&trend=gflops")
    expect(section(page, "Trends")).to_contain_text("Throughput has no trend")
    expect(section(page, "Roofline").locator("canvas")).to_have_count(0)


def test_a_noisy_series_says_so(visit):
    rows = section(visit("show=noisy"), "Tracker").locator("tbody tr")
    expect(rows).to_have_text([re.compile(r"jittery.*noisy ±\d+%")])


@pytest.mark.parametrize(
    ("name", "trend", "values", "alerts"),
    [
        ("slowed", "gflops", pytest.approx([2002] * 15 + [1601.6] * 5, rel=1e-3), 3),
        ("grown", "ir_lines", [12345] * 19 + [23456], 1),
        ("grown", "compile_s", pytest.approx([2] * 20, rel=1e-3), 0),
        ("grown", "load_s", pytest.approx([0.004] * 20, rel=1e-3), 0),
    ],
)
def test_a_trend_has_each_night_and_marks_its_regressions(visit, name, trend, values, alerts):
    canvas = section(visit(f"q={name}&trend={trend}"), "Trends").locator("canvas")
    _, marked, _, _, line = datasets(canvas)
    assert [y for _, y in line] == values
    assert marked == line[NIGHTS - alerts :]


def test_the_roof_is_where_the_result_says(visit):
    points, roof = datasets(section(visit("q=steady"), "Roofline").locator("canvas"))
    assert points == [[100, 2000]]
    assert roof[-1] == [100, 4000]


def test_a_sweep_ranks_its_configurations(visit):
    sweeps = section(visit(), "Sweeps")
    expect(sweeps.locator(".kernel")).to_contain_text(["tile[BM=64]", "tile[BM=16]"])
    expect(sweeps).to_contain_text("tile BM16: 25%64: 100%")


def test_users_text_stays_text(visit):
    page = visit("show=failing")
    expect(page.locator("#provenance")).to_contain_text(MARKUP)
    expect(page.locator(".finding")).to_have_count(1)
    page.locator(".finding").click()
    expect(page.locator("#case-title")).to_contain_text(MARKUP)
    expect(page.locator(".diagnosis")).to_have_text(MARKUP + "\nK tail")
    expect(page.locator(".copyable pre")).to_have_text(MARKUP)
    expect(page.locator("dt", has_text=MARKUP)).to_have_count(1)
    assert page.evaluate("window.broken") is None
    assert page.locator("img").count() == 0


def test_the_keyboard_reaches_a_case_and_the_url_brings_it_back(visit):
    page = visit()
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.keyboard.press("/")
    page.keyboard.type("slow")
    expect(page.locator(".finding")).to_have_count(1)
    page.locator(".tile").last.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#case-title")).to_contain_text("slowed")
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile("#q=slow$"))
    expect(page.locator(".finding")).to_be_focused()
    page.go_back()
    page.reload()
    expect(page.locator("#case-title")).to_contain_text("slowed")
    expect(page.locator("[name=q]")).to_have_value("slow")


def test_only_one_page_of_the_tracker_is_drawn(visit):
    tracker = section(visit("q=filler&tracker_page=nonsense"), "Tracker")
    expect(tracker.locator("tbody tr")).to_have_count(20)
    tracker.get_by_role("button", name="Next").click()
    expect(tracker.locator("tbody tr")).to_have_count(10)


def test_a_narrow_dark_window_needs_no_sideways_scrolling(visit):
    page = visit()
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(section(page, "Sweeps")).to_contain_text("swept")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.set_viewport_size({"width": 1280, "height": 720})


def test_a_run_with_no_id_that_was_interrupted_still_has_a_page(gemmbench, visit, tmp_path):
    run = json.loads(H100.read_text())
    run["context"] = {"planned_cases": 12}
    (tmp_path / "cut.json").write_text(json.dumps(run))
    gemmbench("report", "cut.json", "--output", "cut.html")
    page = visit(file=tmp_path / "cut.html")
    expect(page.locator(".summary")).to_have_text(
        "9 cases. The run is not whole: 3 cases never ran."
    )
    expect(page.locator(".verdict")).to_have_text("Some cases never ran")
    expect(page.locator("#tracker td").first).to_have_text("44.9 TFLOP/s")
    expect(section(page, "Roofline")).to_contain_text("not the device's limits")


def test_a_run_writes_the_page_that_its_results_file_gives(gemmbench, tmp_path):
    assert gemmbench("--shape", "8x8x8", "--output", "run.html").status == 0
    assert gemmbench.exactly("dashboard", ".results.json").status == 0
    assert (tmp_path / "run.html").read_text() == (tmp_path / "dashboard.html").read_text()


def test_serve_offers_the_same_page(folder):
    with serving(Gemmbench.path, "history.db", folder=folder) as url:
        assert get(url) == (folder / "dashboard.html").read_text()


def test_the_page_never_replaces_the_history(folder):
    before = (folder / "history.db").read_bytes()
    refused = Gemmbench(folder)("dashboard", "history.db", "--output", "history.db")
    assert (refused.status, (folder / "history.db").read_bytes()) == (2, before)
    assert "must end in .html" in refused.stderr
