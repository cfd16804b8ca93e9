"""How often a leak gets through a default call, and how often independent rows are held up."""

import math

import pandas as pd

from foldwise.simulation.findings import Findings, Headline, label, markdown_table, percent
from foldwise.simulation.study import Study, study_findings
from foldwise.uncertainty import Estimate

STUDY = Study(
    title="Related rows",
    stage="validation",
    experiments={"related_rows": "foldwise.validation.related"},
)

LEAKY = 2 / 3
"""A setting leaks if shuffled folds show at most this share of the true loss."""


@study_findings(samples="related_rows")
def findings(samples: pd.DataFrame) -> Findings:
    is_independent = samples["table"].str.startswith("independent")
    healthy, related = samples[is_independent], samples[~is_independent]
    to_shuffled, to_truth = (
        (related["estimate"] - related[end]).abs() for end in ("shuffled", "truth")
    )
    related = related.assign(leaked=to_shuffled < to_truth)
    rows, leaks = [], []
    for (table, learner), part in related.groupby(["table", "learner"], sort=False):
        ratio = part["shuffled"].mean() / part["truth"].mean()
        if ratio <= LEAKY:
            leaks.append(part["leaked"])
            rows.append(
                {
                    "Rows": table,
                    "Learner": label(learner),
                    "Shuffled loss over true loss": f"{ratio:.2f}",
                    "Refused": percent(_share(part["refused"])),
                    "Leaky number returned": percent(_share(part["leaked"])),
                }
            )
    leaked, refused, warned = map(_share, (pd.concat(leaks), healthy["refused"], healthy["warned"]))
    worst = max(map(_share, leaks), key=lambda share: share.value)
    summary = (
        f"In {len(leaks)} simulated settings where shuffling hides at least a third of the loss, a "
        f"default call returned the leaky number in {percent(leaked)} of the samples, and in "
        f"{percent(worst)} in the worst setting. Of {len(healthy):,} calls on independent rows, "
        f"some of them sorted, {percent(refused)} were refused and {percent(warned)} warned."
    )
    shares = {"leaked": leaked, "refused": refused, "warned": warned}
    return Findings(
        {"related_summary": summary, "related_table": markdown_table(rows)},
        {f"related_{name}": Headline.of(share) for name, share in shares.items()},
    )


def _share(events: pd.Series) -> Estimate:
    share = float(events.mean())
    return Estimate(share, math.sqrt(share * (1 - share) / len(events)))
