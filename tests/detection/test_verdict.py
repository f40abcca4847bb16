"""The verdict, in worlds whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact
from statsmodels.stats.multitest import multipletests
from support import applicants, rows_with

import fairsift
from fairsift.metrics.significance import gap_p_value, holm

SPD, DI = "statistical_parity_difference", "disparate_impact"


def audit_of(*, options=None, **cells):
    y, decided, group = rows_with(**cells)
    return fairsift.audit(y, decided, sensitive_features=group, **(options or {}))


def hiring(options=None, **groups):
    """From each group's (applicants, hired)."""
    counts = [number for applied, hired in groups.values() for number in (hired, applied - hired)]
    names = np.repeat(list(groups), 2)
    return fairsift.audit(None, [1, 0] * len(groups), sensitive_features=names, counts=counts, **(options or {}))


def fair_audit(rng, n, sizes, base_rate, **options):
    y = rng.random(n) < base_rate
    decided = rng.random(n) < np.where(y, 0.8, 0.2 * base_rate / (1 - base_rate))
    groups = {f"a{at}": rng.integers(size, size=n) for at, size in enumerate(sizes)}
    return fairsift.audit(y, decided, sensitive_features=groups, n_resamples=100, **options)


@given(st.tuples(*[st.integers(0, 60)] * 3, st.integers(0, 3000)))
def test_the_test_stays_near_fishers(cells):
    a, b, c, d = cells
    if a + b and c + d:
        ours = gap_p_value(*(np.array(value) for value in (a / (a + b), a + b, c / (c + d), c + d)))
        exact = min(1, 2 * min(fisher_exact([[a, b], [c, d]], side).pvalue for side in ("less", "greater")))
        assert exact / 2.5 < ours < exact * 2.5


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_with_equal_weights_is_statsmodels(p_values):
    expected = multipletests(p_values, method="holm")[1]
    np.testing.assert_allclose(holm(np.array(p_values), np.full(len(p_values), 0.3)), expected, atol=1e-12)


def test_holm_with_weights_worked_example():
    # The second is tested first, at 3/4 of the level. The first then gets all of it.
    assert holm(np.array([0.04, 0.03]), np.array([1.0, 3.0])).tolist() == pytest.approx([0.04, 0.04])
    assert holm(np.array([0.04, 0.3]), np.array([1.0, 3.0])).tolist() == pytest.approx([0.16, 0.3])


@pytest.mark.parametrize(("n", "sizes", "base_rate"), [(500, [2], 0.5), (500, [5], 0.05), (5000, [2, 5, 3], 0.5)])
def test_a_fair_model_is_seldom_accused(n, sizes, base_rate):
    rng = np.random.default_rng(1)
    audits = [fair_audit(rng, n, sizes, base_rate) for _ in range(200)]
    accused = [audit.headline is not None for audit in audits]
    assert np.mean(accused) <= 0.05
    for audit, is_accused in zip(audits[:20], accused, strict=False):
        assert any("is worse off" in text for text in (audit.verdict, *map(str, audit.findings))) == is_accused


def test_uneven_weights_do_not_make_a_fair_model_look_unfair():
    rng = np.random.default_rng(2)
    audits = (fair_audit(rng, 600, [3], 0.3, sample_weight=rng.lognormal(0, 1.5, 600)) for _ in range(100))
    assert sum(audit.headline is not None for audit in audits) <= 5


def test_an_impact_ratio_of_seven_tenths_is_found():
    rng = np.random.default_rng(3)
    audits = [hiring(a=(500, rng.binomial(500, 0.5)), b=(500, rng.binomial(500, 0.35))) for _ in range(100)]
    assert sum(bool(audit.headline and audit.headline.worse_off == "b") for audit in audits) >= 90


def test_one_odd_group_is_established_alone_but_not_among_many():
    odd = {"a": (4000, 2000), "odd": (150, 57)}
    assert hiring(**odd).headline.worse_off == "odd"
    among_many = hiring(**odd, **{f"g{i}": (100, 50) for i in range(40)})
    assert among_many.headline is None
    assert [finding.group for finding in among_many.findings if finding.code == "possible_gap"] == ["odd"]


def test_the_headline_counts_people_and_uses_no_code_name():
    verdict = hiring(men=(1000, 96), women=(400, 8)).verdict
    assert "“women” is worse off than “men”: 2.0% get the favourable decision, against 9.6%" in verdict
    assert "about 30 more of these 400 people" in verdict
    assert "_" not in verdict.replace("sensitive_feature", "")


def test_a_group_that_is_never_accepted_is_found_though_it_is_the_reference():
    assert hiring(a=(1000, 0), b=(500, 30)).headline.worse_off == "a"


def test_following_the_advice_on_rows_settles_a_fair_model():
    rng = np.random.default_rng(4)
    first = fair_audit(rng, 400, [3], 0.3)
    assert "too few rows" in first.verdict
    assert f"About {first.answer.rows_needed:,} rows" in first.verdict
    again = [fair_audit(rng, int(1.2 * first.answer.rows_needed), [3], 0.3).verdict for _ in range(20)]
    assert sum(verdict.startswith("No gap. ") for verdict in again) >= 18


