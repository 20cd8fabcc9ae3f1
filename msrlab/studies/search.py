"""Searching a cell for the attack that gains most."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from msrlab.analysis.attack import accounting, attackers
from msrlab.exchange.tape.columns import empty_trades
from msrlab.scenario.draws import Uniform
from msrlab.scenario.plan import Plan
from msrlab.scenario.study import Attack, fitted_to
from msrlab.simulation.simulate import simulate
from msrlab.simulation.world import World
from msrlab.studies.batches import failure_message
from msrlab.studies.climb import NOISE, Point, climb
from msrlab.studies.design import Cell, Settings
from msrlab.studies.tactics import Tactics, staying_out

WIDE_RANGE = 20  # A range whose ends differ by this factor is searched on a log scale.
STEP_INSIDE = 0.02
FAILURES_KEPT = 20
CALM_RUNS_KEPT = 3  # For each seed.


class Trials:
    """The attacker's gain, seed by seed. Runs without the attack are used again."""

    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._calm: dict[tuple[int, int], World] = {}
        self.failures: list[dict[str, Any]] = []

    def gains(self, settings: Settings, seeds: Sequence[int]) -> list[float]:
        """NaN for a run that fails."""
        plan, gains = None, []
        for seed in seeds:
            try:
                plan = plan or self._cell.plan_with(settings)
                gains.append(self._gain(plan, seed, CALM_RUNS_KEPT * len(seeds)))
            except Exception as error:
                gains.append(math.nan)
                if len(self.failures) < FAILURES_KEPT:
                    message = failure_message(error)
                    self.failures.append({"seed": seed, "settings": settings, "message": message})
        return gains

    def _gain(self, plan: Plan, seed: int, kept: int) -> float:
        assert self._cell.focus.attacker is not None
        place = seed, plan.accounts  # The two runs must number their accounts alike.
        calm = self._calm.pop(place) if place in self._calm else _calm_run(plan, seed)
        self._calm[place] = calm
        if len(self._calm) > kept:
            del self._calm[next(iter(self._calm))]
        return accounting(simulate(plan, seed), calm, self._cell.focus.attacker).gain


def _calm_run(plan: Plan, seed: int) -> World:
    calm = simulate(plan, seed, without=attackers(plan))
    calm.operator.exchange = calm.exchange._replace(trades=empty_trades(0, 1))  # Large, and unused.
    return calm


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
    on_bound, flat = {}, []
    for index, key in enumerate(spec.bounds if pays else ()):
        nearby = _stepped_inside(spec.bounds, peak, index)
        if abs(height(nearby) - height(peak)) > NOISE * max(1.0, abs(height(peak))):
            if end := _end_reached(key, spec.bounds[key], best[key]):
                on_bound[key] = end
        elif nearby != peak:
            flat.append(key)
    found = Tactics([out, best], int(pays), [], on_bound, flat, len(known), trials.failures)
    return json.dumps(found).encode()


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
    """No range can reach below one account or zero, so those ends hold nothing back."""
    if value == fitted_to(key, ends.low):
        return None if ends.low == (1 if key.endswith(".accounts") else 0) else "low"
    return "high" if value == fitted_to(key, ends.high) else None


def _stepped_inside(bounds: Mapping[str, Uniform], peak: Point, index: int) -> Point:
    """The nearest point toward the middle at which this setting has another value."""
    towards, point = STEP_INSIDE if peak[index] < 0.5 else -STEP_INSIDE, list(peak)
    while _attack_at(bounds, tuple(point)) == _attack_at(bounds, peak):
        point[index] += towards
        if not 0 <= point[index] <= 1:
            return peak
    return tuple(point)
