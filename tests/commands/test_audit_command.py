from pathlib import Path

import pandas as pd
import pytest
from support import OWN_FILE, UNTRACKED, applicants, result_in, runs_of


def test_propublicas_rates(cli, real_data):
    ended = cli(
        "audit",
        f"dataset.path={real_data}/compas/compas-scores-two-years.csv",
        *("dataset.target=two_year_recid", "dataset.favorable=1", "dataset.sensitive=race"),
        *("dataset.score=decile_score", "dataset.threshold=5", *UNTRACKED),
    )
    groups = pd.DataFrame(result_in()["audit"]["groups"]).set_index("group")
    assert groups["n"].sum() == 7214
    rates = groups.loc[["African-American", "Caucasian"], ["false_positive_rate", "false_negative_rate"]]
    assert (100 * rates).round(2).to_numpy().tolist() == [[44.85, 27.99], [23.45, 47.72]]
    assert "44.85%" in ended.out


def test_awkward_names_dropped_rows_and_the_gate(cli, store):
    table = (
        applicants(groups=(">50", "<50"))
        .rename(columns={"merit": "Größe (cm)"})
        .replace({"yes": ">50K", "no": "<=50K"})
    )
    table.loc[:2, "guess"] = None
    table.to_csv("my data, v2.csv", index=False)
    words = (
        *(
            "audit",
            "dataset.path=my data, v2.csv",
            "dataset.target=hired",
            "dataset.favorable=>50K",
            "dataset.prediction=guess",
        ),
        *(
            "dataset.sensitive=[group,Größe (cm)]",
            "dataset.reference=[>50,0 and over]",
            "dataset.bins=[0]",
            "output_dir=out",
        ),
    )
    ended = cli(*words, "gate.disparate_impact=[0.8,1.25]")
    assert ended.status == 3
    assert "gate failed: disparate_impact for group = <50 is 0." in ended.err
    assert "Dropped 3 rows: no value in 'guess'" in ended.out
    result = result_in()
    assert not result["gate"]["passed"]
    assert all(
        result[part][name] for part, name in [("audit", "impact"), ("audit", "consistency"), ("scan", "proxies")]
    )
    (run,) = runs_of(store)
    assert (run.info.status, run.data.tags["gate"]) == ("FINISHED", "failed")
    assert sum(name.startswith("evaluation/selection_rate/group/") for name in run.data.metrics) == 2
    assert cli(*words, "gate.disparate_impact=[0,9]", "tracking.enabled=false").status == 0


@pytest.mark.parametrize(
    "decisions",
    [("dataset.prediction=guess", "dataset.favorable=yes"), ("dataset.score=score", "dataset.threshold=0.5")],
)
def test_without_a_target(cli, decisions):
    table = applicants()
    table.to_excel("t.xlsx", index=False)
    assert cli("audit", "dataset.path=t.xlsx", "dataset.sensitive=group", *decisions, *UNTRACKED).status == 0
    found = {row["group"]: row["selection_rate"] for row in result_in()["audit"]["groups"]}
    assert found == pytest.approx((table["guess"] == "yes").groupby(table["group"]).mean().to_dict())


def test_two_rows_are_enough_and_an_undefined_value_fails_the_gate(cli):
    Path("t.csv").write_text("g,y,p,x\na,1,1,5\nb,0,1,6\n")
    words = ("dataset.path=t.csv", "dataset.sensitive=g", "dataset.target=y", "dataset.prediction=p")
    ended = cli("audit", *words, "gate.equal_opportunity_difference=[-1,1]", *UNTRACKED)
    assert ended.status == 3
    assert "undefined" in ended.err


def test_the_scan_stays_off_when_the_sensitive_column_is_a_feature(cli):
    applicants().to_csv("t.csv", index=False)
    words = ("dataset.prediction=guess", "dataset.keep_sensitive=true", "audit.scan=false")
    assert cli("audit", *OWN_FILE[:-1], *words, *UNTRACKED).status == 0
    assert not result_in().get("scan")
    assert result_in()["audit"]["consistency"] is None
