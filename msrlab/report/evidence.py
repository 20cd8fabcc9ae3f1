"""Evidence accounts and sceptics, in the terminal."""

import math
from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.table import Table

from msrlab.report.text import add_row, amount, counted, heading, paragraph, table

CHECKPOINTS = 5
UNDEFINED = "Each gave some result a probability of 0, so the account is undefined (see --floor)."
NO_PROOF = "That is evidence against one forecaster, and never proof that the other is right."


def comparison(found: dict[str, Any], ordered_by: str | None) -> Iterator[RenderableType]:
    pairs, order = found["pairs"], _order(ordered_by, found["warm_up"])
    if len(pairs) > 1:
        yield heading(f"{len(pairs)} pairs compared")
        yield _pairs(pairs)
        yield paragraph(*_on_many_pairs(found), order)
        return
    (pair,) = pairs
    questions = counted(pair["questions"], "question")
    yield heading(f"{pair['first']} against {pair['second']}: {questions}")
    yield _running(pair, found["unit"])
    yield ""
    yield _accounts(pair, found["threshold"])
    yield paragraph(*verdict(found, pair), order)


def _pairs(pairs: list[dict[str, Any]]) -> Table:
    grid = table("first", "second", "questions", "paid to first", "named", words=(0, 1, 4))
    for pair in pairs:
        named = "(overlap)" if pair["overlapping"] else pair["better_informed"] or "neither"
        paid = amount(pair["payment"], signed=True)
        add_row(grid, pair["first"], pair["second"], f"{pair['questions']:,}", paid, named)
    return grid


def _on_many_pairs(found: dict[str, Any]) -> Iterator[str]:
    yield "A forecaster is named as the better informed if its account ends at"
    yield f"{found['threshold']:,g} or more, for {_rate(found)}. {NO_PROOF}"
    if any(pair["overlapping"] for pair in found["pairs"]):
        yield "Questions that overlap in time make no valid account."
    if any(pair["bits"] is None for pair in found["pairs"]):
        yield f"n/a: {UNDEFINED}"


def verdict(found: dict[str, Any], pair: dict[str, Any]) -> Iterator[str]:
    if pair["overlapping"]:
        yield _overlap(pair["overlapping"])
        return
    if pair["bits"] is None:
        yield UNDEFINED
    if named := pair["better_informed"]:
        yield f"The likelihood ratio names {named} as the better informed, at {_rate(found)}."
        yield NO_PROOF
        return
    yield f"The likelihood ratio names neither, at {_rate(found)}."
    for name, account in pair["against"].items():
        if account["first_crossing"]:
            yield f"The account against {name} did reach the threshold, and that evidence stands."


def _rate(found: dict[str, Any]) -> str:
    pairs = f" over {found['pairs_counted']:,} pairs" if found["pairs_counted"] > 1 else ""
    return f"an error rate of {100 * found['error_rate']:g}%{pairs}"


def _overlap(count: int) -> str:
    return (
        f"This is not a valid account: {counted(count, 'question')} opened before an earlier one "
        "was settled, so no error rate holds and there is no verdict. Use --where to keep one "
        "series of questions that follow each other."
    )


def _order(ordered_by: str | None, warm_up: int = 0) -> str:
    skipped = f", after a warm-up of {warm_up:,}" if warm_up else ""
    if ordered_by:
        return f"Questions are in order of {ordered_by!r}{skipped}."
    return (
        f"Questions are in the table's order{skipped}. Each must have been settled before the "
        "next was forecast; --time and --resolved check that."
    )


def _running(pair: dict[str, Any], unit: float) -> Table:
    counts, payments = pair["running"]["questions"], pair["running"]["payment"]
    places = sorted(
        {math.ceil(len(counts) * step / CHECKPOINTS) - 1 for step in range(1, CHECKPOINTS + 1)}
    )
    grid = table("After question", *(f"{counts[place]:,}" for place in places))
    label = f"Paid to {pair['first']}, at {unit:,g} a bit"
    add_row(grid, label, *(amount(payments[place], signed=True) for place in places))
    return grid


