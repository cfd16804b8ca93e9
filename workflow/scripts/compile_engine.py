from sklearn.datasets import make_classification

from foldwise import cross_validate
from foldwise.catalogue import make_learner
from foldwise.simulation import steps

steps.log_to(snakemake.log[0])
X, y = make_classification(40, 4, random_state=0)
for task in ("classification", "regression"):
    cross_validate(make_learner(snakemake.wildcards.kind, task), X, y, cv="loo")
