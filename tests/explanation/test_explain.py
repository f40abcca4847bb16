import numpy as np
import pandas as pd
import pytest
import shap
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from support import applicants
from xgboost import XGBClassifier

import fairsift
from fairsift import InputError
from fairsift.models import Model, with_encoding

TABLE = applicants(140)
X, Y = TABLE[["merit", "club", "town"]], (TABLE["hired"] == "yes").astype(int)
MODELS = {
    "boosted trees": XGBClassifier(n_estimators=20, n_jobs=1),
    "trees": RandomForestClassifier(10, max_depth=3, random_state=0),
    "linear": LogisticRegression(),
    "permutation": SVC(gamma="auto"),
}


def explain(model, rows=None, features=X, **arguments):
    return fairsift.explain(model, features, sensitive_features=TABLE["group"], reference="a", rows=rows, **arguments)


@pytest.mark.parametrize("pos_label", [1, 0])
@pytest.mark.parametrize("explainer", MODELS)
def test_values_add_up_to_the_favourable_score_and_shares_to_the_gap(explainer, pos_label):
    model = with_encoding(MODELS[explainer]).fit(X, Y)
    scores = np.abs(1 - pos_label - Model.of(model).score(X))
    found = explain(model, rows=[3, 7], pos_label=pos_label)
    (part,) = found.parts
    assert part.explainer == explainer
    totals = found.local.groupby("row")["effect"].sum().to_numpy() + part.base
    np.testing.assert_allclose(
        1 / (1 + np.exp(-totals)) if part.unit == "log odds" else totals, scores[[3, 7]], atol=1e-5
    )
    assert found.local.set_index(["row", "feature"]).at[("row 3", "town"), "value"] == TABLE.at[3, "town"]

    means = pd.Series(scores).groupby(TABLE["group"]).mean()
    assert found.gaps["contribution"].sum() == pytest.approx(means["b"] - means["a"], abs=1e-5)
    assert found.gaps["share"].sum() == pytest.approx(1)
    assert found.gaps.at[0, "feature"] == "club"
    assert np.sign(found.importance.set_index("feature").at["merit", "direction"]) == 2 * pos_label - 1


def test_boosted_trees_match_the_shap_package():
    numbers = X[["merit", "club"]]
    model = MODELS["boosted trees"].fit(numbers, Y)
    found = explain(model, rows=[0], features=numbers).local.set_index("feature").loc[list(numbers), "effect"]
    np.testing.assert_allclose(found, shap.TreeExplainer(model).shap_values(numbers)[0], atol=1e-5)


def test_permutation_gives_exact_shapley_values_for_two_features():
    # Every row but the first is the same, so whichever are drawn as the background, it is that row.
    rows = np.vstack([[2.0, 1.0], np.tile([-1.0, 0.0], (4999, 1))])
    model = SVC().fit(X[["merit", "club"]].to_numpy(), Y)
    neither, first, second, both = Model.of(model).score(np.array([[-1.0, 0], [2, 0], [-1, 1], [2, 1]]))
    found = fairsift.explain(model, rows, sensitive_features=np.arange(5000) % 2, rows=[0]).local.sort_values("feature")
    np.testing.assert_allclose(
        found["effect"], [(first - neither + both - second) / 2, (second - neither + both - first) / 2]
    )


def test_the_demos_proxy_drives_its_gap_within_the_row_budget(demo):
    model = with_encoding(XGBClassifier(n_jobs=1)).fit(demo.features, demo.y)
    found = fairsift.explain(model, demo.features, sensitive_features=demo.sensitive)
    top = found.gaps.iloc[0]
    assert top[["attribute", "group", "feature"]].tolist() == ["sex", "female", "shopping_profile"]
    assert top["share"] > 0.8
    assert found.parts[0].n_rows == 1000
    assert found.local.empty


def test_lime_is_seeded_and_explains_the_same_rows_as_shap():
    features = X.assign(club=X["club"].mask(X.index % 9 == 0))
    model = with_encoding(KNeighborsClassifier(15)).fit(features, Y)
    first, again = (explain(model, "typical", features, method="all", max_rows=10) for _ in range(2))
    pd.testing.assert_frame_equal(first.local, again.local)
    assert (
        first.local.groupby("method")["row"].unique().map(list).tolist()
        == [["typical of group = a", "typical of group = b"]] * 2
    )
    assert first.importance.query("method == 'lime'").iloc[0]["feature"] == "merit"


def test_the_student_studys_explanations(study):
    data = study("students")
    model = with_encoding(XGBClassifier(n_jobs=1)).fit(data.features, data.y)
    found = fairsift.explain(model, data.features, sensitive_features=data.sensitive, method="all")
    assert found.importance.at[0, "feature"] == "Curricular units 2nd sem (approved)"
    debt = found.effects.query("feature == 'Debtor' and value == '1'").set_index("method")["mean_effect"]
    assert debt["shap"] < 0
    assert debt["lime"] < 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"rows": [999]}, "no row 999"), ({"rows": "all"}, "Give 'typical'"), ({"method": "shp"}, "'shap'")],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        explain(with_encoding(LogisticRegression()).fit(X, Y), **arguments)
