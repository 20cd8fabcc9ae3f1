"""The views, in the order in which the page offers them."""

from msrlab.dashboard.views import forecasters, replay

VIEWS = [
    replay.VIEW,
    forecasters.VIEW,
]
