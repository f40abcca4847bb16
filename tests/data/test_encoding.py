import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fairsift import InputError
from fairsift.data.encoding import TableEncoder
from fairsift.data.labels import Labels
from fairsift.data.splits import assign_folds, split_rows
from fairsift.data.values import factorize
from fairsift.metrics.counts import tally
from fairsift.models import Learner
from fairsift.models.weighting import resample_by_weight


def test_matches_scikit_learn_and_learns_from_training_rows_only(demo):
    train, test = demo.features.iloc[:200], demo.features.iloc[200:400].replace("rent", "tent")
    numbers, categories = ["age", "income"], ["housing", "purpose"]
    expected = np.hstack(
        [
            StandardScaler().fit(train[numbers]).transform(test[numbers]),
            OneHotEncoder(handle_unknown="ignore", sparse_output=False)
            .fit(train[categories])
            .transform(test[categories]),
        ]
    )
    np.testing.assert_allclose(TableEncoder().fit(train[numbers + categories]).transform(test), expected)


def test_missing_values_dates_and_spellings():
    train = pd.DataFrame(
        {"n": [1, 3, None, np.inf], "d": pd.to_datetime(["2020-01-01", "2020-01-03"] * 2), "c": ["A", "a ", None, "b"]}
    )
    encoded = TableEncoder().fit_transform(train)
    root = np.sqrt(2)
    np.testing.assert_allclose(
        encoded, [[-root, 0, -1, 0, 1, 0], [root, 0, 1, 0, 1, 0], [0, 1, -1, 1, 0, 0], [0, 1, 1, 0, 0, 1]]
    )
    with pytest.raises(InputError, match="'n' must hold numbers"):
        TableEncoder().fit(train).transform(train.assign(n="many"))


def test_many_categories_stay_bounded():
    assert TableEncoder().fit_transform(pd.DataFrame({"c": [f"v{i % 500}" for i in range(2000)]})).shape == (2000, 100)
    with pytest.raises(InputError, match="the limit is 20,000"):
        TableEncoder().fit(pd.DataFrame({i: [f"v{j}" for j in range(100)] for i in range(201)}))


@given(st.lists(st.integers(0, 6), min_size=30, max_size=200).map(np.array), st.integers(0, 99))
def test_splits_keep_each_cells_share(cells, seed):
    train, test = split_rows(cells, 0.3, seed)
    assert sorted([*train, *test]) == list(range(len(cells)))
    assert set(cells[train]) == set(cells)
    assert (np.abs(np.bincount(cells[test], minlength=7) - 0.3 * np.bincount(cells, minlength=7)) <= 1).all()
    folds = assign_folds(cells, 5, seed)
    assert all(np.ptp(np.bincount(folds[cells == cell], minlength=5)) <= 1 for cell in set(cells))


def test_a_model_without_weights_gets_rows_resampled_by_them():
    weights = np.array([0, 0.5, 1, 1.5, 3, 0])
    assert (np.abs(np.bincount(resample_by_weight(weights, 0), minlength=6) - weights) < 1).all()
    X, y = np.zeros((100, 1)), np.arange(100) < 20
    model = Learner.of(KNeighborsClassifier(100), X, Labels(1, 0)).fit(X, y, seed=0, weights=np.where(y, 16.0, 1.0))
    assert model.score(X[:1]) == pytest.approx(0.8, abs=0.011)


@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_a_long_column_is_coded_as_a_short_one_is(dtype):
    short = pd.Series(["north", None, "".join(["nor", "th"]), "south", np.nan, "South "], dtype=dtype)
    codes, values = factorize(short)
    long_codes, long_values = factorize(pd.concat([short] * 4000))
    assert (long_codes == np.tile(codes, 4000)).all()
    assert long_values == values


@pytest.mark.parametrize(
    "values",
    [
        np.array([3, -2, 7]),
        np.array([0, 1, 2]),
        np.array([-128, 127, 0], dtype=np.int8),
        np.array([-(2**63), 2**63 - 1, 0]),
        np.array(["b", None, "a"], dtype=object),
    ],
    ids=str,
)
def test_a_long_column_is_coded_as_its_values_say(values):
    picks = np.random.default_rng(0).integers(3, size=70_000)
    codes, distinct = factorize(values[picks])
    assert np.array([*distinct, None], dtype=object)[codes].tolist() == values[picks].tolist()
    assert tally(picks, 4).tolist() == [*np.bincount(picks), 0]
