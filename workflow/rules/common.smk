"""The checked config, what it lets each stage build, and the rules' input functions.

No experiment depends on an absolute path or a file's time, so a copy of the folder reruns none.
Code and a user's files count by a hash of their content, which is a parameter.
"""

import io
import sys
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import filelock
import pandas as pd
import yaml
from snakemake.utils import update_config

from foldwise.files import write_atomically
from foldwise.simulation import jobs, loading, study
from foldwise.simulation.config import Config
from foldwise.simulation.fingerprint import checksum, fingerprint
from foldwise.simulation.jobs import TITANIC
from foldwise.simulation.tables import read_tables, write_table

ROOT = Path(workflow.basedir)
SNAPSHOT = str(ROOT / "data/titanic.csv")


@contextmanager
def checking():
    try:
        with redirect_stdout(io.StringIO()):  # A model may print as it fits.
            yield
    except loading.ConfigError as error:
        sys.exit(f"error: {error}")


with checking():
    CONFIG, IGNORED = loading.read_config(config)
    # A learner given as module:object may lie in the working directory, or in one of these.
    sys.path += [str(Path(folder).resolve()) for folder in [".", *CONFIG.module_folders]]
    if workflow.is_main_process:
        for sentence in [*IGNORED, *loading.overridden(GIVEN, CONFIG)]:
            print(f"warning: config: {sentence}", file=sys.stderr)
        loading.check_config(CONFIG, SNAPSHOT)

STUDIES = study.all_studies()
OWNERS = {name: each for each in STUDIES.values() for name in each.experiments}
JOBS = {name: jobs.jobs(CONFIG, name, OWNERS[name].experiments[name]) for name in CONFIG.studies}


def experiments_of(stage):
    return [name for name in JOBS if OWNERS[name].stage == stage]


# The result tables that this config gives. A standalone one judges no paper.
CHECKS = [name for each in STUDIES.values() for name in each.checks]
if CONFIG.standalone:
    FROM_RULES, LEFT_OUT = [], CHECKS
else:
    FROM_RULES, LEFT_OUT = ["distributions", "checks", "verdicts"], []
PAPER_EXPERIMENTS = [name for name in JOBS if name not in experiments_of("validation")]
PAPER_TABLES = study.derivable([*PAPER_EXPERIMENTS, *FROM_RULES], but=LEFT_OUT)
TABLES = study.derivable([*JOBS, *FROM_RULES], but=LEFT_OUT)

FIGURES = {
    name: figure
    for name, figure in study.FIGURES.items()
    if figure.inputs(TABLES) and (CONFIG.figures.only is None or name in CONFIG.figures.only)
}
for name in set(CONFIG.figures.only or []) - FIGURES.keys():
    sys.exit(f"error: config.figures.only: these studies draw no figure {name!r}")
SUFFIXES = [*CONFIG.figures.formats, "csv", "txt", "caption.tex"]
FINDINGS = {name: each for name, each in study.FINDINGS.items() if each.inputs(TABLES)}

# The studies come in the config's order, after those that have no experiment of their own.
SHOWN = sorted(
    FINDINGS, key=lambda name: [i for i, key in enumerate(JOBS) if key in STUDIES[name].experiments]
)
VALIDATION = [name for name in SHOWN if STUDIES[name].stage == "validation"]
REPLICATION = [name for name in SHOWN if name not in VALIDATION]

# In the checkout, only the default config may replace the committed figures.
DEFAULT = {}
for name in ("config", "validation"):
    update_config(DEFAULT, yaml.safe_load((ROOT / f"config/{name}.yaml").read_bytes()))
NEUTRAL = {"titanic", "module_folders"}  # These say only where something is found.
IS_DEFAULT = CONFIG.model_dump(exclude=NEUTRAL) == Config(**DEFAULT).model_dump(exclude=NEUTRAL)
REDRAWN = "results/redrawn"
if not ROOT.samefile("."):
    FIGURE_FOLDER = VALIDATION_FOLDER = "figures"
