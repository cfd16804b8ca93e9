"""Plain text as LaTeX that compiles with no package."""

import re
import unicodedata

from pylatexenc.latexencode import RULE_REGEX, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

# What LaTeX's default fonts hold: most Latin and Greek letters, punctuation and common symbols.
_PRINTABLE = (
    r"(?![«»ÐÞðþĄąĐđĘęĮįŉŊŋŲų])"
    r"[\n -~\xa0-žΑ-ΡΣ-Ωα-ω–—‘’“”†‡•…‰′‖€ℓ←↑→↓↔⇒⇔∂∈∑−∗√∝∞∧∨∩∪∫∼≈≠≡≤≥≪≫⊂⊆⌈⌉⌊⌋\u2009]"
)


def _script(mark: str, match: re.Match[str]) -> str:
    plain = unicodedata.normalize("NFKC", match[0]).replace("−", "-")
    return rf"\ensuremath{{{{}}{mark}{{{plain}}}}}"


_RULES = {
    "[⁰¹²³⁴-⁹⁺⁻ⁿ]+": lambda match: _script("^", match),
    "[₀-₉₊₋ᵢⱼₖₘₙ]+": lambda match: _script("_", match),
    r"\|": r"\\ensuremath{|}",
    # In text, a small TeX installation has these three only as bitmaps.
    "§": r"\\ensuremath{\\mathsection}",
    "×": r"\\ensuremath{\\times}",
    "·": r"\\ensuremath{\\cdot}",
    "-(?=-)": "-{}",
    f"(?!{_PRINTABLE}).": lambda match: f"(U+{ord(match[0]):04X})",
}
_OWN = UnicodeToLatexConversionRule(RULE_REGEX, [(re.compile(k), v) for k, v in _RULES.items()])
_ENCODER = UnicodeToLatexEncoder(conversion_rules=[_OWN, "defaults"], unknown_char_policy="unihex")


def escaped(text: str) -> str:
    r"""The text as it reads. A character that the default fonts lack is shown by its number.

    >>> print(escaped("95% of β₁ in my_table, 中"))
    95\% of \ensuremath{\beta}\ensuremath{{}_{1}} in my\_table, (U+4E2D)
    """
    return _ENCODER.unicode_to_latex(text)


def escaped_around_formulas(text: str) -> str:
    r"""A label whose parts between dollar signs are formulas already.

    >>> print(escaped_around_formulas(r"5% of $λ_k^2$"))
    5\% of ${\ensuremath{\lambda}}_k^2$
    """
    parts = re.split(r"(?<!\\)\$", text)
    words, formulas = parts[::2], parts[1::2]
    parts[::2] = [escaped(part.replace(r"\$", "$")) for part in words]
    parts[1::2] = [re.sub(r"[^ -~]", lambda m: f"{{{escaped(m[0])}}}", part) for part in formulas]
    return "$".join(parts)


def caption(name: str, title: str, text: str) -> str:
    """The caption and the label `fig:NAME`, for the inside of a figure environment."""
    short, long = escaped(title), escaped(" ".join(text.split()))
    return f"\\caption[{{{short}}}]{{{long}}}\n\\label{{fig:{name}}}\n"
