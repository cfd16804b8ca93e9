"""The real tables, and getting Titanic."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from runs import ROOT, snakemake

from foldwise.simulation.config import Titanic
from foldwise.simulation.datasets import Population, Table
from foldwise.simulation.datasets.real import get_titanic, titanic_features


def test_the_snapshot_has_its_stated_checksum(titanic_path):
    checksum = hashlib.sha256(titanic_path.read_bytes()).hexdigest()
    assert checksum in (titanic_path.parent / "README.md").read_text()


def test_the_features_are_bootwalas(titanic_path):
    table = titanic_features(pd.read_csv(titanic_path))
    assert table.shape == (891, 14)
    assert len(table.drop_duplicates()) == 764
    np.testing.assert_allclose(table["Age"][:3], [0.275, 0.475, 0.325])
    np.testing.assert_allclose(table["Fare"][:3], [0.014151, 0.139136, 0.015469], atol=5e-7)
    assert [table[f"Title_{t}"].sum() for t in (1, 4, 3, 2)] == [666, 180, 40, 5]


def test_a_table_tests_on_other_rows_and_a_population_on_all():
    rows, rng = np.arange(30), np.random.default_rng(0)
    held_out = Table(rows[:, None], rows, "regression").draw(20, 1000, rng)
    assert sorted(held_out.y) == list(rows) and len(held_out.test_rows) == 10
    resampled = Population(rows[:, None], rows, "regression").draw(50, 5, rng)
    assert list(resampled.y[resampled.test_rows]) == list(rows) and resampled.exhaustive


DATA = (ROOT / "data/titanic.csv").read_bytes()
CHECKSUM = hashlib.sha256(DATA).hexdigest()
RESPONSES = {
    "/good": (200, DATA, len(DATA)),
    "/altered": (200, DATA.replace(b"\r\n", b"\n"), len(DATA) - DATA.count(b"\r\n")),
    "/page": (200, b"<html>Sign in</html>", 20),
    "/missing": (404, b"", 0),
    "/cut": (200, DATA[:1000], len(DATA)),
}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/silent":
                over.wait(30)
                return
            status, body, length = RESPONSES[self.path]
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{http.server_port}"
        over.set()
        http.shutdown()


@pytest.mark.parametrize(
    ("path", "timeout", "message"),
    [
        ("/altered", 30, "wrong checksum"),
        ("/page", 30, "wrong checksum.*<html>"),
        ("/missing", 30, "could not download.*404"),
        ("/cut", 30, "could not download.*Connection broken"),
        ("/silent", 0.2, "could not download.*timed out"),
    ],
)
def test_a_bad_download_names_its_cause_and_leaves_no_file(
    server, tmp_path, path, timeout, message
):
    source = Titanic(source="download", url=server + path, sha256=CHECKSUM, timeout=timeout)
    with pytest.raises((OSError, ValueError), match=message):
        get_titanic(source, "", tmp_path / "titanic.csv")
    assert not list(tmp_path.iterdir())


def test_the_rule_downloads(server, tmp_path):
    target = "results/data/titanic.csv"
    snakemake(tmp_path, target, config={"titanic": {"source": "download", "url": f"{server}/good"}})
    assert (tmp_path / target).read_bytes() == DATA
