from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

import fairsift
from fairsift import InputError
from fairsift.detection.probing.evidence import is_alarming, log_gains
from fairsift.detection.probing.windows import as_windows

PARITY = "statistical_parity_difference"


def weeks(*rates, n=500, seed=0, first=1):
    """A dict of each group's selection rate for each week. A pair gives its rows too."""
    rng, parts = np.random.default_rng(seed), []
    for week, groups in enumerate(rates, start=first):
        for group, rate in groups.items():
            rate, size = rate if isinstance(rate, tuple) else (rate, n)
            columns = {"accepted": (rng.random(size) < rate) * 1, "y": rng.integers(2, size=size) * 1.0}
            parts.append(pd.DataFrame({"week": week, "group": group, **columns}))
    return pd.concat(parts, ignore_index=True)


def monitor(rows, **options):
    arguments = {"sensitive_features": rows["group"], "time": rows["week"], "n_resamples": 200} | options
    return fairsift.audit(rows["y"], rows["accepted"], **arguments)


CALM, GAP = {"a": 0.6, "b": 0.6}, {"a": 0.6, "b": 0.3}


@given(
    sizes=st.tuples(st.integers(1, 40), st.integers(1, 40)),
    second=st.floats(0, 0.7),
    claim=st.sampled_from([(1.0, 0.1), (1.25, 0.0), (1.0, 0.0)]),
)
def test_a_bet_is_at_best_fair_on_the_tolerance(sizes, second, claim):
    """Summed exactly over every pair of counts."""
    scale, margin = claim
    hits = np.array(list(product(*(range(size + 1) for size in sizes)))).T
    rows = np.broadcast_to(np.array(sizes, dtype=float)[:, None], hits.shape)
    chances = binom.pmf(hits[0], sizes[0], scale * second + margin) * binom.pmf(hits[1], sizes[1], second)
    assert (chances @ np.exp(log_gains(hits / rows, rows, scale, margin)) <= 1 + 1e-9).all()


def test_false_alarms_stay_within_their_risk_over_a_long_run():
    shares = np.random.default_rng(0).binomial(200, np.array([0.55, 0.45])[:, None, None], (2, 300, 400)) / 200
    gains = log_gains(shares, np.full(shares.shape, 200.0), 1.0, 0.1)
    assert 0 < is_alarming(gains, np.full(400, 0.3)).any(axis=0).mean() <= 0.3


def test_each_window_has_the_gaps_of_its_own_audit():
    rows = weeks(CALM, GAP, n=200).assign(weight=lambda rows: 1 + rows.index % 3)
    table = monitor(rows, reference="a", sample_weight=rows["weight"]).over_time
    for week, some in rows.groupby("week"):
        alone = fairsift.audit(
            some["y"], some["accepted"], sensitive_features=some["group"], reference="a", sample_weight=some["weight"]
        ).metrics
        ours = table[table["window"] == week]
        assert ours["value"].to_numpy() == pytest.approx(alone["value"].to_numpy())
        assert ours[["low", "high"]].to_numpy()[0] == pytest.approx(alone[["low", "high"]].to_numpy()[0], abs=0.03)


def test_the_alarm_names_its_window_and_group_and_ends_with_its_cause():
    rows = weeks(*[CALM] * 30, GAP, GAP, GAP, CALM, CALM, CALM)
    during, after = monitor(rows[rows["week"] <= 33], fail_on_alarm="latest"), monitor(rows, fail_on_alarm="latest")
    assert "Alarm in window 31: by group, “b” was behind “a” in who gets accepted" in during.monitoring.verdict
    assert "hides this" in during.monitoring.verdict
    assert {(breach.group, breach.is_on) for breach in during.breaches({})} == {("b", True)}
    assert "It ended after window 33" in after.monitoring.verdict
    assert not after.breaches({})
    assert monitor(rows, fail_on_alarm=True).breaches({})
    assert not monitor(rows).breaches({})
    assert set(after.over_time.query("alarm")["window"]) == {31, 32, 33}


def test_a_wider_tolerance_silences_it_and_a_set_one_is_followed():
    rows = weeks(GAP, GAP, GAP)
    loose = dict.fromkeys((PARITY, "equal_opportunity_difference", "false_positive_rate_difference"), (-0.5, 0.5))
    loose["disparate_impact"] = (0.3, 3)
    assert not monitor(rows, tolerance=loose).monitoring.alarms
    strict = monitor(rows, tolerance=loose | {"false_negative_rate_difference": (-0.05, 0.05)})
    assert [alarm.metric for alarm in strict.monitoring.alarms] == ["false_negative_rate_difference"]


