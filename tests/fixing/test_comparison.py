from dataclasses import replace

import pytest
from support import rows_with

import fairsift
from fairsift.fixing.comparison import Attempt, Comparison
from fairsift.fixing.targets import default_constraints

SPD, EOD = "statistical_parity_difference", "equal_opportunity_difference"


def audit(a, b):
    """Of two groups of 1,000 in which half are qualified, given how many qualified and unqualified are accepted."""
    y, decided, group = rows_with(**{name: (tp, fp, 500 - tp, 500 - fp) for name, (tp, fp) in {"a": a, "b": b}.items()})
    return fairsift.audit(y, decided, sensitive_features=group, reference="a", y_score=decided)


PLAIN = audit((480, 120), (300, 20))  # selects 60% against 32%


def compared(*attempts):
    return Comparison(PLAIN, attempts, {SPD: (-0.05, 0.05)}, ("sensitive_feature",), {SPD: [EOD]})


@pytest.mark.parametrize(
    ("a", "b", "flags"),
    [
        ((450, 50), (440, 50), ""),
        ((500, 500), (500, 500), "collapsed to one decision"),
        ((490, 200), (300, 20), "widens the gap"),
        ((380, 20), (470, 90), "reverses a gap"),
        ((310, 20), (300, 20), "levels down"),
    ],
)
def test_flags(a, b, flags):
    assert compared(Attempt("m", False, audit(a, b))).summary.at[1, "flags"] == flags


def test_recommends_the_most_accurate_fair_method_with_and_without_the_attribute():
    found = compared(
        Attempt("constant", False, audit((500, 500), (500, 500))),
        Attempt("broken", False, error="boom"),
        Attempt("accurate but unfair", False, audit((500, 100), (450, 0))),
        Attempt("blind", False, audit((400, 100), (400, 100))),
        Attempt("sighted", True, audit((450, 50), (440, 50))),
    )
    assert found.recommended == {"with_sensitive": "sighted", "without_sensitive": "blind"}
    assert "from 0.280 to 0.010, and accuracy from 82.0% to 89.5%" in found.verdict
    change = found.changes.set_index(["method", "metric"]).loc[("sighted", EOD)]
    assert [change["representative"], change["before"], change["after"]] == [
        SPD,
        pytest.approx(-0.36),
        pytest.approx(-0.02),
    ]
    assert found.gains.query("method == 'sighted'")["selection_rate_change"].tolist() == pytest.approx([-0.1, 0.17])


def test_a_method_is_not_passed_off_as_blind_while_the_group_is_a_feature():
    found = compared(Attempt("blind", False, audit((400, 100), (400, 100))))
    assert "group as a feature" not in found.verdict
    assert "group as a feature" in replace(found, group_is_feature=True).verdict


def test_nothing_is_recommended_if_nothing_helps():
    assert "No mitigation" in compared(Attempt("broken", False, error="boom")).verdict


def test_a_constant_plain_model_is_never_called_fair():
    constant = audit((500, 500), (500, 500))
    found = Comparison(constant, (Attempt("m", False, constant),), {SPD: (-0.05, 0.05)}, ("sensitive_feature",))
    assert "gives every row the same decision" in found.verdict
    assert not found.summary["within_tolerance"].any()


def test_default_constraints_are_the_representatives_of_clusters_that_breach():
    assert default_constraints(PLAIN, {EOD: [SPD], "error_rate_difference": []}) == {EOD: (-0.05, 0.05)}
    assert default_constraints(PLAIN, {"disparate_impact": []}) == {"disparate_impact": (0.9, 1.125)}
    # This representative passes, so bounding it would fix nothing.
    assert list(default_constraints(PLAIN, {"error_rate_difference": ["disparate_impact", EOD]})) == [EOD]
    assert list(default_constraints(PLAIN, {})) == [SPD]
