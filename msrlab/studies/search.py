"""Searching a cell for the attack that gains most."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from msrlab.analysis.attack import accounting, attackers
from msrlab.exchange.tape.columns import empty_trades
from msrlab.scenario.draws import Drawn, Uniform
from msrlab.scenario.plan import Plan
from msrlab.scenario.study import Attack, fitted_to
from msrlab.simulation.simulate import simulate
from msrlab.simulation.world import World
from msrlab.studies.batches import failure_message, shares_drawn
from msrlab.studies.climb import NOISE, Point, climb
from msrlab.studies.design import Cell, Settings, at_quantiles
from msrlab.studies.tactics import STAYS_OUT, Tactics, features, staying_out

WIDE_RANGE = 20  # A range whose ends differ by this factor is searched on a log scale.
STEP_INSIDE = 0.02
DRAWS_FOR_EACH_WEIGHT = 10
FAILURES_KEPT = 20


class Trials:
    """The attacker's gain, seed by seed. A run without the attack is made once for each seed."""

    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._calm: dict[int, World] = {}
        self.failures: list[dict[str, Any]] = []

    def gains(self, settings: Settings, seeds: Sequence[int]) -> list[float]:
        """NaN for a run that fails."""
        plan, gains = None, []
        for seed in seeds:
            try:
                plan = plan or self._cell.plan_with(settings)
                gains.append(self._gain(plan, seed))
            except Exception as error:
                gains.append(math.nan)
                if len(self.failures) < FAILURES_KEPT:
                    message = failure_message(error)
                    self.failures.append({"seed": seed, "settings": settings, "message": message})
        return gains

    def _gain(self, plan: Plan, seed: int) -> float:
        assert self._cell.focus.attacker is not None
        if seed not in self._calm:
            calm = self._calm[seed] = simulate(plan, seed, without=attackers(plan))
            # Only its fixings are needed, and tapes are large.
            calm.operator.exchange = calm.exchange._replace(trades=empty_trades(0, 1))
        return accounting(simulate(plan, seed), self._calm[seed], self._cell.focus.attacker).gain


def situations(uncertain: int) -> list[list[float]]:
    """Where in the uncertain ranges to search: the middle first, then along each range."""
    along = (0.05, 0.25, 0.75, 0.95) if uncertain == 1 else (0.1, 0.9)
    return [[0.5] * uncertain] + [
        [share if index == moved else 0.5 for index in range(uncertain)]
        for moved in range(uncertain)
        for share in along
    ]


def search(cell: Cell, spec: Attack, situation: Settings, first_seed: int) -> bytes:
    """The best attack found in one situation, or staying out if that is no worse."""
    trials, seeds = Trials(cell), range(first_seed - spec.replications, first_seed)
    known: dict[str, float] = {}

    def worth(attack: Settings) -> float:
        if (name := repr(attack)) not in known:
            gains = [g for g in trials.gains(situation | attack, seeds) if not math.isnan(g)]
            known[name] = sum(gains) / len(gains) if gains else -math.inf
        return known[name]

    def height(point: Point) -> float:
        return worth(_attack_at(spec.bounds, point))

    peak = climb(height, len(spec.bounds))
    out, best = staying_out(spec.agent), _attack_at(spec.bounds, peak)
    pays = worth(best) > worth(out) + NOISE
    on_bound = {}
    for index, (key, bounds) in enumerate(spec.bounds.items()):
        if pays and (end := _end_reached(key, bounds, best[key])):
            inside = _stepped_inside(spec.bounds, peak, index)
            if height(inside) < height(peak) - NOISE * max(1.0, abs(height(peak))):
                on_bound[key] = end
    found = Tactics([out, best], int(pays), [], on_bound, len(known), trials.failures)
    return json.dumps(found).encode()


def combine(
    cell: Cell, searches: Sequence[Tactics], uncertain: Mapping[str, Drawn], first_seed: int
) -> bytes:
    """Try every situation's attack on fresh draws, and fit its gain to the values drawn."""
    attacks = [searches[0].attacks[STAYS_OUT]]
    for found in searches:
        if found.attacks[found.usual] not in attacks:
            attacks.append(found.attacks[found.usual])
    trials, terms, gains = Trials(cell), [], []
    count = DRAWS_FOR_EACH_WEIGHT * len(features([0.5] * len(uncertain)))
    for seed in range(first_seed - count, first_seed):
        drawn = at_quantiles(uncertain, shares := shares_drawn(uncertain, seed))
        row = [trials.gains(drawn | attack, [seed])[0] for attack in attacks]
        if not np.isnan(row).any():
            terms.append(features(shares))
            gains.append(row)
    return json.dumps(
        Tactics(
            attacks,
            searches[0].usual,
            np.linalg.lstsq(terms, gains)[0].T.tolist() if terms else [],
            {key: end for found in searches for key, end in found.on_bound.items()},
            sum(found.tried for found in searches),
            [*(each for found in searches for each in found.failures), *trials.failures],
        )
    ).encode()


def _attack_at(bounds: Mapping[str, Uniform], point: Point) -> Settings:
    return {
        key: fitted_to(key, _along(ends, share))
        for (key, ends), share in zip(bounds.items(), point, strict=True)
    }


def _along(ends: Uniform, share: float) -> float:
    if share in (0, 1):
        return ends.high if share else ends.low
    if 0 < WIDE_RANGE * ends.low <= ends.high:
        return float(ends.low * (ends.high / ends.low) ** share)
    return ends.low + share * (ends.high - ends.low)


def _end_reached(key: str, ends: Uniform, value: Any) -> str | None:
    """No range can reach below one account or time 0, so those ends hold nothing back."""
    lowest_possible = ends.low == (1 if key.endswith(".accounts") else 0)
    if value == fitted_to(key, ends.low):
        return None if lowest_possible else "low"
    return "high" if value == fitted_to(key, ends.high) else None


def _stepped_inside(bounds: Mapping[str, Uniform], peak: Point, index: int) -> Point:
    """The nearest point toward the middle at which this setting has another value."""
    towards, point = STEP_INSIDE if peak[index] < 0.5 else -STEP_INSIDE, list(peak)
    while _attack_at(bounds, tuple(point)) == _attack_at(bounds, peak):
        point[index] += towards
        if not 0 <= point[index] <= 1:
            return peak
    return tuple(point)
