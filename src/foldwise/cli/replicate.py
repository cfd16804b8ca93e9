"""`foldwise replicate`: run the workflow that ships with the package."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from foldwise.cli import interrupts
from foldwise.cli.arguments import DEFAULT_MODEL, table_options
from foldwise.display.wording import on_command_line

PACKAGE = Path(__file__).parents[1]
DIRECTORY = "foldwise-replication"
# Snakemake would refuse these with its whole usage, or take them for abbreviations of its own.
AUDIT_ONLY = {
    **dict.fromkeys(["--group", "--time", "--weight"], "these experiments draw independent rows"),
    **dict.fromkeys(["--k", "--max-rows", "--max-fits"], "edit the sizes in the run's config"),
    **dict.fromkeys(["--keep", "--prepare", "--no-prepare"], "columns get its default treatment"),
    "--loss": "use --scoring",
    "--quick": "use --smoke",
}


def workflow_root() -> Path:
    """The folder with the Snakefile: inside an installed wheel, else the checkout."""
    shipped = PACKAGE / "replication"
    return shipped if (shipped / "Snakefile").exists() else PACKAGE.parents[1]


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "foldwise replicate",
        usage="%(prog)s [--data FILE --target COLUMN] [options] [snakemake arguments]",
        description="Run the papers' replication or, with --data, their experiments on your own "
        "table. Other arguments go to Snakemake.",
        epilog="example: foldwise replicate --data patients.csv --target outcome --model svm,knn",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--directory",
        "-d",
        metavar="DIR",
        help=f"where the results go (default: {DIRECTORY}, or foldwise-NAME for NAME.csv)",
    )
    parser.add_argument("--smoke", action="store_true", help="run every rule at a small size")
    parser.add_argument(
        "--configfile",
        "--configfiles",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="YAML to merge over the config",
    )
    add = parser.add_argument_group("your own table, read as by the audit").add_argument
    table_options(add)
    add("--pos-label", metavar="CLASS", help="of two classes (default: 1, true, yes or the rarer)")
    add("--independent", action="store_true", help="look for no copies, groups or order")
    return parser


def command(argv: list[str]) -> list[str]:
    """The Snakemake command that the arguments stand for. With --data, this writes its config."""
    own, rest = parser().parse_known_args(argv)
    root = workflow_root()
    configs, directory, quiet = own.configfile, own.directory or DIRECTORY, []
    if own.data is not None:
        directory = _prepare(own, rest)
        configs = [str(Path(directory, "config.yaml")), *configs]
        quiet = ["--quiet", "rules", "host", "reason"]
    elif _given(own, "directory", "smoke", "configfile"):
        raise ValueError("the options for your own table need --data FILE")
    elif own.smoke:
        configs = [str(root / "config" / "smoke.yaml"), *configs]
    return [
        *(sys.executable, "-m", "snakemake", "--cores", "all", *quiet),
        *(["--configfile", *configs] if configs else []),
        *("--snakefile", str(root / "Snakefile"), "--directory", directory),
        *rest,
    ]


def _given(own: argparse.Namespace, *but: str) -> dict[str, Any]:
    """The options that differ from their defaults."""
    defaults = vars(parser().parse_args([]))
    return {k: v for k, v in vars(own).items() if v != defaults[k] and k not in but}


def _prepare(own: argparse.Namespace, rest: list[str]) -> str:
    """Size the studies to the table, say so, and return the run's directory."""
    if own.target is None:
        raise ValueError("--data needs --target COLUMN, the column to predict")
    scorings = ",".join(own.scoring or []).split(",")
    if len(scorings) > 1:
        raise ValueError("--scoring takes one score here: give each its own --directory")
    if own.seed < 0:
        raise ValueError(f"--seed must be 0 or more, not {own.seed}")
    for flag in (argument.partition("=")[0] for argument in rest):
        if flag in AUDIT_ONLY:
            raise ValueError(f"{flag} is for foldwise audit: here, {AUDIT_ONLY[flag]}")
    from foldwise.replication.own_table import TableRequest, prepare  # It is slow to load.

    # A user's model may lie in the working directory.
    sys.path.insert(0, str(Path.cwd()))
    others = "directory", "smoke", "configfile", "data", "models", "scoring", "seed"
    table = {"path": str(Path(own.data).absolute())} | _given(own, *others)
    models = own.models or [(DEFAULT_MODEL, {})]
    request = TableRequest(table, models, scorings[0] or None, own.seed, own.smoke)
    directory = own.directory or f"foldwise-{request.name}{'-smoke' if own.smoke else ''}"
    print(f"Reading {own.data} and timing a few fits ...", file=sys.stderr, flush=True)
    try:
        print(prepare(request, Path(directory)), file=sys.stderr, flush=True)
    except OSError as error:
        raise ValueError(f"cannot write to {directory}: {error.strerror}") from error
    return directory


def main(argv: list[str]) -> int:
    """Become Snakemake, so that signals and the exit code are its own."""
    with interrupts.immediate(), on_command_line():
        arguments = command(argv)
    os.execv(sys.executable, arguments)
