"""A run's deals and offers as DataFrames."""

import pandas as pd

from msrlab.analysis.frames import labels, who
from msrlab.exchange.arrays import spans
from msrlab.exchange.tape.columns import Deals
from msrlab.exchange.tape.journal import Journal
from msrlab.scenario.plan import Plan

OFFER_COLUMNS = {
    "time": float,
    "contract": str,
    "proposer": str,
    "fee": float,
    "accepted": bool,
    "size": float,
    "seller_min_fee": float,
    "buyer_max_fee": float,
}


def deals_frame(plan: Plan, deals: Deals) -> pd.DataFrame:
    columns = {"time": deals.time, "source": labels(deals.source, plan.bilateral.sources)}
    for side, accounts in (("buyer", deals.buyer), ("seller", deals.seller)):
        for key, values in who(plan, accounts).items():
            columns[side if key == "agent" else f"{side}_{key}"] = values
    columns["size"] = spans(deals.payoff) if len(deals.time) else deals.time
    payoffs = pd.DataFrame(deals.payoff, columns=[f"payoff_{name}" for name in plan.outcomes.names])
    return pd.concat([pd.DataFrame(columns), payoffs], axis=1)


def offers_frame(journal: Journal) -> pd.DataFrame:
    return pd.DataFrame(journal.rows("offers"), columns=list(OFFER_COLUMNS)).astype(OFFER_COLUMNS)