@pytest.mark.parametrize("seed", range(3))
def test_later_windows_change_nothing_earlier(seed):
    """Later, another group becomes the largest, new groups come, and the latest rows have no true outcome."""
    early = weeks(*[{"m": (0.6, 520), "f": 0.42}] * 6, seed=seed)
    late = weeks(*[{"m": 0.6, "f": (0.6, 3000), "d": 0.2, "x": 0.6}] * 3, first=7).assign(y=np.nan)
    before, after = (monitor(rows).over_time for rows in (early, pd.concat([early, late], ignore_index=True)))
    assert before["alarm"].any()
    pd.testing.assert_frame_equal(after[after["window"] <= 6], before)
    assert "d" in set(after.query("alarm")["group"])


def test_rows_with_no_true_outcome_count_towards_selection_rates_alone():
    rows = weeks(CALM, GAP, GAP)
    waiting = rows.assign(y=rows["y"].mask((rows["week"] > 1) & (rows.index % 4 > 0)))
    whole, partial, none = (monitor(some).over_time for some in (rows, waiting, rows.assign(y=None)))
    for table in (partial, none):
        parity = table[table["metric"] == PARITY].reset_index(drop=True)
        pd.testing.assert_frame_equal(parity, whole[whole["metric"] == PARITY].reset_index(drop=True))
    known = monitor(waiting.dropna()).over_time
    is_labelled = partial["metric"] == "equal_opportunity_difference"
    assert partial.loc[is_labelled, "value"].tolist() == known.loc[is_labelled, "value"].tolist()
    assert "leaves out 1,500 rows" in monitor(waiting).verdict


def test_outcomes_that_are_known_only_for_the_accepted_still_raise_the_alarm():
    rows = weeks(GAP, GAP)
    audit = monitor(rows.assign(y=rows["y"].where(rows["accepted"] == 1)))
    assert audit.monitoring.verdict.startswith("Alarm in window 1")
    assert "audit without the true outcomes" in audit.verdict


def test_a_tally_gives_what_its_rows_would():
    rows = weeks(CALM, GAP, GAP).assign(y=lambda rows: rows["y"].mask(rows["week"] == 3))
    tally = rows.value_counts(dropna=False).reset_index()
    pd.testing.assert_frame_equal(monitor(tally, counts=tally["count"]).over_time, monitor(rows).over_time)


def test_groups_that_are_not_known_raise_no_alarm_and_tiny_ones_are_not_shown():
    rows = weeks(*[{"a": 0.6, "b": 0.6, "Not disclosed": (0.1, 900), "c": (0.5, 3)}] * 3)
    rows.loc[:4, "week"] = None
    result = monitor(rows).monitoring
    assert result.verdict == "No alarm in 3 windows, up to 3."
    assert result.shown.query("group == 'c'")["value"].isna().all()
    assert "In no window: 5 rows with no time." in result.remarks


@pytest.mark.parametrize(
    ("time", "every", "names"),
    [
        (["2024-12-29", "2024-12-30", "2025-01-06"], "week", ["2024-12-23", "2024-12-30", "2025-01-06"]),
        (["13/01/2024", "01/02/2024", "01/03/2024"], "month", ["2024-01", "2024-02", "2024-03"]),
        (pd.to_datetime(["2024-03-31 23:30-05:00", "2024-04-01 00:30-05:00"]), "quarter", ["2024Q1", "2024Q2"]),
        (list(pd.to_datetime(["2024-03-31", "2024-04-01"]).date), None, ["2024-03-31", "2024-04-01"]),
        (["2024-12", "2025-01"], "year", ["2024", "2025"]),
        *(
            (names, None, names)
            for names in (
                [2, 9, 10],
                ["week 2", "week 9", "week 10"],
                ["Q4 2024", "Q1 2025"],
                ["Nov 2024", "Jan 2025", "Feb 2025"],
                ["2024-W52", "2025-W01"],
            )
        ),
        (pd.period_range("2024-11", periods=3, freq="M"), None, ["2024-11", "2024-12", "2025-01"]),
        (pd.Categorical(["before", "after"], ["before", "after"], ordered=True), None, ["before", "after"]),
    ],
)
def test_windows_are_in_order_of_time(time, every, names):
    codes, windows = as_windows(pd.Series(time).iloc[::-1], every)
    assert windows == names
    assert codes.tolist() == list(range(len(names)))[::-1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"time": ["before", "after"] * 2}, "order cannot be told"),
        ({"time": [1, 2, 1, 2], "every": "month"}, "not dates"),
        ({"time": ["2024-01-01"] * 4, "every": "monthly"}, "Did you mean 'month'"),
        ({"time": ["01/02/2024"] * 4}, "day or the month first"),
        ({"time": [None] * 4}, "no value in any row"),
        ({"time": [1, 2]}, "numbers of rows differ"),
        ({"every": "month"}, "no time is given"),
        ({"fail_on_alarm": True}, "time is not"),
        ({"time": [1] * 4, "y_pred": None, "y_score": [1, 2, 3, 4]}, "needs decisions"),
    ],
)
def test_bad_times_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        fairsift.audit(None, **{"y_pred": [0, 1, 0, 1], "sensitive_features": list("aabb")} | arguments)
