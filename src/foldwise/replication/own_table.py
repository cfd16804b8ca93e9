"""The papers' experiments on a user's table: from a file and models to the config of a run."""

import io
import json
import math
import re
import time
import warnings
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from joblib import cpu_count
from scipy import stats
from threadpoolctl import threadpool_limits

from foldwise.auditing import models
from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits, hold_out, scored_on
from foldwise.display.wording import count, duration, quote
from foldwise.engines.dispatch import evaluate
from foldwise.files import write_atomically
from foldwise.simulation.config import DatasetEntry, LearnerEntry
from foldwise.simulation.findings import label
from foldwise.simulation.jobs import build_distribution, build_setting
from foldwise.simulation.setting import Setting, trials
from foldwise.simulation.trial import PAIRS_PER_ROW
from foldwise.simulation.user_table import UserTable

FEWEST_ROWS, FIRST_SIZE, LARGEST_SIZE = 50, 25, 1600
KS, DROPS, FRESH_ROWS, TEST_ROWS = [3, 5, 10, 20], 10, 200, 2000
FOLD_SIZES = [1, 2, 5, 10, 20]
# For each model and experiment: the seconds that its repetitions fill, and those that a further
# sample size may not take it beyond.
SECONDS, MOST_SECONDS = 12, 40
REPETITIONS = {"learning_curves": (20, 200), "stability_curves": (30, 100), "k_sweep": (30, 300)}
# The chance that one sample may have of too few rows of a class.
RARE = 1e-5

HEADER = """# Edit this file and repeat the command: only what your edit changes is run again.
# The manual's page on the config describes every key.
# Written for: """
FIGURES = ["risk_curves", "stability_sizes", "stability_orders", "k_sweep", "k_bias"]
CHENG_FIGURES = ["cheng_figure_1", "cheng_figure_2"]
# The time that tables, figures and the report take, in starts of a process.
OTHER_STEPS = 5


@dataclass(frozen=True)
class Cost:
    """Seconds on one sample, for leave-one-out and for one fit that is scored on fresh rows."""

    leave_one_out: float
    fit: float


