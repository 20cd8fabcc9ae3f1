"""One market at one time: its latest trades, its positions, and its prices across outcomes."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from msrlab.analysis.accounts import standing
from msrlab.analysis.caps import cap_on_largest_holding
from msrlab.analysis.frames import trades_frame
from msrlab.analysis.history import History
from msrlab.exchange.arrays import Vector
from msrlab.exchange.rules.registry import LIMITS
from msrlab.exchange.tape.columns import as_dict, from_dict
from msrlab.simulation.world import World

MOST_ACROSS = 120  # Outcomes along one axis.


def latest_trades(world: World, history: History, most: int) -> pd.DataFrame:
    """Newest first, with the `outcome` that each bets on or `against`, and its `quote` after."""
    path, bands, tape = history.path, history.listing.bands, world.tape.trades
    made = int(np.searchsorted(path.rows, tape.size[0]))
    places = np.arange(made, max(0, made - most), -1)
    picked = from_dict(
        tape, {k: column[path.rows[places - 1]] for k, column in as_dict(tape).items()}
    )
    shares = picked.shares[:, : len(bands)]
    # It is about whichever outcome stands farthest from the rest. Of two, that is the one bought.
    middle, size = np.median(shares, axis=1), np.ptp(shares, axis=1)
    against = (middle - shares.min(axis=1) > (0.5 + 1e-9) * size) & (len(bands) > 2)
    band = np.where(against, shares.argmin(axis=1), shares.argmax(axis=1))
    if not history.venue.quotes_every_band:
        band = np.full_like(band, history.quoted[0])
        against = shares[:, history.quoted[0]] < shares.max(axis=1)
    if not history.venue.has_maker:  # A fill is two rows, and the second moves the quote.
        places += places % 2
    return trades_frame(world.plan, picked).assign(
        outcome=[bands[k] for k in band],
        against=against,
        quote=np.exp(path.log_quote[places, band]),
    )


def trades_so_far(world: World, history: History) -> int:
    """A fill at a book is one trade, though it has a row for each side."""
    rows = int(np.searchsorted(history.path.rows, world.tape.trades.size[0]))
    return rows if history.venue.has_maker else rows // 2


def positions(world: World, market: int) -> pd.DataFrame:
    """One row for each group in the market, the largest position first.

    `position_limit` is that of the account with that position, after any exemption.
    """
    stands, groups = standing(world), world.plan.groups
    held, sets = world.exchange.ledger.shares, np.arange(stands.bound_counts.shape[1])
    held = held[:, world.operator.columns[market]]
    largest = (g.accounts.start + held[g.accounts].argmax() // held.shape[1] for g in groups)
    frame = pd.DataFrame(
        {
            "agent": [group.name for group in groups],
            "position": stands.position[:, market],
            "position_limit": [cap_on_largest_holding(world.exchange, a, market) for a in largest],
            "accounts": stands.bound_counts.sum(axis=1),
            "at_a_limit": stands.bound_counts[:, 1:].sum(axis=1),
            "limits_reached": [
                ", ".join(rule for rule, bit in LIMITS.items() if counts[sets & bit > 0].any())
                for counts in stands.bound_counts
            ],
        }
    )
    here = frame[world.traders.visits[:, market]]
    return here.sort_values("position", ascending=False, kind="stable", ignore_index=True)


def across(names: Sequence[str], lines: Mapping[str, Vector], shown: Sequence[int]) -> pd.DataFrame:
    """Vectors over outcomes as a long table: `outcome`, `line` and `value`."""
    columns = {
        "outcome": [names[k] for k in shown] * len(lines),
        "line": [line for line in lines for _ in shown],
        "value": np.ravel([values[list(shown)] for values in lines.values()]),
    }
    return pd.DataFrame(columns)
