"""How much deleting rows changes a model, against n, m, q and regularisation."""

from foldwise.simulation.study import Study

STUDY = Study(
    title="Stability", stage="estimate_stability", experiments={"stability_curves": ".run"}
)
