"""Written sentences that state a result, and the check that the result still bears them out."""

DOUBT = "This run does not bear out what follows, which was written for the default config."


def written(text: str, *, holds: object) -> str:
    """The text, after a warning unless the result that it states `holds` in this run.

    A run with other settings thus still ends in an honest report. The target `check_results`, and a
    test of the committed passages and captions, fail on that warning.

    >>> written("The gap closes.", holds=0.01 < 0.2)
    'The gap closes.'
    """
    return text if holds else f"[{DOUBT}] {text}"
