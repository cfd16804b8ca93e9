"""The results of the two papers, each counted once, and the causes of those that fail."""

from typing import Literal, NamedTuple

import pandas as pd

from foldwise.replication.statement import ABOU_MOUSTAFA, CHENG
from foldwise.replication.verdicts import BY_CONSTRUCTION

NUMBERED, IN_TEXT, QUOTED = "Own numbered results", "Own claims in the text", "Quoted results"
BY_DEFINITION = "true by definition"


class Claim(NamedTuple):
    """`topic` fits a figure's axis. `statements` is a pattern for the labels of its checks.

    By default those are its `name`, alone or with the letter of a part.
    """

    name: str
    topic: str
    words: str
    statements: str = ""


CLAIMS = {
    (ABOU_MOUSTAFA, NUMBERED): [
        Claim("Theorem 2", "exponential moments", "An exponential Efron–Stein inequality holds."),
        Claim(
            "Lemma 1", "general tail bound", "It gives a tail bound for any function of the rows."
        ),
        Claim(
            "Lemma 2",
            "a fold's effect",
            "Stability limits how far deleting a fold moves the estimate.",
            "Lemma 2|Equation 10",
        ),
        Claim("Corollary 2", "tails of that effect", "So that effect has light tails."),
        Claim("Lemma 3", "spread of the estimate", "So the estimate stays near its mean."),
        Claim(
            "Lemma 4", "a row's effect", "Stability limits how far deleting a row moves the risk."
        ),
        Claim("Corollary 3", "tails of that effect", "So that effect has light tails."),
        Claim("Lemma 5", "spread of the risk", "So the risk stays near its mean."),
        Claim("Lemma 6", "bias of the estimate", "Stability limits the bias of the estimate."),
        Claim(
            "Theorem 4", "the main bound", "Stability alone limits the error of cross-validation."
        ),
    ],
    (ABOU_MOUSTAFA, IN_TEXT): [
        Claim(
            "§3",
            "deletions add up",
            "Deleting many rows changes no more than deleting them one by one.",
            "Section 3 chain",
        ),
        Claim(
            "§3",
            "stability of a mean",
            "Deleting m of n rows changes a sample mean's loss by order √m/n at most.",
            "Section 3 rate for the mean",
        ),
        Claim(
            "§5.1",
            "stability of ridge",
            "For ridge regression the order is √m/n (a conjecture).",
            r"Section 5 ridge, λ = [\d.]+",
        ),
        Claim(
            "§5.2",
            "k folds converge",
            "With enough stability, the error of k folds vanishes as the sample grows.",
            "Section 5 consistency, fixed k",
        ),
        Claim(
            "§5.2",
            "leave-one-out converges",
            "So does the error of leave-one-out.",
            "Section 5 consistency, k = n",
        ),
        Claim(
            "§6",
            "error for a mean",
            "For a sample mean the error falls as 1/√n (misprinted as 1/n).",
            "Section 6 rate for the mean",
        ),
    ],
    (ABOU_MOUSTAFA, QUOTED): [
        Claim("Blum et al.", "k folds or one", "k folds are no noisier than one hold-out."),
        Claim(
            "Kale et al.", "variance of k folds", "Stability makes k folds vary far less than one."
        ),
        Claim("Theorem 1", "Efron–Stein", "The effects of single folds limit a variance."),
        Claim("Corollary 1", "its deletion form", "So do the effects of deleting them."),
        Claim("Theorem 3", "tails and moments", "Light tails and small moments imply each other."),
        Claim("Celisse and Guedj", "ridge", "Deleting a row changes ridge's loss by order 1/n."),
    ],
    (CHENG, NUMBERED): [
        Claim(
            "Theorem 1", "stable risk, mostly", "Stable predictions make the risk mostly stable."
        ),
        Claim("Theorem 7", "stable risk, always", "They make the risk stable on every sample."),
        Claim(
            "Theorem 8", "worst case and mean", "Uniform stability implies stability on average."
        ),
    ],
    (CHENG, IN_TEXT): [
        Claim(
            "§3.2",
            "realisable targets",
            "A classifier whose class holds the target is uniformly stable.",
            "Section 3.2 0-1 loss",
        ),
        Claim(
            "§3.3",
            "Theorem 10 is tight",
            "Some uniformly stable learner attains the rate of Theorem 10.",
            "Theorem 10 is tight",
        ),
    ],
    (CHENG, QUOTED): [
        Claim(
            "Theorem 2", "simple classes", "For a simple class, training error is near the risk."
        ),
        Claim(
            "Theorem 3", "stable learners", "For a stable learner, leave-one-out is near the risk."
        ),
        Claim("Theorem 4", "perfect fits", "So it is for a simple class that fits every row."),
        Claim("Theorem 5", "stable risks", "So it is for a simple class with a stable risk."),
        Claim(
            "Theorem 6", "error minimisers", "So it is for least training error in a simple class."
        ),
        Claim(
            "Theorem 9",
            "average stability",
            "Stability on average limits how far (a) training error and (b) leave-one-out flatter.",
        ),
        Claim(
            "Theorem 10", "uniform stability", "Uniform stability limits both, with light tails."
        ),
        Claim("§5", "k-NN is stable", "Nearest neighbours are uniformly stable.", "Section 5 k-NN"),
        Claim(
            "§5",
            "SVMs are stable",
            "Support vector machines with no intercept are uniformly stable.",
            "Section 5 SVM (classification|regression)",
        ),
        Claim("Theorem 11", "SGD is stable", "Stochastic gradient descent is uniformly stable."),
    ],
}


