"""The venues, by the `kind` that names them in a scenario."""

from collections.abc import Sequence
from typing import Any

from msrlab.exchange.venues import lmsr
from msrlab.exchange.venues.seam import Listing, Venue

VENUES: dict[str, Venue] = {"lmsr": lmsr}


def venue_state(listings: Sequence[Listing]) -> Any:
    """The state that picks and feeds the kernels of these markets."""
    return lmsr.state(listings)
