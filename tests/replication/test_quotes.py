import pandas as pd

from foldwise.replication.quotes import latex, macros, markdown
from foldwise.simulation.findings import Findings, Headline

VERDICTS = pd.DataFrame(
    {
        "paper": ["cheng-2023"],
        "statement": ["Theorem 9a"],
        "origin": ["paper"],
        "claim": ["V_2q"],
        "verdict": ["refuted"],
        "cause": ["a slip"],
        "evidence": ["|gap| at δ = 5% & my_data"],
    }
)


def test_latex_escapes_its_cells():
    row = r"Theorem 9a & paper & refuted: a slip & Claim: V$_{2q}$. "
    row += r"\ensuremath{|}gap\ensuremath{|} at "
    row += r"\ensuremath{\delta} = 5\% \& my\_data \\ \addlinespace"
    assert row in latex(VERDICTS).splitlines()


def test_markdown_keeps_a_bar_inside_its_cell():
    assert markdown(VERDICTS).splitlines()[-1].replace(r"\|", "").count("|") == 5


def test_a_macro_has_a_name_of_letters_and_a_value_with_its_error(tmp_path):
    headlines = {"theorem_4_rate": Headline(0.4412, 0.03), "my_verdict": Headline("5% & up")}
    (tmp_path / "study.json").write_bytes(Findings({}, headlines).to_json())
    assert macros([tmp_path / "study.json"]).splitlines() == [
        r"\providecommand{\fwTheoremFourRate}{0.44 \ensuremath{\pm} 0.01}",
        r"\providecommand{\fwMyVerdict}{5\% \& up}",
    ]
