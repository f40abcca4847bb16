"""The manual's examples run, in order, on a small table like the reader's."""

import re
import runpy
import shlex
from pathlib import Path

import joblib
import pytest
from support import ROOT

from fairsift.data.demo import demo_table

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples(page, cli, store):
    runpy.run_path(str(ROOT / "examples" / "write_loans.py"))
    for language, text in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(text, {})
        elif language == "yaml":
            name, content = text.removeprefix("# ").split("\n", 1)
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(content)
        else:
            for line in text.replace("\\\n", "").splitlines():
                program, *words = shlex.split(line, comments=True)
                assert program == "fairsift"
                ended = cli(*words)
                assert ended.status == 0, ended.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text())):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target if target else page).read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_example_script_saves_a_fair_model(here):
    script = runpy.run_path(str(ROOT / "examples" / "audit_to_fair_model.py"))
    new = demo_table(seed=1)
    approved = joblib.load("fair_model.joblib").predict(new.drop(columns="sex")) == "approved"
    assert abs(approved[new["sex"] == "female"].mean() - approved[new["sex"] == "male"].mean()) < 0.06
    assert script["report"].audit.headline.worse_off == "female"
