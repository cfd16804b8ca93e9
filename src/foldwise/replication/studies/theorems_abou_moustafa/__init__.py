"""Every statement of Abou-Moustafa and Szepesvári 2017, on coins and on real learners."""

from foldwise.simulation.study import Study

EXPERIMENTS = {
    "coin_checks": ".on_coins",
    "learner_checks": ".on_learners",
    "rate_checks": ".rates",
}
STUDY = Study(
    title="Theorem 4 of Abou-Moustafa and Szepesvári, and its repair",
    stage="evaluate_theorems",
    experiments=EXPERIMENTS,
    checks=list(EXPERIMENTS),
)
