"""A user's own distribution, and the manual's example of adding one with a learner."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from runs import ROOT
from snakemake.utils import update_config

from foldwise.simulation import jobs
from foldwise.simulation.config import Config, DatasetEntry
from foldwise.simulation.datasets import Distribution, imported
from foldwise.simulation.study import all_studies


class Coins(Distribution):
    def __init__(self, task="regression", columns=(1,), is_seeded=True):
        self.task, self.columns, self.is_seeded = task, columns, is_seeded

    def sample(self, n, rng):
        rng = rng if self.is_seeded else np.random.default_rng()
        return np.zeros((n, *self.columns)), rng.random(n)


def no_distribution():
    return 3


@pytest.mark.parametrize(
    ("name", "params", "cause"),
    [
        ("Coin", {}, "no attribute 'Coin'"),
        ("no_distribution", {}, "subclass of"),
        ("Coins", {"tusk": 1}, "unknown key 'tusk'"),
        ("Coins", {"task": "ranking"}, "its task"),
        ("Coins", {"columns": []}, "shapes"),
        ("Coins", {"is_seeded": False}, "rng alone"),
    ],
)
def test_a_bad_distribution_is_refused_by_its_cause(name, params, cause):
    with pytest.raises(ValueError, match=cause):
        imported.load(f"{__name__}:{name}", params)


def test_a_job_depends_on_the_module_of_its_distribution():
    disc = ("disc", DatasetEntry(kind="my_study:Disc"))
    case = jobs.Case(module="a", case="b", seed=1, options={}, dataset=disc, learner=None)
    assert case.own_models == ["my_study"]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", ["configuration.md", "learning-curves.md", "choosing-k.md"])
def test_the_manuals_configs_are_valid(page):
    modules = {k: m for study in all_studies().values() for k, m in study.experiments.items()}
    for block in blocks(page, "yaml"):
        values, own = {}, yaml.safe_load(block)
        for name in ("config", "validation"):
            update_config(values, yaml.safe_load((ROOT / f"config/{name}.yaml").read_text()))
        update_config(values, own)
        config = Config(**values)
        for name in own.get("studies", {}):
            cases = jobs.cases(config, name, modules[name])
            assert all(case.arguments(str(ROOT / "data/titanic.csv")) for case in cases)


@pytest.mark.slow
def test_the_manuals_example_adds_a_learner_and_a_distribution(tmp_path):
    (tmp_path / "mine").mkdir()
    for language in ("python", "yaml"):
        block = blocks("extending.md", language)[0]
        (tmp_path / block.splitlines()[0].removeprefix("# ")).write_text(block)
    program, *arguments = shlex.split(blocks("extending.md", "sh")[0])
    command = [Path(sys.executable).with_name(program), *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    curves = pd.read_csv(tmp_path / "mine/figures/risk_curves.csv")
    risks = curves.query("quantity == 'risk' and n == 100").set_index("learner")["mean"]
    # No line can enclose a disc, and no learner can beat the noise of 0.1.
    assert 0.1 < risks["quadratic"] < 0.25 and risks["ridge"] > 0.4
    assert set(pd.read_csv(tmp_path / "mine/figures/distributions.csv")["dataset"]) == {"disc"}
