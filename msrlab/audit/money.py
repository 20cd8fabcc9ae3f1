"""Whether the payments and the summary agree with the rebuilt books, and no money is lost."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from msrlab.audit.books import Books
from msrlab.audit.evidence import TOLERANCE, Evidence, differs, first
from msrlab.audit.prices import Prices
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.settlement import DEALS
from msrlab.exchange.venues.registry import VENUES


class Balances(NamedTuple):
    """Net payoffs as the tape gives them."""

    groups: Matrix  # By group and outcome.
    makers: list[Vector]  # By market and band.
    exchange: float
    scale: Vector  # By group: its turnover, fines included.
    profit_fees: Vector  # By outcome. `exchange` leaves them out.


def balances(evidence: Evidence, books: Books, prices: Sequence[Prices]) -> Balances:
    plan, fines = evidence.plan, np.zeros(evidence.plan.accounts)
    for flag in evidence.tape.journal.rows("flags"):
        fines[flag["account"]] += flag["fine"]
    groups = np.zeros((len(plan.groups), len(plan.outcomes)))
    for payoff, group in zip(groups, plan.groups, strict=True):
        own = group.accounts
        for listing, shares, paid in zip(
            plan.listings, _by_market(evidence, books.shares[own]), books.paid[own].T, strict=True
        ):
            payoff += np.append(np.einsum("aj->j", shares), paid.sum())[listing.band_of]
        payoff += books.claims[own].sum(axis=0) - books.paid[own].sum() - fines[own].sum()
    taken = np.zeros_like(groups)
    for listing, owed in zip(plan.listings, _profit_fees(evidence, books), strict=True):
        for row, group in zip(taken, plan.groups if owed.size else (), strict=False):
            row += np.append(owed[group.accounts].sum(axis=0), 0.0)[listing.band_of]
    makers = [p.fills.cost.sum() - np.einsum("tj->j", p.fills.shares) for p in prices]
    scale = np.array([(books.turnover[g.accounts] + fines[g.accounts]).sum() for g in plan.groups])
    collected = float(evidence.tape.trades.fee.sum() + fines.sum())
    return Balances(groups - taken, makers, collected, scale, taken.sum(axis=0))


def _profit_fees(evidence: Evidence, books: Books) -> Iterator[Matrix]:
    """For each market, by account and band; with no rows where there is no such fee."""
    markets = zip(_by_market(evidence, books.shares), books.paid.T, books.profit_fee, strict=True)
    for shares, paid, rates in markets:
        rows = slice(None if rates.any() else 0)
        profit = np.clip(shares[rows] - paid[rows, None], 0, None)
        yield profit * rates[evidence.accounts["group"][rows], None]


def _taken(evidence: Evidence, by_outcome: Any) -> float:
    results = evidence.tape.journal.rows("result")
    return float(by_outcome[results[0]["outcome"]]) if results else 0.0


def wrong_payments(evidence: Evidence, books: Books) -> Iterator[str]:
    plan, journal = evidence.plan, evidence.tape.journal
    results = [plan.outcomes.names[row["outcome"]] for row in journal.rows("result")]
    if results != ([] if evidence.summary["outcome"] is None else [evidence.summary["outcome"]]):
        yield "the tape and the summary name different results"
    # One column for each market, and a last one for deals.
    paid, due = np.zeros((2, plan.accounts, len(plan.listings) + 1))
    if "payments" in journal:
        payments = journal["payments"]
        np.add.at(paid, (payments["account"], payments["market"]), payments["amount"])
    for result in journal.rows("result"):
        for market, shares in enumerate(_by_market(evidence, books.shares)):
            band = plan.listings[market].band_of[result["outcome"]]
            due[:, market] = shares[:, band] if band >= 0 else books.paid[:, market]
        for market, fees in enumerate(_profit_fees(evidence, books)):
            if (band := plan.listings[market].band_of[result["outcome"]]) >= 0:
                due[: len(fees), market] -= fees[:, band]
        due[: len(books.claims), DEALS] = books.claims[:, result["outcome"]]
    wrong = differs(paid, due, np.abs(due) + 1e-3 * books.turnover[:, None])
    for account, market in (divmod(int(cell), due.shape[1]) for cell in first(wrong)):
        got, owed = paid[account, market], due[account, market]
        yield f"account {account} was paid {got:.10g}, and is due {owed:.10g}"


def wrong_summary(
    evidence: Evidence, books: Books, prices: Sequence[Prices], rebuilt: Balances
) -> Iterator[str]:
    plan, summary, whole = evidence.plan, evidence.summary, rebuilt.scale.sum()
    figures: list[tuple[str, Any, Any, float]] = [
        ("fees", summary["fees"], rebuilt.exchange + _taken(evidence, rebuilt.profit_fees), whole),
        ("profit_fees", summary.get("profit_fees", 0.0), rebuilt.profit_fees, whole),
    ]
    for group, payoff, scale in zip(plan.groups, rebuilt.groups, rebuilt.scale, strict=True):
        stated, key = summary["agents"][group.name], f"agents.{group.name}"
        positions = [shares.max() for shares in _by_market(evidence, books.shares[group.accounts])]
        figures += [(f"{key}.payoff", stated["payoff"], payoff, scale)]
        figures += [(f"{key}.position", list(stated["position"].values()), positions, scale)]
    for listing, priced, payoff in zip(plan.listings, prices, rebuilt.makers, strict=True):
        stated, key = summary["markets"][listing.name], f"markets.{listing.name}"
        fills = len(priced.fills.rows) // VENUES[listing.kind].rows_per_fill
        figures += [
            (f"{key}.maker_payoff", stated["maker_payoff"], payoff, whole),
            (f"{key}.quote", stated["quote"], priced.quotes[-1], 1 + priced.doubt / TOLERANCE),
            (f"{key}.trades", stated["trades"], fills, 0.0),
            (f"{key}.loss_bound", stated["loss_bound"], priced.loss_bound, priced.loss_bound),
        ]
    for key, stated, value, scale in figures:
        if differs(stated, value, scale).any():
            yield f"{key} does not follow from the tape"


def lost_money(evidence: Evidence, rebuilt: Balances) -> Iterator[str]:
    plan, summary = evidence.plan, evidence.summary
    total = np.full(len(plan.outcomes), float(summary["fees"]))
    if "profit_fees" in summary:
        total += np.array(summary["profit_fees"], float) - _taken(evidence, summary["profit_fees"])
    for agent in summary["agents"].values():
        total += np.array(agent["payoff"], float)
    total -= np.array(summary.get("fees_refunded", 0.0), float)
    for listing in plan.listings:
        total += np.append(summary["markets"][listing.name]["maker_payoff"], 0.0)[listing.band_of]
    for outcome in first(differs(total, 0.0, rebuilt.scale.sum())):
        yield f"in {plan.outcomes.names[outcome]} the payoffs sum to {total[outcome]:.6g}, not 0"


def past_loss_bounds(
    evidence: Evidence, prices: Sequence[Prices], rebuilt: Balances
) -> Iterator[str]:
    for listing, priced, payoff in zip(evidence.plan.listings, prices, rebuilt.makers, strict=True):
        slack = TOLERANCE * priced.loss_bound + 1e-12 * priced.fills.position.sum()
        if not -payoff.min() <= priced.loss_bound + slack:
            yield f"the maker of {listing.name} can lose {-payoff.min():.10g}, past its bound"


def _by_market(evidence: Evidence, shares: Matrix) -> list[Matrix]:
    ends = np.cumsum([len(listing.bands) for listing in evidence.plan.listings], dtype=int)
    return np.split(shares, ends, axis=1)[:-1]
