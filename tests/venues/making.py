"""Small scenarios that can run at every venue."""

import msrlab
from msrlab.exchange.venues.registry import VENUES
from tests.making import SendsOrders, scenario

KINDS = list(VENUES)


def at_venue(kind, agents, outcomes=2, market=(), **tables):
    made = scenario(agents, outcomes, **tables)
    made["markets"][0] |= {"kind": kind, **dict(market)}
    return made


def widest(kind):
    return 3 if VENUES[kind].has_maker else 2


def main(run):
    return run.summary["markets"]["main"]


@msrlab.register
class SendsLimitOrders(SendsOrders):
    def decide(self, view):
        order = super().decide(view)
        return msrlab.LimitOrder(*order) if order else msrlab.Cancel()


def poster(*orders, at=0.5, **keys):
    """An agent that sends these limit orders, each (outcome, shares, price), or () to cancel."""
    options = {"orders": [list(order) for order in orders]}
    return {"strategy": "SendsLimitOrders", "times": [at] * len(orders), "options": options, **keys}
