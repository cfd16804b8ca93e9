import re

import pandas as pd
from runs import ROOT

from foldwise.replication.claims import CAUSES, CLAIMS, statements_of
from foldwise.replication.quotes import moved
from foldwise.replication.statement import ABOU_MOUSTAFA, CHENG, Statement
from foldwise.replication.studies.verdicts import findings
from foldwise.replication.verdicts import BY_CONSTRUCTION, decide
from foldwise.simulation.findings import DOUBT, Findings, written

STEPS_OF_PROOFS = ["Lemma 1, Chernoff step", "Theorem 6, first step"]


def stated(paper, label, kind="bound", cause=None):
    return Statement(paper, "5", label, "left", "right", "none", kind, cause=cause)


def test_a_result_counts_once_and_our_readings_and_the_remarks_not_at_all():
    lemma, equation, theorem, sound = (
        stated(ABOU_MOUSTAFA, label, cause="held-out noise dropped")
        for label in ("Lemma 2", "Equation 10", "Theorem 4", "Lemma 6")
    )
    quoted = stated(CHENG, "Theorem 9a", cause="pointwise stability not enough")
    remark = stated(CHENG, "Section 5: trees grow", "remark")
    false = [lemma, equation, theorem, sound.reading("ours"), quoted, quoted.reading("x"), remark]
    true = [sound, theorem.repair(), stated(CHENG, "Theorem 9b")]
    true += [stated(CHENG, "Theorem 1", "identity")]
    rows = [s.check(2, 1, n=1) for s in false] + [s.check(1, 2, n=1) for s in true]
    rows += [sound.check(0.5, 3, trivial=1, n=n) for n in (2, 3)]
    found = findings(decide(pd.DataFrame(rows)))
    values = {name: headline.value for name, headline in found.headlines.items()}
    assert values["theorems_refuted"] == "Lemma 2; Theorem 4"
    assert values["cheng_refuted"] == "Theorem 9"
    first = [values[f"abou_moustafa_{key}"] for key in ("own_refuted", "holding", "errors")]
    second = [values[f"cheng_{key}"] for key in ("quoted_refuted", "holding", "errors")]
    assert (first, second) == ([2, 1, 1], [1, 0, 0])
    claims = found.passages["verdicts_claims"]
    assert "rows are noisy. Our corrected form holds." in claims
    assert "**Holds.** It says nothing in 2 of 3 settings." in claims
    assert re.search(r"\| trees grow .*Unsupported", found.passages["verdicts_remarks"])
    assert DOUBT in found.passages["verdicts_summary"]


def test_every_statement_of_the_papers_belongs_to_one_result():
    table = pd.read_csv(ROOT / "figures/verdicts.csv").query("origin == 'paper'")
    counted = []
    for (paper, _), claims in CLAIMS.items():
        for claim in claims:
            own = statements_of(claim, table[table["paper"] == paper])
            assert len(own), claim
            counted += list(own.index)
    assert len(counted) == len(set(counted))
    rest = table.drop(counted)
    assert (
        list(rest[~rest["kind"].isin(["remark", *BY_CONSTRUCTION])]["statement"]) == STEPS_OF_PROOFS
    )
    assert set(table["cause"].dropna()) == set(CAUSES)


def test_a_sentence_that_has_stopped_being_true_fails_the_check_of_results():
    passages = {name: written("It is so.", holds=name == "sound") for name in ("sound", "stale")}
    assert moved(Findings({}), Findings(passages)) == ["stale: no longer true"]


def test_every_committed_sentence_is_borne_out():
    patterns = ["docs/findings/*.json", "figures/*.txt", "docs/validation/*.txt"]
    files = [file for pattern in patterns for file in ROOT.glob(pattern)]
    assert files and [file.name for file in files if DOUBT in file.read_text("utf-8")] == []
