import re
from copy import deepcopy

import pandas as pd
import pytest
import yaml
from runs import ROOT, snakemake
from snakemake.utils import update_config

from foldwise.simulation import jobs
from foldwise.simulation.config import Config
from foldwise.simulation.loading import (
    ConfigError,
    check_config,
    check_job,
    overridden,
    read_config,
)
from foldwise.simulation.study import all_studies

SNAPSHOT = str(ROOT / "data/titanic.csv")
MODULES = {k: m for study in all_studies().values() for k, m in study.experiments.items()}
CURVES = ("learning_curves", MODULES["learning_curves"])


def defaults(loader=yaml.SafeLoader):
    config = yaml.load((ROOT / "config/config.yaml").read_text(), loader)
    update_config(config, yaml.load((ROOT / "config/validation.yaml").read_text(), loader))
    return config


FULL = defaults()


def merged(text):
    config = deepcopy(FULL)
    update_config(config, yaml.safe_load(text))
    return config


def all_cases(config):
    return {name: list(jobs.cases(config, name, MODULES[name])) for name in config.studies}


def curves(text):
    return f"studies: {{learning_curves: {text}}}"


@pytest.mark.parametrize(
    ("override", "named"),
    [
        ("sead: 3", "sead"),
        ("seed: -1", "seed"),
        ("figures: {formats: [gif]}", "figures.formats"),
        ("figures: {formats: [png, png]}", "repeated"),
        ("studies: {ridge_map: {datasets: [linear]}}", "go together"),
        ("figures: {widht: 3}", "widht"),
        ("figures: {only: [k_swoop]}", "k_swoop"),
        ("figures: {width: 345px}", "figures.width"),
        ("figures: {font: No Such Font}", "no font 'No Such Font'"),
        ("figures: {panels: {k_swoop: {learners: [svm]}}}", "k_swoop"),
        ("figures: {panels: {k_sweep: {learners: [svn]}}}", "'svn' is not among the learners"),
        ("studies: {learning_curve: {}}", "unknown key 'learning_curve'"),
        ("studies: {learning_curves: {run: [nothing]}}", "nothing"),
        ("datasets: {'../up': {kind: linear}}", r"\.\./up"),
        ("datasets: {linear: {kind: lineal}}", "lineal"),
        ("datasets: {linear: {params: {nois: 1}}}", "nois"),
        ("datasets: {linear: {params: {noise: -1}}}", "datasets.linear: noise"),
        ("datasets: {linear: {params: {noise: .nan}}}", "datasets.linear: noise"),
        ("learners: {svm: {params: {C: -1}}}", "'C'"),
        ("learners: {svm: {params: {cost: 1}}}", "cost"),
        ("learners: {knn: {params: {n_neighbors: 30}}}", "n_neighbors"),
        ("learners: {svm: {kind: 'no_such_module:model'}}", "no_such_module"),
        ("studies: {cheng_exact: {options: {sizes: [11]}}}", "sizes.0 cannot be 11"),
        ("studies: {cheng_vc: {options: {cell_sizes: [30, 30]}}}", "cell_sizes.*repeated"),
        ("studies: {rate_checks: {options: {tail_sizes: [100, 105]}}}", "tail_sizes.1"),
        (curves("{learners: [svn]}"), "svn"),
        (curves("{options: {sises: [30]}}"), "sises"),
        (curves("{options: {sizes: [1]}}"), "sizes"),
        (curves("{options: {repetitions: 0}}"), "repetitions"),
        (curves("{cases: {titanic: {sizes: [25, 891]}}}"), "titanic-svm: sizes"),
        (curves("{cases: {titanik: {sizes: [25]}}}"), "titanik"),
    ],
)
def test_a_bad_config_is_refused_by_name(override, named):
    with pytest.raises(ConfigError, match=named):
        check_config(read_config(merged(override))[0], SNAPSHOT)


def test_a_validation_that_cannot_be_fitted_is_refused_once_a_target_needs_it():
    case = "{dataset: linear, learner: knn, n: 4}"
    config = Config(**merged(f"studies: {{coverage: {{run: [tiny], cases: {{tiny: {case}}}}}}}"))
    *_, job = jobs.jobs(config, "coverage", MODULES["coverage"]).values()
    with pytest.raises(ConfigError, match="coverage, case tiny"):
        check_job(job, "coverage", SNAPSHOT)


def test_a_number_that_yaml_reads_as_text_is_a_number():
    config = merged("learners: {ridge: {params: {alpha: 1e-3}}}")
    *_, case = jobs.cases(Config(**config), *CURVES)
    assert case.arguments(SNAPSHOT)["setting"].estimator.alpha == 0.001


def test_every_value_may_arrive_as_text():
    """Snakemake reads the values inside `--config` with this loader."""
    found, expected = (read_config(each)[0] for each in (defaults(yaml.BaseLoader), FULL))
    for key in ("seed", "titanic", "figures", "learners"):
        assert getattr(found, key) == getattr(expected, key)
    for both in zip(all_cases(found).values(), all_cases(expected).values(), strict=True):
        for pair in zip(*both, strict=True):
            assert repr(pair[0].arguments(SNAPSHOT)) == repr(pair[1].arguments(SNAPSHOT))


