"""The fixing: the price that a market publishes, and that outside payments may depend on."""

import numpy as np

from msrlab.exchange.operator import Operator
from msrlab.exchange.tape.quotes import quote_path


def fix(operator: Operator, time: float, market: int, averaged_over: float) -> None:
    """Fix at the last quote, or at its time-weighted mean over the last `averaged_over`."""
    if averaged_over > 0:
        path = quote_path(operator.tape.trades, market, operator.listings[market])
        price = path.average(max(0.0, time - averaged_over), time)
    else:
        price = operator.quote(market)
    operator.fixings[market] = price
    bands = np.arange(len(price))
    operator.journal.append("fixings", time=time, market=market, band=bands, price=price)


def close(operator: Operator, time: float, market: int) -> None:
    """Refuse every later order, even one that comes at this same time."""
    operator.exchange.markets.rows["closes"][market] = -np.inf
    operator.cancel_orders(only_in=market)
    operator.journal.append("closes", time=time, market=market)
