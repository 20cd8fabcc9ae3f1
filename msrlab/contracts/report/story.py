"""What was agreed and what became of it, in sentences, for the terminal and the dashboard."""

from collections.abc import Iterator, Sequence
from typing import Any

from msrlab.report.text import amount, counted

FORMS = {"swap": "A swap", "option": "An option", "note": "A funded note"}
RULES = {
    "log": "for each doubling of its probability against {seller}'s",
    "brier": "for each unit by which its Brier score beats {seller}'s",
    "ranked": "for each unit by which its ranked probability score beats {seller}'s",
    "ratio": "times p/q - 1, where p is its probability and q is {seller}'s",
    "hellinger": "times 1 - √(q/p), where p is its probability and q is {seller}'s",
    "transport": "for each unit of distance toward its forecast and away from {seller}'s",
}
MANNERS = {
    "stated": "{name} declares a stated forecast.",
    "best": "{name} declares what it expects to pay best.",
    "raw quote": "{name}'s forecast is a market's quote, as it stands.",
    "corrected quote": "{name}'s forecast is a market's quote, corrected for hedging.",
}
SHORTFALLS = {
    "cash": "{name} must lock {needs}, and has {has} of cash free",
    "loss_limit": "{name} must lock {needs}, and its loss limit leaves {has}",
    "position_limit": "{name}'s deals would come to a position of {needs}, and its limit leaves "
    "{has}",
    "own_limit": "{name}'s deals would come to a position of {needs}, and its own limit leaves "
    "{has}",
    "mandate": "the mandate of {name} bars this form of contract",
    "no_surplus": "no fee would leave both better off",
}


def terms_in_words(contract: dict[str, Any]) -> Iterator[str]:
    buyer = contract["buyer"]
    rule = RULES[contract["rule"]].format(seller=contract["seller"])
    yield f"{FORMS[contract['form']]}: {buyer} receives {amount(contract['unit'])} {rule}."
    if contract["cap"] != "inf":
        each = " at each stage" if contract.get("stages") else ""
        yield f"The cap is {amount(contract['cap'])} either way{each}."
    if contract["floor"]:
        yield f"No band may be given less than {contract['floor']:g}."
    if contract["form"] == "option":
        yield f"It pays only what exceeds {amount(contract['strike'])}; the fee is the premium."
    if contract["principal"]:
        yield f"{buyer} puts up {amount(contract['principal'])}, and can lose no more of it."
    for side, manner in contract["declares"].items():
        if manner in MANNERS:
            yield MANNERS[manner].format(name=contract[side])
    if contract["definition"]:
        yield f"Definition: {' '.join(contract['definition'].split())}"


def story(contract: dict[str, Any]) -> list[list[str]]:
    """Paragraphs on the amendments, the bargaining and the settlement."""
    paragraphs = [[_amendment(row)] for row in contract["amendments"]]
    paragraphs += [list(_bargaining(contract)), list(_settlement(contract))]
    return [sentences for sentences in paragraphs if sentences]


def why_no_deal(obstacle: dict[str, Any], parties: Sequence[str]) -> str:
    name = parties[obstacle["side"] == "seller"]
    figures = {key: amount(obstacle[key]) for key in ("needs", "has")}
    return f"No deal: {SHORTFALLS[obstacle['reason']].format(name=name, **figures)}."


def _amendment(row: dict[str, Any]) -> str:
    effect = "It applies here." if row["applied"] else "It came too late to change this contract."
    return (
        f"Amendment {row['amendment']}, at time {row['time']:g}, changes {row['term']} from "
        f"“{row['old']}” to “{row['new']}”. Reason: {row['reason'].rstrip('.')}. {effect}"
    )


def _bargaining(contract: dict[str, Any]) -> Iterator[str]:
    buyer, seller = contract["buyer"], contract["seller"]
    if contract["size"] != 1:
        yield f"They choose {contract['size']:.4g} times the written size, as shown."
    yield (
        f"{buyer} would pay a fee of at most {amount(contract['buyer_max_fee'])}, and {seller} "
        f"needs at least {amount(contract['seller_min_fee'])}."
    )
    if contract["obstacle"]:
        yield why_no_deal(contract["obstacle"], (buyer, seller))
    elif not contract["agreed"]:
        yield f"After {counted(contract['offers'], 'offer')}, talks go on."
    else:
        yield from _agreement(contract)
    yield from _efficiency(contract["surplus"])


def _agreement(contract: dict[str, Any]) -> Iterator[str]:
    buyer, seller, fee = contract["buyer"], contract["seller"], contract["fee"]
    how = "By Nash bargaining"
    if contract["protocol"] == "alternating":
        how = f"After {counted(contract['offers'], 'offer')}, at time {contract['signed']:g},"
    payer = f" (so {seller} pays it)" if amount(fee).startswith("-") else ""
    yield f"{how} they agree on {amount(fee)}{payer}."
    yield (
        f"{buyer} gains {amount(contract['buyer_max_fee'] - fee)} and locks "
        f"{amount(contract['collateral']['buyer'])} as collateral; {seller} gains "
        f"{amount(fee - contract['seller_min_fee'])} and locks "
        f"{amount(contract['collateral']['seller'])}."
    )


def _efficiency(surplus: dict[str, Any]) -> Iterator[str]:
    on_bands, on_outcomes = surplus["best_on_bands"], surplus["best_on_outcomes"]
    if "inf" in (on_bands, on_outcomes) or amount(on_outcomes) == "0":
        return
    coarse, fine = amount(on_bands), amount(on_outcomes)
    finer = "" if coarse == fine else f", and one on every outcome {fine}"
    yield f"The best claim on these bands would give the two {coarse} in all{finer}."


def _settlement(contract: dict[str, Any]) -> Iterator[str]:
    for row in contract["instalments"]:
        yield (
            f"At time {row['time']:g} the report on {row['stage']} says {row['report']}, and "
            f"{_payment(contract, row['amount'])}."
        )
    if (settled := contract["settlement"]) is None:
        return
    result, band = settled["result"], settled["band"]
    if band is None:
        rest = "the rest of the contract" if contract["instalments"] else "the contract"
        yield f"The result is {result}, so {rest} is void, and its fee with it."
        return
    yield (
        f"The result is {band}."
        if result == "recorded"
        else f"The result is {result}, so the contract falls back on {band}."
    )
    yield f"In all, with the fee, {_payment(contract, settled['paid'])}."


def _payment(contract: dict[str, Any], to_buyer: float) -> str:
    payer, payee = ("seller", "buyer") if to_buyer >= 0 else ("buyer", "seller")
    return f"{contract[payer]} pays {contract[payee]} {amount(abs(to_buyer))}"
