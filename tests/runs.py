"""Real Snakemake runs for the tests, each in a directory of its own."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
# Each job starts Python anew, and should not compile the package anew.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}


def command(directory, *arguments, config=None, cores=2, root=ROOT, files=None):
    """Snakemake on the config `files`, or else the smoke config, with `config` merged over them."""
    files = [root / "config/smoke.yaml"] if files is None else list(files)
    if config:
        files.append(directory / "overrides.yaml")
        files[-1].write_text(yaml.safe_dump(config))
    return [
        *(sys.executable, "-m", "snakemake", *arguments),
        *(["--configfile", *files] if files else []),
        *("--snakefile", root / "Snakefile", "--directory", directory, "--cores", str(cores)),
    ]


def snakemake(directory, *arguments, sources=None, check=True, **options):
    """Run it; `sources` is a folder with another copy of the package."""
    done = subprocess.run(
        command(directory, *arguments, **options),
        env=ENVIRONMENT | ({"PYTHONPATH": str(sources)} if sources else {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0 or not check, done.stdout[-4000:]
    return done


def planned(directory, *arguments, **options):
    """The outputs that a run would make."""
    lines = snakemake(directory, *arguments, "--dry-run", **options).stdout
    return {
        path for line in re.findall(r"^ +output: (.*)", lines, re.M) for path in line.split(", ")
    }


def copy_checkout(folder, *others):
    """Copy the workflow, and these other folders of the checkout. Each file gets a new time."""
    for name in ("config", "data", "profiles", "workflow", *others):
        shutil.copytree(ROOT / name, folder / name, copy_function=shutil.copy)
    shutil.copy(ROOT / "Snakefile", folder)
    return folder


def pdflatex(document, directory):
    """Compile in this directory, and leave the PDF beside the document."""
    options = ["-interaction=nonstopmode", "-halt-on-error", "-output-directory", document.parent]
    done = subprocess.run(["pdflatex", *options, document], cwd=directory, capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:].decode(errors="replace")
