"""What a contract's terms and forecasts say, whether or not anyone signed it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from rich.console import RenderableType

from msrlab.exchange.contracts.terms import SIDES
from msrlab.report.text import Tabulated, amount, chance, listed, note, paragraph

MOST_BANDS = 12


def reading_section(contract: dict[str, Any]) -> Iterator[RenderableType]:
    for sentences in reading(contract):
        yield paragraph(*sentences)
    for tabulated in reading_tables(contract):
        yield note("")
        yield from tabulated.rendered()


def reading(contract: dict[str, Any]) -> list[list[str]]:
    """Paragraphs on the disagreement, honesty, stages, a finer record and quoted fees."""
    parts = (_disagreement, _honesty, _stages, _finer_record, _arbitrage)
    return [sentences for part in parts if (sentences := list(part(contract)))]


def shown_bands(contract: dict[str, Any]) -> list[int]:
    """The likeliest bands, with the two that pay most and least."""
    weights, payments = np.sum(list(contract["forecasts"].values()), axis=0), contract["payments"]
    weights[[np.argmin(payments), np.argmax(payments)]] = np.inf
    return sorted(np.argsort(-weights, kind="stable")[:MOST_BANDS].tolist())


def _figure(value: float | str | None) -> str:
    return "n/a" if value is None else f"{float(value):.3g}"


def _disagreement(contract: dict[str, Any]) -> Iterator[str]:
    buyer, seller, apart = contract["buyer"], contract["seller"], contract["divergences"]
    yield (
        f"By their own beliefs and before the fee, {buyer} expects "
        f"{amount(contract['expects']['buyer'])} and {seller} "
        f"{amount(contract['expects']['seller'])}."
    )
    yield (
        f"The declared forecasts diverge by {_figure(apart['buyer'])} bits as {buyer} sees it and "
        f"{_figure(apart['seller'])} as {seller} does: {_figure(apart['jeffreys'])} together "
        f"(Jeffreys). Their Fisher distance is {_figure(apart['fisher_distance'])}."
    )
    if contract["most_for_any_signal"] is not None:
        yield (
            f"No signal can tell {buyer} more than {_figure(contract['entropy'])} bits, or add "
            f"more than {amount(contract['most_for_any_signal'])} to its expected payment."
        )


def _honesty(contract: dict[str, Any]) -> Iterator[str]:
    honesty = contract["honesty"]
    lies = {contract[side]: honesty[side] for side in SIDES if side in honesty}
    if honesty["rewarded"] and all(lie["exact"] for lie in lies.values()):
        yield "The terms reward honesty: no misreport would raise an expected payment."
        return
    if honesty["rewarded"]:
        yield "The terms seem to reward honesty: a search found no misreport that pays."
        return
    yield "The terms do not reward honesty."
    for name, lie in lies.items():
        if lie["gain"]:
            report = listed([chance(probability) for probability in lie["report"]], most=6)
            yield (
                f"{name} would expect {amount(lie['honest_expects'])} from the truth, and "
                f"{amount(lie['best_expects'])} from declaring {report}: lying earns "
                f"{'' if lie['exact'] else 'at least '}{amount(lie['gain'])}."
            )
    if not any(lie["gain"] for lie in lies.values()):
        yield "The rule is not strictly proper, though no misreport was found that pays here."


def _stages(contract: dict[str, Any]) -> Iterator[str]:
    if stages := contract["stages"]:
        verdict = "add up" if stages["add_up"] else "do not add up"
        yield f"The stages {verdict} to what one settlement on the whole record would pay."


def _finer_record(contract: dict[str, Any]) -> Iterator[str]:
    if not (finer := contract["finer_record"]):
        return
    if all(
        finer[side]["within"] is not None and float(finer[side]["within"]) < 1e-12 for side in SIDES
    ):
        yield "A finer record would show no more disagreement: the two agree within each band."
        return
    yield f"A finer record, of {len(finer['bands']):,} bands, would show more of the disagreement."
    for side in SIDES:
        own = finer[side]
        gained = f"For {contract[side]} it adds {_figure(own['within'])} bits"
        if "expects" not in own:
            yield f"{gained}."
            continue
        expects, owes = (" to ".join(map(amount, own[key])) for key in ("expects", "liability"))
        yield f"{gained}, taking the expected payment from {expects} and the liability from {owes}."


def _arbitrage(contract: dict[str, Any]) -> Iterator[str]:
    if (quoted := contract["probability_ranges"]) and not quoted["consistent"]:
        yield "No forecast fits the quoted fees: they allow an arbitrage."


def reading_tables(contract: dict[str, Any]) -> Iterator[Tabulated]:
    if signals := contract["signals"]:
        rows = [
            [
                name,
                _figure(each["bits"]),
                amount(each["value"]),
                amount(each.get("worth")),
                listed(each["garbling_of"]),
            ]
            for name, each in signals.items()
        ]
        buyer = contract["buyer"]
        columns = [
            "Signal",
            "Bits",
            "Rise in expected payment",
            f"Worth to {buyer}",
            "A garbling of",
        ]
        legend = (
            f"Worth is the sure amount that {buyer} would give to hear the signal and then declare "
            "honestly, at the same fee. It allows for risk, so it can be below zero."
        )
        yield Tabulated(columns, rows, legend, words=(0, 4))
    if (quoted := contract["probability_ranges"]) and quoted["consistent"]:
        rows = [
            [contract["bands"][band], *map(chance, quoted["ranges"][band])]
            for band in shown_bands(contract)
        ]
        legend = "The probabilities that fit the quoted fees, if a fee is an expected payment."
        yield Tabulated(["Band", "At least", "At most"], rows, legend)
