"""The pipeline's promises, on one real run of the smoke config.

Starting Snakemake takes seconds, so a call checks as many promises as it can.
"""

import contextlib
import re
import shutil
import subprocess
import time

import pandas as pd
import psutil
import pytest
import yaml
from runs import ROOT, command, copy_checkout, pdflatex, planned, snakemake
from snakemake.utils import update_config

from foldwise.display.theme import theme
from foldwise.simulation import jobs, study
from foldwise.simulation.config import Config
from foldwise.simulation.tables import write_table

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("smoke")]

STAGES = [
    *("titanic", "synthetic", "loo_vs_empirical", "estimate_stability", "evaluate_theorems"),
    *("sweep_k", "paper_figures", "k_sweep_figures", "report"),
]


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    """A finished run on two cores."""
    directory = tmp_path_factory.mktemp("smoke")
    snakemake(directory)
    return directory


@pytest.fixture(scope="module")
def validated(tmp_path_factory):
    """The validation's tables at the smoke size. One process makes them, to save time."""
    folder, values = tmp_path_factory.mktemp("validated"), {}
    for name in ("config", "validation", "smoke"):
        update_config(values, yaml.safe_load((ROOT / f"config/{name}.yaml").read_bytes()))
    studies = [each for each in study.all_studies().values() if each.stage == "validation"]
    experiments = {k: module for each in studies for k, module in each.experiments.items()}
    for name in study.derivable(experiments):
        if name in experiments:
            parts = jobs.jobs(Config(**values), name, experiments[name]).values()
            table = pd.concat(job.run(str(ROOT / "data/titanic.csv")) for job in parts)
        else:
            table = compute(study.TABLES[name], folder)
        write_table(folder / f"{name}.csv", table)
    return folder


def compute(product, folder):
    files = {k: [folder / f"{name}.csv" for name in names] for k, names in product.tables.items()}
    return product.from_files(files)


def fitted(outputs):
    return {path.removeprefix("results/parts/") for path in outputs if "/parts/" in path}


def test_the_run_builds_the_promised_tables_and_figures(smoke):
    curves = pd.read_csv(smoke / "results/learning_curves.csv")
    columns = ["dataset", "learner", "n", "repetition", "train_error", "loo_error", "risk"]
    assert list(curves)[:7] == columns and curves[columns].notna().all(axis=None)
    assert set(curves.query("dataset == 'titanic'")["learner"]) == {"svm", "tree", "knn", "ridge"}
    committed = {file.name for file in ROOT.glob("figures/*")}
    assert {file.name for file in smoke.glob("figures/*")} == committed


def test_the_tables_keep_the_columns_of_version_1(smoke, validated):
    stored = yaml.safe_load((ROOT / "tests/data/version-1/surface.yaml").read_bytes())["columns"]
    lost = {}
    for path, names in stored.items():
        file = smoke / path if (smoke / path).exists() else validated / path.split("/")[1]
        lost[path] = set(names) - set(pd.read_csv(file))
    assert {path: names for path, names in lost.items() if names} == {}


def test_the_manual_names_every_table_and_explains_the_columns_of_the_main_ones(smoke):
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs/tables.md").read_text()))
    assert {path.stem for path in smoke.glob("results/*.csv")} - named == set()
    for table in [
        *("learning_curves", "cheng_controls", "stability_curves", "k_sweep", "k_sweep_summary"),
        *("k_bounds", "ridge_map", "checks", "verdicts", "later_bounds", "distributions"),
    ]:
        columns = pd.read_csv(smoke / f"results/{table}.csv").columns
        assert set(columns.str.removesuffix("_stderr")) - named == set(), table


def test_the_run_writes_a_sample_of_each_distribution(smoke):
    sample = pd.read_csv(smoke / "results/data/rare_class.csv")
    assert list(sample) == ["x1", "x2", "x3", "x4", "x5", "y"] and len(sample) == 1000
    assert sample["y"].mean() == pytest.approx(0.05, abs=0.02)


