from dataclasses import replace

import numpy as np
import pytest

from fairsift.data.outcomes import encode_outcomes
from fairsift.detection import AuditSettings, audit_outcomes
from fairsift.detection.baseline import Baseline


def against(old, new, seed=0, n=5000, noise=0.3):
    """Two noisy readings of one merit. `old` and `new` shift the women's scores."""
    rng = np.random.default_rng(seed)
    sex, merit = rng.choice(["female", "male"], n, p=[0.45, 0.55]), rng.normal(size=n)
    before, after = (merit + rng.normal(0, noise, n) + shift * (sex == "female") > 0 for shift in (old, new))
    outcomes = encode_outcomes(merit + rng.normal(size=n) > 0, after, {"sex": sex})
    return Baseline(audit_outcomes(outcomes, AuditSettings("disparate_impact")), outcomes, before)


@pytest.mark.parametrize(("old", "new", "least", "most"), [(-0.4, -0.4, 0, 2), (0, 0, 0, 2), (-0.4, -0.55, 36, 40)])
def test_an_equally_fair_model_passes_and_a_gap_five_points_wider_fails(old, new, least, most):
    assert least <= sum(bool(against(old, new, seed).breaches) for seed in range(40)) <= most


def test_it_says_for_whom_and_by_how_much():
    result = against(0, -0.5)
    row = result.changes.iloc[0]
    assert row["low"] < -0.184 < row["high"]  # the true change, from the normal distribution
    assert f"to {-100 * row['value']:.1f} points, against “female”" in result.verdict
    assert "against “male”" in against(0, 0.5).verdict
    assert "for the baseline" in result.to_html()


def test_a_fairer_model_passes_even_if_the_gap_changes_sides():
    assert not against(-0.6, 0.15).breaches


def test_a_constant_model_fails():
    result = against(-0.4, 0)
    outcomes = replace(result.outcomes, y_pred=np.ones(5000, dtype=bool))
    assert "same decision" in Baseline(audit_outcomes(outcomes, AuditSettings()), outcomes, result.decided).verdict
