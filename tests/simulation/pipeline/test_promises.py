"""The pipeline's promises, on real runs of the smoke config."""

import contextlib
import re
import shutil
import subprocess
import time

import pandas as pd
import psutil
import pytest
import yaml
from runs import ROOT, command, planned, products, snakemake

from foldwise.simulation.study import all_studies

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("smoke")]


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    """A finished run on two cores."""
    directory = tmp_path_factory.mktemp("smoke")
    snakemake(directory)
    return directory


@pytest.fixture(scope="module")
def validated(smoke, tmp_path_factory):
    """A copy of that run, with the studies of validation added."""
    directory = tmp_path_factory.mktemp("validated")
    shutil.copytree(smoke, directory, dirs_exist_ok=True)
    snakemake(directory, "validation")
    return directory


@pytest.fixture
def edit(tmp_path):
    """Change one module in a copy of the package, and return that copy's folder."""

    def edited(module):
        shutil.copytree(ROOT / "src", tmp_path / "src")
        with (tmp_path / "src/foldwise" / module).open("a") as file:
            file.write("EDITED = True\n")
        return tmp_path / "src"

    return edited


def fitted(outputs):
    return {path.removeprefix("results/parts/") for path in outputs if "/parts/" in path}


def test_the_run_builds_the_promised_tables_and_figures(smoke):
    curves = pd.read_csv(smoke / "results/learning_curves.csv")
    columns = ["dataset", "learner", "n", "repetition", "train_error", "loo_error", "risk"]
    assert list(curves)[:7] == columns and curves[columns].notna().all(axis=None)
    assert set(curves.query("dataset == 'titanic'")["learner"]) == {"svm", "tree", "knn", "ridge"}
    apart = {name for s in all_studies().values() if s.validation for name in s.figures}
    committed = {file.name for file in ROOT.glob("figures/*") if file.stem not in apart}
    assert {file.name for file in smoke.glob("figures/*")} == committed


def test_the_tables_keep_the_columns_of_the_release(validated):
    released = yaml.safe_load((ROOT / "tests/data/version-1/surface.yaml").read_bytes())["columns"]
    lost = {
        path: set(names) - set(pd.read_csv(validated / path)) for path, names in released.items()
    }
    assert {path: names for path, names in lost.items() if names} == {}


def test_the_run_writes_a_sample_of_each_distribution(smoke):
    sample = pd.read_csv(smoke / "results/data/rare_class.csv")
    assert list(sample) == ["x1", "x2", "x3", "x4", "x5", "y"] and len(sample) == 1000
    assert sample["y"].mean() == pytest.approx(0.05, abs=0.02)


def test_the_studies_of_validation_give_their_figures_and_findings(validated):
    for name, study in all_studies().items():
        assert (validated / f"results/findings/{name}.json").exists()
        assert all((validated / f"figures/{figure}.png").exists() for figure in study.figures)


def test_pdfs_embed_their_fonts(smoke):
    pdfs = [path.read_bytes() for path in smoke.glob("figures/*.pdf")]
    assert pdfs and all(b"/FontFile2" in pdf and b"/Type3" not in pdf for pdf in pdfs)


def test_the_report_holds_every_figure_and_verdict_and_needs_no_other_file(smoke):
    page = (smoke / "results/report.html").read_text()
    figures = len(list(smoke.glob("figures/*.png")))
    assert page.count('<img src="data:image/png') == page.count(" src=") == figures
    assert all(name in page for name in pd.read_csv(smoke / "results/verdicts.csv")["statement"])
    assert "7d118fef8b6ccf7f" in page


def test_the_report_is_a_short_article_and_says_that_it_is_a_smoke_runs(smoke):
    article = (smoke / "results/report.html").read_text().partition("<details")[0]
    assert len(re.sub(r"<[^>]*>", "", article.partition("<main>")[2]).split()) <= 3000
    assert "This is a smoke run" in article
    assert all("smoke run" in path.read_text() for path in smoke.glob("figures/*.txt"))


def test_snakemakes_own_report_has_the_captions(smoke):
    snakemake(smoke, "--report", "snakemake.html")
    assert "training error and leave-one-out error" in (smoke / "snakemake.html").read_text()


def test_a_second_run_does_nothing(smoke):
    assert "Nothing to be done" in snakemake(smoke).stdout


def test_a_config_value_reruns_what_depends_on_it(smoke):
    outputs = planned(smoke, config={"learners": {"knn": {"params": {"n_neighbors": 3}}}})
    curves = {part for part in fitted(outputs) if part.startswith("learning_curves/")}
    assert curves and all(part.endswith("-knn.parquet") for part in curves)
    assert "figures/risk_curves.png" in outputs


def test_a_figure_setting_refits_nothing(smoke):
    outputs = planned(smoke, config={"figures": {"width": 3.4, "font_size": 5, "formats": ["svg"]}})
    assert "figures/cheng_figure_1.svg" in outputs and not fitted(outputs)


def test_a_library_module_reruns_what_depends_on_it(smoke, edit):
    outputs = planned(smoke, sources=edit("replication/studies/learning_curves/run.py"))
    assert {part.partition("/")[0] for part in fitted(outputs)} == {"learning_curves"}
    assert "figures/cheng_figure_1.png" in outputs


def test_an_engine_reruns_the_fits(smoke, edit):
    outputs = planned(smoke, sources=edit("engines/svm/engine.py"))
    assert "learning_curves/titanic-svm.parquet" in fitted(outputs)


def test_a_plot_refits_nothing(smoke, edit):
    outputs = planned(smoke, sources=edit("replication/studies/learning_curves/figures.py"))
    assert "figures/cheng_figure_1.png" in outputs and not fitted(outputs)


def test_check_results_names_what_moved(smoke):
    done = snakemake(smoke, "check_results", check=False)
    assert done.returncode != 0 and "has become" in done.stdout


def test_one_core_killed_and_resumed_gives_the_bytes_of_two_cores(smoke, tmp_path):
    tables = [f"results/{table.name}" for table in smoke.glob("results/*.csv")]
    targets = [*tables, "figures/cheng_figure_1.pdf", "figures/k_sweep.pdf"]
    run = psutil.Popen(
        command(tmp_path, *targets, cores=1), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        while len(list(tmp_path.glob("results/parts/*/*.parquet"))) < 3:
            assert run.poll() is None
            time.sleep(0.05)
        assert "another run" in snakemake(tmp_path, check=False).stdout
    finally:
        run.suspend()
        for process in [*run.children(recursive=True), run]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        run.wait()
    assert not (tmp_path / "results/verdicts.csv").exists()
    snakemake(tmp_path, *targets, cores=1)
    expected, found = products(smoke), products(tmp_path)
    assert set(targets) <= set(found)
    assert [name for name in found if found[name] != expected[name]] == []