elif IS_DEFAULT:
    FIGURE_FOLDER, VALIDATION_FOLDER = "figures", "docs/validation"
else:
    FIGURE_FOLDER = VALIDATION_FOLDER = REDRAWN

# Newer than the committed figures, so that a fresh clone takes none of them as up to date.
FIRST_RUN = Path("results/.first-run")
if not FIRST_RUN.exists():
    FIRST_RUN.parent.mkdir(exist_ok=True)
    FIRST_RUN.touch()

LOCK = filelock.FileLock("results/.lock", blocking=False)


onstart:
    try:
        LOCK.acquire()
    except filelock.Timeout:
        sys.exit("error: another run is using this directory")


onsuccess:
    if is_redraw():
        print(f"The figures are in {Path(REDRAWN).resolve()}", file=sys.stderr)
    else:
        tables, figures = Path("results").resolve(), Path(FIGURE_FOLDER).resolve()
        logger.info(f"Tables are in {tables}, and figures in {figures}")
    if Path("results/report.html").exists() and not is_redraw():
        print(f"The report is {Path('results/report.html').resolve()}", file=sys.stderr)


def one_of(names):
    """A wildcard's constraint. Without names, it matches nothing."""
    return "|".join(names) or "(?!)"


def is_redraw():
    """Snakemake knows its targets only once it has read the rules."""
    return "redraw" in workflow.dag_settings.targets


def job_of(wildcards):
    return JOBS[wildcards.experiment][wildcards.job]


def prerequisites(wildcards):
    """Titanic and the compiled engines, if the job uses them.

    Neither is `ancient`: whenever such an input is made, Snakemake overlooks the job's own changes.
    """
    job = job_of(wildcards)
    kinds = {case.learner[1].kind for case in job.cases if case.learner}
    files = [f"results/.compiled-{kind}" for kind in ("knn", "svm", "tree") if kind in kinds]
    return [*files, *(path for path in job.data_files() if path == TITANIC)]


def checksums(paths):
    return {path: CONFIG.titanic.sha256 if path == TITANIC else checksum(path) for path in paths}


def job_code(wildcards):
    """The job's fingerprint. What `check_config` left is checked here, before any job starts."""
    if workflow.is_main_process:
        with checking():
            loading.check_job(job_of(wildcards), wildcards.experiment, SNAPSHOT)
    return job_of(wildcards).code()


def parts_of(wildcards):
    return expand("results/parts/{name}/{job}.parquet", name=wildcards.table, job=JOBS[wildcards.table])


def files_of(tables):
    return expand("results/{table}.csv", table=tables)


def inputs_of(product):
    """For each argument of a derived table, figure or findings, the files of its tables."""
    return {name: files_of(tables) for name, tables in product.inputs(TABLES).items()}


def tables_of(product):
    return [table for tables in product.inputs(TABLES).values() for table in tables]


def derived_from(tables):
    """These tables, and those that this config derives from them alone."""
    return [name for name in study.derivable(tables, but=CHECKS) if name in TABLES]


def figures_of(*stages):
    return [name for name, figure in FIGURES.items() if STUDIES[figure.study].stage in stages]


def figure_files(figures, folder=FIGURE_FOLDER):
    return expand("{folder}/{figure}.{suffix}", folder=folder, figure=figures, suffix=SUFFIXES)


def findings_of(studies):
    return expand("results/findings/{study}.json", study=studies)


def tables_of_study(name):
    """Those of its experiments, or else those that its findings read."""
    own = derived_from([key for key in STUDIES[name].experiments if key in JOBS])
    return own or tables_of(FINDINGS[name])


def report_data(wildcards):
    """The checksums of the files that the replication's experiments read."""
    used = [job for name in PAPER_EXPERIMENTS for job in JOBS[name].values()]
    return checksums(sorted({path for job in used for path in job.data_files()}))
