"""Every line of a file is a row, is counted as skipped, or is named in an error."""

import csv
import io
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from support import applicants

from fairsift import InputError
from fairsift.files import FileSpec, ReadOptions, open_table, read_predictions, text

TABLE = applicants(200)[["group", "hired", "guess", "score"]].assign(remark="seen")
LINES = TABLE.to_csv(index=False).splitlines()
KEYS = {"sensitive": "group", "target": "hired", "favorable": "yes", "prediction": "guess", "score": "score"}


@pytest.fixture(params=["whole", "streamed"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_SIZE", 900)

    def call(lines, **keys):
        (tmp_path / "t.csv").write_text("\n".join(lines) + "\n")
        max_rows = 10**6 if request.param == "whole" else 1
        return read_predictions(FileSpec(path=str(tmp_path / "t.csv"), max_rows=max_rows, **KEYS | keys))

    return call


def audited(read):
    frequencies = read.outcomes.frequencies
    return len(read.outcomes.y_pred) if frequencies is None else frequencies.sum()


def changed(**by_row):
    """LINES with some of them replaced; r5="..." is the file's fifth line."""
    return [by_row.get(f"r{number}", line) for number, line in enumerate(LINES, start=1)]


@pytest.mark.parametrize(
    ("changes", "row"),
    [
        ({"r121": 'a,no,no,0.1,"call back'}, 121),
        ({"r201": 'a,no,no,0.1,"call back'}, 201),
        ({"r2": '"a,no,no,0.1,seen'}, 2),
        ({"r1": 'group,hired,guess,score,"remark'}, 1),
        ({"r50": 'a,no,no,0.1,"call back', "r51": 'b,yes,yes,0.9,is 6 ft 2"'}, 50),
        ({"r50": 'a,no,no,0.1,"call back', "r170": 'b,yes,yes,0.9,"and again'}, 50),
    ],
)
def test_a_stray_quote_is_named(read, changes, row):
    with pytest.raises(InputError, match=f"Row {row} .* opens a double quote"):
        read(changed(**changes))


def test_a_cell_of_several_lines_is_one_cell(read):
    remark = '"12 High St,\nFlat 2, Leeds, West Yorkshire, UK, Europe\n""Rose Cottage"""'
    assert audited(read([line.replace("seen", remark) for line in LINES])) == 200


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (LINES[0], "a repeated header"),
        ("\ufeff" + LINES[0], "a repeated header"),
        ("Source: loan office, 2025", "a line of text"),
        ("Source: loan office, 2025, third, quarter, draft", "a line of text"),
        ("Made by one, two, three, four, five, six", "a line of text"),
        ("Exported in 2025,,,,", "a line of text"),
        ("Total,200,200,98.5,", "a line of totals"),
        ("Average,,,0.49,", "a line of totals"),
        (",200,,98.5,", "a line of totals"),
    ],
)
def test_a_last_line_that_is_no_row_is_skipped_and_counted(read, line, reason):
    result = read([*LINES, line])
    assert (audited(result), result.preparation.dropped_rows) == (200, {reason: 1})


def test_joined_exports_with_subtotals(read):
    result = read([*LINES[:60], "Subtotal,59,59,30.1,", *LINES[60:100], LINES[0], *LINES[100:]])
    assert result.preparation.dropped_rows == {"a line of totals": 1, "a repeated header": 1}
    assert audited(result) == 200


def test_a_second_header_in_another_order_is_refused(read):
    with pytest.raises(InputError, match="Row 101 is a second header"):
        read([*LINES[:100], "group,guess,hired,score,remark", *LINES[100:]])


def test_total_can_be_an_ordinary_value(read):
    firms = ["firm", *(f"Firm {n}" for n in range(199)), "Total Fitness Ltd"]
    assert (
        audited(read([f"{firm},{line.removesuffix('seen')}" for firm, line in zip(firms, LINES, strict=True)])) == 200
    )
    covers = ["cover", *["total", "partial"] * 100]
    assert audited(read([f"{cover},{line}" for cover, line in zip(covers, LINES, strict=True)])) == 200


def test_a_footnote_whose_year_could_be_a_score_is_no_group(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE[["group", "score"]].to_csv(index=False) + "Source: loan office, 2025\n")
    result = read_predictions(FileSpec(path=str(tmp_path / "t.csv"), sensitive="group", score="score"))
    assert result.outcomes.attributes[0].groups == ("a", "b")


