"""What an attack did: a run compared with the same run without its attackers."""

from typing import Any, NamedTuple

import numpy as np

from msrlab.agents.attacks.push import Prize
from msrlab.analysis.accounts import standing
from msrlab.analysis.conduct import is_dishonest
from msrlab.analysis.costs import outside_costs
from msrlab.analysis.strict_json import strict
from msrlab.analysis.summary import fees_kept, maker_payoff
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.forecasts.pools import probabilities
from msrlab.exchange.tape.quotes import QuotePath, quote_path
from msrlab.exchange.venues.registry import VENUES
from msrlab.scenario.groups import Group
from msrlab.scenario.plan import Plan
from msrlab.simulation.questions import as_decided, chances_of_options, given_answers
from msrlab.simulation.world import World

NOTICEABLE = 0.01  # A distortion lasts while the quote is off by more than this.


class Gap(NamedTuple):
    """The target's quote with the attack less its quote without, from each `time` to the next."""

    time: Vector
    size: Vector

    def peak(self) -> float:
        return float(self.size[np.abs(self.size).argmax()])

    def lasts(self, end: float) -> float:
        return float(np.diff(self.time, append=end)[np.abs(self.size) > NOTICEABLE].sum())


class Accounting(NamedTuple):
    """An attacker's expected gain from its attack, and the parts of it."""

    outside_payment: float  # What the change in the fixing, or in the result, earns it.
    trading: float  # Its expected payoff from trades, before fines.
    fines: float
    other_costs: float  # Further accounts, tampering, visits and signals.
    gain: float


def attackers(plan: Plan) -> dict[str, int]:
    """The groups that a run "without the attack" leaves out, with their numbers."""
    return {g.name: index for index, g in enumerate(plan.groups) if g.spec.attacks}


def accused(plan: Plan) -> dict[str, int]:
    """Whom the report on an attack is about: the attackers or, if there are none, the bluffers."""
    groups = enumerate(plan.groups)
    return attackers(plan) or {g.name: i for i, g in groups if is_dishonest(g) and g.markets}


def aim(plan: Plan, attacker: int) -> tuple[int, int]:
    """The market and the band that it attacks. A bluffer has no target, so it is the first."""
    group = plan.groups[attacker]
    return group.markets[0], group.target or 0


def distortion(world: World, baseline: World, attacker: int) -> float:
    market, band = aim(world.plan, attacker)
    return float(world.operator.fixings[market][band] - baseline.operator.fixings[market][band])


def gap_between(one: QuotePath, other: QuotePath, band: int) -> Gap:
    time = np.sort(np.concatenate((one.time, other.time)), kind="stable")
    first, second = (np.exp(p.log_quote[p.index_at(time), band]) for p in (one, other))
    return Gap(time, first - second)


def gap(world: World, baseline: World, attacker: int) -> Gap:
    market, band = aim(world.plan, attacker)
    pushed, left = (
        quote_path(w.tape.trades, market, w.plan.listings[market]) for w in (world, baseline)
    )
    time, size = gap_between(pushed, left, band)
    # A push that is undone at the same instant lasts no time, but it may be the peak.
    accounts, traded = world.plan.groups[attacker].accounts, world.tape.trades.account[pushed.rows]
    own = 1 + np.flatnonzero((accounts.start <= traded) & (traded < accounts.stop))
    then = pushed.time[own]
    brief = np.exp(pushed.log_quote[own, band]) - np.exp(left.log_quote[left.index_at(then), band])
    places = time.searchsorted(then)
    return Gap(np.insert(time, places, then), np.insert(size, places, brief))


def accounting(
    world: World, baseline: World, attacker: int, *, by_own_belief: bool = False
) -> Accounting:
    """Under the true law given every signal, or by its own belief if the scenario has no law.

    It has its own trades and costs, and its own stake on the gap that all attackers made together.
    """
    group, accounts = world.plan.groups[attacker], world.plan.groups[attacker].account_numbers()
    known = None if by_own_belief else baseline.posterior
    law = beliefs_of(world, baseline, attacker) if known is None else known
    fines = _fines(world, group) - _fines(baseline, group)
    trading = float(
        (after_tampering(world, law) * world.operator.payoffs(accounts)).sum()
        - (as_decided(baseline, law) * baseline.operator.payoffs(accounts)).sum()
    )
    outside = _paid_on_fixing(world, attacker) - _paid_on_fixing(baseline, attacker)
    if (attempts := _attempts(world)) or world.plan.resolution.rule:
        moved = after_tampering(world, law, on_record=False) - as_decided(baseline, law)
        outside += float((moved * world.operator.exposures(accounts)).sum())
    other = sum((row["cost"] for row in attempts if row["group"] == attacker), 0.0)
    other += group.spec.cost_of_accounts * group.members
    paid, anyway = (float(outside_costs(w)[group.accounts].sum()) for w in (world, baseline))
    other += paid - anyway
    return Accounting(outside, trading + fines, fines, other, outside + trading - other)


