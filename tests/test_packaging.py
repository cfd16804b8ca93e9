import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile

import pytest
import yaml
from packaging.requirements import Requirement
from runs import ROOT

import foldwise

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_the_conda_environment_has_the_packages_dependencies():
    *conda, pip = yaml.safe_load((ROOT / "envs/foldwise.yaml").read_text())["dependencies"]
    listed = {line.replace("-base", "") for line in conda + pip["pip"]}
    assert listed - {"pip", "python>=3.11,<3.14"} == {
        d for d in PROJECT["dependencies"] if ";" not in d
    }


@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
@pytest.mark.parametrize("machine", ["x86_64", "arm64"])
def test_every_dependency_is_pinned_within_its_range(system, machine):
    def needed(lines):
        platform = {"sys_platform": system, "platform_machine": machine}
        return [r for r in map(Requirement, lines) if not r.marker or r.marker.evaluate(platform)]

    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = {pin.name: str(pin.specifier).removeprefix("==") for pin in needed(lines)}
    for group in [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]:
        for wanted in needed(group):
            assert pins[wanted.name] in wanted.specifier


def test_the_citation_has_the_packages_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == PROJECT["version"]


def test_every_public_name_loads_and_is_in_the_manual():
    manual = (ROOT / "docs/api.md").read_text()
    for name in foldwise.__all__:
        assert getattr(foldwise, name).__name__ == name and re.search(rf"\b{name}\b", manual)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_its_types_and_licence(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert "foldwise/py.typed" in names and any(name.endswith("/LICENSE") for name in names)


@pytest.mark.slow
def test_the_installed_wheel_replicates_and_audits(wheel, tmp_path):
    site = tmp_path / "site"
    install = ["install", "--quiet", "--no-index", "--no-deps", "--target", site, wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)

    def foldwise_command(*arguments):
        done = subprocess.run(
            [site / "bin/foldwise", *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(site)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr[-4000:]
        return done

    (tmp_path / "one.yaml").write_text(
        "studies: {learning_curves: {datasets: [titanic], learners: [ridge]}}"
    )
    target = "figures/cheng_figure_1.pdf"
    done = foldwise_command("replicate", target, "--smoke", "-d", "out", "--configfile", "one.yaml")
    assert (tmp_path / "out" / target).read_bytes().startswith(b"%PDF")
    assert str(ROOT / "data") not in done.stdout + done.stderr

    table = site / "foldwise/replication/data/titanic.csv"
    options = ["--target", "Survived", "--model", "ridge", "--json", "--report", "audit.html"]
    assert json.loads(foldwise_command("audit", table, *options).stdout)["n_rows"] == 891
    assert "<img" in (tmp_path / "audit.html").read_text()
