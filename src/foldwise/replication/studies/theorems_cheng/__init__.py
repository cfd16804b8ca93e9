"""Every statement of Cheng 2023, with an experiment for each kind of learner."""

from foldwise.simulation.study import Study

EXPERIMENTS = {
    "cheng_classifiers": ".classifiers",
    "cheng_vc": ".vc_classes",
    "cheng_exact": ".exact",
    "cheng_svm": ".svm",
    "cheng_trees": ".trees",
    "cheng_sgd": ".sgd",
    "cheng_labels": ".labels",
}
STUDY = Study(
    title="Cheng's bounds",
    stage="evaluate_theorems",
    experiments=EXPERIMENTS,
    checks=list(EXPERIMENTS),
)
