import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit
from statsmodels.stats.contingency_tables import StratifiedTable

import fairsift
from fairsift import InputError

# Bickel, Hammel and O'Connell (1975), by department: men admitted and refused, then women.
BERKELEY = [
    (512, 313, 89, 19),
    (353, 207, 17, 8),
    (120, 205, 202, 391),
    (138, 279, 131, 244),
    (53, 138, 94, 299),
    (22, 351, 24, 317),
]
FIGURES = ["raw", "value", "low", "high"]


def berkeley():
    return pd.DataFrame(
        {
            "admitted": [1, 0] * 12,
            "sex": ["men", "men", "women", "women"] * 6,
            "department": np.repeat(list("ABCDEF"), 4),
            "people": np.ravel(BERKELEY),
        }
    )


def world(seed, n=1500, penalty=0.1):
    """The group has less merit, and at equal merit is accepted `penalty` less often."""
    rng = np.random.default_rng(seed)
    merit = rng.normal(size=n)
    group = (rng.random(n) < expit(-merit)) * 1
    accepted = (rng.random(n) < 0.2 + 0.7 * expit(2 * merit) - penalty * group) * 1
    columns = {"income": np.exp(merit), "band": np.digitize(merit, [-1, 0, 1]), "region": rng.choice(list("NS"), n)}
    return pd.DataFrame({"group": group, "accepted": accepted, "y": (rng.random(n) < expit(merit)) * 1, **columns})


def adjust(rows, controls, y=None, **options):
    return fairsift.audit(
        y, rows["accepted"], sensitive_features=rows["group"], reference=0, controls=rows[controls], **options
    )


def test_berkeleys_gap_turns_round():
    rows = berkeley()
    audit = fairsift.audit(
        None, rows["admitted"], sensitive_features=rows["sex"], counts=rows["people"], controls=rows["department"]
    )
    assert audit.adjusted.loc[0, ["raw", "value"]].astype(float).round(4).tolist() == [-0.1416, 0.0184]
    verdict = audit.adjustment.verdict
    assert "14.2 points behind “men” over all rows, and 1.8 points ahead" in verdict
    assert "could be chance" in verdict
    assert "department partly reveals the group" in verdict
    assert audit.to_dict()["adjusted"][0]["group"] == "women"


@pytest.mark.parametrize("seed", range(3))
def test_strata_agree_with_statsmodels(seed):
    rows = world(seed)
    table = adjust(rows, ["band", "region"], rows["y"]).adjusted.set_index("metric")
    for metric, some in {
        "statistical_parity_difference": rows,
        "equal_opportunity_difference": rows[rows["y"] == 1],
        "false_positive_rate_difference": rows[rows["y"] == 0],
    }.items():
        fit = smf.ols("accepted ~ group + C(band):C(region)", some.assign(region=some["region"].astype(object))).fit()
        assert table.loc[metric, "value"] == pytest.approx(fit.params["group"])
        error = fit.HC2_se["group"]
        assert table.loc[metric, "high"] - table.loc[metric, "low"] == pytest.approx(2 * 1.96 * error, rel=0.03)
    strata = [
        pd.crosstab(s["group"], s["accepted"]).to_numpy()[::-1, ::-1] for _, s in rows.groupby(["band", "region"])
    ]
    assert table.loc["disparate_impact", "value"] == pytest.approx(StratifiedTable(strata).riskratio_pooled)


def test_a_continuous_controls_interval_holds_the_truth_and_not_the_raw_gap():
    rows = pd.DataFrame([adjust(world(seed), ["income", "region"]).adjusted.iloc[0] for seed in range(25)])
    assert set(rows["method"]) == {"model"}
    assert ((rows["low"] <= -0.1) & (rows["high"] >= -0.1)).sum() >= 21
    assert rows["value"].mean() == pytest.approx(-0.1, abs=0.015)
    assert (rows["raw"] < rows["low"]).all()


