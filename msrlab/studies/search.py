"""Searching a cell for the attack that gains most."""

import json
import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from msrlab.analysis.attack import accounting, attackers
from msrlab.exchange.tape.columns import empty_trades
from msrlab.runs.simulate import simulate
from msrlab.scenario.draws import Uniform
from msrlab.scenario.plan import Plan
from msrlab.scenario.study import Attack, fitted_to
from msrlab.simulation.world import World
from msrlab.studies.attack_forms import STEADY_VISITS, Form, forms_of, searcher, staying_out
from msrlab.studies.batches import BYTES_ABREAST, bytes_of_a_run, failure_message
from msrlab.studies.blocks import Risk, draws_people, risk_in
from msrlab.studies.cells import Cell, Settings
from msrlab.studies.climb import Point, apart, climb, first_highest, is_rise, scan
from msrlab.studies.tactics import Tactics

WIDE_RANGE = 20  # A range whose ends differ by this factor is searched on a log scale.
STEP_INSIDE = 0.02
FAILURES_KEPT = 20
BASELINES_KEPT = 3  # For each seed.
FORMS_CLIMBED, STARTS = 3, 3
RIVALS_FOR_EACH_KEY, RIVALS_APART = 5, 0.1
MORE_OFTEN = 6
SEEDS_IN_THE_FINAL = 4  # For each of the search's.


