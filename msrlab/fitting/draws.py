"""The crowds that a log leaves plausible: joint draws, each with its share of a push left.

The misfit is taken for a log likelihood (Chernozhukov and Hong's quasi-posterior). A Markov chain
needs more trials than the engine has time for, so it runs on a quadratic through the engine's.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.fitting.activity import activity_in
from msrlab.fitting.crowd import HIGHEST, LOWEST, Crowd, Model, crowd_at, implausibility
from msrlab.fitting.search import TRADES_A_CHECK, TRADES_A_TRIAL, Search

DRAWS = 200
CHAINS, STEPS = 600, 150
ROUNDS, TRIALS_A_ROUND = 3, 56
STAGES = ROUNDS + 2
REACH = 1.3  # Trials lie this much wider than the draws, so that the quadratic spans them.
FIRST_SCATTER = 0.25
CAUTION = 1.2  # Multiplies standard errors, which are themselves estimates.


class Draw(NamedTuple):
    model: Model
    crowd: Crowd
    push_left: float


def plausible_crowds(search: Search, advance: Callable[[], None]) -> tuple[Draw, list[Draw]]:
    """The typical one, which the search is left at, and the draws in order of `push_left`.

    Along a ridge the very best fit is a matter of luck. So the typical crowd is the best of those
    that leave the draws' median share of a push.
    """
    points, markets = _sample(search, advance), search.paths.markets
    few, rough = search.seeds(TRADES_A_TRIAL), []
    for point in points[:DRAWS]:
        weights = search.random.dirichlet(np.ones(markets)) * markets  # Rubin's bootstrap.
        model = search.model._replace(activity=activity_in(search.paths, weights))
        rough.append(_draw(model, point, few))
    advance()
    low, middle, high = np.quantile([draw.push_left for draw in rough], [0.25, 0.5, 0.75])
    slack = max((high - low) / 8, 1e-4)
    search.settle(lambda point: (_draw(search.model, point, few).push_left - middle) / slack)
    typical = _draw(search.model, search.point, search.seeds(4 * TRADES_A_CHECK))
    # The same few seeds served every draw. Their luck is what they make of the typical crowd.
    lucky = _draw(search.model, search.point, few).push_left
    draws = [
        draw._replace(push_left=_corrected(draw.push_left, lucky, typical.push_left))
        for draw in rough
    ]
    advance()
    return typical, sorted(draws, key=lambda draw: draw.push_left)


def _draw(model: Model, point: Vector, seeds: range) -> Draw:
    crowd = crowd_at(point)
    return Draw(model, crowd, float(model.push_left(crowd, seeds).mean()))


def _corrected(left: float, few: float, many: float) -> float:
    """`left` moved as `few` must be to become `many`, with 0 and 1 staying where they are."""
    return float(np.interp(left, [0, few, 1], [0, many, 1])) if 0 < few < 1 else left


def _sample(search: Search, advance: Callable[[], None]) -> Matrix:
    random, centre = search.random, search.point
    points = _reflected(centre + FIRST_SCATTER * random.standard_normal((CHAINS, len(centre))))
    rounds: list[Matrix] = []
    for _ in range(ROUNDS):
        middle = points.mean(axis=0)
        rounds.append(_reflected(middle + REACH * (points[:TRIALS_A_ROUND] - middle)))
        points = random.permutation(_walk(_surface(search, np.vstack(rounds)), points, random))
        advance()
    return points


def _reflected(points: Matrix) -> Matrix:
    inside = LOWEST + np.abs(points - LOWEST)
    return np.asarray(np.clip(HIGHEST - np.abs(HIGHEST - inside), LOWEST, HIGHEST))


def _surface(search: Search, trials: Matrix) -> Callable[[Matrix], Vector]:
    """The log density of points. What the quadratic misses counts as further error."""
    one, other = np.triu_indices(trials.shape[1] + 1)

    def terms(points: Matrix) -> Matrix:
        padded = np.column_stack([np.ones(len(points)), points - search.point])
        return np.asarray(padded[:, one] * padded[:, other])

    gaps = np.array([search.gaps(trial) for trial in trials])
    weights = np.linalg.lstsq(terms(trials), gaps)[0]
    missed = ((terms(trials) @ weights - gaps) ** 2).sum(axis=0) / (len(trials) - len(one))
    to_residuals = weights @ search.whitening(missed).T / CAUTION

    def log_density(points: Matrix) -> Vector:
        inside = np.clip(points, LOWEST, HIGHEST)
        misfit = ((terms(inside) @ to_residuals) ** 2).sum(axis=1)
        misfit += (implausibility(inside.T) ** 2).sum(axis=0)
        return np.where((inside == points).all(axis=1), -misfit / 2, -np.inf)

    return log_density


def _walk(
    log_density: Callable[[Matrix], Vector], points: Matrix, random: np.random.Generator
) -> Matrix:
    """Metropolis chains that step along the gaps between other chains, and so follow a ridge."""
    points, heights = points.copy(), log_density(points)
    for _ in range(STEPS):
        gaps = random.permutation(points) - random.permutation(points)
        tried = points + gaps * random.uniform(0.1, 0.7, (len(points), 1))
        found = log_density(tried)
        taken = found - heights > -random.standard_exponential(len(points))
        points[taken], heights[taken] = tried[taken], found[taken]
    return points
