"""Learners that the papers speak of and scikit-learn lacks, and how a sentence names a learner."""

from foldwise.simulation.findings import label


def in_a_sentence(learner: object) -> str:
    """
    >>> in_a_sentence("svm"), in_a_sentence("ridge"), in_a_sentence("my_model")
    ('the SVM', 'ridge', 'my model')
    """
    name = label(str(learner))
    return f"the {name}" if name.endswith(("SVM", "tree", "forest", "rule")) else name
