"""The gain from more rows, forecast from the gain of the curve's last doubling.

That one step does not tell how fast the curve flattens, so the limits span two shapes. The flattest
curve gains as much from every doubling. The steepest is that of least squares: its excess loss
falls as 1/rows, and faster still while the loss is far above its floor.
"""

import math
from dataclasses import dataclass
from numbers import Real

from foldwise.display.wording import count, with_limits
from foldwise.inference.gaps import difference_limits
from foldwise.inference.influences import Influences
from foldwise.inference.results import Result

FURTHEST = 4
"""A forecast reaches to so many times today's rows, which is as far as it has been validated."""


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Result):
    """The result of `LearningCurve.forecast`.

    Attributes
    ----------
    rows : int
        The rows that the model would be trained on.
    estimate, low, high : float
        The gain over the model fitted to today's rows. It is positive when it is for the better.
    level, methods, warnings, diagnostics
        As for `RiskInterval`.
    """

    rows: int
    estimate: float
    low: float
    high: float
    level: float
    label: str

    def finding(self) -> str:
        gain = with_limits(self.estimate, self.low, self.high, self.level)
        text = f"With {count(self.rows, 'row')}, the forecast gain in {self.label} is {gain}."
        return text if self.low > 0 else f"More rows are not shown to help. {text}"


@dataclass(frozen=True)
class Doubling:
    """The same folds fitted on `half_rows` and on `full_rows`."""

    half: Influences
    full: Influences
    half_rows: int
    full_rows: int

    def forecast(self, rows: float, level: float) -> tuple[float, float, float]:
        """The gain of `rows` over all of today's rows, and its limits."""
        today = self.full.plan.n
        if not isinstance(rows, Real):
            raise TypeError(f"rows must be a number, not {rows!r}")
        if not today <= rows <= FURTHEST * today:
            raise ValueError(
                f"rows must be from today's {today:,} to {FURTHEST * today:,}, not {rows:,}: the "
                f"curve cannot tell what more than {FURTHEST} times as many would give"
            )
        gain, low, high = difference_limits(self.half, self.full, level)
        flat = math.log(rows / today) / math.log(self.full_rows / self.half_rows)
        steep = self._steep_share(today, rows)
        # Two fits differ by luck however near their sizes, so short of a doubling that is added.
        luck = max(1 - math.log2(rows / today), 0)
        return (
            (steep + flat) / 2 * gain,
            min(steep * low, flat * low) - luck * (gain - low),
            max(steep * high, flat * high) + luck * (high - gain),
        )

    def _steep_share(self, today: int, rows: float) -> float:
        """The gain as a share of the last doubling's, if 1/loss is a straight line in 1/rows."""
        ratio = 1.0
        if self.full.range.has_floor and self.full.mean < self.half.mean:
            ratio = self.full.mean / self.half.mean
        step = 1 / self.half_rows - 1 / self.full_rows
        near, far = ((1 / self.full_rows - 1 / size) / step for size in (today, rows))
        return ratio * (far - near) / ((1 + (1 - ratio) * near) * (1 + (1 - ratio) * far))
