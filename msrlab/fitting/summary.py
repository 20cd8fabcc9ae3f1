"""The whole of a fit: the search, its draws and its halves, summed up."""

from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np
from scipy.special import logit

from msrlab.fitting import judging
from msrlab.fitting.crowd import Venue
from msrlab.fitting.draws import plausible_crowds
from msrlab.fitting.paths import Paths
from msrlab.fitting.reading import RealMarkets
from msrlab.fitting.search import Search
from msrlab.fitting.writing import scenario_text

JUMP = 3  # Times the 90th percentile of trades. A usual first trade is smaller.


def fit_and_judge(
    real: RealMarkets,
    where: Mapping[str, str],
    venue: Venue,
    seed: int,
    advance: Callable[[], None],
) -> tuple[dict[str, Any], str]:
    """The summary, and the scenario file."""
    paths, whole = real.paths, Search(real.paths, venue, seed).run(advance)
    best, draws = plausible_crowds(whole, advance)
    halves = judging.fit_halves(paths, venue, seed, advance) if judging.can_be_judged(paths) else []
    facts = judging.facts(whole, halves)
    push_left = judging.interval(best.push_left, [draw.push_left for draw in draws])
    shown = whole.seeds(0, fewest=min(paths.markets, judging.SHOWN))
    about = ", ".join([PurePath(real.name).name, *(f"{key} {text}" for key, text in where.items())])
    summary: dict[str, Any] = {
        "title": f"A crowd fitted to {about}",
        "seed": seed,
        "log": _described(real, venue) | {"where": dict(where)},
        "verdict": judging.verdict(whole, facts, push_left),
        "push_left": push_left,
        "facts": facts,
        "parameters": judging.parameters(best, draws),
        "activity": best.model.activity.profile,
        "draws": len(draws),
        "paths": {
            "real": judging.sketch(paths),
            "simulated": judging.sketch(best.model.simulate(best.crowd, shown)),
        },
    }
    return summary, scenario_text(summary["title"], best, draws)


def _described(real: RealMarkets, venue: Venue) -> dict[str, Any]:
    paths, contents = real.paths, real.contents
    return {
        "file": real.name,
        "markets": paths.markets,
        "trades": len(paths.market),
        "traders": len(contents.traders),
        "with_belief": int((~np.isnan(paths.belief)).sum()),
        "left_out": contents.without_price + contents.at_certainty,
        "dated": contents.dated,
        "notes": contents.notes,
        "opens_elsewhere": _opens_elsewhere(paths, venue.opening),
        **venue._asdict(),
    }


def _opens_elsewhere(paths: Paths, opening: float) -> bool:
    first = np.abs(paths.log_odds[paths.edges[:-1]] - logit(opening))
    moves = np.abs(np.diff(paths.log_odds)[np.diff(paths.market) == 0])
    return bool(np.median(first) > JUMP * np.quantile(moves, 0.9))