@pytest.mark.parametrize("controls", [["band"], ["income", "region"]])
def test_counts_and_weights_give_what_their_rows_would(controls):
    rows = world(0, 600)
    people = np.random.default_rng(0).integers(0, 4, 600)
    tallied = adjust(rows, controls, counts=people).adjusted
    spelled_out = adjust(rows.loc[rows.index.repeat(people)], controls).adjusted
    assert tallied[[*FIGURES, "n", "no_counterpart"]].to_numpy() == pytest.approx(
        spelled_out[[*FIGURES, "n", "no_counterpart"]].to_numpy(), abs=1e-5
    )
    light, heavy = (adjust(rows, controls, sample_weight=people * unit).adjusted for unit in (1e-3, 1e3))
    assert light[FIGURES].to_numpy() == pytest.approx(heavy[FIGURES].to_numpy())
    assert light["value"].to_numpy() == pytest.approx(tallied["value"].to_numpy(), abs=0.01)
    assert light.loc[0, "high"] - light.loc[0, "low"] > tallied.loc[0, "high"] - tallied.loc[0, "low"]


@pytest.mark.parametrize("others", [["band"], ["income"]])
def test_rows_with_no_counterpart_are_counted_and_take_no_part(others):
    rows = world(1).assign(office="shared")
    alone = rows[rows["group"] == 1].head(300).assign(office="theirs alone", accepted=1)
    with_them = adjust(pd.concat([rows, alone], ignore_index=True), ["office", *others])
    without = adjust(rows, ["office", *others]).adjusted.iloc[0]
    assert with_them.adjusted.loc[0, "no_counterpart"] == without["no_counterpart"] + 300
    assert with_them.adjusted.loc[0, "value"] == pytest.approx(without["value"], abs=1e-4)
    assert "have no counterpart" in with_them.adjustment.verdict


@pytest.mark.parametrize("giveaway", [lambda rows: rows["group"], lambda rows: 10 * rows["group"] + rows["income"] % 1])
def test_a_control_that_gives_the_group_away_explains_nothing(giveaway):
    audit = adjust(world(2).assign(copy=giveaway), ["copy"])
    assert audit.adjusted["value"].isna().all()
    assert audit.adjusted.loc[0, "no_counterpart"] == 1500
    assert "cannot be told" in audit.adjustment.verdict
    assert "copy partly reveals" in audit.to_html()


def test_an_idle_control_is_no_proxy_and_accounts_for_nothing():
    verdict = adjust(world(3), ["region"]).adjustment.verdict
    assert verdict.endswith("These factors do not account for the gap.")


def test_a_gap_that_only_shows_like_for_like_is_told_without_accusing():
    rows = world(4, 20_000, penalty=-0.17).assign(accepted=lambda rows: 1 - rows["accepted"])
    audit = adjust(rows, ["income"])
    assert audit.headline is None
    assert "past the limit" in audit.adjustment.verdict
    assert "worse off" not in audit.adjustment.verdict


def test_blanks_dates_and_infinities_in_controls_lose_no_row():
    rows = world(5).assign(start=pd.date_range("2020", periods=1500))
    rows.loc[::7, ["income", "region", "start"]] = None
    rows.loc[1, "income"] = np.inf
    row = adjust(rows, ["income", "region", "start"]).adjusted.iloc[0]
    assert row["n"] == 1500
    assert row["low"] < row["value"] < row["high"] < 0


@pytest.mark.parametrize(
    ("controls", "message"),
    [
        ("income", "the columns themselves"),
        (["income", "band"], "numbers of rows differ"),
        (pd.DataFrame(index=range(4)), "no columns"),
        (pd.DataFrame({"a": [1, 2, 1, 2]}, index=[3, 2, 1, 0]), "different indexes"),
    ],
)
def test_bad_controls_are_refused(controls, message):
    with pytest.raises(InputError, match=message):
        fairsift.audit(None, pd.Series([0, 1, 0, 1]), sensitive_features=list("aabb"), controls=controls)


def test_a_model_allows_for_many_categories_and_says_when_it_cannot():
    rng = np.random.default_rng(0)
    branch = rng.integers(200, size=4000)
    chance = np.where(branch % 2, 0.8, 0.2)
    rows = pd.DataFrame({"branch": branch.astype(str), "age": rng.normal(size=4000)})
    rows["group"], rows["accepted"] = ((rng.random(4000) < chance) * 1 for _ in range(2))
    row = adjust(rows, ["branch", "age"]).adjusted.iloc[0]
    assert row["low"] < 0 < row["high"] < 0.1 < row["raw"]
    rows["branch"] += rng.choice(["a", "b"], 4000)
    assert "Only the 300 commonest values of branch" in adjust(rows, ["branch", "age"]).adjustment.verdict
