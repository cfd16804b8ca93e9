"""From a CSV, TSV, Parquet or Excel file to a typed table: its separator, header and footer."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import time, timedelta
from itertools import chain, compress, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow.parquet as pq
from pandas.io.common import get_handle

from foldwise.display.wording import count, listing, quote
from foldwise.tables.cells import GAP_WORDS, TEXT, Format, dates, interpret, without
from foldwise.tables.names import find, find_all, folded, tidy, unique_names

# The largest table that is read. Past a limit, reading stops at once.
MAX_BYTES = 2**30
MAX_ROWS = 2_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000

PARQUET = {".parquet", ".pq"}
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
OTHER_FORMATS = {
    *(".json", ".jsonl", ".xml", ".html", ".pdf", ".numbers", ".feather", ".arrow", ".pkl"),
    *(".npy", ".npz", ".h5", ".mat", ".rds", ".rda", ".rdata", ".sav", ".dta", ".sas7bdat"),
    *(".arff", ".db", ".sqlite", ".7z", ".zst"),
}

HEAD = 100
"""The separator and the header are looked for in this many lines."""

_CELLS_PER_CHUNK = 500_000
_NUMERIC = r"[-+−($€£¥₹ ]*[.,]?\d[-+\d.,:/'’ eET]*[%$€£¥₹)Z]?"  # Or a date.
_SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt|average|mean", re.IGNORECASE)
_SURVEY_LABELS = ["Response", "Open-Ended Response"]


class Contents(NamedTuple):
    """A file's `table`, with its rows numbered from 1, and a sentence for each repair in `notes`.

    `written` has the columns of numbers as the file spells them, if it holds them as text.
    """

    table: pd.DataFrame
    notes: list[str]
    written: pd.DataFrame

    def labels(self, name: str) -> pd.Series:
        """A column as labels, so that the codes 1.1 and 1.10 differ. Numbers keep their order."""
        column = self.table[name]
        if name not in self.written:
            return column
        order = self.written[name][column.dropna().sort_values(kind="stable").index].unique()
        return self.written[name].where(column.notna()).astype(pd.CategoricalDtype(order))


def read_table(
    path: str | Path,
    target: str,
    form: Format | None = None,
    as_text: Sequence[str] = (),
    is_used: Callable[[str], bool] = lambda name: True,
) -> Contents:
    """The header is the row that names `target`. Columns in `as_text` are left as they are written.

    A column that is not used is left out if it cannot be read, or if another has its name.
    """
    path, form = Path(path), form or Format()
    as_text = [*as_text, *form.categorical]
    try:
        _check_bytes(path.stat().st_size)
        if path.suffix.lower() in OTHER_FORMATS:
            raise ValueError(f"{path.suffix} is not read: save it as CSV, TSV, Parquet or Excel")
        if path.suffix.lower() in PARQUET:
            table, notes, written = _read_parquet(path, form, as_text, is_used)
        else:
            table, notes, written = _read_cells(path, target, form, as_text, is_used)
        find(target, table.columns)
        labels = find_all(form.categorical, table.columns)
    except UnicodeError as error:
        raise ValueError(
            f"{path}: this is not text in {form.encoding.removesuffix('-sig')}: name its encoding, "
            "such as --encoding cp1252 or --encoding utf-16"
        ) from error
    except Exception as error:  # Each format's library has errors of its own for a broken file.
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise ValueError(f"{path}: {cause}") from error
    table, rows = table.astype(dict.fromkeys(labels, "category")), pd.RangeIndex(1, len(table) + 1)
    return Contents(table.set_axis(rows), notes, written.set_axis(rows))


def _named(table: pd.DataFrame, names: list[str], is_used: Callable[[str], bool]) -> pd.DataFrame:
    """Of the columns that share a name which is not used, only the first is kept."""
    repeats = pd.Index(names).duplicated() & [not is_used(name) for name in names]
    return table.loc[:, ~repeats].set_axis(unique_names(compress(names, ~repeats)), axis=1)


def _check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"the file is over the limit of {MAX_BYTES:,} bytes: save a sample of it")


def _check_shape(rows: int, columns: int) -> None:
    for size, limit, unit in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if size > limit:
            raise ValueError(f"the table is over the limit of {limit:,} {unit}: use a part of it")


def _read_parquet(
    path: Path, form: Format, as_text: Sequence[str], is_used: Callable[[str], bool]
) -> Contents:
    with pq.ParquetFile(path) as file:
        _check_shape(file.metadata.num_rows, len(file.schema_arrow))
        table = file.read().to_pandas()
    table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    table = _named(table, list(map(tidy, table.columns)), is_used)
    table = table.set_axis(table.index + 1).apply(without, args=[form.missing])
    for name in table.columns.difference(find_all(as_text, table.columns)):
        if is_used(name) and pd.api.types.infer_dtype(table[name]) == "string":
            parsed = dates(table[name].dropna().astype(TEXT), form.date_order)
            if parsed is not None and not parsed.hasnans:
                table[name] = parsed
    return Contents(table, [], table[[]])


def _read_cells(
    path: Path, target: str, form: Format, as_text: Sequence[str], is_used: Callable[[str], bool]
) -> Contents:
    if path.suffix.lower() in WORKBOOKS:
        grid, separator = _sheet(path, target, form.sheet), None
    else:
        with get_handle(path, "rb", compression="infer", is_text=False) as file:
            data = file.handle.read(MAX_BYTES + 1)
        _check_bytes(len(data))
        text = io.TextIOWrapper(io.BytesIO(data), form.encoding, newline="")
        grid, separator = _split(text, data.count(b"\n"), target, form)
    cells, notes = _tabulate(grid, target, form, is_used)
    if len(cells.columns) == 1:
        raise ValueError(
            f"found only one column, {quote(cells.columns[0])}: a target and at least one other "
            "are needed. If there are more, set --separator"
        )
    find(target, cells.columns)
    unused = [name for name in cells if not is_used(name)]
    table = interpret(cells, form, find_all(as_text, cells.columns), separator == ";", unused)
    numbers = [name for name in table if table[name].dtype.kind in "if"]
    return Contents(table, notes, cells[numbers])


def _sheet(path: Path, target: str, name: str | None) -> pd.DataFrame:
    """The cells of the named sheet, or of the only one that mentions the target."""
    if path.suffix.lower() != ".xls":
        with zipfile.ZipFile(path) as archive:
            _check_bytes(sum(member.file_size for member in archive.infolist()))
    options = {"header": None, "dtype": object, "na_filter": False}
    with pd.ExcelFile(path, engine="calamine") as book:
        if name is None:
            heads = pd.read_excel(book, None, nrows=HEAD, **options)
            filled = [each for each, head in heads.items() if head.size]
            holding = [each for each in filled if folded(target) in heads[each].map(folded).values]
            name, *others = choices = holding or filled or list(heads)
            if others:
                raise ValueError(f"choose one of the sheets {listing(choices)} with --sheet")
        elif name not in book.sheet_names:
            raise ValueError(f"no sheet is named {quote(name)}: it has {listing(book.sheet_names)}")
        sheet = pd.read_excel(book, name, **options)
    return sheet.map(_as_text).astype(TEXT).set_axis(sheet.index + 1)


def _as_text(cell: object) -> str:
    if isinstance(cell, time | timedelta):
        cell = pd.Timedelta(str(cell)).total_seconds()
    text = str(cell)
    # A fourth decimal keeps a stored 1.234 from being taken for a thousands mark.
    return text + "0" if isinstance(cell, float) and text[-4:-3] == "." else text


def _split(
    text: Iterator[str], n_lines: int, target: str, form: Format
) -> tuple[pd.DataFrame, str]:
    """The cells of a text file by line, with NA beyond the end of a row, and its separator."""
    head = list(islice(text, HEAD + (form.header_row or 0)))
    if "\0" in "".join(head):
        raise ValueError("it holds NUL characters: remove them, or try --encoding utf-16-le")
    csv.field_size_limit(MAX_BYTES)
    separator = form.separator or _separator(head, target)
    width = max(map(len, csv.reader(head, delimiter=separator)), default=0)
    _check_shape(n_lines - HEAD, width)
    # A quote that is never closed swallows the rest of the file, and so this extra line.
    lines: Iterable[str] = chain(head, text, ["\n"])
    if separator == " ":
        lines = (line.replace('\\"', '""') for line in lines)  # How R writes a quote in a cell.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    chunks, size = [], _CELLS_PER_CHUNK // (width + 1)  # Packing them in chunks saves memory.
    numbered = ((reader.line_num, row) for row in reader)
    while rows := dict(islice(numbered, size)):
        _check_shape(reader.line_num - HEAD, max(map(len, rows.values())))
        columns = dict(enumerate(zip_longest(*rows.values())))
        chunks.append(pd.DataFrame(columns, list(rows), dtype=TEXT))
    grid = pd.concat(chunks).astype(TEXT)
    grid.index = grid.index.insert(0, 0)[:-1] + 1  # A row starts after the last one has ended.
    if grid.iloc[-1].count():
        raise ValueError(f"line {grid.index[-1]} opens a quote that is never closed")
    return grid, separator


def _tabulate(
    grid: pd.DataFrame, target: str, form: Format, is_used: Callable[[str], bool]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the cells under the header, indexed by line, and a sentence for each repair."""
    grid = grid.apply(lambda column: column.str.strip())
    cells, notes = grid[grid.fillna("").ne("").any(axis=1)].loc[form.header_row :], []
    if cells.empty:
        raise ValueError("--header-row is too large" if form.header_row else "the file is empty")
    line = form.header_row or _find_header(cells.head(HEAD), target)
    if form.no_header:
        names = [str(i + 1) for i in range(cells.count(axis=1).max())]
    else:
        names, cells = _names(cells.loc[line:].iloc[0].dropna()), cells.loc[line:].iloc[1:]
    if cells.empty:
        raise ValueError("the file has a header but no rows")
    width, lengths = len(names), cells.count(axis=1)
    # R's write.table starts each row with a name of its own, and has no header cell for it.
    if (lengths == width + 1).all() and cells[width].ne("").any() and cells[0].is_unique:
        cells = cells.shift(-1, axis=1)
        notes.append("Set the first column aside as row names: the header is one cell short.")
    _check_lengths(cells, width)
    cells = cells.iloc[:, :width].fillna("")
    cells = cells.loc[:, cells.ne("").any() | pd.Series(names).ne("")]
    header = [names[i] for i in cells.columns]
    if not (form.header_row or form.no_header) and _is_a_row_of_data(header, cells, target):
        raise ValueError(
            f"the names {listing(header, 4)} look like a row of data: pass --no-header, which "
            f"names the columns 1 to {len(header)}, or --header-row {line} if they are the names"
        )
    cells, skipped = _drop_header_and_footer_rows(cells, header)
    cells = _named(cells, [name or f"column {i + 1}" for i, name in enumerate(header)], is_used)
    _check_shape(*cells.shape)
    if len(short := cells.index[lengths[cells.index] < width]):
        skipped.append(
            f"Found {count(len(short), 'row')} with fewer cells than the header, first on line "
            f"{short[0]}. The last columns were read as gaps there."
        )
    return cells, notes + skipped


