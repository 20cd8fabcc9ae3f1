"""Random meetings, which the crowd's kernel serves among its arrivals."""

from typing import Any

import numpy as np

from msrlab.agents.traders import Traders
from msrlab.exchange.kernel import implements, operation
from msrlab.exchange.state import Exchange


@operation
def meet(
    meetings: Any, traders: Traders, exchange: Exchange, index: int, time: float, luck: np.uint64
) -> None:
    """Hold one meeting of the kind numbered `index`. It may book one deal."""
    raise NotImplementedError


@implements(meet, type(None))
def _no_meetings(
    meetings: None, traders: Traders, exchange: Exchange, index: int, time: float, luck: np.uint64
) -> None:
    """A run without meetings compiles none of their code."""