class Trials:
    """The attacker's gain, seed by seed. Small runs without the attack are used again."""

    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._baselines: dict[tuple[int, int], World] = {}
        self.failures: list[dict[str, Any]] = []

    def gains(self, settings: Settings, seeds: Sequence[int]) -> list[float]:
        """NaN for a run that fails. Where no seed can differ, only the first is run."""
        plan, gains = None, []
        for seed in seeds:
            try:
                plan = plan or self._cell.plan_with(settings)
                gains.append(self._gain(plan, seed, BASELINES_KEPT * len(seeds)))
                if risk_in(plan, plan.duration) is Risk.NONE and not draws_people(plan):
                    break
            except Exception as error:
                gains.append(math.nan)
                if len(self.failures) < FAILURES_KEPT:
                    message = failure_message(error)
                    self.failures.append({"seed": seed, "settings": settings, "message": message})
        return gains

    def _gain(self, plan: Plan, seed: int, kept: int) -> float:
        assert self._cell.focus.attacker is not None
        place, known = (seed, plan.accounts), self._baselines  # Both must number accounts alike.
        baseline = known[place] = known.pop(place) if place in known else _baseline(plan, seed)
        while len(known) > min(kept, 4 * BYTES_ABREAST // bytes_of_a_run(plan)):
            del known[next(iter(known))]
        attacked = simulate(plan, seed)
        return accounting(attacked, baseline, self._cell.focus.attacker).gain


def _baseline(plan: Plan, seed: int) -> World:
    world = simulate(plan, seed, without=attackers(plan))
    world.operator.exchange = world.exchange._replace(trades=empty_trades(0, 1))  # Large, unused.
    return world


class Landscape:
    """The gain from one form of attack, over the unit cube of its ranges."""

    def __init__(self, form: Form, worth: Callable[[Settings], float]) -> None:
        self.form, self._worth = form, worth
        self._heights: dict[Point, float] = {}
        self.starts = scan(self.height, len(form.ranges))

    def height(self, point: Point) -> float:
        if point not in self._heights:
            self._heights[point] = self._worth(_attack_at(self.form, point))
        return self._heights[point]

    def contenders(self, starts: int) -> list[Point]:
        """The peaks, and high points elsewhere that other seeds might put first."""
        peaks = [climb(self.height, start) for start in self.starts[:starts]]
        rivals = apart(list(self._heights), self.height, RIVALS_APART)
        return peaks + rivals[: RIVALS_FOR_EACH_KEY * len(self.form.ranges)]

    def around(self, peak: Point) -> tuple[dict[str, str], list[str]]:
        """The keys that a bound holds back, and those for which nearby values gain the same."""
        on_bound, flat, best = {}, [], _attack_at(self.form, peak)
        for index, (key, ends) in enumerate(self.form.ranges.items()):
            nearby = _stepped_inside(self.form, peak, index)
            if is_rise(*sorted((self.height(peak), self.height(nearby)))):
                if end := _end_reached(key, ends, best[key]):
                    on_bound[key] = end
            elif nearby != peak:
                flat.append(key)
        return on_bound, flat


def search(
    cell: Cell, spec: Attack, situation: Settings, first_seed: int, trials: Trials | None = None
) -> bytes:
    """The best attack found in one situation, or staying out if that is no worse."""
    trials, plan = trials or Trials(cell), cell.plan_with(situation)
    own = plan.groups[searcher(spec, plan)].spec

    @cache
    def mean_gain(attack: str, seeds: int) -> float:
        gains = trials.gains(situation | json.loads(attack), range(first_seed - seeds, first_seed))
        gains = [gain for gain in gains if not math.isnan(gain)]
        return sum(gains) / len(gains) if gains else -math.inf

    def worth(attack: Settings) -> float:
        return mean_gain(json.dumps(attack), spec.replications)

    def final_worth(attack: Settings) -> float:
        """On more seeds, so that chance does not pick among the few that are left."""
        return mean_gain(json.dumps(attack), SEEDS_IN_THE_FINAL * spec.replications)

    landscapes = [Landscape(form, worth) for form in forms_of(spec, plan)]
    ranked = sorted(landscapes, key=lambda each: -round(each.height(each.starts[0]), 6))
    threshold = own.threshold_paid
    finalists = [
        (attack, landscape, peak)
        for landscape in landscapes
        if landscape in ranked[:FORMS_CLIMBED]
        for peak in landscape.contenders(STARTS if len(spec.bounds) > 1 else 1)
        for attack in _with_exact_aim(landscape.form, peak, threshold)
    ]
    best, landscape, peak = finalists[first_highest([final_worth(each[0]) for each in finalists])]
    steadier = [best, *_more_often(landscape.form, best)]
    best = steadier[first_highest([final_worth(attack) for attack in steadier])]
    out = staying_out(spec.agent, has_accounts=own.traits.attacks)
    pays = is_rise(final_worth(out), final_worth(best))
    on_bound, flat = landscape.around(peak) if pays else ({}, [])
    tried = mean_gain.cache_info().currsize
    held_back = on_bound if spec.bounds else {}  # Its own ranges reach as far as any can.
    found = Tactics([out, best], int(pays), [], held_back, flat, tried, trials.failures)
    return json.dumps(found).encode()


def _with_exact_aim(form: Form, peak: Point, threshold: float | None) -> list[Settings]:
    """A search only nears the edge of a cliff, but a threshold says where that is."""
    attack = _attack_at(form, peak)
    exact = [
        attack | {key: threshold}
        for key, ends in form.ranges.items()
        if key.endswith(".push_to") and threshold is not None and ends.low <= threshold <= ends.high
    ]
    return [*exact, attack]


def _more_often(form: Form, attack: Settings) -> list[Settings]:
    """A steady attack with more visits than a search can afford, in the same slices and smaller."""
    if form.steady_until is None:
        return []
    often = form.completed({key: attack[key] for key in form.ranges}, MORE_OFTEN * STEADY_VISITS)
    return [often, {k: v / MORE_OFTEN if k.endswith(".slice") else v for k, v in often.items()}]


def _attack_at(form: Form, point: Point) -> Settings:
    ranges = zip(form.ranges.items(), point, strict=True)
    return form.completed({key: fitted_to(key, along(key, ends, at)) for (key, ends), at in ranges})


def along(key: str, ends: Uniform, share: float) -> float:
    if share in (0, 1):
        return ends.high if share else ends.low
    if _is_wide(key, ends):
        return float(ends.low * (ends.high / ends.low) ** share)
    return ends.low + share * (ends.high - ends.low)


def share_along(key: str, ends: Uniform, value: float) -> float:
    """The inverse of `along`."""
    if _is_wide(key, ends):
        return math.log(value / ends.low) / math.log(ends.high / ends.low)
    return (value - ends.low) / (ends.high - ends.low or 1.0)


def _is_wide(key: str, ends: Uniform) -> bool:
    return 0 < WIDE_RANGE * ends.low <= ends.high and not key.endswith(".push_to")


def _end_reached(key: str, ends: Uniform, value: Any) -> str | None:
    """No range can reach below one account or zero, so those ends hold nothing back."""
    if value == fitted_to(key, ends.low):
        return None if ends.low == (1 if key.endswith(".accounts") else 0) else "low"
    return "high" if value == fitted_to(key, ends.high) else None


def _stepped_inside(form: Form, peak: Point, index: int) -> Point:
    """The nearest point toward the middle at which this setting has another value."""
    towards, point = STEP_INSIDE if peak[index] < 0.5 else -STEP_INSIDE, list(peak)
    while _attack_at(form, tuple(point)) == _attack_at(form, peak):
        point[index] += towards
        if not 0 <= point[index] <= 1:
            return peak
    return tuple(point)