def _separator(head: list[str], target: str) -> str:
    """The separator that makes `target` a cell; else that which gives most lines one width."""

    def merit(separator: str) -> tuple[bool, int, int]:
        rows = [row for row in csv.reader(head, delimiter=separator) if len(row) > 1]
        width, lines = (Counter(map(len, rows)).most_common(1) or [(0, 0)])[0]
        return any(_holds(row, target) for row in rows), lines, width

    best = max(",;\t|", key=merit)
    (named, lines, _), (named_by_spaces, spaced_lines, _) = merit(best), merit(" ")
    # R separates by spaces, but so does any sentence: they count only where nothing else fits.
    spaces_fit = 2 * spaced_lines >= lines if named_by_spaces else spaced_lines > 2 * lines
    return " " if spaces_fit and not named else best


def _names(row: Iterable[str]) -> list[str]:
    """Some programs put every name in single quotes."""
    names = [tidy(cell) for cell in row]
    quoted = all(re.fullmatch("('.*')?", name) for name in names)
    return [name[1:-1] for name in names] if quoted else names


def _holds(row: Iterable[str], name: str) -> bool:
    return folded(name) in map(folded, _names(row))


def _find_header(head: pd.DataFrame, target: str) -> int:
    """The first line that is over half full and names the target; else the first over half full."""
    sizes = head.fillna("").ne("").sum(axis=1)
    wide = head.index[2 * sizes > sizes.quantile(interpolation="higher")]
    return next((line for line in wide if _holds(head.loc[line].dropna(), target)), wide[0])


