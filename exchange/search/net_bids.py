"""What a share is worth to a trader who pays a fee on its profit."""

from msrlab.exchange.compiled.intrinsics import rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.profit_fee import further_fee, profit_in
from msrlab.exchange.rules.room import Room
from msrlab.exchange.search.preferences import Preferences, bid, most_loss
from msrlab.exchange.search.prices import Price


@kernel
def net_bid(trader: Preferences, room: Room, band: int, shares: float, paid: float) -> Price:
    """It jumps down where the band starts to show a profit, so the problem stays concave."""
    kept = 1.0
    if rarely(room.further.profit_fee > 0):
        change = shares - paid
        kept -= room.further.profit_fee * (profit_in(room, band) + change > 0)
        shares -= further_fee(room, band, change)
    exponent, value, slope = bid(trader, band, shares, paid)
    return Price(exponent, kept * value, kept * kept * slope)


@kernel
def most_gross_loss(trader: Preferences, room: Room, band: int) -> float:
    """A loss out of profit saves part of the fee."""
    net, rate = most_loss(trader, band), room.further.profit_fee
    return min(net / (1 - rate), net + rate * max(0.0, profit_in(room, band)))
