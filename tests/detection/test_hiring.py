import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import UNTRACKED, result_in

import fairsift
from fairsift.detection import HiringAudit

# Sex, race, applicants and how many of them were selected.
CELLS = [
    ("male", "White", 400, 200),
    ("female", "White", 300, 120),
    ("male", "Black", 150, 45),
    ("female", "Black", 100, 20),
    ("male", "Native", 10, 9),
    ("female", "Native", 3, 2),
    ("Not disclosed", "White", 30, 30),
    ("female", "", 7, 0),
]
COUNTS = pd.DataFrame(
    [(sex, race, y, people) for sex, race, n, hired in CELLS for y, people in ((1, hired), (0, n - hired))],
    columns=["sex", "race", "hired", "people"],
)


def test_a_table_of_counts_becomes_an_audit_to_hand_over(cli):
    COUNTS.to_csv("t.csv", index=False)
    days = [datetime.date.today().isoformat()]
    words = "dataset.path=t.csv dataset.sensitive=[sex,race] dataset.prediction=hired dataset.count=people"
    ended = cli("audit", *words.split(), *UNTRACKED)
    days.append(datetime.date.today().isoformat())
    hiring = result_in()["hiring"]
    rows = {
        row["group"]: [row[key] for key in ("applicants", "selected", "rate", "impact_ratio")]
        for row in hiring["categories"]
    }
    assert rows["female"] == pytest.approx([410, 142, 142 / 410, (142 / 410) / (254 / 560)])
    assert rows["female & Black"] == pytest.approx([100, 20, 0.2, 0.4])
    assert rows["male & Native"] == pytest.approx([10, 9, 0.9, 1.8])  # under 2%, so not the highest
    assert rows["female & Native"] == [3, None, None, None]
    assert {row["attribute"]: row["applicants"] for row in hiring["not_known"]} == {
        "sex": 30,
        "race": 7,
        "sex & race": 37,
    }
    assert [row["group"] for row in hiring["left_out"]] == ["Native", "female & Native", "male & Native"]
    assert hiring["date"] in days
    for text in (ended.out, Path("out/report.html").read_text()):
        assert f"1,000 applicants, audited on {hiring['date']}" in text
        assert "0.400, for female &" in text
        assert "selection rate" in text
        assert "66.7%" not in text
    assert pd.read_csv("out/tables/hiring_categories.csv")["selected"].isna().sum() == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_scores_need_no_threshold(sign):
    scores, sex = sign * np.arange(20), ["f"] * 8 + ["m"] * 4 + ["f"] * 2 + ["m"] * 6
    audit = fairsift.audit(None, None, sensitive_features=sex, y_score=scores, lower_is_favorable=sign < 0)
    hiring = HiringAudit(audit, date=datetime.date(2025, 7, 5))
    figures = hiring.categories[["basis", "group", "selected", "impact_ratio"]].to_numpy().tolist()
    assert figures == [["scores", "f", 2, 0.25], ["scores", "m", 8, 1]]
    assert all(part in hiring.to_html() for part in ("Scoring rates", f"applicants, {sign * 9.5}.", "2025-07-05"))


def test_with_no_one_selected_there_is_no_ratio():
    audit = fairsift.audit(None, [0] * 20, sensitive_features=["f", "m"] * 10)
    assert "No impact ratio can be computed" in HiringAudit(audit).verdict