def _is_a_row_of_data(header: list[str], cells: pd.DataFrame, target: str) -> bool:
    """Whether most names are like the cells under them, and none is a word above numbers."""
    names, below = pd.Series(header, cells.columns, TEXT), cells.head(HEAD)
    numeric = names.str.fullmatch(_NUMERIC)
    above_numbers = below.apply(lambda column: column.str.fullmatch(_NUMERIC).mean() > 0.5)
    if (above_numbers & ~numeric & ~names.str.lower().isin(["", *GAP_WORDS])).any():
        return False
    alike = (above_numbers & numeric) | below.eq(names).any()
    # Names may be numbers that count up evenly, such as years or pandas' 0, 1, 2.
    steps = pd.to_numeric(names[numeric], errors="coerce").diff().dropna().round(9)
    counting = header == ["0", "1"] or (len(steps) > 1 and steps.min() == steps.max() > 0)
    is_target = names.map(folded) == folded(target)
    return bool(alike.mean() > 0.5 and alike[is_target].all() and not counting)


def _check_lengths(cells: pd.DataFrame, width: int) -> None:
    """Refuse rows that cannot belong to a header of this width."""
    lengths = cells.count(axis=1)
    too_long = lengths[cells.iloc[:, width:].fillna("").ne("").any(axis=1)]
    if len(too_long):
        found = f"line {too_long.index[0]} has {too_long.iloc[0]} cells but the header has {width}"
    elif 2 * lengths.max() <= width:
        found = f"the header has {width} cells but no row has over {lengths.max()}"
    else:
        return
    raise ValueError(
        f"{found}: name every column, put quotes around a value that holds the separator, or set "
        "--separator or --header-row"
    )


