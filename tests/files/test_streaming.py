import numpy as np
import pandas as pd
import pytest
from support import applicants

from fairsift import InputError
from fairsift.detection import AuditSettings, audit_outcomes
from fairsift.files import FileSpec, columnar, read_predictions, tally, text

KEYS = {
    "target": "hired",
    "favorable": "yes",
    "sensitive": ["group", "merit"],
    "bins": {"merit": [0]},
    "weight": "weight",
}
DECISIONS = [{"prediction": "guess"}, {"score": "score", "threshold": 0.5}]


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_SIZE", 4096)
    monkeypatch.setattr(columnar, "_PART_ROWS", 500)
    monkeypatch.setattr(columnar, "_BATCH_ROWS", 300)
    rows = applicants(3000, groups=("a", "A ", "b", "")).assign(weight=np.arange(3000) % 5 / 2)
    rows.loc[::50, "hired"], rows.loc[::70, ["score", "guess"]], rows.loc[::90, "merit"] = None, None, None
    rows.loc[2990:, "group"] = "late"
    return rows


def save(table, path):
    if path.suffix == ".gz":
        table.to_csv(path, index=False)
    elif path.suffix:
        table.to_parquet(path, row_group_size=400)
    else:
        table.to_parquet(path, partition_cols=["town"])
    return str(path)


def audited(path, **keys):
    read = read_predictions(FileSpec(path=path, **KEYS, **keys))
    return read, audit_outcomes(read.outcomes, AuditSettings(), scored=read.scored)


@pytest.mark.parametrize("decisions", DECISIONS)
@pytest.mark.parametrize("name", ["t.csv.gz", "t.parquet", "folder"])
def test_streaming_gives_what_reading_whole_gives(table, tmp_path, name, decisions):
    path = save(table, tmp_path / name)
    (whole, expected), (streamed, found) = audited(path, **decisions), audited(path, max_rows=1000, **decisions)
    assert streamed.features is None
    assert len(streamed.outcomes.y_pred) < 100
    assert streamed.preparation.dropped_rows == whole.preparation.dropped_rows
    assert found.groups["n"][:4].sum() == table[["hired", "guess"]].notna().all(axis=1).sum()
    pd.testing.assert_frame_equal(found.groups, expected.groups)
    pd.testing.assert_frame_equal(found.metrics, expected.metrics)
    if "score" in decisions:
        assert "come from a random" in streamed.preparation.warnings[0]
        assert found.overall["roc_auc"] == pytest.approx(expected.overall["roc_auc"], abs=0.03)


def test_many_combinations_are_tallied_sparsely(table, tmp_path, monkeypatch):
    path = save(table, tmp_path / "t.parquet")
    monkeypatch.setattr(tally, "_DENSE_CELLS", 10)
    pd.testing.assert_frame_equal(*(audited(path, max_rows=rows, **DECISIONS[0])[1].groups for rows in (10, 10**6)))
    monkeypatch.setattr(tally, "MAX_TALLY_ENTRIES", 10)
    with pytest.raises(InputError, match="which is the limit"):
        audited(path, max_rows=10, **DECISIONS[0])


def test_a_negative_weight_cannot_hide_in_a_sum(table, tmp_path):
    table.loc[1, "weight"] = -1
    with pytest.raises(InputError, match="0 or more"):
        audited(save(table, tmp_path / "t.parquet"), max_rows=10, **DECISIONS[0])


def test_a_single_precision_score_meets_its_own_threshold(tmp_path):
    pd.DataFrame({"g": ["a", "b"], "s": np.float32([0.7, 0.69])}).to_parquet(tmp_path / "t.parquet")
    read = read_predictions(FileSpec(path=str(tmp_path / "t.parquet"), sensitive="g", score="s", threshold=0.7))
    assert read.outcomes.y_pred.tolist() == [True, False]


@pytest.mark.parametrize(
    "keys",
    [{}, {"score": "s", "top": 1, "threshold": 1}, {"threshold": 1}, {"prediction": "p", "score": "s", "threshold": 1}],
)
def test_the_decisions_must_be_named_one_way(keys):
    with pytest.raises(InputError, match="Say where the decisions are"):
        read_predictions(FileSpec(path="t.csv", sensitive="g", **keys))