def test_the_validation_gives_its_figures_and_findings(validated):
    names = {name for name, each in study.all_studies().items() if each.stage == "validation"}
    findings = [each for each in study.FINDINGS.values() if each.study in names]
    assert len(findings) == len(names) > 0
    assert all(compute(each, validated).passages for each in findings)
    for figure in study.FIGURES.values():
        if figure.study in names:
            with theme(7, 8):
                assert figure.draw(compute(figure, validated)).caption


def test_pdfs_embed_their_fonts(smoke):
    pdfs = [path.read_bytes() for path in smoke.glob("figures/*.pdf")]
    assert pdfs and all(b"/FontFile2" in pdf and b"/Type3" not in pdf for pdf in pdfs)


def test_the_report_holds_every_figure_and_verdict_and_links_to_its_tables(smoke):
    page = (smoke / "results/report.html").read_text()
    figures = len(list(smoke.glob("figures/*.png")))
    assert page.count('<img src="data:image/png') == page.count(" src=") == figures
    assert all(name in page for name in pd.read_csv(smoke / "results/verdicts.csv")["statement"])
    assert "7d118fef8b6ccf7f" in page
    links = re.findall(r'href="(\w+\.csv)"', page)
    assert links and all((smoke / "results" / link).exists() for link in links)


def test_the_report_is_a_short_article_and_says_that_it_is_a_smoke_runs(smoke):
    article = (smoke / "results/report.html").read_text().partition("<details")[0]
    assert len(re.sub(r"<[^>]*>", "", article.partition("<main>")[2]).split()) <= 3000
    assert "This is a smoke run" in article
    assert all("smoke run" in path.read_text() for path in smoke.glob("figures/*.txt"))


def test_snakemakes_own_report_has_the_captions(smoke):
    snakemake(smoke, "--report", "snakemake.html")
    assert "This is a smoke run" in (smoke / "snakemake.html").read_text()


def test_a_second_run_of_every_stage_does_nothing(smoke):
    assert "Nothing to be done" in snakemake(smoke, *STAGES, "all").stdout


def test_a_config_value_reruns_what_depends_on_it_and_a_figures_style_no_fit(smoke):
    learners = {"knn": {"params": {"n_neighbors": 3}}, "unused": {"kind": "forest"}}
    figures = {"width": 3.4, "font_size": 5, "formats": ["svg"]}
    outputs = planned(smoke, config={"learners": learners, "figures": figures})
    assert fitted(outputs) == {"learning_curves/titanic-knn.parquet"}
    assert {"figures/risk_curves.svg", "figures/k_sweep.svg"} <= outputs


def test_in_a_copied_folder_only_an_edited_experiment_runs_again(smoke, tmp_path):
    # Like `cp -r`, this gives each file a new time.
    shutil.copytree(smoke, tmp_path / "run", copy_function=shutil.copy)
    copy = copy_checkout(tmp_path / "checkout", "src")
    with (copy / "src/foldwise/replication/studies/learning_curves/controls.py").open("a") as file:
        file.write("EDITED = True\n")
    outputs = planned(tmp_path / "run", root=copy, sources=copy / "src")
    assert {part.partition("/")[0] for part in fitted(outputs)} == {"cheng_controls"}


def test_a_fresh_clone_rebuilds_its_figures_and_redraws_them_with_no_simulation(tmp_path):
    copy_checkout(tmp_path, "figures")
    outputs = planned(tmp_path, "figures/cheng_figure_1.png", "redraw", root=tmp_path, files=[])
    assert {"results/learning_curves.csv", "results/redrawn/macros.tex"} <= outputs
    assert {part.partition("/")[0] for part in fitted(outputs)} == {"learning_curves"}


