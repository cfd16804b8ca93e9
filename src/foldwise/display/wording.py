"""How numbers, intervals, names and options are put into words."""

import math
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_PLAIN_NAMES = {
    "zero_one": "error rate",
    "squared": "mean squared error",
    "absolute": "mean absolute error",
    "rmse": "RMSE",
    "log": "log loss",
    "brier": "Brier score",
    "root_mean_squared_error": "RMSE",
    "brier_score": "Brier score",
    "r2": "R²",
    "roc_auc": "ROC AUC",
    "f1": "F1",
    "f1_macro": "macro F1",
}
_FLAGS = {"groups": "--group", "rows": "--row", "sample_weight": "--weight", "estimator": "--model"}
_ON_COMMAND_LINE = ContextVar("on_command_line", default=False)


def describe(name: str) -> str:
    """The plain name of one of foldwise's losses, or of one of scikit-learn's scores."""
    name = name.removeprefix("neg_")
    return _PLAIN_NAMES.get(name, name.replace("roc_auc", "ROC AUC").replace("_", " "))


def number(value: float, digits: int = 3) -> str:
    """Three significant digits, or all those before the point.

    >>> number(0.19753), number(3024.9), number(0.2), number(2.5e-9)
    ('0.198', '3,025', '0.200', '2.50e-09')
    """
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def numbers(values: Sequence[float], error: float) -> list[str]:
    """Numbers that share an error, or an interval's width, to the second digit of that.

    >>> numbers([0.99912, 0.9989], 0.0004)
    ['0.99912', '0.99890']
    """
    if not 0 < error < math.inf or not all(map(math.isfinite, values)):
        return list(map(number, values))
    places, largest = 1 - math.floor(math.log10(error)), max(map(abs, values))
    if places <= 7 and largest < 1e12:
        return [f"{round(value, places) + 0.0:,.{max(places, 0)}f}" for value in values]
    digits = math.floor(math.log10(largest or error)) + places + 1
    return [number(value, min(max(digits, 2), 15)) for value in values]


def with_limits(estimate: float, low: float, high: float, level: float | None = None) -> str:
    """A value and its interval.

    >>> with_limits(0.1984, 0.1721, 0.2249, 0.95)
    '0.198 (95% interval 0.172 to 0.225)'
    >>> with_limits(1234567.8, 1104567.1, 1354567.2)
    '1,230,000 (1,100,000 to 1,350,000)'
    >>> with_limits(0.111, 0.0005, 0.221)
    '0.11 (0.0005 to 0.22)'
    """
    middle, *ends = numbers([estimate, low, high], high - low)
    # Whether a limit is above 0 may decide a verdict, so rounding must not hide it.
    lowest, highest = (
        number(end, 1) if abs(end) >= 1e-4 and not text.strip("0.") else text
        for end, text in zip((low, high), ends, strict=True)
    )
    name = "" if level is None else f"{percent(level)} interval "
    return f"{middle} ({name}{lowest} to {highest})"


def each_with_limits(table: Any, *columns: str) -> list[str]:
    """For each line of a table: its estimate and limits, by default from the columns so named."""
    lines = table[list(columns or ("estimate", "low", "high"))].to_numpy(float)
    return ["not judged" if math.isnan(line[0]) else with_limits(*line) for line in lines]


def one_line(error: object) -> str:
    """An error's message as part of a sentence."""
    return " ".join(str(error).split()).rstrip(".")


def percent(level: float) -> str:
    return f"{100 * level:g}%"


def quote(value: object) -> str:
    """A name or value in quotes, cut to a readable length, with control characters escaped."""
    text = str(value)
    text = text if len(text) <= 60 else text[:59] + "…"
    return f"'{printable(text)}'"


def printable(value: object) -> str:
    """As text, with control characters escaped."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(value))


def listing(values: Iterable[Any], most: int | None = 6, *, quoted: bool = True) -> str:
    """The first few values, or with None all.

    >>> listing("abc", most=2), listing([4, 7, 9], quoted=False)
    ("'a', 'b' and 1 more", '4, 7 and 9')
    """
    values = list(values)
    items = list(map(quote if quoted else str, values[:most]))
    if len(values) > len(items):
        items.append(f"{len(values) - len(items):,} more")
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def listed(phrases: Iterable[str]) -> str:
    """All of these, as they are."""
    return listing(phrases, None, quoted=False)


def distinct_labels(names: Iterable[Any]) -> list[str]:
    """The names as text, with a number after any that would repeat an earlier one.

    >>> distinct_labels([1, "1", "a", "1"])
    ['1', '1 (2)', 'a', '1 (3)']
    """
    labels: dict[str, None] = {}
    for name in map(printable, names):
        label, copy = name, 1
        while label in labels:
            copy += 1
            label = f"{name} ({copy})"
        labels[label] = None
    return list(labels)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def count(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun.

    >>> count(1, "row"), count(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def option(argument: str, value: Any = None) -> str:
    """An argument's name, perhaps with a value, as the reader would type it.

    >>> with on_command_line():
    ...     option("max_rows"), option("groups")
    ('--max-rows', '--group')
    >>> print(option("groups"), option("groups", "site"))
    `groups` `groups='site'`
    """
    if not _ON_COMMAND_LINE.get():
        return f"`{argument}`" if value is None else f"`{argument}={value!r}`"
    flag = _FLAGS.get(argument, "--" + argument.replace("_", "-"))
    is_switch = value is None or (value is True and argument != "pos_label")
    return flag if is_switch else f"{flag} {shlex.quote(str(value))}"


def is_on_command_line() -> bool:
    return _ON_COMMAND_LINE.get()


@contextmanager
def on_command_line() -> Iterator[None]:
    """Inside, sentences name the command's flags and not Python's arguments."""
    token = _ON_COMMAND_LINE.set(True)
    try:
        yield
    finally:
        _ON_COMMAND_LINE.reset(token)


def duration(seconds: float) -> str:
    """A rough time.

    >>> duration(0.2), duration(47), duration(200), duration(9000)
    ('about 5 s', 'about 45 s', 'about 3 min', 'about 2.5 h')
    """
    if seconds < 90:
        return f"about {5 * max(round(seconds / 5), 1)} s"
    return f"about {seconds / 60:.0f} min" if seconds < 5400 else f"about {seconds / 3600:.1f} h"
