import numpy as np
import pandas as pd
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from support import applicants

from fairsift import InputError
from fairsift.files import FileSpec, load_file
from fairsift.files.dates import parse_dates
from fairsift.files.numbers import parse_numbers, plain_numbers

TABLE = applicants(60, groups=("Zoë", "NA", "None")).drop(columns=["score", "guess"])
TABLE["Größe (cm)"] = np.arange(60) % 40 + 150
TABLE["since"] = pd.date_range("2021-01-05", periods=60, freq="11D")


def load(path, **keys):
    return load_file(FileSpec(path=str(path), **{"target": "hired", "favorable": "yes", "sensitive": "group", **keys}))


def written(folder, text):
    (folder / "t.csv").write_text(text)
    return folder / "t.csv"


def csv(table=TABLE, **options):
    return table.to_csv(index=False, **options)


def save_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, cells in enumerate([list(TABLE), *TABLE.astype({"since": str}).astype(object).to_numpy()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(path)


def save_second_sheet(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["An export"]}).to_excel(book, sheet_name="notes")
        TABLE.to_excel(book, sheet_name="data", index=False, startrow=3, startcol=1)


FORMS = {
    "semicolons.csv": lambda p: p.write_text(csv(sep=";", decimal=",")),
    "tabs.tsv": lambda p: p.write_text(csv(sep="\t"), encoding="utf-16"),
    "pipes.txt": lambda p: p.write_text(csv(sep="|", lineterminator="\r")),
    "windows.csv": lambda p: p.write_bytes(csv(lineterminator="\r\n").encode("cp1252")),
    "bom.csv": lambda p: p.write_text(csv(quoting=1), encoding="utf-8-sig"),
    "title.csv": lambda p: p.write_text('"Hiring,\n2021",,,,,,\n\nsep=,\n' + csv()),
    "gaps.csv": lambda p: p.write_text(csv().replace("\n", "\n\n,,,,,,\n") + "End of report\n"),
    "closing.csv": lambda p: p.write_text(csv().replace("\n", ",\n").replace(",\n", "\n", 1)),
    "case.csv": lambda p: p.write_text(csv().replace("yes", " YES", 5).replace("north", "North ", 2)),
    "days.csv": lambda p: p.write_text(csv(date_format="%d/%m/%Y")),
    "months.csv": lambda p: p.write_text(csv(date_format="%m/%d/%y")),
    "named.csv": lambda p: p.write_text(csv(date_format="%d %b %Y")),
    **{f"t.csv.{end}": lambda p: TABLE.to_csv(p, index=False) for end in ("gz", "bz2", "xz", "zip")},
    "t.parquet": lambda p: TABLE.to_parquet(p),
    "t.feather": lambda p: TABLE.to_feather(p),
    "t.jsonl.gz": lambda p: TABLE.astype({"since": str}).to_json(p, orient="records", lines=True),
    "t.xlsx": lambda p: TABLE.to_excel(p, index=False),
    "sheets.xlsx": save_second_sheet,
    "t.xls": save_xls,
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_table_reads_the_same(tmp_path, name):
    FORMS[name](tmp_path / name)
    data = load(tmp_path / name)
    expected = TABLE.drop(columns=["group", "hired"])
    assert data.features.astype(object).to_numpy().tolist() == expected.astype(object).to_numpy().tolist()
    assert data.feature_names == tuple(expected)
    assert data.sensitive["group"].tolist() == TABLE["group"].tolist()
    assert data.y.tolist() == (TABLE["hired"] == "yes").tolist()
    assert data.preparation.rows_read - sum(data.preparation.dropped_rows.values()) == 60


def test_says_which_columns_are_left_out_and_flags_a_giveaway(tmp_path):
    table = TABLE.assign(
        ref=np.arange(60) + 1000,
        comment=[f"note {i} here" for i in range(60)],
        same=1,
        blank=None,
        postcode=["01234", "1234", "00077"] * 20,
        offer=TABLE["hired"].map({"yes": "sent", "no": "none"}),
    )
    data = load(written(tmp_path, csv(table)), drop="CLUB")
    reasons = data.preparation.left_out_columns
    assert set(reasons) == {"group", "club", "ref", "comment", "same", "blank", "offer"}
    assert "identifier" in reasons["ref"]
    assert "free text" in reasons["comment"]
    assert set(data.features["postcode"]) == {"01234", "1234", "00077"}
    assert "gives the target away" in reasons["offer"]
    (warning,) = load(tmp_path / "t.csv", features=["offer", "merit"]).preparation.warnings
    assert "'offer' all but gives the target away" in warning
    assert "group" in load(tmp_path / "t.csv", keep_sensitive=True).feature_names


def test_parquet_columns_that_are_not_plain_values_are_left_out(tmp_path):
    TABLE.assign(photo=b"\xff", visits=[[1, 2]] * 60).to_parquet(tmp_path / "t.parquet")
    assert set(load(tmp_path / "t.parquet").preparation.left_out_columns) == {"group", "photo", "visits"}


def test_a_third_label_is_refused_until_the_user_says_what_to_keep(tmp_path):
    table = TABLE.copy()
    table.loc[:4, "hired"], table.loc[5:6, "hired"] = "pending", None
    path = written(tmp_path, csv(table))
    with pytest.raises(InputError, match=r"has 3 values: .*'pending'.*dataset\.unfavorable"):
        load(path)
    data = load(path, unfavorable="No")
    assert data.preparation.dropped_rows == {"no value in 'hired'": 2, "'hired' is 'pending'": 5}
    assert data.row_numbers[0] == 8
    assert len(load(path, unfavorable=["no", "pending"]).y) == 58


@pytest.mark.parametrize("bins", [[160, 170], {"größe (CM)": [160, 170]}, [None, [160, 170]]])
def test_bins(tmp_path, bins):
    data = load(written(tmp_path, csv()), sensitive=["group", "Größe (cm)"], bins=bins)
    assert data.sensitive["Größe (cm)"].value_counts().to_dict() == {
        "under 160": 20,
        "160 to under 170": 20,
        "170 and over": 20,
    }


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (csv(), {"favorable": None}, "Set dataset.favorable"),
        (csv(), {"favorable": "y"}, "dataset.favorable is 'y'"),
        (csv(), {"target": "hird"}, "Did you mean 'hired'"),
        ("Title\n" + csv(), {"target": "hird", "sensitive": "grop"}, "Did you mean 'hired'"),
        (csv(), {"sensitive": "Größe (cm)"}, "dataset.bins"),
        (csv(), {"sensitive": "hired"}, "named twice"),
        (csv(), {"sensitive": "club", "bins": [2, 1]}, "rising order"),
        (csv(), {"sensitive": "town", "bins": [2]}, "must hold numbers"),
        (csv(), {"weight": "merit"}, "0 or more"),
        (csv(), {"encoding": "klingon"}, "could not be read"),
        (csv(TABLE.astype({"merit": str}).replace({"merit": {str(TABLE["merit"][3]): "12 k"}})), {}, "holds '12 k'"),
        (csv(TABLE.assign(x=["1.234", "2.500"] * 30)[["group", "hired", "x"]], sep=";"), {}, "dataset.decimal"),
        (csv(TABLE.assign(since=["01/02/2021", "03/04/2021"] * 30)), {}, "dataset.dayfirst"),
        (csv(TABLE.rename(columns={"town": "group"})), {}, "two columns named 'group'"),
        (csv().replace("south", "south, west", 1), {}, r"Row \d+ .* has 8 cells"),
        (csv(TABLE[["group", "hired"]]), {}, "No column is left"),
        (csv(TABLE.assign(hired="yes")), {}, "both outcomes"),
        (csv(TABLE.iloc[:0]), {}, "no rows"),
        ("", {}, "is empty"),
        ("group,hired," + ",".join(f"c{i}" for i in range(5000)) + "\n", {}, "the limit is 5,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_is_unclear_is_refused_with_the_fix(tmp_path, text, keys, message):
    with pytest.raises(InputError, match=message):
        load(written(tmp_path, text), **keys)


@pytest.mark.parametrize(
    "name", ["t.parquet", "t.feather", "t.jsonl.gz", "t.xlsx", "t.csv.gz", "t.csv.zip", "t.csv.xz"]
)
def test_a_cut_off_file_is_refused(tmp_path, name):
    FORMS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="could not be read"):
        load(path)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1,234.5", "$2,000", "(3.5)", "N/A"], [1234.5, 2000, -3.5, np.nan]),
        (["1.234,5", "2.000 €", "\N{MINUS SIGN}3,5", ""], [1234.5, 2000, -3.5, np.nan]),
        (["1 234,5", "57%", "1e3", "?"], [1234.5, 0.57, 1000, np.nan]),
        (["1,5", "2.5", "7", "-"], [1.5, 2.5, 7, np.nan]),
        (["\uff11\uff12.\uff15", "1e2%"], [12.5, 1]),
        (["0.5", "inf", "-Inf"], [0.5, np.inf, -np.inf]),
    ],
)
def test_numbers_as_people_type_them(texts, expected):
    numbers, misfits = parse_numbers(pd.Series(texts), None)
    np.testing.assert_array_equal(numbers, expected)
    assert misfits.empty


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=8), st.sampled_from(".,"))
def test_any_float_survives_either_decimal_mark(values, mark):
    assert parse_numbers(pd.Series([repr(value).replace(".", mark) for value in values]), mark)[0].tolist() == values


