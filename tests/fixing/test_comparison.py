"""Judging a fix beside the plain model, on counts whose right reading is known."""

from dataclasses import replace

import numpy as np
import pytest

from fairsift.data.outcomes import encode_outcomes
from fairsift.detection import AuditSettings, audit_outcomes
from fairsift.fixing.aim import choose_aim
from fairsift.fixing.attempt import Attempt
from fairsift.fixing.choice import Choice
from fairsift.fixing.comparison import Comparison
from fairsift.fixing.effect import Effect

SPD, EOD = "statistical_parity_difference", "equal_opportunity_difference"
UNFAIR = ((480, 120), (300, 20))  # accepts 60% against 32%


def outcomes(a, b, size=500):
    """Two groups, each with `size` rows of either outcome, and how many of each outcome are accepted."""
    decided = np.concatenate([np.arange(size) < accepted for accepted in (*a, *b)])
    y, groups = np.tile(np.repeat([True, False], size), 2), {"g": np.repeat(["a", "b"], 2 * size)}
    return encode_outcomes(y, decided, groups, reference="a", y_score=decided * 1.0)


def compared(plain=UNFAIR, size=500, constraints=None, **fixes):
    """A fix whose name starts with "sighted" needs the group."""
    before, settings = outcomes(*plain, size), AuditSettings()
    audit = audit_outcomes(before, settings)
    aim, attempts = choose_aim(audit, before, settings, constraints or {}, ()), []
    for name, accepted in fixes.items():
        after = accepted and outcomes(*accepted, size)
        effect = after and Effect(audit, audit_outcomes(after, settings), aim, before, after.y_pred)
        attempts.append(Attempt(name, name, name.startswith("sighted"), effect, error=None if effect else "boom"))
    choice = Choice(audit, aim, tuple(attempts), takes_simplest=False, allow_sensitive=True)
    return Comparison(audit, tuple(attempts), aim, choice=choice)


@pytest.mark.parametrize(
    ("a", "b", "flags", "saved"),
    [
        ((450, 50), (440, 50), "", "fix"),
        ((500, 500), (500, 500), "collapsed to one decision", "none"),
        ((500, 470), (500, 460), "loses most of its skill", "none"),
        ((490, 200), (300, 20), "widens the gap", "none"),
        ((478, 118), (302, 22), "no clear gain", "none"),
        ((270, 10), (260, 10), "harms the worse-off group, levels down", "none"),
        ((380, 20), (470, 90), "reverses a gap", "fix"),
        ((310, 20), (300, 20), "levels down", "fix"),
    ],
)
def test_flags_and_what_is_saved(a, b, flags, saved):
    comparison = compared(fix=(a, b))
    assert (comparison.summary.at[1, "flags"], comparison.saved) == (flags, saved)
    assert ("No convincing alternative" in comparison.verdict) == (saved == "none")
    named = replace(comparison, is_named=True, choice=None)
    assert named.saved == "fix"
    assert ("not recommended" in named.verdict) == (saved == "none")


def test_a_gain_within_noise_is_no_fix():
    assert compared(((54, 16), (30, 4)), 60, fix=((52, 14), (32, 5))).saved == "none"
    assert compared(((540, 160), (300, 40)), 600, fix=((520, 140), (330, 60))).saved == "fix"


def test_with_no_established_gap_nothing_is_recommended():
    comparison = compared(((40, 12), (35, 6)), 50, fix=((38, 9), (38, 9)))
    assert (comparison.saved, set(comparison.recommended.values())) == ("none", {None})
    assert "no gap is established" in comparison.verdict


def test_the_most_accurate_fair_method_is_recommended_and_each_other_gets_its_reason():
    comparison = compared(
        constant=((500, 500), (500, 500)),
        broken=None,
        unfair=((500, 100), (450, 0)),
        blind=((400, 100), (400, 100)),
        sighted=((450, 50), (440, 50)),
    )
    assert comparison.recommended == {"with_sensitive": "sighted", "without_sensitive": "blind"}
    assert "from 28.0 to 1.0 points. Accuracy goes from 82.0% to 89.5%" in comparison.verdict
    assert "170 more of the 1,000 in “b” and 100 fewer of the 1,000 in “a”" in comparison.verdict
    why = comparison.summary.set_index("method")["why"]
    assert "past the limit" in why["unfair"]
    assert "balanced accuracy is lower" in why["blind"]
    assert all(reason.replace("'", "&#39;") in comparison.to_html() for reason in why)
    change = comparison.changes.set_index(["method", "metric"]).loc[("sighted", EOD)]
    assert [change["before"], change["after"]] == pytest.approx([-0.36, -0.02])


def test_every_metric_that_a_fix_breaks_or_reverses_is_named():
    # Equal opportunity goes from -0.11 to +0.15, and the false positive rates were equal.
    comparison = compared(((450, 50), (395, 50)), fix=((375, 50), (450, 150)))
    row = comparison.summary.iloc[1]
    assert EOD in row["reverses"]
    assert "false_positive_rate_difference" in row["breaks"]
    assert any(EOD in line for line in comparison.remarks)


def test_the_aim_is_the_headlines_gap():
    assert compared().aim.constraints == {SPD: (-0.05, 0.05), "disparate_impact": (0.9, 1.125)}
    assert compared(((450, 50), (350, 150))).aim.constraints == {EOD: (-0.05, 0.05)}


def test_a_users_own_bounds_say_what_counts_as_a_gap():
    slight = ((4500, 500), (4000, 400))
    assert compared(slight, 5000, {SPD: (-0.02, 0.02)}).aim.gap is not None
    assert compared(slight, 5000, {SPD: (-0.08, 0.08)}).aim.gap is None


def test_a_fix_for_another_gap_may_not_widen_the_gap_in_acceptance():
    comparison = compared(((450, 50), (350, 150)), fix=((420, 20), (420, 220)))
    assert "widens the gap in acceptance" in comparison.summary.at[1, "flags"]
    assert comparison.saved == "none"


def test_the_paired_interval_covers_the_true_change():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(100):
        group, merit, y = rng.random(1500) < 0.4, rng.random(1500), rng.random(1500) < 0.5
        before = encode_outcomes(y, merit < np.where(group, 0.3, 0.6), group, reference=False)
        decided = merit < np.where(group, 0.4, 0.55)
        settings = AuditSettings([SPD], n_resamples=400)
        plain, fixed = (audit_outcomes(rows, settings) for rows in (before, replace(before, y_pred=decided)))
        low, high = Effect(plain, fixed, choose_aim(plain, before, settings, {}, ()), before, decided).gap_change
        covered += low <= -0.15 <= high
        assert high - low < 0.08  # two unpaired intervals would give 0.14
    assert covered >= 90


def test_a_method_is_not_passed_off_as_blind_while_the_group_is_a_feature():
    comparison = compared(blind=((400, 100), (400, 100)))
    assert "group as a feature" not in comparison.verdict
    assert "group as a feature" in replace(comparison, exposed=("g",)).verdict


def test_a_constant_plain_model_is_never_called_fair():
    constant = ((500, 500), (500, 500))
    comparison = compared(constant, fix=constant)
    assert "gives every row the same decision" in comparison.verdict
    assert not comparison.summary["within_tolerance"].any()