def test_a_changed_width_alone_never_replaces_the_committed_figures(tmp_path):
    options = {"root": copy_checkout(tmp_path, "figures"), "files": []}
    options["config"] = {"figures": {"width": 5}}
    outputs = planned(tmp_path, "all", "validation", **options)
    assert {"results/redrawn/cheng_figure_1.png", "results/redrawn/gaps_found.png"} <= outputs
    assert all(path.startswith("results/") for path in outputs)
    done = snakemake(tmp_path, "figures/k_sweep.pdf", check=False, **options)
    assert done.returncode != 0 and "ask for results/redrawn/k_sweep.pdf" in done.stdout


def test_redraw_takes_a_committed_table_only_for_the_settings_behind_it(smoke, tmp_path):
    checkout = copy_checkout(tmp_path)
    shutil.copytree(smoke / "figures", checkout / "figures")
    style = {"only": ["risk_curves", "ridge_map"], "formats": ["pgf"], "width": "345pt"}
    style["panels"] = {"risk_curves": {"learners": ["tree"]}}
    config = {"figures": style, "studies": {"ridge_map": {"options": {"draws": 25}}}}
    snakemake(checkout, "redraw", root=checkout, config=config)

    redrawn = checkout / "results/redrawn"
    assert [path.name for path in checkout.glob("results/parts/*")] == ["ridge_map"]
    assert set(pd.read_csv(redrawn / "ridge_map.csv")["draws"]) == {25}
    picture = (redrawn / "risk_curves.pgf").read_text()
    assert "{4.773765in}" in picture and "tree" in picture and "SVM" not in picture
    for path in smoke.glob("figures/*"):
        assert (checkout / "figures" / path.name).read_bytes() == path.read_bytes()


def test_the_gallery_shows_every_figure_in_its_group_and_its_links_lead_to_files(smoke):
    page = (smoke / "figures/README.md").read_text()
    names = re.findall(r"^### (\w+)$", page, re.MULTILINE)
    assert sorted(names) == sorted(path.stem for path in smoke.glob("figures/*.png"))
    figures = [study.FIGURES[name] for name in names]
    assert all(each.group and each.section and each.point for each in figures)
    assert len(re.findall(r"^## ", page, re.MULTILINE)) == 4
    assert all((smoke / "figures" / link).exists() for link in re.findall(r"\]\((\w.*?)\)", page))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_the_example_paper_and_every_caption_compile(smoke, tmp_path):
    """The figures go in as PDFs, which the smoke run has drawn."""
    paper = (ROOT / "examples/paper/paper.tex").read_text()
    preamble, _, body = paper.replace("results/redrawn", "figures").partition(r"\begin{document}")
    others = "".join(rf"\pdffigure{{{pdf.stem}}}\clearpage" for pdf in smoke.glob("figures/*.pdf"))
    body = others + body.replace("pgffigure", "pdffigure")
    (tmp_path / "paper.tex").write_text(rf"{preamble}\begin{{document}}{body}")
    pdflatex(tmp_path / "paper.tex", smoke)


def test_check_results_names_what_moved(smoke):
    done = snakemake(smoke, "check_results", check=False)
    assert done.returncode != 0 and "has become" in done.stdout


def test_one_core_killed_and_resumed_gives_the_bytes_of_two_cores(smoke, tmp_path):
    parts = ["learning_curves/titanic-ridge", "k_sweep/two_gaussians-ridge"]
    parts = [f"results/parts/{name}.parquet" for name in parts]
    run = psutil.Popen(
        command(tmp_path, *parts, cores=1), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        while not list(tmp_path.glob("results/parts/*/*.parquet")):
            assert run.poll() is None
            time.sleep(0.05)
        run.suspend()
        assert "another run" in snakemake(tmp_path, *parts, check=False).stdout
    finally:
        for process in [*run.children(recursive=True), run]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        run.wait()
    assert not all((tmp_path / part).exists() for part in parts)
    snakemake(tmp_path, *parts, cores=1)
    assert all((tmp_path / part).read_bytes() == (smoke / part).read_bytes() for part in parts)
