from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import fairsift
from fairsift import InputError
from fairsift.common.seeds import stream
from fairsift.detection.probing.beam import Beam
from fairsift.detection.probing.conditions import bin_column, meets


def people(n=8000, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"region": rng.choice(list("NESW"), n), "owner": rng.choice(["yes", "no"], n)}
    return pd.DataFrame({**columns, "age": rng.integers(18, 78, n), "debt": rng.random(n)})


def decided(error, seed=0):
    rng = np.random.default_rng(seed + 100)
    y = rng.random(len(error)) < 0.5
    return y, y ^ (rng.random(len(error)) < error)


def test_a_planted_subgroup_is_found_once_and_its_words_pick_out_its_rows():
    X = people()
    planted = ((X["region"] == "N") & (X["age"] > 60)).to_numpy()
    result = fairsift.subgroups(*decided(0.1 + 0.3 * planted), X)
    (row,) = result.found.itertuples()
    members = X.eval(row.description.replace("= N", "== 'N'")).to_numpy()
    assert row.n == members.sum()
    assert (members & planted).sum() > 0.85 * (members | planted).sum()
    assert row.low < 0.1 + 0.3 * planted[members].mean() < row.high
    assert "of decisions are wrong" in result.verdict
    assert result.to_dict()["found"][0]["rate"] == "error_rate"


def test_three_conditions_missing_values_and_dates():
    X = people(20_000).assign(start=pd.date_range("2020", periods=1000).repeat(20))
    X.loc[X.index % 3 == 0, "debt"] = None
    planted = X["debt"].isna() & (X["owner"] == "no") & (X["start"] > "2022-01-19")
    (description,) = fairsift.subgroups(*decided(0.1 + 0.4 * planted.to_numpy()), X).found["description"]
    assert description.startswith("owner = no and debt is missing and start > 2022-01-")


def test_wrongful_refusals_are_found_where_they_hide_in_the_error_rate():
    X, rng = people(20_000), np.random.default_rng(0)
    y, is_north = rng.random(20_000) < 0.1, (X["region"] == "N").to_numpy()
    wrong = rng.random(20_000) < np.where(y & is_north, 0.45, 0.15)
    assert fairsift.subgroups(y, y ^ wrong, X).found[["description", "rate"]].to_numpy().tolist() == [
        ["region = N", "false_negative_rate"]
    ]


def test_a_fair_model_seldom_gives_a_find_even_with_uneven_weights():
    X, weights = people(1000), np.random.default_rng(0).lognormal(0, 1.5, 1000)
    for options in ({}, {"sample_weight": weights}):
        results = (fairsift.subgroups(*decided(np.full(1000, 0.2), seed), X, **options) for seed in range(60))
        assert sum(not result.found.empty for result in results) <= 3


def test_what_only_the_searched_rows_show_is_not_confirmed():
    X = people()
    is_searched = np.isin(np.arange(8000), stream(0, "subgroups").choice(8000, 4000, replace=False))
    is_north = (X["region"] == "N").to_numpy()
    assert fairsift.subgroups(*decided(0.1 + 0.4 * (is_north & is_searched)), X).found.empty
    assert not fairsift.subgroups(*decided(0.1 + 0.4 * (is_north & is_searched)), X, random_state=1).found.empty


@pytest.mark.parametrize("seed", range(3))
def test_the_beam_reaches_the_best_pair_that_brute_force_finds(seed):
    X = people(3000, seed)
    hits = np.random.default_rng(seed).random(3000) < 0.1 + 0.3 * ((X["debt"] > 0.7) & (X["age"] < 35)).to_numpy()
    columns = [bin_column(name, column, at, np.arange(3000)) for at, (name, column) in enumerate(X.items())]
    codes = np.array([column.codes for column in columns])

    def evidence(conditions):
        table = np.bincount(2 * meets(conditions, codes) + hits, minlength=4).reshape(2, 2)
        return chi2_contingency(table, correction=False, lambda_="log-likelihood")[0] if table.all() else 0

    pairs = combinations([condition for column in columns[2:] for condition in column.conditions], 2)
    best = max(evidence(pair) for pair in pairs if pair[0].column != pair[1].column)
    assert evidence(Beam(columns, codes, hits, None).best()[1]) >= best - 1e-6


def test_identifiers_and_small_groups_take_no_part():
    X = people(2000).assign(email=[f"p{at % 20}@example.org" for at in range(2000)], club="none")
    X.loc[:28, "club"] = "rare"
    wrong = ((X["email"] == "p3@example.org") | (X["club"] == "rare")).to_numpy()
    result = fairsift.subgroups(*decided(np.where(wrong, 1, 0.02)), X)
    assert result.found.empty
    assert list(result.left_out) == ["email"]
    assert "example.org" not in result.to_html()


def test_the_scan_searches_the_sensitive_attributes_too():
    X = people()
    y, y_pred = decided(0.1 + 0.3 * ((X["region"] == "N") & (X["owner"] == "no")).to_numpy())
    scan = fairsift.scan(X.drop(columns="owner"), y, y_pred, sensitive_features=X["owner"])
    assert scan.subgroups.found["description"].tolist() == ["region = N and owner = no"]
    assert "region = N and owner = no" in scan.to_html()
    assert fairsift.scan(X, y, sensitive_features=X["owner"]).subgroups is None


def test_too_little_to_search_is_said_and_bad_input_is_refused():
    y, y_pred = decided(np.full(40, 0.3))
    assert "too few" in fairsift.subgroups(y, y_pred, people(40)).verdict
    with pytest.raises(InputError, match="numbers of rows differ"):
        fairsift.subgroups(y, y_pred, people(41))
    with pytest.raises(InputError, match="needs all of"):
        fairsift.subgroups(None, y_pred, people(40))
