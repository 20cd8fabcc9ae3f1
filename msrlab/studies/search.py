"""Searching a cell for the attack that gains most."""

import json
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from msrlab.analysis.attack import accounting, attackers
from msrlab.exchange.tape.columns import empty_trades
from msrlab.scenario.agents import Attacker, Manipulator
from msrlab.scenario.draws import Uniform
from msrlab.scenario.plan import Plan
from msrlab.scenario.study import Attack, fitted_to
from msrlab.simulation.simulate import simulate
from msrlab.simulation.world import World
from msrlab.studies.attack_forms import Form, forms_of, searcher, staying_out
from msrlab.studies.batches import BYTES_ABREAST, bytes_of_a_run, failure_message
from msrlab.studies.blocks import Risk, draws_people, risk_in
from msrlab.studies.cells import Cell, Settings
from msrlab.studies.climb import Point, climb, first_highest, is_rise, scan
from msrlab.studies.tactics import Tactics

WIDE_RANGE = 20  # A range whose ends differ by this factor is searched on a log scale.
STEP_INSIDE = 0.02
FAILURES_KEPT = 20
BASELINES_KEPT = 3  # For each seed.
FORMS_CLIMBED, STARTS = 3, 2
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


def search(cell: Cell, spec: Attack, situation: Settings, first_seed: int) -> bytes:
    """The best attack found in one situation, or staying out if that is no worse."""
    trials, plan = Trials(cell), cell.plan_with(situation)
    own = plan.groups[searcher(spec, plan)].spec
    known: dict[tuple[str, int], float] = {}

    def worth(attack: Settings, seeds: int = spec.replications) -> float:
        if (name := (repr(attack), seeds)) not in known:
            gains = trials.gains(situation | attack, range(first_seed - seeds, first_seed))
            gains = [gain for gain in gains if not math.isnan(gain)]
            known[name] = sum(gains) / len(gains) if gains else -math.inf
        return known[name]

    def height(form: Form, point: Point) -> float:
        return worth(_attack_at(form, point))

    forms = forms_of(spec, plan)
    scans = [scan(partial(height, form), len(form.ranges)) for form in forms]
    ranked = sorted(range(len(forms)), key=lambda at: -round(height(forms[at], scans[at][0]), 6))
    peaks = [
        (forms[at], climb(partial(height, forms[at]), start))
        for at in sorted(ranked[:FORMS_CLIMBED])
        for start in scans[at][: STARTS if len(forms) == 1 and len(forms[at].ranges) > 1 else 1]
    ]
    out = staying_out(spec.agent, has_accounts=isinstance(own, Attacker))
    threshold = own.threshold if isinstance(own, Manipulator) else None
    finalists = [
        (each, form, peak)
        for form, peak in peaks
        for each in _with_exact_aim(form, peak, threshold)
    ]
    # More seeds for the few that are left, so that a search's luck does not pick among them.
    final = partial(worth, seeds=SEEDS_IN_THE_FINAL * spec.replications)
    best, form, peak = finalists[first_highest([final(attack) for attack, *_ in finalists])]
    pays = is_rise(final(out), final(best))
    on_bound, flat = {}, []
    for index, key in enumerate(form.ranges if pays else ()):
        nearby = _stepped_inside(form, peak, index)
        top, beside = height(form, peak), height(form, nearby)
        if is_rise(beside, top) or is_rise(top, beside):
            if spec.bounds and (end := _end_reached(key, form.ranges[key], best[key])):
                on_bound[key] = end
        elif nearby != peak:
            flat.append(key)
    found = Tactics([out, best], int(pays), [], on_bound, flat, len(known), trials.failures)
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


def _attack_at(form: Form, point: Point) -> Settings:
    return form.fixed | {
        key: fitted_to(key, _along(key, ends, share))
        for (key, ends), share in zip(form.ranges.items(), point, strict=True)
    }


def _along(key: str, ends: Uniform, share: float) -> float:
    if share in (0, 1):
        return ends.high if share else ends.low
    if 0 < WIDE_RANGE * ends.low <= ends.high and not key.endswith(".push_to"):
        return float(ends.low * (ends.high / ends.low) ** share)
    return ends.low + share * (ends.high - ends.low)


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
