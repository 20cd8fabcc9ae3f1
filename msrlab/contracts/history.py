"""Bilateral business over time, as tidy tables for charts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from msrlab.analysis.explanation import economy
from msrlab.analysis.recording import Recording
from msrlab.contracts.frames import offers_frame
from msrlab.contracts.summary import marginal_prices
from msrlab.scenario.contracts.meetings import MeetingsPlan

MOST_ROUNDS = 21
MOMENTS = 41


def offers_on(run: Recording, contract: str) -> pd.DataFrame:
    offers = offers_frame(run.tape.journal)
    return offers[offers["contract"] == contract]


def rounds_of(run: Recording, contract: str) -> pd.DataFrame:
    """The offers on one contract, then any refusal. Long talks are thinned evenly."""
    offers = offers_on(run, contract)
    refusals = [row for row in run.tape.journal.rows("refusals") if row["contract"] == contract]
    rounds = pd.DataFrame([*offers.to_dict("records"), *refusals], columns=offers.columns)
    # An odd step keeps both sides' offers in view.
    step = (len(rounds) // MOST_ROUNDS) | 1
    return rounds.iloc[(len(rounds) - 1) % step :: step]


def convergence(run: Recording, plan: MeetingsPlan, bands: Sequence[int]) -> pd.DataFrame:
    """The members' lowest and highest marginal prices over time, with the state price."""
    replay, rows = run.replay(), []
    for time in np.linspace(0, run.time, MOMENTS).tolist():
        world = replay.advance(time)
        prices, state_prices = marginal_prices(world, plan), economy(world).state_prices
        # On bands, the prices at which the members agree are not sums of state prices.
        if state_prices is not None and len(state_prices) == len(plan.observation.names):
            prices["state_price"] = plan.observation.total(state_prices)
        rows += [
            {"time": time, "band": plan.observation.names[band]}
            | {key: by_band[band] for key, by_band in prices.items()}
            for band in bands
        ]
    return pd.DataFrame(rows)
