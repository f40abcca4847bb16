"""Every example in the manual of 0.1.0 still runs."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

from fairsift.data.demo import demo_table

PAGES = json.loads((Path(__file__).parent / "0.1.0" / "examples.json").read_text())


@pytest.mark.parametrize("page", PAGES)
def test_examples(page, cli, store):
    table = demo_table(2500)
    guess = np.where(table["credit_score"] > 640, "approved", "declined")
    table.assign(score=table["credit_score"], guess=guess).to_csv("loans.csv", index=False)
    for language, text in PAGES[page]:
        if language == "python":
            exec(text, {})
        elif language == "yaml":
            name, content = text.removeprefix("# ").split("\n", 1)
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(content)
        else:
            for line in text.replace("\\\n", "").splitlines():
                ended = cli(*shlex.split(line, comments=True)[1:])
                assert ended.status == 0, ended.err