def statements_of(claim: Claim, table: pd.DataFrame, origin: str = "paper") -> pd.DataFrame:
    """The rows of one paper's table that check the claim, or else our repair of it."""
    pattern = claim.statements or f"{claim.name}[ab]?"
    suffix = "" if origin == "paper" else "( repaired|, symmetric)"
    return table[table["statement"].str.fullmatch(f"(?:{pattern}){suffix}")]


def verdict_on(statements: pd.DataFrame) -> str:
    """A result fails with any of its parts."""
    if len(statements) and statements["kind"].isin(BY_CONSTRUCTION).all():
        return BY_DEFINITION
    found = set(statements["verdict"])
    return next(
        (v for v in ("refuted", "undecided", "holds", "vacuous") if v in found), "undecided"
    )


class Cause(NamedTuple):
    """Only an `error` counts against a paper's authors. docs/verdicts.md has the rule."""

    blame: Literal["error", "loose restatement", "inherited error", "slip in a proof"]
    why: str
    known: str


NOT_FOUND = "We found no published correction."
CAUSES = {
    "held-out noise dropped": Cause(
        "error",
        "The proof forgets that test rows are noisy.",
        "The authors' paper of 2019 allows for that noise, for leave-one-out (its Lemma 15).",
    ),
    "symmetry not assumed": Cause(
        "error",
        "The proof takes the order of the rows to be irrelevant, which the paper does not assume.",
        "The authors' paper of 2019 averages over the deleted row (its Definition 5).",
    ),
    "the estimate taken for its error": Cause(
        "loose restatement",
        "The source bounds the variance of the estimate's error, and not that of the estimate.",
        "Kumar et al. (2013) state it correctly.",
    ),
    "a constant in a proof": Cause(
        "slip in a proof",
        "One step has too small a constant, which the lemma's own constant absorbs.",
        NOT_FOUND,
    ),
    "typical sample taken for every sample": Cause(
        "error", "It is true of a typical sample, but not of every sample.", NOT_FOUND
    ),
    "pointwise stability not enough": Cause(
        "inherited error",
        "The bound on training error deletes a row that it should replace, as its source does.",
        "Elisseeff et al. (2005) corrected that source, crediting Poggio et al. (footnote 2).",
    ),
    "k-NN not uniformly stable": Cause(
        "loose restatement",
        "The known result is about the average change, and not the largest.",
        "Elisseeff et al. (2005) state it correctly (their Example 1).",
    ),
    "L taken at the minimiser only": Cause(
        "loose restatement",
        "The source needs a bounded gradient everywhere, and not only at the optimum.",
        "Hardt et al. (2016) state it correctly (their Theorem 3.7).",
    ),
}


def cause_of(name: str) -> Cause:
    """A refutation that nothing here explains is taken for the authors' own error."""
    return CAUSES.get(name, Cause("error", "Our checks contradict it.", NOT_FOUND))