def _drop_header_and_footer_rows(
    cells: pd.DataFrame, header: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Remove repeats of the header, units or questions under it, and notes and totals below."""
    notes = []
    repeats = cells.eq(header).all(axis=1).to_numpy(dtype=bool)
    if repeats.any():
        notes.append(f"Skipped a repeat of the header, first on line {cells.index[repeats][0]}.")
        cells = cells[~repeats]
    for _ in range(2):  # A survey may have its questions in one row, and their codes in the next.
        if _starts_with_units(cells) or _starts_with_questions(cells):
            labels = listing(dict.fromkeys(cell for cell in cells.iloc[0] if cell), 4)
            notes.append(
                f"Skipped line {cells.index[0]}, which looks like a row of units or questions: "
                f"{labels}."
            )
            cells = cells.iloc[1:]
    end = len(cells)
    while end > max(1, len(cells) - HEAD) and _is_footer(cells, end - 1):
        end -= 1
    if end < len(cells):
        text = next(cell for cell in cells.iloc[end] if cell)
        notes.append(f"Skipped a note or total from line {cells.index[end]} on: {quote(text)}.")
    return cells.iloc[:end], notes


def _starts_with_units(cells: pd.DataFrame) -> bool:
    """Whether the first row has text above numbers, no number, and no label that other rows use."""
    first = cells.iloc[0][lambda row: row.ne("")] if len(cells) > 2 else pd.Series(dtype=TEXT)
    if first.empty or first.str.fullmatch(_NUMERIC).any():
        return False
    rest = cells[first.index].iloc[1:]
    numeric = rest.apply(lambda c: c[c.ne("")].head(HEAD).str.fullmatch(_NUMERIC).mean())
    numeric = numeric.ge(0.9).fillna(False).astype(bool)
    # Words for gaps beside other text are a row of data; alone, they stand for no unit.
    units = ~first.str.lower().isin(GAP_WORDS) | (first.nunique() == 1)
    return bool((numeric & units).any() and not (rest.eq(first).any() & ~numeric).any())


def _starts_with_questions(cells: pd.DataFrame) -> bool:
    """Whether the first row has no number, and text that its columns are most unlikely to hold."""
    first = cells.iloc[0][lambda row: row.ne("") & ~row.str.lower().isin(GAP_WORDS)]
    if len(cells) < 3 or first.empty or first.str.fullmatch(_NUMERIC).any():
        return False
    is_new = ~cells[first.index].iloc[1:].eq(first).any()
    if first[is_new].isin(_SURVEY_LABELS).any():
        return True
    if not is_new.all():
        return False
    # A row of data has a value of its own about as often as the column's other rows do. The next
    # row is left out of that count, since it may hold labels too.
    rest = cells[first.index].iloc[2:]
    chances = (1 + rest.apply(lambda c: (~c.duplicated(keep=False)).sum())) / (1 + len(rest))
    return bool((chances < 0.5).sum() > 1 and chances.prod() < 1e-3)


def _is_footer(cells: pd.DataFrame, position: int) -> bool:
    """Whether a row is lone text in the first column, or starts with a word such as "Total"."""
    text, *others = cells.iloc[position]
    if not text or cells.iloc[:position, 0].eq(text).any():
        return False
    lone = not any(others) and not text.lstrip("+-")[:1].isdigit()
    return lone or _SUMMARY.fullmatch(text) is not None
