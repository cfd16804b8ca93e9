"""The same table, saved as people save it, must read the same or be refused with its flag."""

import csv
import datetime
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from foldwise.tables import reading
from foldwise.tables.cells import Format, interpret
from foldwise.tables.columns import plain
from foldwise.tables.reading import read_table

CLEAN = pd.DataFrame(
    {
        "day": pd.to_datetime(["2024-01-03", "2024-01-13", "2024-02-01", "2024-03-25"]),
        "city": ["Zürich", "Oslo, Norway", np.nan, 'The "Hague"'],
        "income": [1234.5, -20.25, np.nan, 1.234],
        "age": [31, 45, 27, 60],
        "y": ["None", "Mild", "Severe", "None"],
    },
    index=range(1, 5),
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **form):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, "y", Format(**form))[:2]

    return read


def assert_clean(table):
    assert_frame_equal(table, CLEAN, check_dtype=False)
    assert [dtype.kind for dtype in table.dtypes] == list("MOfiO")


def column(values, separator=","):
    return f"x{separator}y\n" + "".join(f'"{value}"{separator}a\n' for value in values)


SAME = {
    "clean": TEXT,
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "pipes": CLEAN.to_csv(index=False, sep="|"),
    "byte-order mark": "\ufeff" + TEXT,
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "no final line end": TEXT.rstrip(),
    "blank rows": "\n\n" + TEXT.replace("\n", "\n\n,,,,\n"),
    "title": "Survey of 2024\n\n" + TEXT,
    "title with a comma": "Survey, 2024\nTarget,y\n" + TEXT,
    "padded title": "Survey,,,,\n" + TEXT,
    "Excel's separator line": "sep=;\n" + CLEAN.to_csv(index=False, sep=";"),
    "padded names": " day , city,income  ,\u00a0age, y \n" + BODY,
    "names in single quotes": "'" + HEADER.replace(",", "','") + "'\n" + BODY,
    "accents after their letters": TEXT.replace("ü", "u\u0308"),
    "empty columns around": "".join(f",{line},,\n" for line in TEXT.splitlines()),
    "day first": CLEAN.to_csv(index=False, date_format="%d/%m/%Y"),
    "month first": CLEAN.to_csv(index=False, date_format="%m/%d/%y"),
    "month names": CLEAN.to_csv(index=False, date_format="%d %b %Y"),
    "NA for gaps": CLEAN.to_csv(index=False, na_rep="NA"),
    "? for gaps": CLEAN.to_csv(index=False, na_rep="?"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_variant_reads_as_the_clean_file(read, text):
    table, notes = read(text)
    assert_clean(table)
    assert notes == []


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (TEXT + "Total,,1215.484,163,\n", "total from line 6 on: 'Total'"),
        (TEXT + "\nSource: a survey\n", "line 7 on: 'Source: a survey'"),
        (f"{HEADER}\n{TEXT}", "repeat of the header, first on line 2"),
        (
            f"{HEADER}\n,,EUR,years,\n{BODY}",
            "line 2, which looks like a row of units or questions: 'EUR'",
        ),
        (f"{HEADER}\nDay,Town,[1000 m2],(1/s),Grade\n{BODY}", "row of units"),
        (f"{HEADER}\n,,-,-,\n{BODY}", "row of units"),
    ],
)
def test_what_is_no_row_is_skipped_and_reported(read, text, note):
    table, notes = read(text)
    assert_clean(table)
    assert len(notes) == 1 and note in notes[0]


@pytest.mark.parametrize("first", ["NA,NA,a", "NA,NA,rare", "NA,3,", ",,rare"])
def test_a_first_row_with_gaps_is_no_row_of_units(read, first):
    table, notes = read(f"u,v,y\n{first}\n" + "1,2,a\n3,4,b\n" * 5)
    assert (len(table), notes) == (11, [])


def test_true_and_false_with_gaps_are_read_as_pandas_reads_them(read, tmp_path):
    table, _ = read("x,y\nTRUE,a\n,b\nfalse,a\nTrue,b\n")
    assert table["x"].equals(pd.read_csv(tmp_path / "table.csv")["x"].set_axis(table.index))


def test_short_rows_are_reported(read):
    table, notes = read("y,a,b\n1,2,3\n0,5\n1,6,7\n")
    assert table["b"].isna().tolist() == [False, True, False]
    assert "first on line 3" in notes[0]