def test_the_worst_pair_is_judged_though_each_group_is_near_the_reference():
    audit = hiring(A=(5000, 2000), B=(2000, 960), C=(2000, 680))
    assert not audit.breaches({DI: (0.8, 1.25)})
    assert (audit.headline.worse_off, audit.headline.metric) == ("C", "impact_ratio")
    assert "“C” is worse off than “B”" in audit.verdict
    assert audit.worst("impact_ratio") == pytest.approx(34 / 48)
    assert [breach.group for breach in audit.breaches({"impact_ratio": (0.8, None)})] == ["C"]


@pytest.mark.parametrize("name", ["Not disclosed", "prefer_not_to_say", "UNKNOWN", "N/A", "Sex Not Available", "8888"])
def test_a_value_that_means_not_known_is_shown_but_never_judged(name):
    audit = hiring({"unknown": [8888]}, Female=(400, 152), Male=(500, 200), **{name: (900, 630)})
    assert audit.headline is None
    assert set(audit.metrics["reference"]) == {"Male"}
    assert audit.worst(DI) == audit.worst("impact_ratio") == pytest.approx(0.95)
    assert not audit.breaches({"impact_ratio": (0.8, None)})
    assert name in audit.groups["group"].tolist()
    assert [finding.group for finding in audit.findings if finding.code == "unknown_values"] == [name]


def test_a_crossing_with_an_unknown_part_is_not_judged():
    table = applicants(3000, groups=("unknown", "b", "c"))
    audit = fairsift.audit(None, table["guess"], sensitive_features=[table["group"], table["town"]], pos_label="yes")
    assert audit.attributes == ["group", "town"]
    assert audit.headline is None


def test_gaps_that_point_the_other_way_are_one_trade_off():
    # Equally accurate for both, but the base rates are 70% and 30%.
    audit = audit_of(men=(2800, 300, 700, 1200), women=(1200, 700, 300, 2800))
    assert {finding.worse_off for finding in audit.findings} == {"women", None}
    (trade_off,) = [finding for finding in audit.findings if finding.code == "trade_off"]
    assert "worse off" not in trade_off.text


def test_a_group_under_five_is_never_the_headline_and_shows_only_its_size():
    audit = hiring(a=(5000, 4990), solo=(1, 0))
    assert audit.headline is None
    assert audit.shown_groups("sensitive_feature", 9)["selection_rate"].isna().tolist() == [False, True]
    assert "no figure is shown" in str(audit.breaches({DI: (0.8, 1.25)})[0])
    assert "Too few people to show" in audit.to_html()


def test_the_worst_gap_leaves_out_small_groups_unless_their_gap_is_established():
    assert hiring(a=(1000, 500), b=(500, 230), tiny=(9, 2)).worst(SPD) == pytest.approx(-0.04)
    assert hiring(a=(1000, 500), b=(500, 230), small=(25, 0)).worst(SPD) == pytest.approx(-0.5)
    # 1.3 is nearer to fair than 0.75 is, as its inverse shows.
    assert hiring(a=(1000, 400), b=(500, 260), c=(500, 150)).worst(DI) == pytest.approx(0.75)


def test_a_constant_decision_has_no_gap_to_log_and_fails_the_gate():
    audit = hiring(a=(100, 100), b=(100, 100))
    assert np.isnan(audit.record().metrics[f"gap/{SPD}"])
    assert "same decision" in str(audit.breaches({SPD: (-0.1, 0.1)})[0])


@pytest.mark.parametrize(("hired", "failing"), [(20, "value clear proven"), (38, "value proven"), (45, "proven")])
@pytest.mark.parametrize("metric", [DI, "impact_ratio"])
def test_gate_rules(hired, failing, metric):
    audit = hiring(a=(1000, 500), b=(100, hired))
    assert [
        rule for rule in ("value", "clear", "proven") if audit.breaches({metric: (0.8, None)}, rule)
    ] == failing.split()
    assert not hiring(a=(9000, 4500), b=(9000, 4400)).breaches({metric: (0.8, None)}, "proven")


@given(st.lists(st.integers(0, 300), min_size=12, max_size=12))
def test_the_watch_list_catches_every_breach(cells):
    audit = audit_of(options={"n_resamples": 100}, a=(200, 50, 50, 200), b=cells[:4], c=cells[4:8], d=(9, *cells[9:]))
    cluster_of = {name: lead for lead, members in audit.clusters.items() for name in (lead, *members)}
    failing = audit.metrics[audit.metrics["status"].isin(["fails", "may fail"])]
    failing = failing.assign(cluster=failing["metric"].map(cluster_of))
    assert failing["metric"].isin(audit.watch).groupby([failing["group"], failing["cluster"]]).any().all()
    assert DI in audit.watch


