"""Laws over three outcomes as points of a triangle with sides of length 1."""

import math

import numpy as np
import pandas as pd

from msrlab.analysis.accounts import valuations
from msrlab.analysis.history import History
from msrlab.analysis.portrait import first_accounts
from msrlab.analysis.thinning import spread_out, thin
from msrlab.exchange.arrays import Matrix
from msrlab.simulation.world import World

CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, math.sqrt(3) / 2]])
GRID = (0.0, 0.2, 0.4, 0.6, 0.8)
MOST_BELIEFS = 300
PATH_SLICES = 100


def placed(laws: Matrix) -> pd.DataFrame:
    """Each corner is certainty of one outcome. `first` to `third` are the probabilities."""
    columns = ["x", "y", "first", "second", "third"]
    return pd.DataFrame(np.hstack([laws @ CORNERS, laws]), columns=columns)


def grid() -> pd.DataFrame:
    """The lines on which one `band` has the probability `level`, from (x, y) to (x2, y2)."""
    rows = []
    for band in range(3):
        own, second, third = np.roll(CORNERS, -band, axis=0)
        for level in GRID:
            ends = [level * own + (1 - level) * other for other in (second, third)]
            rows.append((band, level, *ends[0], *ends[1]))
    return pd.DataFrame(rows, columns=["band", "level", "x", "y", "x2", "y2"])


def quote_trail(history: History) -> pd.DataFrame:
    """The quote's path, thinned so that each outcome keeps its spikes."""
    path = history.path
    kept = np.unique(
        np.concatenate([thin(path.time, logs, PATH_SLICES) for logs in path.log_quote.T])
    )
    return placed(np.exp(path.log_quote[kept])).assign(time=path.time[kept], place=kept)


def beliefs(world: World, market: int) -> pd.DataFrame:
    """The beliefs of those now in the market. Large groups share what room there is evenly."""
    groups = [g for g in world.plan.groups if g.beliefs is not None and market in g.markets]
    groups = [g for g in groups if g.spec.enters <= world.time <= g.spec.leaves][:MOST_BELIEFS]
    each = MOST_BELIEFS // max(1, len(groups))
    samples = [first_accounts(group)[spread_out(group.members, each)] for group in groups]
    by_outcome = valuations(world, np.concatenate([np.zeros(0, int), *samples])).beliefs
    by_band = world.plan.listings[market].by_band(by_outcome)
    names = [
        group.member_names[member] if group.member_names else group.name
        for group in groups
        for member in spread_out(group.members, each)
    ]
    return placed(by_band).assign(name=names)
