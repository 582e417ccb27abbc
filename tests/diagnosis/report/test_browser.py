"""The report in a real browser."""

import os
import shutil

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium has no sandbox for root
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        flags = [*QUIET, "--disable-sync", "--no-first-run"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags, chromium_sandbox=not as_root)


@pytest.fixture
def tab(browser):
    with browser.new_page(offline=True) as tab:
        yield tab


@pytest.fixture(scope="module")
def reports(trained, hostile, hostile_table, tmp_path_factory):
    target, by = hostile_table.columns[-1], hostile_table.columns[-2]
    results = {
        "plain": trained,
        "hostile": hostile,
        "evaluation": hostile.model.evaluate(hostile_table, by=by),
        "drift": hostile.model.evaluate(hostile_table.drop(target)),
    }
    folder = tmp_path_factory.mktemp("reports")
    for name, result in results.items():
        result.report(folder / f"{name}.html")
    return {name: (folder / f"{name}.html").as_uri() for name in results}


@pytest.mark.parametrize("name", ["plain", "hostile", "evaluation", "drift"])
def test_it_opens_with_no_error_and_no_request_and_fits_any_width(tab, reports, name):
    complaints, requests = [], []
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", complaints.append)
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(reports[name])
    assert (complaints, requests) == ([], [reports[name]])
    assert tab.locator("svg").count() > 0
    for width in (360, 1280):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize("name", ["hostile", "evaluation"])
def test_names_stay_text(tab, reports, name):
    tab.goto(reports[name])
    text = tab.inner_text("body")
    for shown in [
        "<script>window.ran=1</script>",
        "<b>&amp;",
        "$\\frac{a}$ {{ 7*7 }}",
        "年龄\\x1b[2J\\u202e",
    ]:
        assert shown in text
    assert tab.title().startswith('"><img src=x')
    assert tab.locator("script, img, [onerror]").count() == 0


def test_a_notebook_and_the_report_keep_their_own_styles(tab, hostile):
    notebook = """<style>.output table td { text-align: left; color: red }</style>
        <div class="output"><h1>A</h1><p class="note">b</p><table><tr><td>c</td></tr></table></div>"""
    styles = """[...document.querySelectorAll('.output:first-of-type *')].map(element => {
        const style = getComputedStyle(element);
        return [...style].map(name => style.getPropertyValue(name)).join();
    })"""
    tab.set_content(notebook)
    before = tab.evaluate(styles)
    tab.set_content(f'{notebook}<div class="output">{hostile._repr_html_()}</div>')
    assert tab.evaluate(styles) == before
    assert (
        tab.locator(".classwright td").first.evaluate("cell => getComputedStyle(cell).textAlign") == "right"
    )
    assert tab.evaluate("window.ran") is None  # here no security policy stands behind the escaping
