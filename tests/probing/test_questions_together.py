"""The four questions in the command, in a run, and on awkward rows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from support import UNTRACKED, result_in, runs_of

import fairsift
from fairsift import InputError

AUDIT = (
    *("audit", "dataset.path=loans.csv", "dataset.target=repaid", "dataset.favorable=1", "dataset.sensitive=sex"),
    *("dataset.score=score", "dataset.threshold=0", "dataset.reference=m", "dataset.controls=[region]"),
    *("dataset.time=day", "dataset.every=month"),
)


def loans(n=9000):
    """From May the women's scores fall. June's true outcomes are not in yet."""
    rng = np.random.default_rng(0)
    day = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(181, size=n), "D")
    sex, merit = rng.choice(["f", "m"], n), rng.normal(size=n)
    score = (merit - 0.8 * (sex == "f") * (day.month >= 5)).round(2)
    repaid = pd.Series((merit + rng.normal(size=n) > 0) * 1, dtype="Int64").mask(day.month == 6)
    columns = {"region": rng.choice(list("NS"), n), "merit": merit, "score": score, "repaid": repaid}
    return pd.DataFrame({"day": day, "sex": sex, **columns})


def test_the_command_fails_on_an_alarm_and_logs_windows_as_steps(cli, store):
    loans().to_csv("loans.csv", index=False)
    ended = cli(*AUDIT, "audit.fail_on_alarm=true", "output_dir=out")
    assert ended.status == 3
    assert "Alarm in window 2025-05" in ended.err
    result, (run,) = result_in(), runs_of(store)
    parity = [row for row in result["audit"]["over_time"] if row["metric"] == "statistical_parity_difference"]
    assert [row["alarm"] for row in parity] == [False] * 4 + [True] * 2
    history = store.get_metric_history(run.info.run_id, "over_time/statistical_parity_difference/sex/f")
    assert sorted((point.step, point.value) for point in history) == list(enumerate(row["value"] for row in parity))
    assert run.data.tags["alarm"] == "on"
    assert run.data.metrics["adjusted/statistical_parity_difference/sex/f"] == result["audit"]["adjusted"][0]["value"]
    assert run.data.metrics["subgroups/found"] == len(result["subgroups"]["found"])
    assert "cut_offs/statistical_parity_difference/gap" in run.data.metrics
    figures = {path.stem for path in Path("out/figures").iterdir()}
    assert {"adjusted_gaps", "over_time_gaps_1", "cut_offs_gaps_1", "subgroups_found"} <= figures


def test_a_streamed_file_and_the_library_agree(cli):
    rows = loans()
    rows.to_csv("loans.csv", index=False)
    assert cli(*AUDIT, "dataset.max_rows=1000", *UNTRACKED).status == 0
    options = {"reference": "m", "controls": rows[["region"]], "time": rows["day"], "every": "month"}
    audit = fairsift.audit(rows["repaid"], rows["score"] >= 0, sensitive_features=rows["sex"], **options).to_dict()
    for table in ("over_time", "adjusted"):
        pd.testing.assert_frame_equal(pd.DataFrame(result_in()["audit"][table]), pd.DataFrame(audit[table]))


def test_a_run_answers_on_the_rows_that_the_model_did_not_see():
    rows = loans().dropna().sample(frac=1, random_state=0)
    report = fairsift.run(
        *(LogisticRegression(), rows[["score"]], rows["repaid"].astype(int)),
        **{"sensitive_features": rows["sex"], "controls": rows[["merit"]], "time": rows["day"], "every": "month"},
        **dict.fromkeys(("method", "mitigation", "explain")),
    )
    assert report.audit.adjusted.loc[0, "n"] == report.data.rows_audited
    parity = report.audit.over_time.query("metric == 'statistical_parity_difference'")
    assert parity.loc[parity["value"].abs().idxmax(), "window"] == "2025-05"
    assert {"adjusted", "over_time", "cut_offs", "subgroups"} <= report.to_dict().keys()


def test_the_librarys_audit_compares_with_a_baseline():
    rows = loans()
    new, old = (np.where(rows[column] >= 0, "yes", "no") for column in ("score", "merit"))
    options = {"sensitive_features": rows["sex"], "pos_label": "yes"}
    assert fairsift.audit(None, new, baseline=old, **options).baseline.breaches
    assert not fairsift.audit(None, old, baseline=new, **options).baseline.breaches
    with pytest.raises(InputError, match="two labels at most"):
        fairsift.audit(None, new, baseline=rows["merit"] >= 0, **options)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=25)
@given(
    seed=st.integers(0, 999),
    n=st.sampled_from([6, 40, 200]),
    accepted=st.sampled_from([0, 0.05, 0.5, 1]),
    groups=st.sampled_from([["a", "b"], ["a", "a", "a", "<b>", None], ["a", "unknown"]]),
    labelled=st.sampled_from([0, 0.5, 1]),
    is_weighted=st.booleans(),
)
def test_awkward_rows_give_strict_json_and_accuse_no_one_anew(seed, n, accepted, groups, labelled, is_weighted):
    rng = np.random.default_rng(seed)
    audit = fairsift.audit(
        np.where(rng.random(n) < labelled, rng.integers(2, size=n), np.nan),
        (rng.random(n) < accepted) * 1,
        sensitive_features=(groups * n)[:n],
        y_score=rng.random(n).round(seed % 3) * (seed % 5 > 0),
        sample_weight=np.append(1, rng.integers(0, 3, n - 1)) if is_weighted else None,
        controls={"x": rng.normal(size=n), "kind": rng.choice(["p", "q", None], n)} if seed % 2 else rng.random(n) < 2,
        time=rng.integers(1 + seed % 7, size=n),
        n_resamples=100,
    )
    for part in filter(None, (audit.adjustment, audit.monitoring, audit.cut_offs)):
        json.dumps(part.to_dict(), allow_nan=False)
        assert "worse off" not in part.verdict
        assert "nan" not in part.verdict
        assert all(isinstance(name, str) for name in part.record().metrics)
        if seed % 3 == 0:
            assert "<b>" not in part.to_html()