def test_numbers_typed_as_text_in_a_workbook_follow_its_decimal_mark(tmp_path):
    table = TABLE[["group", "hired"]].assign(pay=["29.700", "1.200"] * 30, true=[1.234, 2.5] * 30)
    table.assign(share=["0,16", "0,5"] * 30).to_excel(tmp_path / "t.xlsx", index=False)
    assert load(tmp_path / "t.xlsx").features.iloc[0].tolist() == [29_700, 1.234, 0.16]
    table.to_excel(tmp_path / "t.xlsx", index=False)
    with pytest.raises(InputError, match=r"could be 29\.7 or 29700"):
        load(tmp_path / "t.xlsx")


def test_a_cell_merged_over_rows_counts_in_each_of_them(tmp_path):
    table = TABLE.sort_values("group")
    table.set_index(["group", "merit"]).to_excel(tmp_path / "t.xlsx", startrow=2, startcol=1, merge_cells=True)
    assert load(tmp_path / "t.xlsx").sensitive["group"].tolist() == table["group"].tolist()


def test_a_sign_inside_a_number_and_an_unclear_century_are_not_guessed():
    assert parse_numbers(pd.Series(["5€50", "2%5", "-$5", "($5)"]), None)[1].tolist() == ["5€50", "2%5"]
    with pytest.raises(InputError, match="century"):
        parse_dates(pd.Series([f"13/02/{year % 100:02}" for year in range(1920, 2010)]), None)


def test_the_order_of_day_and_month():
    unclear = pd.Series(["01/02/2021", None])
    assert [parse_dates(unclear, dayfirst)[0].month for dayfirst in (True, False)] == [2, 1]
    with pytest.raises(InputError, match="one order"):
        parse_dates(pd.Series(["13/02/2021", "02/13/2021"]), None)


@given(st.lists(st.from_regex(r"(-?[0-9]{1,4}(\.[0-9]{1,4})?(e-?[0-9])?)?", fullmatch=True), min_size=1, max_size=6))
def test_the_quick_reading_of_plain_numbers_is_pythons_and_leaves_codes_alone(texts):
    numbers = plain_numbers(pd.Series(texts, dtype="category"), with_point=True)
    if any(text.lstrip("-")[:1] == "0" and text.lstrip("-")[1:2].isdigit() for text in texts):
        assert numbers is None
    else:
        np.testing.assert_array_equal(numbers, [float(text or "nan") for text in texts])
