import base64
import json
import os
import re
import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

import pandas as pd
import pytest
from markupsafe import escape
from sklearn.linear_model import LogisticRegression
from support import FAIRSIFT, applicants, command, free_port, result_in, serving, unavailable

import fairsift
from fairsift.results.spreadsheets import csv_bytes

SCRIPT, DOLLARS, FORMULA = "<script>alert(1)</script>", "$5k to $10k", "=1+1"
LONG = "Ein außerordentlich langer Gruppenname, der nie aufzuhören scheint"
GROUPS = (
    SCRIPT,
    DOLLARS,
    FORMULA,
    LONG,
    "日本語のとても長いグループの名前です" * 2,
    "W" * 70,
    *(f"g{i}" for i in range(24)),
)
FILE = ("dataset.path=t.csv", "dataset.target=hired", "dataset.favorable=yes", "dataset.sensitive=group")
TRAINING = (*FILE, "dataset.drop=[score,guess]", "model=logit")
JOBS = {
    "run": ("run", *TRAINING, "method.max_models=6", "explain.rows=[1]"),
    "audit": ("audit", *FILE, "dataset.score=score", "dataset.threshold=0.5", "dataset.drop=guess"),
    "tune": ("tune", *TRAINING, "method.max_models=6", "tune.fresh_models=3", "tune.min_metrics=[10]"),
    "front": ("tune", "tune=mitigation", *TRAINING, "tune.n_trials=3"),
    "compare": ("compare",),
}
# Anything wider than the screen, or than a box that would cut it off.
OVERFLOWING = """() => [...document.querySelectorAll('html, p, li, dd, td, th, pre, h1, h3, summary, .scroll')]
    .filter(e => e.clientWidth && e.scrollWidth > e.clientWidth + 1).map(e => e.outerHTML.slice(0, 200))"""
OUTSIDE_OR_OVERLAPPING = """() => {
    const frame = document.querySelector('svg').getBoundingClientRect();
    const texts = [...document.querySelectorAll('text')].map(t => [t.textContent, t.getBoundingClientRect()]);
    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
    return texts.filter(([, r], i) => r.left < frame.left - 1 || r.right > frame.right + 1 || r.top < frame.top - 1
        || r.bottom > frame.bottom + 1 || texts.slice(0, i).some(([, other]) => overlap(r, other)))
        .map(([text]) => text);
}"""


@pytest.fixture(scope="module")
def reports(tmp_path_factory, empty_store):
    folder = tmp_path_factory.mktemp("reports")
    shutil.copy(empty_store, folder)
    table = applicants(4000, GROUPS).rename(columns={"club": DOLLARS, "merit": LONG})
    table.loc[:1500, "group"] = [SCRIPT, GROUPS[4], GROUPS[5]] * 500 + [SCRIPT]
    is_marked_down = table["group"] == GROUPS[4]  # so that there is a gap, and a fix to report
    table.loc[is_marked_down, DOLLARS] -= 2
    table.loc[is_marked_down & (table["score"] < 0.8), "hired"] = "no"
    table.to_csv(folder / "t.csv", index=False)
    for name, words in JOBS.items():
        ended = command(folder, *words, f"output_dir={name}")
        assert ended.status == 0
        assert all(line.endswith(" s)") for line in ended.err.splitlines())  # only progress
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if path is None:
        unavailable("Chromium is not on PATH; CHROMIUM can name it")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.mark.parametrize("width", [1200, 375])
@pytest.mark.parametrize("name", JOBS)
def test_a_report_loads_nothing_runs_nothing_and_fits(reports, browser, name, width):
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: events.append(request.url))
    page.on("dialog", lambda dialog: events.append(dialog.message))
    path = reports / name / "report.html"
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert [event for event in events if not event.startswith("data:")] == [path.as_uri()]
    assert page.locator("script").count() == 0
    assert page.evaluate(OVERFLOWING) == []
    assert page.evaluate("document.images.length > 0 && [...document.images].every(i => i.naturalWidth && i.alt)")
    assert next(iter(result_in(reports / name)["verdicts"].values())) in page.locator(".verdicts").inner_text()
    assert (SCRIPT in page.inner_text("body")) or name not in ("run", "audit")
    assert path.stat().st_size < 3e6
    page.close()


def test_no_text_in_a_figure_is_cut_off_or_overlaps(reports, browser):
    page, faults = browser.new_page(), {}
    for path in reports.glob("*/figures/*.svg"):
        page.goto(path.as_uri())
        if found := page.evaluate(OUTSIDE_OR_OVERLAPPING):
            faults[path.name] = found
    assert faults == {}


def test_dollar_signs_draw_as_typed_and_formulas_stay_text(reports):
    sources = re.findall(r"base64,([^\"]+)", (reports / "run" / "report.html").read_text())
    assert DOLLARS in {text for source in sources for text in ET.fromstring(base64.b64decode(source)).itertext()}
    assert f"'{FORMULA}" in pd.read_csv(reports / "audit" / "tables" / "audit_groups.csv")["group"].tolist()
    table = pd.DataFrame({"=x": ["@a", "-1.5", "-2+3", " =b", None], "n": -1})
    assert csv_bytes(table).decode().splitlines() == ["'=x,n", "'@a,-1", "-1.5,-1", "'-2+3,-1", "' =b,-1", ",-1"]


def test_the_mlflow_ui_lists_compares_and_opens_the_report(reports, browser):
    port, run = free_port(), result_in(reports / "run")
    with serving([*FAIRSIFT, "ui", f"port={port}"], reports, port) as address:
        page, dialogs = browser.new_page(viewport={"width": 1500, "height": 900}), []
        page.set_default_timeout(90_000)
        page.on("dialog", lambda dialog: dialogs.append(dialog.message))
        page.route(lambda url: not url.startswith((address, "blob:", "data:")), lambda route: route.abort())
        page.goto(f"{address}/#/experiments/1/runs")
        page.get_by_text("t.csv-logit-robust-search-seed0").first.wait_for()
        compared = json.dumps([run["run_id"], result_in(reports / "audit")["run_id"]])
        page.goto(f'{address}/#/compare-runs?runs={compared}&experiments=["1"]')
        page.get_by_text("Comparing 2 Runs").first.wait_for()
        page.goto(f"{address}/#/experiments/1/runs/{run['run_id']}")
        page.get_by_text(run["audit"]["verdict"][:60]).first.wait_for(state="attached")
        page.goto(f"{address}/#/experiments/1/runs/{run['run_id']}/artifacts/report.html")
        page.frame_locator("iframe").first.get_by_text("Who is worse off").wait_for()
        assert not dialogs


def test_library_results_have_tables_figures_and_a_notebook_view(here):
    table = applicants(400, (SCRIPT, DOLLARS))
    X, y, groups = table[["merit", "club"]], table["hired"] == "yes", {"sensitive_features": table["group"]}
    model = LogisticRegression().fit(X, y)
    for result in (
        fairsift.audit(y, model.predict(X), **groups),
        fairsift.scan(X, y, **groups),
        fairsift.select(model, X, y, method="proposed", **groups),
        fairsift.explain(model, X, **groups),
    ):
        assert all(isinstance(found, pd.DataFrame) for found in result.tables().values())
        assert next(iter(result.figures().values())).axes
        assert "<script" not in result._repr_html_() + result.to_html("page.html")
        assert str(escape(result.verdict)) in Path("page.html").read_text()
