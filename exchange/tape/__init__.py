"""The append-only record of a run. Every quote, position and balance derives from it."""

from typing import NamedTuple

from msrlab.exchange.tape.columns import Deals, Trades
from msrlab.exchange.tape.journal import Journal


class Tape(NamedTuple):
    trades: Trades
    deals: Deals
    journal: Journal
