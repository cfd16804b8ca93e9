"""The one rule that turns checks into verdicts, for both papers."""

import numpy as np
import pandas as pd

from foldwise.display.wording import count
from foldwise.simulation.estimates import LIMIT_ERROR
from foldwise.simulation.tables import estimate_in, read_tables, write_table

# The chance of any false refutation in a whole run. By the union bound it covers this many
# Monte Carlo settings, each of which may rest on ten limits.
FAMILY_ERROR = 0.05
MOST_SETTINGS = round(FAMILY_ERROR / (10 * LIMIT_ERROR))

# Relative and absolute allowance for floating-point rounding.
ROUNDING, SMALLEST = 1e-9, 1e-12
# In standard errors: how far a bound may be exceeded, and the margin of a rate or a contrast.
BOUND_DOUBT, MARGIN = 3.0, 2.0

STATEMENT = ["paper", "section", "statement", "kind", "claim", "assumptions", "origin", "cause"]
SIDES = [side + part for side in ("left", "right") for part in ("", "_stderr", "_low", "_high")]
BY_CONSTRUCTION = ["identity", "definition"]
OF_REMARKS = ["supported", "mixed", "unsupported"]


def write_verdicts(sources: list[str], checks: str, verdicts: str) -> None:
    """From the files of every study's checks, write the tables of `judge` and of `decide`."""
    rows = read_tables(sources).sort_values("paper", kind="stable")
    write_table(checks, judge(rows))
    write_table(verdicts, decide(rows))


def judge(checks: pd.DataFrame) -> pd.DataFrame:
    """Give every setting its `outcome`: violated, unclear, vacuous or met.

    `left` and `right` are the two sides, each with `_stderr`, `_low` and `_high`, and `trivial` is
    what the left cannot exceed anyway. The `basis` is exact or estimated, and `ratio` is left over
    right. `refutable` says whether any value of the left side could violate the setting. It would
    be violated if its right side were lower by more than `margin` or, for a bound, divided by more
    than `shrink_factor`.

    A remark's contrast is met or violated if it goes one way or the other by two standard errors.
    Rows with no `statement` are a study's material for figures, and are left out.
    """
    table = checks.loc[checks["statement"].notna(), [*STATEMENT, "setting", *SIDES, "trivial"]]
    table = table.astype(dict.fromkeys([*SIDES, "trivial"], float)).reset_index(drop=True)
    table["section"] = table["section"].astype(str).str.removesuffix(".0")
    is_exact = (table["left_low"] == table["left_high"]) & (
        table["right_low"] == table["right_high"]
    )
    is_bound = ~table["kind"].isin(["rate", "remark"])
    rounding = SMALLEST + ROUNDING * table["left"].abs()
    noise = np.hypot(table["left_stderr"], table["right_stderr"])
    allowed = rounding + noise * np.where(is_bound, BOUND_DOUBT, -MARGIN)
    within_budget = (~is_exact).sum() <= MOST_SETTINGS
    surely_left = (table["left_low"] - rounding).where(is_exact | within_budget, -np.inf)
    violated = surely_left > table["right_high"]
    excess, is_remark = table["left"] - table["right"], table["kind"] == "remark"
    violated = violated.mask(is_remark, excess > MARGIN * noise + rounding)
    met = (excess <= allowed).mask(is_remark, excess < -MARGIN * noise - rounding)
    table["basis"] = np.where(is_exact, "exact", "estimated")
    table["ratio"] = (table["left"] / table["right"]).where(is_bound & (table["left"] > SMALLEST))
    table["outcome"] = np.select(
        [violated, ~met, table["right"] >= table["trivial"]],
        ["violated", "unclear", "vacuous"],
        "met",
    )
    table["refutable"] = (surely_left > -np.inf) & (table["right_high"] < table["trivial"])
    table["margin"] = table["right_high"] - surely_left
    table["shrink_factor"] = (table["right_high"] / surely_left).where(is_bound & (surely_left > 0))
    return table


