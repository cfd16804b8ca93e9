"""From columns of text to numbers, dates and categories. What could be read two ways is refused."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.display.wording import quote

TEXT = "string[pyarrow]"
GAP_WORDS = [
    *("na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "<na>", "\\n"),
    *("?", "-", "--", "–", "—", ".", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#null!"),
]
"""Gaps among numbers or dates, in any case. Among other text they may be real values."""

_SPACES = " \u00a0\u202f"
_FULL_WIDTH = str.maketrans("＋－．，／：％￥", "+-.,/:%¥")
_SIGN = "([A-Z]{0,3}[$]|[€£¥₹₩₽₺₪₫₱₦฿])"
_CURRENCY = f"[{_SPACES}]*{_SIGN}[{_SPACES}]*"
_NO_AMOUNT = f"^({_CURRENCY}[-–]|[-–]{_CURRENCY})$"  # How accounting formats show 0.
_PLAIN = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_TIME = r"([T ,]+\d{1,2}:\d\d.*)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
_DAY = r"\d{1,2}(st|nd|rd|th)?"
_YEAR_LAST = r"\d{1,2}(/\d{1,2}/|-\d{1,2}-)(\d{4}|\d\d)" + _TIME
_DOTTED = r"\d{1,2}\.\d{1,2}\.\d{4}" + _TIME
_SHORT_YEAR = r"^((?:\d\d?|\d\d?[a-z]{{2}}|[A-Za-z.]+)[ /-]\w+[.,]*)[ /-]({})($|[T ,])"
_DATE = "|".join(
    [
        r"(1[6-9]|2[01])\d\d([-/.]\d{1,2}[-/.]\d{1,2}" + _TIME + r"|-(0[1-9]|1[0-2]))",
        _YEAR_LAST,
        _DOTTED,
        rf"({_DAY}[ -]{_MONTH},?[ -]|{_MONTH} {_DAY},? )(\d{{4}}|\d\d){_TIME}",
        rf"{_MONTH}[ -]\d{{4}}",
    ]
)


@dataclass(frozen=True)
class Format:
    """What settles a file that could be read in two ways. Each field is a flag of the command."""

    encoding: str = "utf-8-sig"
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    missing: Sequence[str] = ()
    categorical: Sequence[str] = ()
    no_header: bool = False


def interpret(
    cells: pd.DataFrame,
    form: Format,
    as_text: Collection[str] = (),
    semicolons: bool = False,
    unused: Collection[str] = (),
) -> pd.DataFrame:
    """Give each column its type. `cells` is indexed by line, and "" is a gap.

    A word such as NA is a gap in a column of text only if the same file uses it among numbers.
    ``None`` never is: it is a common name for a level. An `unused` column that cannot be read is
    left out.
    """
    cells = cells.mask(cells.eq("")).apply(without, args=[form.missing])
    values, words = {}, {}
    for name in cells.columns.difference(list(as_text), sort=False):
        column = _with_ascii_digits(cells[name].dropna())
        is_word = column.str.lower().isin(GAP_WORDS)
        values[name], words[name] = column[~is_word], set(column[is_word].unique())
    readings = {name: _readings(column, form.decimal) for name, column in values.items()}
    marks = {next(iter(found)) for found in readings.values() if len(found) == 1}
    typed = {}
    for name, column in values.items():
        found, order = readings[name], form.date_order
        try:
            parsed = _choose(column, found, marks, semicolons) if found else dates(column, order)
            if parsed is not None:
                _refuse_strays(column, parsed, "numbers" if found else "dates")
                typed[name] = _whole_if_possible(without(parsed, form.missing).reindex(cells.index))
        except ValueError:
            if name not in unused:
                raise
            cells = cells.drop(columns=name)
    gaps = [word for name in typed for word in words[name] if word.lower() != "none"]
    return pd.DataFrame(
        {name: typed[name] if name in typed else _text(cells[name], gaps) for name in cells}
    )


def without(column: pd.Series, missing: Collection[str]) -> pd.Series:
    """Turn the `missing` values into gaps. Numbers compare as numbers."""
    if not missing:
        return column
    marks = pd.Series(list(missing), dtype=TEXT)
    numbers = _numbers(marks, ".").fillna(_numbers(marks, ",")).dropna()
    text = column.astype(str)
    return column.mask(text.isin(marks) | pd.to_numeric(text, errors="coerce").isin(numbers))


def dates(column: pd.Series, order: str | None = None) -> pd.Series | None:
    """Read text without gaps as dates in UTC, or return None if it is mostly something else."""
    if column.empty or column.iloc[:200].str.fullmatch(_DATE).mean() < 0.9:
        return None
    text = column[column.str.fullmatch(_DATE)]
    day_first = _is_day_first(text[text.str.fullmatch(f"{_YEAR_LAST}|{_DOTTED}")], order)
    # pandas would take the century from today's date. These are the centuries of strptime.
    text = text.str.replace(_SHORT_YEAR.format(r"69|[7-9]\d"), r"\1 19\2\3", regex=True)
    text = text.str.replace(_SHORT_YEAR.format(r"\d\d"), r"\1 20\2\3", regex=True)
    year_first = r"\3-\2-\1" if day_first else r"\3-\1-\2"
    text = text.str.replace(r"^(\d\d?)\D(\d\d?)\D(\d{4})", year_first, regex=True)
    parsed = pd.to_datetime(text, format="mixed", utc=True, errors="coerce")
    parsed = parsed.dt.tz_localize(None).dt.as_unit("us").reindex(column.index)
    return parsed if parsed.notna().mean() >= 0.9 else None


def _with_ascii_digits(column: pd.Series) -> pd.Series:
    """Write the digits of other scripts, and full-width signs, as in ASCII."""

    def rewritten(cell: str) -> str:
        return re.sub(r"\d", lambda digit: str(int(digit[0])), cell.translate(_FULL_WIDTH))

    foreign = column.str.contains("[^ -~]")
    if not foreign.any():
        return column
    return column.mask(foreign, column[foreign].map(rewritten).astype(TEXT))


def _is_day_first(text: pd.Series, order: str | None) -> bool:
    first, second = text.str.extract(r"(\d+)\D(\d+)").to_numpy(dtype=int).T
    possible = {"dmy": (second <= 12).all(), "mdy": (first <= 12).all()}
    if order is None and all(possible.values()):
        if (first == second).all() or text.str.fullmatch(_DOTTED).all():
            return True
        raise ValueError(
            f"{_place(text, text.index[first != second][0])} could have the day or the month "
            "first: set --date-order dmy or --date-order mdy"
        )
    order = order or ("dmy" if (first > 12).sum() > (second > 12).sum() else "mdy")
    if not possible[order]:
        line = text.index[(second if order == "dmy" else first) > 12][0]
        raise ValueError(
            f"{_place(text, line)} is no date in the order {order}: write all dates one way, or "
            "--drop the column"
        )
    return order == "dmy"


def _readings(column: pd.Series, decimal: str | None) -> dict[str, pd.Series]:
    """The column as numbers, under each decimal mark that reads the most cells; {} for text."""
    if column.empty or not column.iloc[:1000].str.contains(r"\d").any():
        return {}
    if decimal != "," and column.str.fullmatch(_PLAIN).all():
        plain = column.astype("float64[pyarrow]").astype(float)
        if not column.str.fullmatch(_number(",")).all():
            return {".": plain}
    found = {mark: _numbers(column, mark) for mark in decimal or ".,"}
    most = max(numbers.count() for numbers in found.values())
    found = {mark: numbers for mark, numbers in found.items() if numbers.count() == most}
    if most == len(column):
        return found
    # A few odd cells do not make numbers a category. Many different ones do: they are codes.
    numbers = next(iter(found.values()))
    strays = column[numbers.isna()]
    if most and _numbers(strays, ".").fillna(_numbers(strays, ",")).notna().all():
        return dict([next(iter(found.items()))])
    few = strays.nunique() <= max(3, len(column) // 100)
    return found if few and numbers.nunique() >= 8 and 2 * most > len(column) else {}


def _number(mark: str) -> str:
    thousands = f"[{',' if mark == '.' else '.'}'’{_SPACES}]"
    whole = (
        rf"(\d+|[1-9]\d{{0,2}}({thousands}\d{{3}})+|[1-9]\d?({thousands}\d\d)+{thousands}\d{{3}})"
    )
    return rf"[+-]?(({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?|(?i:inf|infinity))"


def _numbers(column: pd.Series, mark: str) -> pd.Series:
    """Read numbers as spreadsheets show them: grouped, in brackets, with a currency or as %."""
    percent = column.str.endswith("%").to_numpy(dtype=bool)
    text = column.str.replace(_NO_AMOUNT, "0", regex=True)
    text = text.str.replace(f"{_CURRENCY}|[{_SPACES}]?%$|^'", "", regex=True)
    text = text.str.replace("−", "-").str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)
    text = text.where(text.str.fullmatch(_number(mark)))
    text = text.str.replace(f"[^0-9a-zA-Z+{mark}-]", "", regex=True).str.replace(",", ".")
    return text.astype("float64[pyarrow]").astype(float) / np.where(percent, 100, 1)


def _choose(
    column: pd.Series, found: dict[str, pd.Series], marks: set[str], semicolons: bool
) -> pd.Series:
    """Settle 1,234 and 1.234 by the decimal mark of the file's other columns."""
    first, *others = found.values()
    if not others or not (differ := first.fillna(0) != others[0].fillna(0)).any():
        return first
    if len(marks) == 1:
        return found[next(iter(marks))]
    if not semicolons and not column.str.contains(",").any():
        return found["."]
    raise ValueError(
        f"{_place(column, differ.idxmax())} could have a decimal mark or a thousands mark: "
        "set --decimal . or --decimal ,"
    )


def _refuse_strays(column: pd.Series, parsed: pd.Series, kind: str) -> None:
    if parsed.isna().any():
        line = parsed.isna().idxmax()
        raise ValueError(
            f"{_place(column, line)} cannot be read like the {kind} around it: correct it, pass "
            f"--missing {quote(column[line])} if it marks a gap, or pass --categorical "
            f"{quote(column.name)} if the column holds labels"
        )


def _whole_if_possible(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "f" and ((column.abs() < 2**53) & (column.round() == column)).all():
        return column.astype(np.int64)
    return column


def _text(column: pd.Series, gaps: list[str]) -> pd.Series:
    column = column.mask(column.isin(gaps))
    filled = column.dropna()
    if len(filled) and filled.str.lower().isin(["true", "false"]).all():
        return filled.str.lower().eq("true").astype(bool).reindex(column.index)
    column = column.str.normalize("NFC")  # An accent may be stored with its letter or after it.
    # NaN for a gap, as read_csv gives, is what a user's own imputer expects.
    return pd.Series(column.to_numpy(dtype=object, na_value=np.nan), index=column.index)


def _place(column: pd.Series, line: object) -> str:
    return f"{quote(column.loc[line])} in column {quote(column.name)}, line {line},"
