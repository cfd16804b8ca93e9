"""A sample of each synthetic distribution, and the best risk that it allows."""

import pandas as pd
from matplotlib.axes import Axes

from foldwise.display.theme import BROWN, GREY, SKY, Drawing, is_narrow, legend_above, panels
from foldwise.simulation.findings import Findings, Headline, label
from foldwise.simulation.study import Study, figure, study_findings

STUDY = Study(title="Synthetic distributions")

MOST_ROWS = 500


def first_rows(samples: pd.DataFrame) -> pd.DataFrame:
    return samples.groupby("dataset", sort=False).head(MOST_ROWS)


@figure(first_rows, samples="distributions")
def distributions(table: pd.DataFrame) -> Drawing:
    samples = list(table.groupby("dataset", sort=False))
    figure, grid = panels(1, len(samples), aspect=1.1, narrowest=9.5)
    for axes, (name, sample) in zip(grid.flat, samples, strict=True):
        _draw(axes, sample)
        title = f"{label(str(name))}\nbest risk {sample['best_risk'].iloc[0]:.3g}"
        axes.set_title(title, parse_math=False)
    legend_above(figure)
    caption = (
        f"{len(samples[0][1]):,} rows of each synthetic distribution, with the least risk that any "
        "predictor can reach: an error rate for classes, and a mean squared error for numbers. "
        "Here x is the position along the diagonal of the features, the only direction that "
        "carries signal. Where there is no feature, the panel shows the target y alone."
    )
    return Drawing(figure, caption)


def _draw(axes: Axes, sample: pd.DataFrame) -> None:
    if sample["task"].iloc[0] == "classification":
        classes = [sample.loc[sample["y"] == y, "x"] for y in (0, 1)]
        names, colours = ["class 0", "class 1"], [SKY, BROWN]
        axes.hist(classes, 20, histtype="stepfilled", alpha=0.6, color=colours, label=names)
        axes.set(xlabel="x", ylabel="rows")
    elif sample["x"].nunique() == 1:
        axes.hist(sample["y"], 20, color=GREY)
        axes.set(xlabel="y", ylabel="rows")
    else:
        axes.plot(sample["x"], sample["y"], "o", color=GREY, markersize=1.5, markeredgewidth=0)
        axes.set(xlabel="x", ylabel="y")
    axes.locator_params(nbins=2, steps=[1, 2, 5, 10])
    if is_narrow():
        for axis in (axes.xaxis, axes.yaxis):
            low, high = axis.get_view_interval()
            ticks = [tick for tick in axis.get_ticklocs() if low <= tick <= high]
            axis.set_ticks([ticks[0], ticks[-1]])
    axes.xaxis.labelpad = axes.yaxis.labelpad = 0


@study_findings(samples="distributions")
def findings(samples: pd.DataFrame) -> Findings:
    risks = samples.groupby("dataset", sort=False)["best_risk"].first()
    return Findings({}, {f"best_risk_{name}": Headline(risk) for name, risk in risks.items()})
