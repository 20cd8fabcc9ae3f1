"""A market's prices in its own terms: probabilities, or the mean that it quotes."""

import numpy as np

from msrlab.analysis.history import History
from msrlab.report.text import amount, percent


def price_in_words(history: History, price: float) -> str:
    """A market on the mean has one price, from 0 at its lowest outcome to 1 at its highest."""
    if history.venue.quotes_every_band:
        return percent(price)
    values = np.asarray(history.listing.values)
    return amount(values.min() + price * np.ptp(values))


def quoted_thing(history: History, band: int) -> str:
    return history.listing.bands[band] if history.venue.quotes_every_band else "the mean"
