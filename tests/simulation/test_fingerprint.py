"""Which edits rerun an experiment, tried on a copy of the package."""

import shutil
from importlib.machinery import PathFinder

import pytest
from runs import ROOT

from foldwise.simulation import fingerprint
from foldwise.simulation.config import DatasetEntry, LearnerEntry
from foldwise.simulation.fingerprint import reached
from foldwise.simulation.jobs import NOT_OF_FITS, Case, Job
from foldwise.simulation.study import all_studies

RUN = "foldwise.replication.studies.learning_curves.run"
SYNTHETIC = "simulation/datasets/synthetic.py"
NEW_DISTRIBUTION = """from scipy.special import expit
SLOPE = 3
class Sloped(Distribution):
    def sample(self, n, rng):
        return expit(SLOPE)
KINDS: dict[str, type[Distribution]] = {"sloped": Sloped,"""
NEW_LEARNER = 'KINDS = {"qda": LearnerKind("QDA", "sklearn.discriminant_analysis", "QDA", None),'


def forget():
    for name in ("fingerprint", "_path", "_source", "_imports"):
        getattr(fingerprint, name).cache_clear()


def code(learner="tree", module=RUN):
    """The fingerprint of a job, as a new run would find it."""
    forget()
    dataset, learner = ("a", DatasetEntry(kind="linear")), ("b", LearnerEntry(kind=learner))
    case = Case(module=module, case="a-b", seed=1, options={}, dataset=dataset, learner=learner)
    return Job(cases=[case]).code()


@pytest.fixture(scope="module")
def unedited():
    return code()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where modules are looked for, with a copy of the package."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "src", tmp_path, dirs_exist_ok=True, ignore=ignored)
    monkeypatch.setattr(
        fingerprint, "find_spec", lambda top: PathFinder.find_spec(top, [str(tmp_path)])
    )
    yield tmp_path
    forget()


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_what_cannot_change_a_number_reruns_nothing(unedited, folder):
    package = folder / "foldwise"
    theorems = all_studies()["theorems_abou_moustafa"].experiments["coin_checks"]
    before = code(module=theorems)
    edit(package / "cv/splits.py", '"""', '# A comment.\n\n"""Reworded. ')
    edit(package / "simulation/trial.py", "One learner on one sample", "A learner on a sample")
    edit(package / SYNTHETIC, "KINDS: dict[str, type[Distribution]] = {", NEW_DISTRIBUTION)
    edit(package / SYNTHETIC, "cut: Probability = 0.5", "cut: Probability = 0.4")
    edit(package / "catalogue.py", "KINDS = {", NEW_LEARNER)
    study = package / "replication/studies/learning_curves"
    edit(study / "__init__.py", 'title="', 'title="Another ')
    edit(study / "results.py", "\ndef ", "\ndef _renamed")
    assert code() == unedited and code(module=theorems) == before


@pytest.mark.parametrize(
    ("module", "old", "new"),
    [
        (SYNTHETIC, "noise: NotNegative = 1.0", "noise: NotNegative = 2.0"),
        (SYNTHETIC, "dimension**-0.5", "dimension**-0.4"),
        ("catalogue.py", '"DecisionTreeRegressor"', '"ExtraTreeRegressor"'),
        ("engines/tree/engine.py", "\nimport ", "\nEDITED = 1\nimport "),
    ],
)
def test_code_that_the_job_uses_reruns_it(unedited, folder, module, old, new):
    edit(folder / "foldwise" / module, old, new)
    assert code() != unedited


def test_a_users_model_counts_with_its_helpers(folder):
    (folder / "helpers").mkdir()
    (folder / "my_models.py").write_text("import numpy\nfrom helpers import steps\n")
    (folder / "helpers/steps.py").write_text("from .settings import DEPTH\n")
    (folder / "helpers/settings.py").write_text("DEPTH = 1\n")
    before = code("my_models:model")
    edit(folder / "helpers/settings.py", "1", "2")
    assert code("my_models:model") != before


def test_fits_depend_on_every_engine_and_on_no_figure():
    files = [f.relative_to(ROOT / "src") for f in ROOT.glob("src/foldwise/engines/**/*.py")]
    engines = {".".join(f.with_suffix("").parts).removesuffix(".__init__") for f in files}
    for study in all_studies().values():
        found = reached(study.experiments.values(), NOT_OF_FITS)
        drawers = [name for name in found if "seaborn" in fingerprint._mentioned_by(name)]
        assert drawers == [], study.title
    assert len(engines) > 5 and engines <= reached([RUN])


def test_a_new_matplotlib_redraws_and_refits_nothing(monkeypatch):
    modules = [RUN, "foldwise.replication.studies.learning_curves.results"]
    before = list(map(fingerprint.fingerprint, modules))
    installed = fingerprint._version
    monkeypatch.setattr(
        fingerprint, "_version", lambda n: "99" if n == "matplotlib" else installed(n)
    )
    after = list(map(fingerprint.fingerprint.__wrapped__, modules))
    assert before[0] == after[0] and before[1] != after[1]