def decide(checks: pd.DataFrame) -> pd.DataFrame:
    """One row per statement, by paper and section, with its `verdict` and a sentence of `evidence`.

    A statement is refuted if a setting violates it; else undecided if a setting is unclear; else
    vacuous if no setting is below the trivial bound; else it holds. A remark is instead
    supported if every setting is met, unsupported if none is, and else mixed.

    Of its `settings`, the table counts the `violations`, the `non_vacuous` and the `refutable`.
    `tightness` is the largest ratio among those that decide the verdict. `origin` and `cause` are
    those of `Statement`.
    """
    verdicts = []
    for _, rows in judge(checks).groupby(["paper", "statement"], sort=False):
        first, verdict = rows.iloc[0], _verdict(rows)
        power = rows[["shrink_factor", "margin"]].min()
        verdicts.append(
            {
                **first[["paper", "statement"]],
                "verdict": verdict,
                "evidence": _evidence(verdict, rows),
                "tightness": _deciding(verdict, rows)["ratio"].max(),
                "settings": len(rows),
                "violations": (rows["outcome"] == "violated").sum(),
                **first[["section", "kind", "claim", "assumptions", "origin"]],
                "cause": first["cause"] if verdict == "refuted" else None,
                "non_vacuous": (rows["outcome"] != "vacuous").sum(),
                "refutable": rows["refutable"].sum(),
                **(power if verdict == "holds" else power * np.nan),
            }
        )
    order = ["paper", "section", "statement"]
    return pd.DataFrame(verdicts).sort_values(order, key=_numerically, ignore_index=True)


def _verdict(rows: pd.DataFrame) -> str:
    outcomes = set(rows["outcome"])
    if rows["kind"].iloc[0] == "remark" and rows["left"].notna().any():
        if "met" not in outcomes:
            return "unsupported"
        return "supported" if outcomes == {"met"} else "mixed"
    if "violated" in outcomes:
        return "refuted"
    if "unclear" in outcomes:
        return "undecided"
    return "holds" if "met" in outcomes else "vacuous"


def _numerically(labels: pd.Series) -> pd.Series:
    return labels.str.replace(r"\d+", lambda digits: digits[0].zfill(4), regex=True)


def _deciding(verdict: str, rows: pd.DataFrame) -> pd.DataFrame:
    outcome = {"refuted": "violated", "undecided": "unclear", "holds": "met"}.get(verdict, verdict)
    return rows[rows["outcome"] == outcome]


def _evidence(verdict: str, rows: pd.DataFrame) -> str:
    if verdict in OF_REMARKS:
        return _contrasts(rows)
    deciding = _deciding(verdict, rows)
    ranked = deciding.assign(
        proof=(deciding["basis"] == "exact") & (verdict == "refuted"),
        excess=deciding["left"] - deciding["right"],
    ).sort_values(["proof", "ratio", "excess"], ascending=False, kind="stable")
    worst = ranked.iloc[0]
    share = _share(len(deciding), len(rows))
    opening = {
        "refuted": f"Violated in {share}. Worst",
        "undecided": f"Neither met nor violated with confidence in {share}. Worst",
        "vacuous": f"Not below the trivial bound in {share}. Closest",
        "holds": f"Met in {share}{', vacuous in the rest' * (len(deciding) < len(rows))}. Closest",
    }[verdict]
    basis = " (exact)" if worst["basis"] == "exact" else ""
    sides = f"{estimate_in(worst, 'left')} against {estimate_in(worst, 'right')}"
    power = f" {_power(rows)}" if verdict == "holds" else ""
    return f"{opening}: {sides}{basis}, for {worst['setting']}.{power}"


def _contrasts(rows: pd.DataFrame) -> str:
    met, violated = ((rows["outcome"] == outcome).sum() for outcome in ("met", "violated"))
    worst = rows.loc[(rows["left"] - rows["right"]).fillna(-np.inf).idxmax()]
    return (
        f"Borne out in {_share(met, len(rows))}, and contradicted in {violated or 'none'}. Least "
        f"favourable: {estimate_in(worst, 'left')} against {estimate_in(worst, 'right')}, for "
        f"{worst['setting']}."
    )


def _share(part: int, whole: int) -> str:
    if part == whole:
        return "the one setting" if whole == 1 else f"all {whole} settings"
    return f"{part or 'none'} of {count(whole, 'setting')}"


def _power(rows: pd.DataFrame) -> str:
    """How wrong a statement that holds would have to be for these checks to refute it."""
    kind = rows["kind"].iloc[0]
    if kind in BY_CONSTRUCTION:
        return f"It is true by construction ({kind}), so the check tests only our code."
    if not rows["refutable"].any():
        return "No setting could have refuted it."
    factor, margin = rows["shrink_factor"].min(), rows["margin"].min()
    if factor < 1.01:
        change = "Lowering the bound by 1%"
    elif np.isnan(factor) and margin < ROUNDING:
        change = "Any lower right side"
    elif np.isfinite(factor):
        change = f"Dividing the bound by more than {factor:.3g}"
    else:
        change = f"Lowering the right side by more than {margin:.2g}"
    powerless = ((rows["outcome"] == "met") & ~rows["refutable"]).sum()
    caveat = f"; in {powerless} of the settings met, the limits are too wide to refute anything"
    return f"{change} would refute it{caveat if powerless else ''}."