def _accounts(pair: dict[str, Any], threshold: float) -> Table:
    grid = table(
        "Account against",
        "balance",
        "peak",
        "Ville's bound",
        f"first at {threshold:,g}",
        words=(0, 4),
    )
    for name, account in reversed(pair["against"].items()):
        crossing = account["first_crossing"]
        when = f"question {crossing:,} ({account['crossing_question']})" if crossing else "never"
        add_row(
            grid,
            name,
            balance(account["bits"]),
            balance(account["peak_bits"]),
            _bound(account),
            when,
        )
    return grid


def balance(bits: float | str | None) -> str:
    """2^bits, which may lie far outside the range of a float."""
    if bits is None:
        return "n/a"
    digits = float(bits) * math.log10(2)
    if math.isinf(digits) or -3 < digits < 6:
        return f"{10**digits:,.0f}" if digits >= 3 else f"{10**digits:.3g}"
    power = math.floor(digits + 0.0022)  # So that 9.96 rounds to 1.0 of the next power.
    return f"{10 ** (digits - power):.1f}e{power}"


def _bound(account: dict[str, Any]) -> str:
    return "n/a" if account["ville_bound"] is None else f"{account['ville_bound']:.2g}"


def sceptics(
    subject: str, found: dict[str, Any], ordered_by: str | None
) -> Iterator[RenderableType]:
    yield heading(f"Sceptics against {subject}: {counted(found['rounds'], 'forecast')}")
    yield _capitals(found)
    mixed = found["square_loss"]["mixture"]
    yield paragraph(
        *bias(found),
        f"The square-loss mixture's lowest capital was {mixed['lowest']:z.2f}",
        f"(bound {mixed['lowest_bound']:.2f}), and its largest regret {mixed['regret']:z.2f}",
        f"(bound {mixed['regret_bound']:.2f}).",
        _order(ordered_by),
    )


def _capitals(found: dict[str, Any]) -> Table:
    bits, square = dict(found["tickets"]["bits"]), found["square_loss"]["capital"]
    adaptive = bits.pop("kumon_takemura")
    fraction, shift = max(bits, key=bits.__getitem__), max(square, key=square.get)
    grid = table("market", "sceptic", "starts at", "ends at", words=(0, 1))
    add_row(grid, "tickets", f"{fraction}, the best in hindsight", "1", balance(bits[fraction]))
    add_row(grid, "", "Kumon-Takemura", "1", balance(adaptive))
    add_row(grid, "", "mixture", "1", balance(found["tickets"]["mixture"]["bits"]))
    add_row(grid, "log loss", "Kumon-Takemura", "0", amount(found["log_loss"]["kumon_takemura"]))
    add_row(grid, "square loss", f"{shift}, the best in hindsight", "0", amount(square[shift]))
    add_row(grid, "", "mixture", "0", amount(found["square_loss"]["mixture"]["capital"]))
    return grid


def bias(found: dict[str, Any]) -> Iterator[str]:
    mixture, threshold = found["tickets"]["mixture"], found["threshold"]
    if found["overlapping"]:
        yield _overlap(found["overlapping"])
    elif crossing := mixture["first_crossing"]:
        yield f"The ticket mixture reached {threshold:,g} at forecast {crossing:,},"
        yield f"which is evidence of bias (Ville's bound {_bound(mixture)})."
    else:
        yield f"The ticket mixture never reached {threshold:,g}, so it has no evidence of bias."
    gap = f"Results less forecasts sum to {found['surplus']:+,.1f}"
    if found["envelope"] is None:
        yield f"{gap}."
    else:
        side = "outside" if abs(found["surplus"]) > found["envelope"] else "inside"
        yield f"{gap}, {side} the iterated-logarithm envelope of ±{found['envelope']:,.1f}."
