import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from support import applicants

import fairsift
from fairsift.models import with_encoding


def test_the_student_studys_correlations(study):
    data = study("students")
    found = fairsift.scan(data.features, data.y, sensitive_features=data.sensitive).correlations.set_index("column")
    published = {
        "Tuition fees up to date": 0.44,
        "Debtor": -0.27,
        "Gender": -0.25,
        "Previous qualification": -0.15,
        "Marital status": -0.12,
    }
    assert found.loc[list(published), "spearman"].round(2).to_dict() == published


def test_correlations_match_scipy():
    table = applicants(120)
    table.loc[::7, "merit"] = np.nan
    y = table["hired"] == "yes"
    found = fairsift.scan(table[["merit", "town"]], y, sensitive_features=table["group"]).correlations
    for selector, column in (
        (found["column"] == "merit", table["merit"]),
        (found["value"] == "east", table["town"] == "east"),
    ):
        expected = stats.spearmanr(column, y, nan_policy="omit")
        assert found.loc[selector, ["spearman", "p_value"]].iloc[0].tolist() == pytest.approx(list(expected))


def test_finds_the_demos_planted_bias_and_proxy(demo):
    decided = with_encoding(LogisticRegression()).fit(demo.features, demo.y).predict(demo.features)
    found = fairsift.scan(demo.features, demo.y, decided, sensitive_features=demo.sensitive)
    sensitive = found.candidates[found.candidates["is_sensitive"]]
    assert sensitive[["attribute", "group"]].iloc[0].tolist() == ["sex", "female"]
    assert sensitive["statistical_parity_difference"].iloc[0] < -0.15
    assert sensitive["evidence"].iloc[1] < 0.01
    proxies = found.proxies.set_index(["attribute", "feature"])["auc"]
    assert proxies["sex"].index[1] == "shopping_profile"
    assert proxies["sex"].iloc[:2].min() > 0.9
    assert max(proxies["sex"].iloc[2:].max(), proxies["ethnicity"].max()) < 0.56
    assert "shopping_profile" in found.verdict
    curve = found.densities.query("column == 'credit_score' and outcome == 'favourable'")
    assert np.trapezoid(curve["density"], curve["x"]) == pytest.approx(0.98, abs=0.02)


def test_features_that_reveal_a_group_only_together_are_found():
    a, b = np.random.default_rng(0).integers(2, size=(2, 2000))
    found = fairsift.scan(pd.DataFrame({"a": a, "b": b}), a, sensitive_features=a ^ b).proxies["auc"]
    assert found[0] > 0.99
    assert found[1:].max() < 0.6


def test_a_rare_value_is_not_listed():
    table = applicants(100)
    table.loc[0, "town"] = "Lone Farm"
    found = fairsift.scan(
        table[["town"]], table["hired"], table["guess"], sensitive_features=table["group"], pos_label="yes"
    )
    assert "Lone Farm" not in str(found.to_dict())