@dataclass(frozen=True)
class Sizing:
    """`sizes` are those of the curves, and `n` that of the k-sweep. Costs are by model and size."""

    sizes: list[int]
    n: int
    costs: dict[str, dict[int, Cost]]

    @property
    def fold_sizes(self) -> list[int]:
        return [m for m in FOLD_SIZES if m <= self.n / 5]

    def seconds(self, learner: str, experiment: str) -> float:
        """The time of one repetition."""
        curve = [self.costs[learner][size] for size in self.sizes]
        at_n = self.costs[learner][self.n]
        if experiment == "learning_curves":
            return sum(cost.leave_one_out + 2 * cost.fit for cost in curve)
        if experiment == "k_sweep":
            return at_n.leave_one_out + (sum(KS) + 7) * at_n.fit
        fits = sum(cost.fit for cost in curve) + (len(self.fold_sizes) + 1) * at_n.fit
        return at_n.leave_one_out + (DROPS + 1) * fits

    def repetitions(self, learner: str, experiment: str) -> int:
        fewest, most = REPETITIONS[experiment]
        affordable = SECONDS / self.seconds(learner, experiment)
        return int(np.clip(affordable // 10 * 10, fewest, most))


def size_up(settings: list[Setting], y: np.ndarray, scoring: str | None, quick: bool) -> Sizing:
    """Double the sample size while the table and the time allow, but take at least three sizes."""
    smallest, largest = _limits(settings[0], y, scoring)
    first = max(smallest, min(FIRST_SIZE, largest // 4))
    ladder = [first * 2**i for i in range(7) if first * 2**i <= min(largest, LARGEST_SIZE)]
    if len(ladder) < 3:
        ladder = np.geomspace(first, min(largest, 4 * first), 3).round().astype(int).tolist()
    costs: dict[str, dict[int, Cost]] = {setting.learner: {} for setting in settings}

    def measure(size: int) -> None:
        for setting in settings:
            if size not in costs[setting.learner]:
                costs[setting.learner][size] = _cost(setting, size, scoring)

    sizes: list[int] = []
    for size in ladder:
        spent = (sum(cost.leave_one_out for cost in own.values()) for own in costs.values())
        # Twice the rows take at least as long as all smaller sizes together.
        is_slow = 2 * max(spent) * REPETITIONS["learning_curves"][0] > MOST_SECONDS
        if len(sizes) >= 3 and (quick or is_slow):
            break
        measure(size)
        sizes.append(size)
    # Three rows in four are left to measure the risk, unless each half needs more to fit.
    usual = max(size for size in [0, *sizes] if size <= min(len(y) / 4, 400))
    n = 10 * math.ceil(max(usual, 2 * first) / 10)
    measure(n)
    return Sizing(sizes, n, costs)


def _limits(setting: Setting, y: np.ndarray, scoring: str | None) -> tuple[int, int]:
    """The smallest sample that has enough of each class, and the largest that leaves test rows."""
    rows = len(y)
    if rows < FEWEST_ROWS:
        raise ValueError(
            f"too few rows: samples and test rows need {FEWEST_ROWS} in all, and there are {rows}"
        )
    smallest, largest = 10, int(0.8 * rows)
    if setting.distribution.task == "classification":
        counts = np.unique(y, return_counts=True)[1]
        problem = setting.draw(2, rows, 0).problem
        by_class = scoring is not None and setting.score(problem, scoring).by_class
        # A fit needs two classes, even once a row is left out. Some scores need them all.
        scarce = int(counts.min() if by_class else rows - counts.max())
        sizes = np.arange(10, rows + 5, 5).clip(max=rows)
        is_safe = stats.hypergeom.cdf(1, rows, scarce, sizes) <= RARE
        smallest = int(sizes[is_safe].min(initial=rows))
        largest = min(largest, rows - smallest) if by_class else largest
        if 2 * smallest + 10 > largest:
            where = "the rarest class has" if by_class else "outside the commonest class there are"
            raise ValueError(
                f"too few rows of a class: {where} {count(scarce, 'row')} of {rows:,}, so a "
                "sample could lack it. foldwise audit can still judge a model on this table"
            )
    return smallest, largest


def _cost(setting: Setting, n: int, scoring: str | None) -> Cost:
    """Slow fits are timed on a few rows of the plan."""
    [trial] = trials(setting, n, FRESH_ROWS, 0, "sizing", [0], scoring=scoring)
    problem, fits = trial.problem, 2
    while True:
        seconds = _seconds(problem, hold_out(n, np.arange(fits)[:, None]))
        if fits == n or seconds > 0.3:
            break
        fits = min(4 * fits, n)
    few = min(fits, DROPS + 1)
    scored = scored_on(n, np.arange(few)[:, None], trial.test_rows)
    all_fits = PAIRS_PER_ROW * n if trial.ranks else n
    return Cost(seconds * all_fits / fits, _seconds(problem, scored) / few)


def _seconds(problem: Problem, plan: Splits) -> float:
    """Processor time, which other work does not change. The first of two runs may compile."""
    times = []
    for _ in range(2):
        start = time.process_time()
        evaluate(problem, plan)
        times.append(time.process_time() - start)
    return max(min(times), 1e-4)


@dataclass(frozen=True)
class TableRequest:
    """`table` holds the params of a data set of kind `table`."""

    table: dict[str, Any]
    models: list[tuple[str, dict[str, Any]]]
    scoring: str | None
    seed: int
    smoke: bool

    @property
    def name(self) -> str:
        """The file's name, unless that stands for one of the replication's own data sets."""
        name = _plain(Path(self.table["path"]).stem, "table")
        return name if label(name) == name.replace("_", " ") else f"{name}_table"


def prepare(request: TableRequest, directory: Path) -> str:
    """Leave config.yaml in the directory, and say what will run. Bad input leaves nothing."""
    path = directory / "config.yaml"
    header = f"{HEADER}{json.dumps(asdict(request), default=repr)}\n"
    if path.is_file() and header.splitlines()[-1].encode() in path.read_bytes().splitlines():
        return f"Going on with {path}. Delete it to size the studies afresh."
    if path.exists():
        raise ValueError(f"{path} was not written for these options: name another --directory")
    if (directory / "results/verdicts.csv").exists():
        raise ValueError(f"{directory} holds the papers' replication: name another --directory")
    # A model may print or warn as it fits. Its jobs will do so again, into their logs.
    with (
        threadpool_limits(1),
        redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        config, message = _sized(request)
    text = yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)
    directory.mkdir(parents=True, exist_ok=True)
    write_atomically(path, (header + text).encode())
    return f"{message}\nThe config is {path}. Edit it and repeat this command to go on."


def _sized(request: TableRequest) -> tuple[dict[str, Any], str]:
    start_up = time.process_time()
    table, name = dict(request.table), request.name
    if task := table.get("task") or models.task_of(*(models.Named(*m) for m in request.models)):
        table["task"] = task
    dataset, learners = DatasetEntry(kind="table", params=table), _learners(request.models)
    source: Any = build_distribution(dataset, "")
    built = [build_setting(name, dataset, *learner, "") for learner in learners.items()]
    sized = size_up(built, source.y, request.scoring, request.smoke)
    repetitions = {
        (learner, experiment): 4 if request.smoke else sized.repetitions(learner, experiment)
        for experiment in REPETITIONS
        for learner in learners
    }
    config = {
        "standalone": True,
        "seed": request.seed,
        "module_folders": [str(Path.cwd())] if any(":" in k for k, _ in request.models) else [],
        "figures": {"smoke": request.smoke, "only": FIGURES + CHENG_FIGURES[: len(learners)]},
        "datasets": {name: dataset.model_dump(exclude_defaults=True)},
        "learners": {k: v.model_dump(exclude_defaults=True) for k, v in learners.items()},
        "studies": _studies(name, sized, repetitions, request.scoring),
    }
    jobs = [start_up + times * sized.seconds(*job) for job, times in repetitions.items()]
    cores = cpu_count()
    seconds = max(sum(jobs) / cores, *jobs) + OTHER_STEPS * start_up
    lines = [
        f"{source.task.capitalize()} of {quote(table['target'])} on {len(source.y):,} rows.",
        *(f"As foldwise audit would say: {text}" for text in UserTable.of(table).cautions()),
        f"Samples of {sized.sizes[0]:,} to {sized.sizes[-1]:,} rows, and of {sized.n:,} for the "
        f"number of folds. On {cores} idle cores this takes {duration(seconds)}.",
    ]
    return config, "\n".join(lines)


def _studies(
    name: str, sized: Sizing, repetitions: dict[tuple[str, str], int], scoring: str | None
) -> dict[str, Any]:
    options: dict[str, dict[str, Any]] = {
        "learning_curves": {"sizes": list(sized.sizes), "test_size": TEST_ROWS},
        "stability_curves": {
            "sizes": list(sized.sizes),
            "n": sized.n,
            "fold_sizes": sized.fold_sizes,
            "k": 10,
            "highest_order": 4,
            "regularisation": {},
            "tolerance": 0.02,
            "drops": DROPS,
            "test_size": FRESH_ROWS,
        },
        "k_sweep": {
            "n": sized.n,
            "ks": KS,
            "compare_plans": False,
            "corrected_up_to": 10,
            "test_size": TEST_ROWS,
        },
    }
    studies = {}
    for experiment, own in options.items():
        key = "draws" if experiment == "stability_curves" else "repetitions"
        studies[experiment] = {
            "datasets": [name],
            "learners": list(sized.costs),
            "options": own | ({"scoring": scoring} if scoring else {}),
            "cases": {f"{name}-{k}": {key: repetitions[k, experiment]} for k in sized.costs},
        }
    return studies


def _learners(given: list[tuple[str, dict[str, Any]]]) -> dict[str, LearnerEntry]:
    """Name each model as it was typed, as far as a file name allows."""
    learners: dict[str, LearnerEntry] = {}
    for kind, params in given:
        module, _, own = kind.rpartition(":")
        name = _plain(" ".join([own, *(f"{k} {v}" for k, v in params.items())]), "model")
        if module and not own[:1].isupper():
            name = f"{_plain(module.rpartition('.')[2], 'module')[:15]}__{name}"
        learner = LearnerEntry(kind=kind, params=params)
        if learners.get(name, learner) != learner:
            name = f"{name}_{len(learners) + 1}"
        learners[name] = learner
    return learners


def _plain(text: str, otherwise: str) -> str:
    """A name that the config takes.

    >>> _plain("Ward 3 (2024)", "table"), _plain("2024", "table"), _plain("患者", "table")
    ('Ward_3_2024', 'table_2024', 'table')
    """
    words = re.findall("[A-Za-z0-9]+", text)
    if not words or words[0][0].isdigit():
        words.insert(0, otherwise)
    return "_".join(words)[:36].rstrip("_")
