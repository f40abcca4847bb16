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


@pytest.mark.parametrize("keys", [{"top": 5}, {}, {"threshold": 0.5, "join": "t.parquet", "key": "id"}])
def test_what_needs_all_rows_says_why_it_cannot_stream(table, here, keys):
    table.assign(id=table.index).to_parquet("t.parquet")
    table[["score"]].assign(id=table.index).to_parquet("scores.parquet")
    spec = FileSpec(
        path="scores.parquet" if "join" in keys else "t.parquet", sensitive="group", score="score", max_rows=9, **keys
    )
    with pytest.raises(InputError, match=r"at once.*dataset\.max_rows=6000"):
        read_predictions(spec)


def summed(outcomes):
    """The people and their weights, for each combination of all that was read."""
    if outcomes is None:
        return None
    columns = {attribute.name: np.array(attribute.values()) for attribute in outcomes.attributes}
    columns |= {name: getattr(outcomes, name) for name in ("y_true", "y_pred", "baseline", "time")}
    table = pd.DataFrame(columns | {"town": outcomes.controls["town"]}).astype(str).fillna("")
    squares = outcomes.weights**2 if outcomes.squares is None else outcomes.squares
    people = 1 if outcomes.frequencies is None else outcomes.frequencies
    sums = table.assign(people=people, weight=outcomes.weights, squares=squares).groupby(list(table)).sum()
    return sums.to_dict(), [(a.groups, a.reference, a.unknown) for a in outcomes.attributes]


@pytest.mark.parametrize("seed", range(8))
def test_streamed_whole_counted_and_expanded_rows_agree(here, monkeypatch, seed):
    monkeypatch.setattr(text, "BLOCK_SIZE", 3000)
    monkeypatch.setattr(columnar, "_PART_ROWS", 100)
    rng, n = np.random.default_rng(seed), 250
    codes = ["1", "2", "3", "3", "4", "NA", ""]
    moments = pd.Timestamp("2025-01-09") + pd.to_timedelta(np.sort(rng.integers(200, size=n)), "h")
    counts = pd.DataFrame(
        {
            "group": rng.choice(["M", "male", "Male ", "female", "", "9"], n),
            "age": rng.choice(["20", "45,5", "70", "8888", ""], n),
            **{name: rng.choice(codes, n) for name in ("action", "guess", "live")},
            "pay": rng.choice(["1.200", "980,5", "2.000,25", ""], n),
            "when": moments.strftime("%d/%m/%Y %H:%M"),
            "town": rng.choice(["north", "south", ""], n),
            "weight": rng.integers(1, 5, n) / 2,
            "people": rng.integers(6, size=n),
        }
    )
    keys = {
        "sensitive": ["group", "age"],
        "bins": {"age": [45]},
        "unknown": [9, 8888],
        "rename": {"group": {"M": "male"}},
    }
    keys |= {"time": "when", "controls": "town", "weight": "weight"}
    labels = {"favorable": "[1,2]", "unfavorable": "3"}
    keys |= [
        {"target": "action", "prediction": "guess", "baseline": "live", **labels},
        {"target": "action", "score": "pay", "threshold": 1200, "lower_is_favorable": True, **labels},
        {"target": "pay", "at_least": 1000, "prediction": "guess", **labels},
    ][seed % 3]
    name, write = [
        ("t.csv", lambda rows: rows.to_csv("t.csv", sep=";", index=False)),
        ("t.parquet", lambda rows: rows.to_parquet("t.parquet", row_group_size=50)),
        ("t.feather", lambda rows: rows.to_feather("t.feather", chunksize=120)),
        ("t.jsonl", lambda rows: rows.to_json("t.jsonl", orient="records", lines=True)),
    ][seed % 4]
    results = []
    people = counts.loc[counts.index.repeat(counts["people"])].drop(columns="people").reset_index(drop=True)
    for rows, count in ((people, None), (counts, "people")):
        write(rows)
        for max_rows in (10**6, n + 9, 1):  # a table of counts is expanded, kept as it is, and streamed
            read = read_predictions(FileSpec(path=name, count=count, max_rows=max_rows, **keys), with_features=False)
            preparation = read.preparation.rows_read, read.preparation.dropped_rows
            results.append((summed(read.outcomes), summed(read.outcomes.pending), preparation))
    assert results[0][1] is not None
    assert all(result == results[0] for result in results)


def test_controls_with_many_values_come_with_the_sample(table, tmp_path):
    read, _ = audited(save(table, tmp_path / "t.parquet"), max_rows=10, controls="club", **DECISIONS[0])
    assert read.outcomes.controls is None
    assert len(read.scored.controls) == len(read.scored.y_pred) > 2000
