"""The command line's options."""

import argparse
import ast
from importlib.metadata import version
from typing import Any, NoReturn

from foldwise.catalogue import KINDS

DEFAULT_MODEL = "ridge"

_COLUMNS = {"action": "append", "default": [], "metavar": "COLUMN"}
_EXAMPLES = """examples:
  foldwise audit titanic.csv --target Survived
  foldwise audit titanic.csv --target Survived --model svm --param C=10 --model tree
  foldwise audit rentals.csv --target count --time day --scoring r2 --quick
  foldwise audit visits.xlsx --target outcome --group patient --report audit.html
  foldwise audit titanic.csv --target Survived --model forest --baseline logistic --by Pclass
  foldwise audit scored.csv --target churned --predictions new --baseline old --test-set --gate
  foldwise audit caret.csv --target obs --predictions cat,dog,fox --fold Resample --row rowIndex"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"foldwise: error: {message} (see {self.prog} --help)\n")


class _AddModel(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option: Any = None) -> None:
        namespace.models = [*namespace.models, *((kind.strip(), {}) for kind in values.split(","))]


class _AddParameter(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option: Any = None) -> None:
        name, equals, text = values.partition("=")
        if not equals or not namespace.models:
            parser.error("--param takes NAME=VALUE, after the --model that it belongs to")
        namespace.models[-1][1][name.strip()] = _literal(text.strip())


class _AddMargin(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option: Any = None) -> None:
        try:
            if "=" not in values and not namespace.margin:
                namespace.margin = float(values)
                return
            pairs = (part.split("=") for part in values.split(","))
            namespace.margin = (namespace.margin or {}) | {k.strip(): float(v) for k, v in pairs}
        except (ValueError, TypeError):
            parser.error("--margin takes one number, or SCORE=NUMBER for each --scoring")


def _literal(text: str) -> Any:
    """A Python literal, or else plain text.

    >>> [_literal(text) for text in ("1e-3", "None", "false", "rbf", "(8, 4)")]
    [0.001, None, False, 'rbf', (8, 4)]
    """
    try:
        return ast.literal_eval(text.title() if text in ("true", "false") else text)
    except (ValueError, SyntaxError):
        return text


def _separator(text: str) -> str:
    separator = {"tab": "\t", "\\t": "\t"}.get(text, text)
    if len(separator) != 1:
        raise argparse.ArgumentTypeError("give one character, or 'tab'")
    return separator


def _line(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a line number, counted from 1")
    return int(text)


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="foldwise",
        description="How far can a cross-validation number be from the true risk, and why?",
    )
    top.add_argument("--version", action="version", version=f"foldwise {version('foldwise')}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    audit = commands.add_parser(
        "audit",
        help="audit a model on your own table",
        usage="foldwise audit DATA --target COLUMN [options]",
        description="How good a model is, how sure that is, which k to use, and whether it is "
        "stable.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    commands.add_parser("replicate", help="rebuild the papers' results and figures")
    audit.add_argument("data", metavar="DATA", help="a CSV, TSV, Parquet or Excel file")
    audit.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")
    _model_options(audit.add_argument_group("model").add_argument)
    _prediction_options(audit.add_argument_group("predictions made elsewhere").add_argument)
    _question_options(audit.add_argument_group("further questions").add_argument)
    add = audit.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print one JSON object")
    add("--report", metavar="FILE.html", help="also write a self-contained page with figures")
    _audit_column_options(audit.add_argument_group("columns").add_argument)
    _estimate_options(audit.add_argument_group("estimate").add_argument)
    _file_options(audit.add_argument_group("files that could be read in two ways").add_argument)
    return top


def _model_options(add: Any) -> None:
    models = (
        f"{', '.join(KINDS)}, or your own as module:object; repeat it to compare models "
        f"(default: {DEFAULT_MODEL})"
    )
    add("--model", action=_AddModel, dest="models", default=[], metavar="NAME", help=models)
    add("--param", action=_AddParameter, metavar="NAME=VALUE", help="set on the --model before it")


def _prediction_options(add: Any) -> None:
    add(
        "--predictions",
        **_COLUMNS,
        help="judge this column and fit nothing; repeat it to compare models. It holds values, "
        "labels, probabilities or a marker. With a column for each class, give them as a,b,c",
    )
    add("--test-set", action="store_true", help="they are by a fixed model that never saw the rows")
    add("--fold", metavar="COLUMN", help="they are from cross-validation, with these folds")
    add("--row", metavar="COLUMN", help="with repeats of the folds: the row that a line predicts")


def _question_options(add: Any) -> None:
    add("--baseline", metavar="NAME", help="the model, or --predictions column, that is in use")
    margin = "a loss to --baseline that counts as no worse: a number, or SCORE=NUMBER for each"
    add("--margin", action=_AddMargin, default=0.0, help=margin)
    add("--by", **_COLUMNS, help="the score, and any gain over --baseline, in each segment")
    add("--gate", action="store_true", help="exit with 1 unless the models pass on every --scoring")
    add("--importance", action="store_true", help="what each column adds; refits without each")
    add("--threshold", type=float, metavar="P", help="predict positive from this probability")
    add("--pos-label", metavar="CLASS", help="of two classes (default: 1, true, yes or the rarer)")


def _column_options(add: Any) -> None:
    add("--task", choices=["classification", "regression"], help="default: read from the target")
    add("--drop", **_COLUMNS, help="leave a column out; repeat it, or separate names by commas")
    add("--categorical", **_COLUMNS, help="read a column as labels, whatever it holds")


def _audit_column_options(add: Any) -> None:
    _column_options(add)
    add("--keep", **_COLUMNS, help="use a column that would be dropped or set aside")
    add("--group", metavar="COLUMN", help="rows with one value of it stay in one fold")
    add("--time", metavar="COLUMN", help="test only on rows later than the training rows")
    add("--independent", action="store_true", help="look for no copies, groups or order")
    add("--weight", metavar="COLUMN", help="each row's weight in the scores, not in the fit")
    add(
        "--prepare",
        action=argparse.BooleanOptionalAction,
        help="impute, scale and encode inside each fold (default: yes, unless your own model can "
        "fit the table as it is)",
    )


def _estimate_options(add: Any) -> None:
    add("--loss", help="zero_one, log, brier, squared or absolute (default: zero_one or squared)")
    add(
        "--scoring",
        action="append",
        metavar="NAME",
        help="a scikit-learn scorer, such as roc_auc; repeat it for more, and the first ranks the "
        "models (default: those that suit the task)",
    )
    add("--quick", action="store_true", help="only the estimates and their intervals")
    add("--certify", action="store_true", help="add proved limits (zero_one or brier loss only)")
    add("--k", type=int, help="folds of the estimate (default: 20; fewer for time or a huge table)")
    add("--max-fits", type=int, metavar="N", help="the most fits for a model's estimate; try 15")
    add("--repeats", type=int, default=1, metavar="N", help="shuffles to average (default: 1)")
    add("--gap", type=_literal, metavar="SPAN", help="with --time: leave out, as in 7 or 12h")
    add("--cache", metavar="DIR", help="keep the estimate's fits there, and resume from them")
    add("--level", type=float, default=0.95, help="confidence level (default: 0.95)")
    add("--max-rows", type=int, metavar="N", help="sample a larger table (default: by model)")
    add("--seed", type=int, default=0, help="seeds folds, samples and models (default: 0)")
    add("--jobs", type=int, metavar="N", help="processes for fitting; -1 for all (default: 1)")


def _file_options(add: Any) -> None:
    add("--encoding", default="utf-8-sig", help="such as cp1252 or utf-16 (default: UTF-8)")
    add("--separator", type=_separator, metavar="CHAR", help="default: comma, semicolon, tab or |")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--date-order", choices=["dmy", "mdy"], help="how to read 01/02/2024")
    add("--header-row", type=_line, metavar="LINE", help="the line of the column names, from 1")
    add("--no-header", action="store_true", help="there are no names: call the columns 1, 2, ...")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--missing", action="append", default=[], metavar="TEXT", help="a value that marks a gap")


def table_options(add: Any) -> None:
    """The audit's options that `replicate` shares."""
    add("--data", metavar="FILE", help="a CSV, TSV, Parquet or Excel file")
    add("--target", metavar="COLUMN", help="the column to predict")
    _model_options(add)
    add("--scoring", action="append", metavar="NAME", help="one scikit-learn scorer, such as f1")
    _column_options(add)
    add("--seed", type=int, default=1, help="seeds samples and models (default: 1)")
    _file_options(add)
