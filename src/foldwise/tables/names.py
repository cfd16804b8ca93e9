"""Column names: tidying and matching them."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from foldwise.display.wording import listing, quote


def tidy(name: object) -> str:
    """A name without padding or line breaks, in one Unicode form.

    >>> tidy(" Age  (years) ")
    'Age (years)'
    """
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def folded(name: object) -> str:
    """A tidy name without its case."""
    return tidy(name).casefold()


def find(name: object, columns: Iterable[Any]) -> Any:
    """The column of this name, padding aside; else the only one that differs from it just in case.
    A miss suggests the nearest name."""
    known = {tidy(column): column for column in columns}
    if tidy(name) in known:
        return known[tidy(name)]
    alike = [column for column in known if folded(column) == folded(name)]
    if len(alike) == 1:
        return known[alike[0]]
    if alike:
        raise ValueError(f"no column is named {quote(name)}: choose one of {listing(alike)}")
    spellings = {folded(column): column for column in known}
    near = get_close_matches(folded(name), spellings, n=1)
    if near:
        raise ValueError(
            f"no column is named {quote(name)}: did you mean {quote(spellings[near[0]])}?"
        )
    raise ValueError(f"no column is named {quote(name)}: the columns are {listing(known, 20)}")


def find_all(names: Iterable[str], columns: Iterable[Any]) -> list[Any]:
    """The columns of these names. A name that is no column's may list several, with commas.

    >>> find_all(["a,b", "c, d"], ["a", "b", "c, d"])
    ['a', 'b', 'c, d']
    """
    columns = list(columns)
    known = set(map(folded, columns))
    parts = [[name] if folded(name) in known else name.split(",") for name in names]
    return [find(name, columns) for part in parts for name in part]


def unique_names(names: Iterable[str]) -> list[str]:
    names = list(names)
    for name, times in Counter(names).items():
        if times > 1:
            raise ValueError(f"{times} columns are named {quote(name)}: give each its own name")
    return names
