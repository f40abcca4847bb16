import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import ks_2samp, norm

import fairsift
from fairsift.detection.probing.score_tables import EQUAL_SCORES, PROBABILITIES
from fairsift.metrics.fairness import PARITY


def scored(seed, n=2000, shift=0.0, extra=0.0):
    """Group b's scores are `shift` lower. At equal scores, its log odds of a favourable outcome are `extra` higher."""
    rng = np.random.default_rng(seed)
    is_b = np.arange(n) % 3 == 0
    merit = rng.normal(size=n) - shift * is_b
    y = rng.random(n) < expit(merit + extra * is_b)
    return pd.DataFrame({"group": np.where(is_b, "b", "a"), "merit": merit, "chance": expit(merit), "y": y})


def curves_of(rows, score="merit", **options):
    arguments = {"sensitive_features": rows["group"], "y_score": rows[score], "n_resamples": 100}
    return fairsift.audit(rows["y"], **arguments | options).cut_offs


def p_value(result, claim):
    return result.calibration_tests.query("claim == @claim")["p_value"].min()


@given(seed=st.integers(0, 99), decimals=st.integers(0, 3), is_turned=st.booleans())
def test_every_point_is_what_that_cut_off_would_give(seed, decimals, is_turned):
    rows = scored(seed, 150, shift=0.5).round({"merit": decimals})
    result = curves_of(rows, lower_is_favorable=is_turned)
    concerned = {PARITY: rows, "equal_opportunity_difference": rows[rows["y"]]}
    for metric, some in concerned.items():
        ours, theirs = (some.loc[some["group"] == group, "merit"].to_numpy() for group in "ba")
        curve, accepts = (
            result.curves[result.curves["metric"] == metric],
            np.less_equal if is_turned else np.greater_equal,
        )
        expected = [accepts(ours, cut).mean() - accepts(theirs, cut).mean() for cut in curve["cut_off"]]
        assert curve["value"].tolist() == pytest.approx(expected)
        largest = result.largest.query("metric == @metric")["value"].abs().item()
        assert largest == pytest.approx(ks_2samp(ours, theirs, method="asymp").statistic)


def test_the_band_holds_the_whole_true_curve_and_is_not_idly_wide():
    misses = []
    for seed in range(60):
        curve = curves_of(scored(seed, 900, shift=0.5)).curves.query("metric == @PARITY")
        errors = curve["value"] - (norm.sf(curve["cut_off"] + 0.5) - norm.sf(curve["cut_off"]))
        misses.append((errors.abs() / (curve["high"] - curve["value"])).max())
    assert np.quantile(misses, 0.92) <= 1 < 1.5 * np.max(misses)


def test_an_amount_needs_no_threshold_and_no_labels_and_a_gap_at_the_top_is_seen():
    rng = np.random.default_rng(0)
    is_b = np.arange(4000) % 2 == 1
    salary = 50_000 + rng.normal(size=4000) * np.where(is_b, 3_000, 10_000)
    audit = fairsift.audit(None, None, sensitive_features=np.where(is_b, "b", "a"), y_score=salary)
    assert audit.headline is None
    assert "No cut-off was given" in audit.verdict
    assert "past the limit, and too large to put down to chance" in audit.verdict
    assert audit.cut_offs.calibration_tests.empty
    assert "At every cut-off" in audit.to_html()


def test_calibration_tells_a_shifted_meaning_from_a_shifted_distribution():
    fair = [curves_of(scored(seed, shift=1.0), "chance") for seed in range(100)]
    assert sum(p_value(result, EQUAL_SCORES) <= 0.05 for result in fair) <= 10
    assert sum(p_value(result, PROBABILITIES) <= 0.05 for result in fair) <= 10
    unfair = curves_of(scored(0, 6000, extra=0.5), "chance")
    assert "does not mean the same for “b”" in unfair.remarks[0]
    assert "more common" in unfair.remarks[0]
    assert "do not match the true outcomes of “b”." in unfair.remarks[1]


def test_scores_that_are_no_probabilities_are_only_compared_and_risks_are_turned():
    rows = scored(1, extra=0.5).assign(risk=lambda rows: 1 - rows["chance"])
    chances, merits = curves_of(rows, "chance"), curves_of(rows)
    assert set(merits.calibration_tests["claim"]) == {EQUAL_SCORES}
    assert p_value(merits, EQUAL_SCORES) == pytest.approx(p_value(chances, EQUAL_SCORES))
    risks = curves_of(rows, "risk", lower_is_favorable=True)
    pd.testing.assert_frame_equal(risks.calibration_tests, chances.calibration_tests)


def test_a_tally_gives_what_its_rows_would():
    rows = scored(2, shift=0.4).round({"chance": 1})[["group", "chance", "y"]]
    tally = rows.value_counts().reset_index()
    tallied, whole = curves_of(tally, "chance", counts=tally["count"]), curves_of(rows, "chance")
    for name in ("curves", "largest", "calibration", "calibration_tests"):
        pd.testing.assert_frame_equal(tallied.tables()[name], whole.tables()[name])


def test_small_groups_have_no_curve_and_an_audit_without_scores_keeps_no_rows():
    rows = scored(3, 60)
    assert "need the scores of 30 rows" in curves_of(rows).verdict
    audit = fairsift.audit(rows["y"], rows["merit"] > 0, sensitive_features=rows["group"])
    assert (audit.cut_offs, audit.adjustment, audit.monitoring, audit.baseline) == (None,) * 4
    assert (audit.probes.scored, audit.probes.timed, audit.probes.controlled) == (None,) * 3
    assert audit.adjusted.empty
    assert audit.to_dict()["over_time"] == []
