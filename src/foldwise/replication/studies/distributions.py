"""A sample of each synthetic distribution, and the best risk that it allows."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from foldwise.display.theme import BROWN, GREEN, GREY, PINK, SKY, Drawing, legend_above, panels
from foldwise.seeds import stream
from foldwise.simulation.datasets import Distribution
from foldwise.simulation.findings import Findings, Headline, label
from foldwise.simulation.study import Study, figure, study_findings
from foldwise.simulation.tables import write_table

STUDY = Study(title="Synthetic distributions")

MOST_ROWS = 500
CLASS_COLOURS = [SKY, BROWN, GREEN, PINK, GREY]


def write_samples(
    sources: dict[str, Distribution], rows: int, seed: int, paths: list[str], overview: str
) -> None:
    """Write each distribution's features `x1`, `x2`, … and target `y`, and one table of them all.

    There, `x` is a row's position along the diagonal, the one direction that carries any signal.
    """
    parts = []
    for (name, source), path in zip(sources.items(), paths, strict=True):
        X, y = source.sample(rows, stream(seed, "synthetic", name))
        width = X.shape[1]
        write_table(path, pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(width)]).assign(y=y))
        about = {"dataset": name, "task": source.task, "features": width}
        points = {"x": X.sum(axis=1) / np.sqrt(width), "y": y}
        parts.append(pd.DataFrame(about | {"best_risk": source.best_risk} | points))
    write_table(overview, pd.concat(parts))


def first_rows(samples: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """Of the distributions that the learning curves use or, if they use none, of the first."""
    is_used = samples["dataset"].isin(curves["dataset"])
    shown = samples[is_used if is_used.any() else samples["dataset"] == samples["dataset"].iloc[0]]
    return shown.groupby("dataset", sort=False).head(MOST_ROWS)


@figure(
    first_rows,
    samples="distributions",
    curves="learning_curves",
    title="The synthetic data",
    group="papers",
    section="Cheng, §4, which has only the Titanic data",
    point="What do the synthetic data of the learning curves look like, and how hard are they?",
)
def distributions(table: pd.DataFrame) -> Drawing:
    samples = list(table.groupby("dataset", sort=False))
    figure, grid = panels(1, len(samples), aspect=0.9 if len(samples) > 2 else 0.5)
    for axes, (name, sample) in zip(grid.flat, samples, strict=True):
        _draw(axes, sample)
        best = sample["best_risk"].iloc[0]
        known = "" if pd.isna(best) else f"\nbest risk {best:.3g}"
        axes.set_title(f"{label(str(name))}{known}", parse_math=False)
    legend_above(figure)
    caption = (
        f"A sample of {len(samples[0][1]):,} rows from each synthetic distribution, as a histogram "
        "for each class or as a plot of the target y. The axis x is the sum of the features over "
        "the root of their number. Where it is known, a title gives the least risk that any "
        "predictor can reach, as an error rate for classes and a mean squared error for numbers."
    )
    return Drawing(figure, caption)


def _draw(axes: Axes, sample: pd.DataFrame) -> None:
    if sample["task"].iloc[0] == "classification":
        edges = np.histogram_bin_edges(sample["x"], 20).tolist()
        for (y, x), colour in zip(sample.groupby("y")["x"], cycle(CLASS_COLOURS)):
            name = f"class {y}".removesuffix(".0")
            axes.hist(x, edges, histtype="stepfilled", alpha=0.6, lw=0, color=colour, label=name)
        axes.set(xlabel="x", ylabel="rows")
    elif sample["x"].nunique() == 1:
        axes.hist(sample["y"], 20, color=GREY)
        axes.set(xlabel="y", ylabel="rows")
    else:
        axes.plot(sample["x"], sample["y"], "o", color=GREY, markersize=1.5, markeredgewidth=0)
        axes.set(xlabel="x", ylabel="y")
    axes.locator_params(nbins=3, steps=[1, 2, 5, 10])


@study_findings(samples="distributions")
def findings(samples: pd.DataFrame) -> Findings:
    risks = samples.groupby("dataset", sort=False)["best_risk"].first().dropna()
    return Findings({}, {f"best_risk_{name}": Headline(risk) for name, risk in risks.items()})
