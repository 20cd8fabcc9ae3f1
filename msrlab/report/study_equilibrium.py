"""What the parties of `[study.adapt]` chose, and what that does to the verdict, in words."""

from collections.abc import Iterator
from typing import Any

from msrlab.report.study_numbers import Summary, cells_named, column, mean, setting

LAPS_SHOWN = 6
SMALL, LOOSE = 0.01, 0.5  # Of a member's gain.


def without_adapting(summary: Summary) -> str:
    return "only the attacker adapts" if summary["search"] else "nobody adapts"


def choice_rows(summary: Summary) -> Iterator[list[str]]:
    """For each cell and party: its settings, how many take part, and its regret."""
    for cell in summary["cells"]:
        for name, party in cell["adapt"].items():
            for at, action in enumerate(party["mixture"] or [party]):
                chance = f"{action['chance']:.0%}: " if party["mixture"] else ""
                count = f"{action['taking_part']:,} of {party['members']:,}"
                regret = "" if at else _regret(party)
                yield [cell["label"], name, chance + _settings(name, action), count, regret]


def choice_notes(summary: Summary) -> Iterator[str]:
    yield (
        "Regret is what one member gains by the best change that it was found to have alone, "
        "measured on fresh seeds."
    )
    loose = set()
    for cell in summary["cells"]:
        found, where = cell["equilibrium"], f" in {cell['label']}" * (len(summary["cells"]) > 1)
        if found["circle"]:
            ending = (
                "The runs draw from the mixture shown."
                if found["state"] == "mixed"
                else "No equilibrium was found: the runs use the settings with the least regret."
            )
            circle = _circle(found["circle"])
            yield f"Best replies go round in a circle{where}: {circle}. {ending}"
        for name in _discontented(summary, cell):
            party = cell["adapt"][name]
            who = name if party["members"] == 1 else f"One of {name}"
            better = _settings(name, party["better"])
            yield f"{who} would still gain{where} by changing to: {better}."
        for name, party in cell["adapt"].items():
            width = float(party["regret_high"] or 0) - float(party["regret_low"] or 0)
            if width > LOOSE * _gain_of_one(summary, cell, name) > 0:
                loose.add(name)
    if loose:
        yield (
            f"Beside its gain, the regret of {' and '.join(sorted(loose))} is unsure, and so are "
            "its settings: raise its replications."
        )
    yield from _on_bounds(summary)


def comparison(summary: Summary) -> Iterator[str]:
    """The verdict beside the one without `[study.adapt]`."""
    if not (plain := summary.get("attacker_only")):
        return
    cells, when = summary["cells"], without_adapting(summary)
    if plain["verdict"] and summary["verdict"]:
        before, lead = cells[plain["choice"]]["label"], plain["verdict"]["lead"]
        by = f", by {column('objective', [lead])[0]}" if lead else ""
        if summary["choice"] in (plain["choice"], *plain["verdict"]["tied"]):
            yield f"If {when}, the choice is the same."
        else:
            unsure = (
                plain["choice"] in summary["verdict"]["within_chance"] + summary["verdict"]["tied"]
                or summary["choice"] in plain["verdict"]["within_chance"]
            )
            yield f"If {when}, the choice is {before}{by}: " + (
                "the difference may be chance."
                if unsure
                else "honest traders' replies change the best rule."
            )
    doubtful = [
        at
        for at, cell in enumerate(cells)
        if cell["equilibrium"]["state"] == "unsettled" or any(_discontented(summary, cell))
    ]
    if doubtful:
        yield f"Somebody would still change in {cells_named(summary, doubtful)}: see the regrets."


def assumptions(summary: Summary) -> Iterator[str]:
    for name, party in summary.get("adapt", {}).items():
        ranges = [f"{key} from {e['low']:g} to {e['high']:g}" for key, e in party["ranges"].items()]
        choose = f", or choose {', '.join(ranges)}" if ranges else ""
        yield f"In each cell any member of {name} may stay out{choose}, for its own gain."
    if summary.get("adapt"):
        yield (
            "Members choose before they know what is drawn for them, and those who take part "
            "choose alike. Replies start from the scenario as written: other equilibria may exist."
        )


def _discontented(summary: Summary, cell: dict[str, Any]) -> Iterator[str]:
    """Those whose regret is clearly more than a trifle."""
    for name, party in cell["adapt"].items():
        each = _gain_of_one(summary, cell, name)
        if party["better"] and float(party["regret_low"] or 0) > SMALL * each:
            yield name


def _gain_of_one(summary: Summary, cell: dict[str, Any], name: str) -> float:
    gain = mean(cell, f"gain.{name}" if name in summary["adapt"] else "attacker_gain")
    return abs(gain or 0.0) / max(int(cell["adapt"][name]["taking_part"]), 1)


def _on_bounds(summary: Summary) -> Iterator[str]:
    for name, party in summary["adapt"].items():
        for key, ends in party["ranges"].items():
            held = [
                at
                for at, cell in enumerate(summary["cells"])
                if cell["adapt"][name]["settings"][key] == ends["high"] > ends["low"]
            ]
            if held and key.rpartition(".")[2] in ("rate", "own_limit", "size"):
                yield (
                    f"{name} chose the highest {_short(name, key)} allowed ({ends['high']:g}) in: "
                    f"{cells_named(summary, held)}. Widen the range if it could go further."
                )


def _circle(laps: list[dict[str, Any]]) -> str:
    moves = [
        f"{name} {_settings(name, action)}"
        + (f" ({action['taking_part']:,} take part)" if _recounted(action, before[name]) else "")
        for before, lap in zip([laps[-1], *laps], laps, strict=False)
        for name, action in lap.items()
        if action != before[name]
    ]
    return ", then ".join(moves[:LAPS_SHOWN]) + ", and so on"


def _recounted(action: dict[str, Any], before: dict[str, Any]) -> bool:
    return bool(1 < action["taking_part"] != before["taking_part"])


def _settings(name: str, action: dict[str, Any]) -> str:
    if not action["taking_part"]:
        return "stays out"
    each = (f"{_short(name, key)} {setting(value)}" for key, value in action["settings"].items())
    return ", ".join(each) or "takes part"


def _short(name: str, key: str) -> str:
    return key.removeprefix(f"agents.{name}.")


def _regret(party: dict[str, Any]) -> str:
    if party["regret"] is None:
        return "n/a"
    middle, low, high = (
        f"{value:,.0f}" if (value := round(float(party[key]), 6)) >= 100 else f"{value:.2g}"
        for key in ("regret", "regret_low", "regret_high")
    )
    return middle if low == high else f"{middle} ({low}–{high})"
