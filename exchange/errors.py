"""The one error that means "the input is wrong", as opposed to "the program is"."""

from collections.abc import Iterable
from difflib import get_close_matches

LISTED_CHOICES = 12
OUT_OF_MEMORY = "this needs more memory than the computer has free: make the job smaller"


class InputError(ValueError):
    """Bad input. The message names the file, the key or row, and the fix."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to `word`, or else lists the choices."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    if not by_folded:
        return "There are none to choose from."
    listed = ", ".join(repr(choice) for choice in list(by_folded.values())[:LISTED_CHOICES])
    return f"Choose from {listed}{', ...' if len(by_folded) > LISTED_CHOICES else '.'}"
