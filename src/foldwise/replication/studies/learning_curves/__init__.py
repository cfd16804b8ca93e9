"""Leave-one-out against training error as the sample grows (Cheng, Figures 1 and 2)."""

from foldwise.simulation.study import Study

STUDY = Study(
    title="Training error, leave-one-out error and risk",
    stage="loo_vs_empirical",
    experiments={
        "learning_curves": ".run",
        "small_samples": ".small_samples",
        "cheng_controls": ".controls",
    },
    checks=["curve_checks"],
)
