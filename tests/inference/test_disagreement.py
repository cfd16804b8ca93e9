import numpy as np
import pytest

from foldwise.inference.certificate.certify import largest_change
from foldwise.metrics.losses import NAMED, resolve
from foldwise.seeds import stream


@pytest.mark.parametrize("name", ["absolute", "squared"])
def test_no_target_changes_a_regression_loss_by_more_and_some_nearly_as_much(name):
    loss, most = NAMED[name], 4.0
    first = stream(0, "first").normal(size=50)
    second = first + stream(0, "second").normal(size=50) / 10
    targets = np.linspace(-8, 8, 3201)[:, None]
    both = loss.function(targets, first), loss.function(targets, second)
    worst = np.where(np.maximum(*both) <= most, np.abs(both[0] - both[1]), 0).max(axis=0) / most
    bound = largest_change(loss, first, second, (0, most))
    assert (worst <= bound + 1e-12).all()
    assert (worst >= 0.9 * bound).all()


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_brier_bound_is_the_worst_class(n_classes):
    classes = np.arange(n_classes)
    loss = resolve("brier", classes, classes)
    first, second = stream(0, "brier").dirichlet(np.ones(n_classes), (2, 50))
    changes = [
        loss(np.full(50, label), first, classes) - loss(np.full(50, label), second, classes)
        for label in classes
    ]
    assert largest_change(loss, first, second, (0, loss.high)) == pytest.approx(
        np.abs(changes).max(axis=0) / loss.high
    )


def test_any_other_loss_may_change_by_its_range_where_the_outputs_differ():
    first, second = np.array(["a", "b"]), np.array(["a", "c"])
    assert largest_change(NAMED["zero_one"], first, second, (-1, 5)).tolist() == [0, 1]
