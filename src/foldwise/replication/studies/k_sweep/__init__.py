"""The k-sweep: how far the k-fold estimate is from the risk, for k from 2 to n."""

from foldwise.simulation.study import Study

STUDY = Study(
    title="Choosing k",
    stage="sweep_k",
    experiments={
        "k_sweep": ".run",
        "k_bounds": ".k_bounds",
        "k_choice": ".run",
        "ridge_map": ".ridge_map",
    },
    checks=["fold_checks"],
)
