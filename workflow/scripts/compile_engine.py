import sys

from sklearn.datasets import make_classification

from foldwise import cross_validate
from foldwise.catalogue import make_learner

X, y = make_classification(40, 4, random_state=0)
for task in ("classification", "regression"):
    cross_validate(make_learner(sys.argv[1], task), X, y, cv="loo")