def _paid_on_fixing(world: World, attacker: int) -> float:
    group, (market, band) = world.plan.groups[attacker], aim(world.plan, attacker)
    stake = world.population.members["stake"][group.accounts].sum() / group.accounts_each
    if (chance := chance_wanted(world, attacker)) is not None:
        return float(stake * chance)
    threshold = group.entry.threshold_paid
    return float(Prize(stake, threshold).at(world.operator.fixings[market][band]))


def chance_wanted(world: World, attacker: int) -> float | None:
    """The chance of the decision that it has a stake in, if it has."""
    wants, decided = world.plan.groups[attacker].entry.decision_paid, world.plan.resolution.decided
    if wants is None or decided is None or (chances := chances_of_options(world)) is None:
        return None
    return float(chances[decided.outcomes.index(wants)])


def _fines(world: World, group: Group) -> float:
    return float(world.exchange.ledger.accounts["fines"][group.accounts].sum())


def beliefs_of(world: World, baseline: World, attacker: int) -> Matrix:
    """By account, its law of the untouched outcome: without a belief, the baseline fixing."""
    # A bluffer's own lies may have spoilt what it read, so this is taken from the baseline run.
    group, traders = world.plan.groups[attacker], baseline.traders
    if group.beliefs is not None:
        return probabilities(traders.log_belief[group.accounts] + traders.news[attacker])
    market, _ = aim(world.plan, attacker)
    belief = world.plan.listings[market].as_law(baseline.operator.fixings[market])
    return np.tile(given_answers(baseline, belief), (group.members * group.accounts_each, 1))


def after_tampering(world: World, law: Vector, *, on_record: bool = True) -> Vector:
    """The law of what is recorded, or else of what happens, given the attempts and the decision."""
    law = as_decided(world, law)
    for attempt in _attempts(world):
        tampering = world.plan.groups[attempt["group"]].spec.tampering(world.plan.outcomes)
        if tampering and (on_record or not tampering.record_only):
            law = (1 - tampering.success) * law
            law[..., tampering.target] += tampering.success
    return law


def _attempts(world: World) -> list[dict[str, Any]]:
    return [row for row in world.operator.journal.rows("tampering") if row["tried"]]


def attack_summary(world: World, baseline: World) -> dict[str, Any]:
    plan, by_name = world.plan, accused(world.plan)
    beliefs = [beliefs_of(world, baseline, index) for index in by_name.values()]
    each = [plan.groups[index].accounts_each for index in by_name.values()]
    before = np.concatenate([b[::n] for b, n in zip(beliefs, each, strict=True)]).mean(axis=0)
    after, before = after_tampering(world, before), as_decided(baseline, before)
    attacked, left = standing(world), standing(baseline)
    makers = {
        m.name: after @ m.by_outcome(maker_payoff(world, index))
        - before @ m.by_outcome(maker_payoff(baseline, index))
        for index, m in enumerate(plan.listings)
        if VENUES[m.kind].has_maker
    }
    summary = {
        "attackers": {name: _attacker(world, baseline, index) for name, index in by_name.items()},
        "tampered": bool(_attempts(world)),
        "changes": {
            "agents": {
                group.name: {
                    "expected_payoff": after @ attacked.payoff[index] - before @ left.payoff[index],
                    "gain": attacked.group_gain[index] - left.group_gain[index],
                }
                for index, group in enumerate(plan.groups)
            },
            "makers": makers,
            "fees": fees_kept(world, after) - fees_kept(baseline, before),
        },
    }
    return strict(summary)


def _closed_at(world: World, market: int) -> float:
    closes = world.operator.journal["closes"]
    return float(closes["time"][closes["market"] == market][0])


def _attacker(world: World, baseline: World, attacker: int) -> dict[str, Any]:
    (market, band), off = aim(world.plan, attacker), gap(world, baseline, attacker)
    listing = world.plan.listings[market]
    return {
        "strategy": world.plan.groups[attacker].spec.strategy,
        "bluffs": not world.plan.groups[attacker].spec.attacks,
        "otherwise": "away" if baseline.plan.groups[attacker].written is None else "honest",
        "market": listing.name,
        "target": listing.bands[band],
        "quote": world.operator.quote(market)[band],
        "quote_without": baseline.operator.quote(market)[band],
        "fixing": world.operator.fixings[market][band],
        "fixing_without": baseline.operator.fixings[market][band],
        "distortion": distortion(world, baseline, attacker),
        "peak_distortion": off.peak(),
        "lasts": off.lasts(_closed_at(world, market)),
        **accounting(world, baseline, attacker, by_own_belief=True)._asdict(),
        **_decision(world, baseline, attacker),
    }


def _decision(world: World, baseline: World, attacker: int) -> dict[str, Any]:
    if (wants := world.plan.groups[attacker].spec.decision_paid) is None:
        return {}
    chance, without = (chance_wanted(each, attacker) for each in (world, baseline))
    return {"wants": wants, "chance": chance, "chance_without": without}