def test_parquet_and_excel(tmp_path):
    CLEAN.to_parquet(tmp_path / "t.parquet", index=False)
    assert_clean(read_table(tmp_path / "t.parquet", "y")[0])
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["A survey"]}).to_excel(book, sheet_name="About", index=False)
        CLEAN.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["B1"] = "A title"
    assert_clean(read_table(tmp_path / "t.xlsx", "y")[0])
    assert_clean(read_table(tmp_path / "t.xlsx", "y", Format(header_row=4))[0])


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zip", "tar.gz"])
def test_a_compressed_file(tmp_path, ending):
    CLEAN.to_csv(tmp_path / f"t.csv.{ending}", index=False)
    assert_clean(read_table(tmp_path / f"t.csv.{ending}", "y")[0])


def test_the_size_limit_holds_for_the_unpacked_text(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 500)
    with pytest.raises(ValueError, match="limit of 500 bytes"):
        read(gzip.compress(b"x,y\n" + b"1,a\n" * 200), "t.csv.gz")


@pytest.mark.parametrize(
    "form", ["%d/%m/%y", "%m-%d-%y", "%d-%b-%y", "%d %B %y", "%b %d, %y", "%d/%m/%y %H:%M"]
)
def test_a_two_digit_year_has_the_century_of_strptime(read, form):
    days = pd.to_datetime(["1969-03-20", "1975-01-02", "2000-12-31", "2012-11-10", "2068-02-13"])
    assert read(column(days.strftime(form)))[0]["x"].tolist() == list(days)


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_the_row_names_of_r_are_set_aside(read, separator):
    options = {"index_label": False, "quoting": csv.QUOTE_NONNUMERIC, "na_rep": "NA"}
    table, notes = read(CLEAN.to_csv(sep=separator, **options))
    assert_clean(table)
    assert len(notes) == 1 and "row names" in notes[0]


def test_r_separates_by_spaces_and_escapes_quotes(read):
    table, _ = read('"name" "y"\n"1" "Doe, \\"J B\\"" 0.5\n"2" "Roe, R" NA\n')
    assert table["name"].tolist() == ['Doe, "J B"', "Roe, R"] and table["y"].count() == 1


def test_a_separator_at_the_end_of_each_row_is_no_sign_of_row_names(read):
    assert_clean(read(HEADER + "\n" + BODY.replace("\n", ",\n"))[0])


@pytest.mark.parametrize("mark", ["-200", "-200.0", "-200,00"])
@pytest.mark.parametrize("cells", [["-200.0", "-200", "1.5"], ["-200,0", "-2e2", "1,5"]])
def test_a_missing_number_compares_as_a_number(read, mark, cells):
    np.testing.assert_array_equal(
        read(column(cells), missing=[mark])[0]["x"], [np.nan, np.nan, 1.5]
    )


@pytest.mark.parametrize("target", ["y", "None", "31", "5"])
def test_a_file_without_a_header_needs_its_flag(tmp_path, target):
    (path := tmp_path / "t.csv").write_text(BODY, encoding="utf-8")
    with pytest.raises(ValueError, match="--no-header"):
        read_table(path, target)
    table, *_ = read_table(path, "5", Format(no_header=True))
    assert_clean(table.set_axis(CLEAN.columns, axis=1))


@pytest.mark.parametrize("names", ["0,1,2", "2020,2021,2022", "0.5,7,y", "a,1,5"])
def test_names_may_be_numbers(tmp_path, names):
    (path := tmp_path / "t.csv").write_text(f"{names}\n" + "1,2,3\n0,1,4\n" * 3)
    assert list(read_table(path, names.split(",")[-1])[0]) == names.split(",")


def test_times_and_durations_become_seconds(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["at", "took", "y"])
    book.active.append([datetime.time(8, 30), datetime.timedelta(hours=26), "a"])
    book.active.append([datetime.time(0, 0, 1), datetime.timedelta(seconds=1.5), "b"])
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", "y")[0]
    assert table[["at", "took"]].to_numpy().tolist() == [[30600, 93600], [1, 1.5]]
    clocks = ["8:30", "26:00:01.5", "12:30 AM", "1:00 pm", "1 day, 0:00:00"]
    assert plain(read(column(clocks))[0]["x"]).tolist() == [30600, 93601.5, 1800, 46800, 86400]
    assert plain(pd.Series([datetime.time(8, 30), datetime.time(0, 0, 1)])).tolist() == [30600, 1]


def test_header_row_counts_a_sheets_empty_rows_too(tmp_path):
    CLEAN.to_excel(tmp_path / "t.xlsx", index=False, startrow=3)
    assert_clean(read_table(tmp_path / "t.xlsx", "y", Format(header_row=4))[0])


def test_two_sheets_with_the_target_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        CLEAN.head(2).to_excel(book, sheet_name="old", index=False)
        CLEAN.to_excel(book, sheet_name="new", index=False)
    with pytest.raises(ValueError, match="'old' and 'new' with --sheet"):
        read_table(tmp_path / "t.xlsx", "y")
    assert_clean(read_table(tmp_path / "t.xlsx", "y", Format(sheet="new"))[0])


