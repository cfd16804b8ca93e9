import pandas as pd
from runs import ROOT

from foldwise.replication.statement import ABOU_MOUSTAFA, CHENG, Statement
from foldwise.replication.studies.verdicts import CAUSES, CLAIMS, findings
from foldwise.replication.verdicts import decide


def test_errors_are_counted_by_cause_and_our_readings_not_at_all():
    lemma, theorem, sound = (
        Statement(
            ABOU_MOUSTAFA, "5", label, "left", "right", "none", cause="held-out noise dropped"
        )
        for label in ("Lemma 2", "Theorem 4", "Lemma 6")
    )
    identity = Statement(CHENG, "1", "Theorem 1", "left", "right", "none", "identity")
    quoted = [
        Statement(paper, "1", "Quote", "left", "right", "none", cause="k-NN not uniformly stable")
        for paper in (ABOU_MOUSTAFA, CHENG)
    ]
    false, true = (
        [lemma, theorem, sound.reading("ours"), *quoted],
        [sound, theorem.repair(), identity],
    )
    rows = [s.check(2, 1, n=1) for s in false] + [s.check(1, 2, n=1) for s in true]
    found = findings(decide(pd.DataFrame(rows)))
    counts = {name: headline.value for name, headline in found.headlines.items()}
    assert [counts[f"abou_moustafa_{n}"] for n in ("statements", "holding", "errors")] == [4, 1, 1]
    assert (counts["cheng_statements"], counts["cheng_errors"]) == (1, 0)
    assert "rows are noisy. The corrected form holds." in found.passages["verdicts_claims"]


def test_the_claims_name_every_error_of_the_papers_and_a_figure_that_exists():
    table = pd.read_csv(ROOT / "figures/verdicts.csv").query("origin == 'paper'")
    named = pd.Series(False, table.index)
    for claim in CLAIMS:
        own = table["statement"].str.fullmatch(claim.statements) & (table["paper"] == claim.paper)
        assert own.any() and (ROOT / f"figures/{claim.figure}.png").exists()
        named |= own
    refuted = table[table["verdict"] == "refuted"]
    assert set(refuted["cause"]) == set(CAUSES)
    assert all(CAUSES[cause].blame != "error" for cause in refuted.loc[~named, "cause"])
