"""A fit as a scenario file: the best crowd, and the plausible ones for a study to draw from."""

from collections.abc import Sequence
from typing import Any

from msrlab.fitting.crowd import GROUP
from msrlab.fitting.draws import Draw
from msrlab.scenario.overrides import as_text, in_quotes
from msrlab.scenario.writing import to_toml

DIGITS = 4
DESCRIPTION = "A typical market of the log. Add an attacker and a rule, and study them."
ABOUT_DRAWS = """
# Crowds that the log leaves plausible, in order of the share of a push that each leaves at the
# close. Each block of a study takes one. Other tables, [study] too, can follow this one.
[study.uncertain.push_left]
"""


def scenario_text(title: str, best: Draw, draws: Sequence[Draw]) -> str:
    tables = best.model.tables(best.crowd)
    tables["agents"] = _rounded(tables["agents"])
    text = to_toml({"title": title, "description": DESCRIPTION} | tables) + ABOUT_DRAWS
    text += f"values = {as_text(_rising([draw.push_left for draw in draws]))}\n"
    drawn = [_rounded(draw.model.keys(draw.crowd)) for draw in draws]
    for key in drawn[0]:
        name = in_quotes(f"agents.{GROUP}.{key}")
        text += f"sets.{name} = {as_text([each[key] for each in drawn], key=str)}\n"
    return text


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_rounded, value))
    return float(f"{value:.{DIGITS}g}") if isinstance(value, float) else value


def _rising(shares: list[float]) -> list[float]:
    """A study tells the draws apart by these, so ties are parted in the last place."""
    millionths = [round(shares[0] * 1e6)]
    for share in shares[1:]:
        millionths.append(max(round(share * 1e6), millionths[-1] + 1))
    return [each / 1e6 for each in millionths]
