"""Plans: which rows each fit goes without, and on which rows it is scored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class RowSets:
    """Lists of row numbers, stored flat: list i is ``rows[starts[i]:starts[i + 1]]``."""

    rows: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, sets: Iterable[Sequence[int] | np.ndarray]) -> "RowSets":
        arrays = [np.asarray(rows, dtype=np.intp) for rows in sets]
        return cls(np.concatenate(arrays), np.cumsum([0, *map(len, arrays)], dtype=np.intp))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, i: int) -> np.ndarray:
        return self.rows[self.starts[i] : self.starts[i + 1]]

    @property
    def sizes(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> np.ndarray:
        """For each entry of `rows`, the number of the list that holds it."""
        return np.repeat(np.arange(len(self)), self.sizes)


@dataclass(frozen=True)
class Splits:
    """Fit i trains on rows 0 to ``n - 1`` less ``dropped[i]``, and is scored on ``scored[i]``.

    A fit drops a row at most once, and may drop none. It may be scored on any row: a dropped one,
    one it trained on, or a test row, which is a row from `n` on. Training rows keep their order,
    unless a splitter has shuffled or repeated them: then `ordered` lists them as given.
    """

    n: int
    dropped: RowSets
    scored: RowSets
    ordered: RowSets | None = None

    def __len__(self) -> int:
        return len(self.dropped)

    @property
    def repeats_rows(self) -> bool:
        """Whether some fit trains on a row more than once."""
        return self.ordered is not None and (
            len(self.ordered.rows) + len(self.dropped.rows) > self.n * len(self)
        )

    def training_rows(self, i: int) -> np.ndarray:
        if self.ordered is not None:
            return self.ordered[i]
        return np.delete(np.arange(self.n), self.dropped[i])


def leave_one_out(n: int) -> Splits:
    singles = RowSets(np.arange(n), np.arange(n + 1))
    return Splits(n, singles, singles)


def hold_out(n: int, folds: Iterable[np.ndarray]) -> Splits:
    """One fit per fold, scored on that fold. The folds may come from several partitions."""
    sets = RowSets.of(folds)
    return Splits(n, sets, sets)


def scored_on(n: int, dropped: Iterable[Sequence[int] | np.ndarray], rows: np.ndarray) -> Splits:
    """One fit per dropped set, all scored on the same rows."""
    sets = RowSets.of(dropped)
    return Splits(n, sets, RowSets(np.tile(rows, len(sets)), np.arange(len(sets) + 1) * len(rows)))


def join(*plans: Splits) -> Splits:
    """The fits of several plans over the same rows, in turn, so that an engine prepares once."""

    def chain(parts: list[RowSets]) -> RowSets:
        sizes = np.concatenate([[0], *(part.sizes for part in parts)])
        return RowSets(np.concatenate([part.rows for part in parts]), np.cumsum(sizes))

    return Splits(plans[0].n, chain([p.dropped for p in plans]), chain([p.scored for p in plans]))
