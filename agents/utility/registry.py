"""What every utility provides. Each function here takes the utility's number first."""

from collections.abc import Callable
from typing import Any

from msrlab.agents.traders import Traders
from msrlab.agents.utility import exponential, log
from msrlab.exchange.compiled.kernel import implements, operation
from msrlab.exchange.compiled.switch import switch
from msrlab.exchange.search.preferences import Preferences, bid, most_loss
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.venues.mixed import Mixed

UTILITIES = (exponential, log)


def _of_any(name: str) -> Callable[..., Any]:
    return switch([getattr(utility, name) for utility in UTILITIES])


certainty_equivalent = _of_any("certainty_equivalent")
mixture = _of_any("mixture")  # That of `new` with the chance `share`, and otherwise `old`.
endowment = _of_any("endowment")  # The wealth that counts, by outcome, before any trade.
gain = _of_any("gain")  # CE(endowment + payoff) - CE(endowment), by its own belief.
marginal_prices = _of_any("marginal_prices")  # In place of a log belief. Returns the tolerance.
prudent_room = _of_any("prudent_room")  # The part of its room that it would ever use.
prefers = _of_any("prefers")  # Whether it would rather have some shares than what they cost.
demand = _of_any("demand")  # How many more shares of one of two bands it wants at a price.
_preferences, _bid, _most_loss = map(_of_any, ("preferences", "bid", "most_loss"))


@operation
def preferences_in(venue: Any, traders: Traders, exchange: Exchange, ticket: Ticket) -> Any:
    """Of the trader that has arrived. Any utility but the exponential needs the search."""
    return exponential.preferences(traders, exchange, ticket)


@implements(preferences_in, Mixed)
def _any_preferences(venue: Any, traders: Traders, exchange: Exchange, ticket: Ticket) -> Any:
    return _preferences(traders.groups[ticket.group].utility, traders, exchange, ticket)


@implements(bid, Preferences)
def _any_bid(trader: Preferences, band: int, shares: float, paid: float) -> Any:
    return _bid(trader.utility, trader, band, shares, paid)


@implements(most_loss, Preferences)
def _any_most_loss(trader: Preferences, band: int) -> Any:
    return _most_loss(trader.utility, trader, band)
