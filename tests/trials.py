"""Small trials and runs of the validation's harness."""

from sklearn.linear_model import Ridge, RidgeClassifier

from foldwise.simulation.datasets.synthetic import Linear, TwoGaussians
from foldwise.simulation.setting import Setting
from foldwise.validation import harness
from foldwise.validation.samples import HarnessOptions, draw_sample
from foldwise.validation.trial import SharedTrial

LINEAR = Setting("linear", "ridge", Linear(), Ridge())
GAUSSIANS = Setting("gaussians", "ridge", TwoGaussians(), RidgeClassifier())
SMALL = {"methods": ["ours.foldwise"], "n": 60, "test_size": 500}


def trial(setting=LINEAR, seed=0, **options):
    options = HarnessOptions(**SMALL | options)
    sample = draw_sample(setting.distribution, options.n, options, seed)
    return SharedTrial(setting, sample, options, seed)


def rows(setting=LINEAR, repetitions=range(3), **options):
    options = HarnessOptions(**SMALL | options)
    return harness.run(setting, case="a", options=options, repetitions=repetitions, seed=1)
