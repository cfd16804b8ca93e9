"""Theorem 4 and its repair beside the bounds that came after it."""

from foldwise.simulation.study import Study

STUDY = Study(title="Later bounds", stage="evaluate_theorems", experiments={"later_bounds": ".run"})