def test_numbers_as_column_names_make_no_row_a_header(tmp_path):
    (tmp_path / "t.csv").write_text("0,1,2\n" + "0,1,2\n1,0,1\n" * 5)
    assert audited(read_predictions(FileSpec(path=str(tmp_path / "t.csv"), sensitive="2", prediction="1"))) == 10


def test_short_rows_have_empty_cells(read):
    result = read(changed(r5="a,no,no,0.1", r90="b,yes,yes", r91="b,yes", r92="a,no,no,0.1,seen,,"))
    assert (audited(result), result.preparation.dropped_rows) == (199, {"no value in 'guess'": 1})


def test_a_comma_that_shifts_cells_is_named_even_if_the_last_is_empty(read):
    with pytest.raises(InputError, match=r"Row 77 .* has 6 cells"):
        read(changed(r77="a, mostly,no,no,0.1,"))


def test_a_decimal_mark_that_changes_is_named(read):
    scores = [f"1.{row:03}" if row < 150 else f'"1,{row:03}"' for row in range(200)]
    with pytest.raises(InputError, match=r"'1\.000' in row 2 and '1,150' in row 152"):
        read(
            [LINES[0], *(f"{'ab'[row % 2]},yes,no,{score},seen" for row, score in enumerate(scores))], unfavorable="no"
        )


def test_a_workbooks_notes_and_totals_are_skipped_too(tmp_path):
    extra = pd.DataFrame([{"group": "Total", "score": 98.5}, {"group": "Source: loan office"}])
    pd.concat([TABLE, extra]).to_excel(tmp_path / "t.xlsx", index=False)
    result = read_predictions(FileSpec(path=str(tmp_path / "t.xlsx"), **KEYS))
    assert (audited(result), result.preparation.dropped_rows) == (200, {"a line of totals": 1, "a line of text": 1})


@pytest.mark.parametrize("seed", [3, 105, 126, 132])
def test_no_line_is_lost_among_random_quotes_separators_and_line_breaks(tmp_path, monkeypatch, seed):
    rng, path, outcomes = np.random.default_rng(seed), tmp_path / "t.csv", Counter()
    for _ in range(60):
        monkeypatch.setattr(text, "BLOCK_SIZE", int(rng.choice([50, 400, 10**5])))
        separator, ending = map(str, (rng.choice(list(",;\t")), rng.choice(["\n", "\r\n", "\r"])))
        order = rng.permutation(5)
        rows = [[f"#{n}#", rng.choice(["a", "b"]), *rng.choice(["yes", "no"], 2), "seen"] for n in range(40)]
        for row in rng.choice(40, rng.integers(4)):
            rows[row][4] = "".join(rng.choice(['"', '"', separator, ending, "x", " "], rng.integers(1, 5)))
        lines = [separator.join(np.take(row, order)) for row in [["id", "group", "hired", "guess", "remark"], *rows]]
        path.write_text(ending.join(lines) + ending * rng.integers(2), newline="")
        try:
            source = open_table(path, ["group", "hired", "guess"], ReadOptions())
            table, skipped = source.read(source.columns, [])
        except InputError as error:
            outcomes["named" if re.search(r"Row \d+ ", str(error)) else str(error)] += 1
            continue
        # Each person has a row of their own, unless a line break tore it, and the pieces were counted.
        people = [re.findall(r"#\d+#", " ".join(cells)) for cells in table.astype(str).to_numpy()]
        assert max(map(len, people)) == 1, path.read_bytes()
        assert sum(map(len, people)) + skipped.total() >= 40, path.read_bytes()
        outcomes["read"] += 1
    assert outcomes.keys() == {"read", "named"}


@pytest.mark.parametrize("seed", range(3))
def test_whatever_a_csv_writer_quotes_is_read_back(tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    for _ in range(20):
        monkeypatch.setattr(text, "BLOCK_SIZE", int(rng.choice([30, 300, 10**5])))
        remarks = ["".join(rng.choice(list('",\nx 1'), rng.integers(8))) for _ in range(40)]
        table = TABLE.head(40).assign(remark=remarks).astype(str).iloc[:, rng.permutation(5)]
        csv.writer(written := io.StringIO()).writerows([list(table), *table.to_numpy()])
        (tmp_path / "t.csv").write_text(written.getvalue(), newline="")
        back, skipped = open_table(tmp_path / "t.csv", ["group", "hired"], ReadOptions()).read(list(table), [])
        assert (back.to_numpy().tolist(), skipped) == (table.to_numpy().tolist(), {})
