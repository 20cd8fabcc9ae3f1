"""The views, in the order in which the page offers them."""

from msrlab.dashboard.views import (
    contracts,
    fit,
    forecasters,
    replay,
    seat,
    series,
    studies,
    traders,
    what_if,
    why,
)

VIEWS = [
    replay.VIEW,
    why.VIEW,
    traders.VIEW,
    what_if.VIEW,
    seat.VIEW,
    series.VIEW,
    contracts.VIEW,
    studies.VIEW,
    fit.VIEW,
    forecasters.VIEW,
]