def test_a_label_equal_to_the_targets_name_is_not_the_header(read):
    table, _ = read(",x,y\n0,1.5,y\n1,2.5,n\n")
    assert table["y"].tolist() == ["y", "n"]


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "12", "0,125"], [1234.5, 12, 0.125]),
        (["1 234,5", "1\u202f000"], [1234.5, 1000]),
        (["$1,200.00", "($3.50)", "−2", "4-"], [1200, -3.5, -2, -4]),
        (["US$1,234.50", "-R$ 2.00", "₩3"], [1234.5, -2, 3]),
        ([" $1,200.00 ", " $-   ", " $   -   ", " $(3.50)"], [1200, 0, 0, -3.5]),
        (["1.200,50 €", " -   € "], [1200.5, 0]),
        (["12%", "7.5 %"], [0.12, 0.075]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1e-3", "+2", "#N/A", "None"], [0.001, 2, np.nan, np.nan]),
    ],
)
def test_numbers_as_spreadsheets_show_them(read, written, values):
    np.testing.assert_allclose(read(column(written))[0]["x"], values)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5))
def test_every_float_survives_either_decimal_mark(values):
    for mark in ".,":
        cells = pd.DataFrame({"x": [repr(value).replace(".", mark) for value in values]})
        table = interpret(cells.astype("string[pyarrow]"), Format(decimal=mark))
        assert table["x"].tolist() == values


