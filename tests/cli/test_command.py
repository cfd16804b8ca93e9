import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from foldwise.catalogue import KINDS, Budget, LearnerKind, make_learner
from foldwise.cli.main import main

N = 40
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.normal(size=(N, 2)).round(4), columns=["a", "b"])
TABLE["price"] = (3 * TABLE["a"] + RNG.normal(size=N)).round(4)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Audit a table in a folder of its own; return the exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def run(*options, table=TABLE, target="price"):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        Path("t.csv").write_text(text, encoding="utf-8")
        try:
            code = main(["audit", "t.csv", "--target", target, *options])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run


def test_raw_titanic(titanic_path, capsys):
    assert main(["audit", str(titanic_path), "--target", "Survived", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    expected = {"n_rows": 891, "task": "classification", "loss": "zero_one", "k": 20, "level": 0.95}
    assert result | expected == result
    assert 0.15 < result["low"] < result["estimate"] < result["high"] < 0.25
    assert result["baseline"] == pytest.approx(342 / 891)
    assert 0 < result["beta"] < 0.1
    assert set(result["dropped"]) == {"PassengerId", "Name", "Ticket", "Cabin"}


def test_the_lines_hold_the_figures_of_the_json(run):
    result, text = json.loads(run("--json")[1]), run()[1]
    labels = [
        [line.split()[0] for line in block.splitlines() if line[0] != " "]
        for block in text.split("\n\n")
    ]
    assert labels[0] == ["Estimate", "Constant", "Scores", "Next"]
    assert (labels[1], labels[2][0]) == (["Warnings"], "Data")
    assert "{estimate:.2f} (95% interval {low:.2f} to {high:.2f})".format(**result) in " ".join(
        text.split()
    )


def test_scores_weights_and_time_give_what_the_library_gives(run):
    table = TABLE.assign(day=np.arange(N)[::-1], w=np.arange(N) % 3 + 1)
    options = "--json --time day --weight w --scoring r2 --scoring neg_mean_absolute_error"
    result = json.loads(run(*options.split(), table=table)[1])
    expected = fw.risk_interval(
        make_pipeline(StandardScaler(), Ridge()),
        table[["a", "b"]],
        table["price"],
        scoring=["r2", "neg_mean_absolute_error"],
        time=table["day"],
        sample_weight=table["w"],
    )
    assert (result["columns"], list(result["scores"])) == (["a", "b"], list(expected))
    for name, interval in expected.items():
        ends = {end: getattr(interval, end) for end in ("estimate", "low", "high")}
        assert result["scores"][name] == pytest.approx(ends)


def test_a_certificate_is_that_of_the_library(run):
    table = TABLE.assign(price=TABLE["price"] > 0)
    result = json.loads(run("--json", "--quick", "--certify", table=table)[1])
    model = make_pipeline(StandardScaler(), make_learner("ridge", "classification"))
    proved = fw.certify(model, table[["a", "b"]], table["price"])
    assert (result["certificate"]["low"], result["certificate"]["high"]) == (
        proved.low,
        proved.high,
    )


def test_a_messy_file_gives_the_result_of_the_clean_one(run):
    messy = TABLE.add_suffix(" ").to_csv(index=False, sep=";", decimal=",", lineterminator="\n\n")
    assert run("--json", table="\ufeffPrices, 2024\n" + messy) == run("--json")


def test_parameters_belong_to_the_model_before_them(run):
    options = "--model ridge --param alpha=1e1 --model ridge --json --seed 4 --k 5"
    result = json.loads(run(*options.split())[1])
    assert [model["model"] for model in result["models"]] == ["ridge(alpha=10.0)", "ridge"]
    for model, alpha in zip(result["models"], (10, 1), strict=True):
        pipeline = make_pipeline(StandardScaler(), Ridge(alpha))
        expected = fw.cross_validate(
            pipeline, TABLE[["a", "b"]], TABLE["price"], cv=5, random_state=4
        )
        assert model["estimate"] == pytest.approx(expected.estimate)
    assert len(result["differences"]) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_every_named_model_agrees_with_scikit_learn(run, kind):
    small = {"forest": {"n_estimators": 3}, "boosting": {"max_iter": 3, "min_samples_leaf": 2}}
    params, y = small.get(kind, {}), np.where(TABLE["price"] > 0, "high", "low")
    options = [f"--param={name}={value}" for name, value in params.items()]
    out = run("--model", kind, *options, "--k=3", "--quick", "--json", table=TABLE.assign(price=y))[
        1
    ]
    model = make_pipeline(StandardScaler(), make_learner(kind, "classification", params))
    assert (
        json.loads(out)["estimate"] == fw.cross_validate(model, TABLE[["a", "b"]], y, cv=3).estimate
    )


def test_an_own_model_that_is_no_estimator_gets_a_message(run):
    Path("duck_model.py").write_text(
        "class Duck:\n    fit = predict = print\n    def get_params(self, deep=True): return {}\n"
    )
    code, _, err = run("--model", "duck_model:Duck")
    assert code == 2 and "BaseEstimator" in err


def test_an_own_model_that_prints_leaves_the_json_clean(run):
    Path("chatty_model.py").write_text(
        "from sklearn.linear_model import Ridge\nprint('loading')\nmodel = Ridge(alpha=7)\n"
    )
    _, out, err = run("--model", "chatty_model:model", "--json")
    expected = fw.risk_interval(Ridge(alpha=7), TABLE[["a", "b"]], TABLE["price"]).estimate
    assert (json.loads(out)["estimate"], err) == (pytest.approx(expected), "loading\n")


def test_flags_override_the_task_and_the_columns(run):
    table = TABLE.assign(price=np.arange(N) % 4, id=range(N), c=TABLE["b"])
    guessed = json.loads(run("--json", table=table)[1])
    assert (guessed["task"], guessed["columns"]) == ("classification", ["a", "b", "c"])
    options = "--json --task regression --drop b,c --keep id"
    told = json.loads(run(*options.split(), table=table)[1])
    assert (told["task"], told["columns"]) == ("regression", ["a", "id"])


@pytest.mark.parametrize(
    ("options", "changes", "cause"),
    [
        ("", {"target": "prcie"}, "did you mean 'price'?"),
        ("", {"table": ""}, "the file is empty"),
        ("", {"table": TABLE.assign(price="x")}, "a single class, 'x'"),
        ("", {"table": TABLE.head(4)}, "too few rows: 4 rows"),
        ("", {"table": TABLE.assign(price=np.nan)}, "too few rows: 0 rows"),
        ("", {"table": TABLE.assign(b=[1, -np.inf] * 20)}, "column 'b' is infinite in row 2"),
        ("--task classification", {}, "40 classes in 40 rows"),
        ("--model svm --param C=-1", {}, "svm(C=-1) failed to fit"),
        ("--model svm --param c=1", {}, "Invalid parameter 'c'"),
        ("--model svm", {"table": TABLE.assign(price=[*"x" * 39, "y"])}, "'y' has only 1 row"),
        ("--loss log", {"table": TABLE.assign(price=[*"xy" * 20])}, "ridge gives no probabilities"),
        ("--threshold 0.3", {"table": TABLE.assign(price=[*"xy" * 20])}, "such as logistic"),
        ("--margin 0.1 --margin r2=1", {}, "SCORE=NUMBER"),
        ("--model logistic", {}, "cannot do regression"),
        ("--model no_such_module:model", {}, "cannot load model"),
        ("--model json:dumps", {}, "cannot load model"),
        ("--param C=1", {}, "after the --model"),
        ("--group bb", {}, "did you mean 'b'?"),
        ("--drop price", {}, "the target 'price' cannot"),
        ("--drop a,b", {}, "no column is left"),
        ("--encoding klingon", {}, "unknown encoding"),
        ("--certify", {}, "needs a bounded loss"),
        ("--scoring roc_auc", {}, "needs a classifier"),
        ("--weight a", {}, "the weight 'a' is '-0.5357' in row 3"),
        ("--k 50", {}, "40 rows"),
        ("--seed -1", {}, "must be between 0"),
        ("--report t.csv", {}, "an .html file"),
        ("--report nowhere/r.html", {}, "cannot write"),
    ],
)
def test_bad_input_gets_one_message_and_exit_code_2(run, options, changes, cause):
    code, out, err = run("--json", *options.split(), **changes)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("foldwise: error: ") and cause in err


@pytest.mark.parametrize("name", ["absent.csv", "."])
def test_what_is_no_file(tmp_path, capsys, name):
    assert main(["audit", str(tmp_path / name), "--target", "y"]) == 2
    assert str(tmp_path) in capsys.readouterr().err


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_keeps_markup_as_text(run):
    target, feature = r"$\frac{<b>{{ 7 * 7 }}$", "<script>alert(1)</script>"
    table = TABLE.rename(columns={"price": target, "b": feature})
    table.loc[16, target] = 500
    assert run("--report", "r.html", table=table, target=target)[0] == 0
    page = Page("r.html")
    assert not page.tags & {"script", "b"}
    assert target in page.text and feature in page.text
    assert [link[:14] for link in page.links] == ["data:,", *["data:image/png"] * 3]
    assert "<tbody>\n<tr><td>17</td>" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("notebook", "progress", "shown"),
    [(True, None, True), (False, None, False), (True, False, False), (False, True, True)],
)
def test_one_bar_counts_the_fits_of_all_models(monkeypatch, capsys, notebook, progress, shown):
    monkeypatch.setattr("foldwise.cv.refit.PATIENCE", 0)
    if notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", SimpleNamespace())
    models = [DummyRegressor(), DummyRegressor(strategy="median")]
    fw.audit(models, TABLE[["a"]], TABLE["price"], k=3, progress=progress)
    error = capsys.readouterr().err
    assert "fitting: 0/12" in error if shown else error == ""


def test_a_line_of_the_catalogue_adds_a_learner(run, monkeypatch):
    lasso = LearnerKind(
        "lasso", "sklearn.linear_model", None, "Lasso", Budget(30, stability_fits=9)
    )
    monkeypatch.setitem(KINDS, "lasso", lasso)
    assert "lasso" in run("--help")[1]
    assert json.loads(run("--model=lasso", "--k=3", "--json")[1])["n_rows_used"] == 30


def test_replicate_gets_its_arguments_untouched(monkeypatch):
    stub = SimpleNamespace(main=lambda argv: argv)
    monkeypatch.setitem(sys.modules, "foldwise.cli.replicate", stub)
    assert main(["replicate", "--help", "--", "-n"]) == ["--help", "--", "-n"]


def test_the_help_loads_no_numerical_library():
    script = (
        "import atexit, sys; from foldwise.cli.main import main;"
        "atexit.register(lambda: print('numpy' in sys.modules)); main(['--help'])"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "replicate" in out and out.endswith("False\n")


def test_a_report_name_may_be_as_long_as_the_file_system_allows(run):
    code, _, err = run("--report", "r" * 295 + ".html")
    assert code == 2 and "name too long" in err
    assert run("--report", "r" * 250 + ".html", "--quick")[0] == 0
    assert Path("r" * 250 + ".html").exists()


def test_a_target_in_another_case_is_taken(run):
    assert run("--json", "--quick", target="PRICE")[1] == run("--json", "--quick")[1]


WORKER_MODELS = """
import multiprocessing, os
from sklearn.linear_model import Ridge

class Mine(Ridge):
    pass

class Dying(Ridge):
    def fit(self, X, y):
        if multiprocessing.parent_process():
            os._exit(1)
        return super().fit(X, y)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("model", "code", "said"), [("Mine", 0, ""), ("Dying", 2, "process died")])
def test_workers_import_a_model_from_the_working_directory(tmp_path, model, code, said):
    (tmp_path / "my_models.py").write_text(WORKER_MODELS)
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    start = "import sys; from foldwise.cli.main import main; sys.exit(main())"
    options = ["--target", "price", "--model", f"my_models:{model}", "--jobs", "2", "--quick"]
    command = [sys.executable, "-P", "-c", start, "audit", "t.csv", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == code and said in done.stderr and "Traceback" not in done.stderr