def test_a_users_own_metric_is_judged_gated_and_watched():
    wrongly_refused = fairsift.Metric(
        "wrongly_refused",
        lambda ours, theirs: ours[..., 2] / ours.sum(-1) - theirs[..., 2] / theirs.sum(-1),
        direction=-1,
    )
    audit = audit_of(options={"metrics": [wrongly_refused]}, a=(400, 100, 50, 450), b=(200, 100, 250, 350))
    assert (audit.headline.metric, audit.headline.worse_off) == ("wrongly_refused", "b")
    assert audit.worst("wrongly_refused") == pytest.approx(250 / 900 - 0.05)
    assert audit.breaches({"wrongly_refused": (-0.1, 0.1)})
    assert audit.watch == ["wrongly_refused"]
    assert "wrongly_refused" in audit.to_html().replace("<wbr>", "")


@given(st.lists(st.integers(0, 9), min_size=40, max_size=40).filter(lambda counts: sum(counts[:3]) > 9), st.booleans())
def test_counts_equal_a_row_for_each_person(counts, is_weighted):
    table = applicants(40, groups=("a", "b", "c")).assign(group=list("abca") * 10, weight=np.linspace(1, 3, 40))
    tallied, expanded = (
        fairsift.audit(
            rows["hired"],
            rows["guess"],
            sensitive_features=rows["group"],
            pos_label="yes",
            y_score=-rows["score"],
            lower_is_favorable=True,
            sample_weight=rows["weight"] if is_weighted else None,
            counts=people,
        )
        for rows, people in ((table, counts), (table.loc[table.index.repeat(counts)], None))
    )
    for name, rows in tallied.tables().items():
        pd.testing.assert_frame_equal(rows, expanded.tables()[name], check_dtype=False)
    assert tallied.verdict == expanded.verdict
    assert tallied.scores.median == expanded.scores.median < 0


def test_weights_that_look_like_counts_get_a_hint():
    audit = fairsift.audit(None, [1, 0, 1, 0], sensitive_features=list("aabb"), sample_weight=[600, 400, 300, 700])
    assert "weights_like_counts" in {finding.code for finding in audit.findings}
    assert "weights_like_counts" not in {finding.code for finding in hiring(a=(1000, 600), b=(1000, 300)).findings}


def test_a_headline_for_the_group_that_is_accepted_more_says_so():
    """Both groups have the same error rates, and men more often have a favourable true outcome."""
    truth, decided, people = [1, 1, 0, 0] * 2, [1, 0, 1, 0] * 2, [5250, 1750, 1110, 1890, 3750, 1250, 1850, 3150]
    audit = fairsift.audit(truth, decided, sensitive_features=["men"] * 4 + ["women"] * 4, counts=people)
    assert audit.headline.worse_off == "men"
    assert "But “men” is accepted more often than “women”: 63.6% against 56.0%" in audit.verdict


@pytest.mark.parametrize(
    ("people", "is_trade_off"),
    [
        ([5250, 1750, 750, 2250, 4400, 600, 1600, 3400], True),  # 60% of each are accepted, though records differ
        ([3500, 1500, 2500, 2500, 4400, 600, 1600, 3400], False),  # the same, with records alike
    ],
)
def test_a_gap_that_comes_of_equal_acceptance_and_unequal_records_says_so(people, is_trade_off):
    groups = ["men"] * 4 + ["women"] * 4
    audit = fairsift.audit([1, 1, 0, 0] * 2, [1, 0, 1, 0] * 2, sensitive_features=groups, counts=people)
    assert audit.headline.worse_off == "men"
    assert ("is accepted about as often as “women”: 60.0% against 60.0%" in audit.verdict) == is_trade_off


def test_a_gap_in_one_kind_of_error_is_not_denied_for_both_together():
    truth, decided, people = [1, 1, 0, 0] * 2, [1, 0, 1, 0] * 2, [800, 200, 150, 850, 125, 375, 75, 425]
    metrics = ["equal_opportunity_difference", "false_positive_rate_difference", "average_abs_odds_difference"]
    groups = ["a"] * 4 + ["b"] * 4
    for asked in (metrics, "standard"):
        stories = fairsift.audit(truth, decided, sensitive_features=groups, counts=people, metrics=asked).stories
        assert stories._states["average_abs_odds_difference"] == "a gap"
        assert "no clear gap" not in stories.verdict


def test_a_gap_to_people_of_no_known_group_is_neither_judged_nor_put_down_to_chance():
    groups, people = np.repeat(["female", "male", "Not disclosed"], 2), [2000, 2000, 2050, 1950, 2700, 300]
    audit = fairsift.audit(None, [1, 0] * 3, sensitive_features=groups, counts=people)
    assert audit.answer.code == "no_gap"
    assert "chance" not in audit.verdict
    assert "not known do fare differently" in audit.verdict
    assert "All groups are within the limits" in audit.stories.verdict