def test_an_option_that_a_default_case_overrides_is_named():
    def sentences(section):
        text = f"studies: {{learning_curves: {{options: {{sizes: [30]}}, {section}}}}}"
        return list(overridden(yaml.safe_load(text), Config(**merged(text))))

    (sentence,) = sentences("datasets: [titanic]")
    assert "sizes" in sentence and "studies.learning_curves.cases.titanic" in sentence
    assert sentences("datasets: [linear]") == sentences("cases: {titanic: {sizes: [30]}}") == []


def test_run_filters_the_cases_beside_the_grid():
    def names(run):
        config = Config(**merged(f"studies: {{k_sweep: {{datasets: [linear], {run}}}}}"))
        return [case.case for case in all_cases(config)["k_sweep"]]

    grid = ["linear-svm", "linear-tree", "linear-knn", "linear-ridge"]
    assert names("") == [*grid, "full_svm", "full_tree", "full_knn", "full_ridge", "majority"]
    assert names("run: [full_knn]") == [*grid, "full_knn"]
    assert names("run: []") == grid


@pytest.mark.parametrize("name", ["config", "smoke", "large"])
def test_a_config_of_version_1_opens(name):
    config, ignored = read_config(merged((ROOT / f"tests/data/version-1/{name}.yaml").read_text()))
    assert "studies.stability_calibration no longer exists" in ignored[0]
    cases = all_cases(config)
    for own in cases.values():
        own[0].arguments(SNAPSHOT)
    expensive = cases["coverage"][0].arguments(SNAPSHOT)["options"].expensive_repetitions
    assert expensive == {"config": 100, "smoke": 5, "large": 4000}[name]


def test_what_was_renamed_is_followed_and_what_was_deleted_is_named():
    former = """
    figures: {only: [risk_curves, estimate_errors]}
    studies:
      repeats: {options: {seeds: 4}}
      cheng_trees: {options: {slack: 1}}
      coverage: {options: {methods: [folds.corrected_t_folds, splits.corrected_t]}}
      comparison: {options: {seeds: 4}}
      hard_samples: {run: [twelve_groups, auc_2], cases: {every_row_once: {n: 50}}}
      scores:
        options: {methods: [folds.delta], population: 900, dependence: groups, sizes: pareto}
    """
    config, ignored = read_config(merged(former))
    options = all_cases(config)["scores"][0].arguments(SNAPSHOT)["options"]
    assert (options.methods, options.test_size) == (["folds.usual"], 900)
    assert (options.design, options.group_sizes) == ("groups", "pareto")
    assert config.figures.only == ["risk_curves"]
    assert config.studies["coverage"].options.methods == ["splits.corrected_t"]
    deleted = ["repeats", "estimate_errors", "slack", "corrected_t_folds", "option seeds"]
    deleted += ["twelve_groups", "every_row_once"]
    assert [sum(name in each for each in ignored) for name in deleted] == [1] * len(ignored)
    assert [case.case for case in all_cases(config)["hard_samples"]] == ["auc_2"]
    assert all_cases(config)["comparison"][0].arguments(SNAPSHOT)


@pytest.mark.parametrize("name", ["smoke", "large"])
def test_the_shipped_configs_hold_nothing_of_the_past(name):
    config, ignored = read_config(merged((ROOT / f"config/{name}.yaml").read_text()))
    assert not ignored and all(own[0].arguments(SNAPSHOT) for own in all_cases(config).values())


def test_the_split_into_jobs_changes_no_number():
    small = (
        "datasets: [linear], learners: [tree, ridge], options: {sizes: [10, 20], repetitions: 5}"
    )

    def results(extra):
        parts = jobs.jobs(Config(**merged(curves(f"{{{small}{extra}}}"))), *CURVES).values()
        return len(parts), pd.concat([job.run(SNAPSHOT) for job in parts]).to_csv(index=False)

    splits = ["cases_per_job: 9", "cases_per_job: 1", "cases_per_job: 2, repetitions_per_job: 2"]
    counts, tables = zip(*(results(f", {split}") for split in splits), strict=True)
    assert counts == (1, 2, 3) and len(set(tables)) == 1


def test_every_copy_of_a_local_rule_says_again_that_it_is_local():
    """Snakemake does not pass that on, and on a cluster's node `redraw` would go unnoticed."""
    text = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
    copies = re.findall(r"use rule (\w+) as (\w+) with:\n((?: .*\n)+)", text)
    submitted = [source for source, _, body in copies if "localrule: True" not in body]
    assert len(copies) > len(submitted) and set(submitted) == {"loo_vs_empirical_case"}


def test_snakemake_refuses_before_any_job_starts(tmp_path):
    done = snakemake(tmp_path, config={"studies": {"learning_curve": {}}}, check=False)
    assert done.returncode != 0 and "unknown key 'learning_curve'" in done.stdout
    assert "Traceback" not in done.stdout and not (tmp_path / "logs").exists()


def test_snakemakes_lint_asks_only_for_conda_and_for_logs_of_what_it_runs_itself(tmp_path):
    done = snakemake(tmp_path, "--lint", "text", config={"studies": {"repeats": {}}}, check=False)
    lints = set(re.findall(r"^ +\* (.*):$", done.stdout, re.MULTILINE))
    assert lints == {
        "Specify a conda environment or container for each rule.",
        "No log directive defined",
    }
    assert "repeats no longer exists" in done.stdout