@pytest.mark.parametrize(
    ("text", "flag", "form", "values"),
    [
        (column(["1,234", "5"]), "--decimal", {"decimal": "."}, [1234, 5]),
        (column(["1,234", "5"], ";"), "--decimal", {"decimal": ","}, [1.234, 5]),
        (column(["1.234", "5"], ";"), "--decimal", {"decimal": ","}, [1234, 5]),
        (column(["01/02/2024"]), "--date-order", {"date_order": "dmy"}, ["2024-02-01"]),
        (column(["01/02/2024"]), "--date-order", {"date_order": "mdy"}, ["2024-01-02"]),
        (column(["oops", *range(9)]), "--missing 'oops'", {"missing": ["oops"]}, [None, *range(9)]),
        (
            column([*range(9), "9+"]),
            "--categorical 'x'",
            {"categorical": ["x"]},
            [*"012345678", "9+"],
        ),
        (column(["é"]).encode("cp1252"), "--encoding", {"encoding": "cp1252"}, ["é"]),
        (column(["é"]).encode("utf-16"), "--encoding", {"encoding": "utf-16"}, ["é"]),
        ("x:y\n1:a\n", "--separator", {"separator": ":"}, [1]),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(read, text, flag, form, values):
    with pytest.raises(ValueError, match=flag):
        read(text)
    found = read(text, **form)[0]["x"]
    assert found.equals(pd.Series(values, found.index).astype(found.dtype))


def test_another_column_settles_the_decimal_mark(read):
    assert read("a;b;y\n1.234;0,5;u\n")[0]["a"].tolist() == [1234]
    assert read("a;b;y\n1.234;0.5;u\n")[0]["a"].tolist() == [1.234]


def test_na_is_a_label_unless_the_file_uses_it_among_numbers(read):
    assert read("x,y\n1,NA\n2,EU\n")[0]["y"].tolist() == ["NA", "EU"]
    assert read("x,y\n1,NA\nNA,EU\n")[0]["y"].isna().tolist() == [True, False]
    assert read("x,y\n1,None\nNone,Mild\n")[0]["y"].tolist() == ["None", "Mild"]


def test_long_identifiers_keep_every_digit_as_text(tmp_path):
    (tmp_path / "t.csv").write_text("g,y\n12345678901234567890,a\n12345678901234567891,b\n")
    assert read_table(tmp_path / "t.csv", "y", as_text=["g"])[0]["g"].nunique() == 2


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "t.csv", "empty"),
        ("\n \n,,\n", "t.csv", "empty"),
        ("x,y\n", "t.csv", "header but no rows"),
        ("x,y\n1,a\n2,b,c\n", "t.csv", "line 3 has 3 cells but the header has 2"),
        ('x,y\n1,a\n2,"b\n3,c\n', "t.csv", "line 3 opens a quote"),
        ("x,x ,y\n1,2,a\n", "t.csv", "2 columns are named 'x'"),
        ("x,yy\n1,a\n", "t.csv", "did you mean 'yy'"),
        (column(["1.5", "2,5", "3.5"]), "t.csv", "'2,5' in column 'x', line 3"),
        (column(["13/01/2024", "01/14/2024"]), "t.csv", "write all dates one way"),
        ("a\tb\tc\ty\n1 2 3\t4\n5 6 7\t8\n", "t.tsv", "4 cells but no row has over 2"),
        ("x,y\n1,a\0\n", "t.csv", "NUL characters"),
        ('[{"x": 1, "y": 2}]', "t.json", ".json is not read"),
        (gzip.compress(b"x,y\n1,a\n", mtime=0)[:-9], "t.csv.gz", "ended before"),
        *(("x,y\n1,a\n", f"t.csv.{end}", f"t.csv.{end}: ") for end in ("gz", "bz2", "xz", "zip")),
        ("x,y\n1,a\n", "t.xlsx", "not a zip file"),
        ("x,y\n1,a\n", "t.xls", "t.xls: "),
        ("x,y\n1,a\n", "t.parquet", "[Pp]arquet"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(read, content, name, cause):
    with pytest.raises(ValueError, match=cause):
        read(content, name)


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
@pytest.mark.parametrize(
    ("limit", "size", "unit"),
    [("MAX_ROWS", 4, "rows"), ("MAX_COLUMNS", 5, "columns"), ("MAX_CELLS", 20, "cells")],
)
def test_limits_are_exact(tmp_path, monkeypatch, name, limit, size, unit):
    write = {"t.csv": CLEAN.to_csv, "t.parquet": CLEAN.to_parquet, "t.xlsx": CLEAN.to_excel}[name]
    write(tmp_path / name, index=False)
    monkeypatch.setattr(reading, limit, size)
    assert_clean(read_table(tmp_path / name, "y")[0])
    monkeypatch.setattr(reading, limit, size - 1)
    with pytest.raises(ValueError, match=f"limit of {size - 1} {unit}"):
        read_table(tmp_path / name, "y")


def test_a_file_over_the_size_limit_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 3)
    with pytest.raises(ValueError, match="over the limit of 3 bytes"):
        read(b"\xff\xff\xff\xff")


def test_too_many_lines_are_refused_before_they_are_parsed(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_ROWS", 500)
    with pytest.raises(ValueError, match="limit of 500 rows"):
        read(b"x,y\n" + b"1,a\n" * 10_000 + b"\xff")


def test_flags_settle_the_text_of_a_parquet_file_too(tmp_path):
    path = tmp_path / "t.parquet"
    pd.DataFrame({"x": ["01/02/2024", None], "y": [1, -999]}).to_parquet(path)
    with pytest.raises(ValueError, match="--date-order"):
        read_table(path, "y")
    table, *_ = read_table(path, "y", Format(date_order="dmy", missing=["-999"]))
    assert (table.loc[1, "x"], table["y"].count()) == (pd.Timestamp("2024-02-01"), 1)


ANSWERS = "".join(f"r{i},{'abc'[i % 3]},{['yes', 'no'][i % 2]}\n" for i in range(60))


@pytest.mark.parametrize(
    "labels",
    [
        "Respondent,Which do you prefer?,Would you return?\n",
        ",Response,Response\n",
        ",a,Response\n",
        'ID,Which?,Return?\n{"ImportId":"id"},{"ImportId":"QID1"},{"ImportId":"QID2"}\n',
    ],
)
def test_the_questions_of_a_survey_are_skipped_with_a_warning(read, labels):
    table, notes = read(f"id,q,y\n{labels}{ANSWERS}")
    assert_frame_equal(table, read(f"id,q,y\n{ANSWERS}")[0])
    assert len(notes) == labels.count("\n") and "line 2" in notes[0] and "questions" in notes[0]


@pytest.mark.parametrize("first", ["first,a,rare\n", "first,,rare\n", "first,NA,rare\n"])
def test_a_first_row_with_a_rare_answer_is_kept(read, first):
    table, notes = read(f"id,q,y\n{first}{ANSWERS}")
    assert (len(table), notes) == (61, [])


def test_a_name_in_another_case_is_taken_if_only_one_column_has_it(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("x,SURVIVED\n1,a\n")
    assert list(read_table(path, "Survived")[0]) == ["x", "SURVIVED"]
    path.write_text("survived,SURVIVED\n1,a\n")
    assert list(read_table(path, "survived")[0]) == ["survived", "SURVIVED"]
    with pytest.raises(ValueError, match="choose one of 'survived' and 'SURVIVED'"):
        read_table(path, "Survived")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["１２", "3", "－１．５"], [12, 3, -1.5]),
        (["١٢", "٣"], [12, 3]),
        (["２０２４／０１／０２"], [pd.Timestamp("2024-01-02")]),
        (["１丁目", "10²"], ["１丁目", "10²"]),
    ],
)
def test_digits_of_any_script_are_read_and_text_is_left_alone(read, cells, values):
    assert read(column(cells))[0]["x"].tolist() == values
