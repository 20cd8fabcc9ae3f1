"""Seeded random scenarios that mix every feature, at ordinary and at extreme scales."""

import math
import random

from tests.soak.deals import with_deals
from tests.soak.questions import with_questions
from tests.soak.rulebooks import with_rulebook
from tests.soak.venues import with_venues

DURATION = 10
# Few distinct times, so that events of every kind tie.
TIMES = [0, 0, 2.5, 5, 5, 7.5, 10, 10]


class Dice(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.extreme = self.random() < 0.4
        self.unit = 10 ** self.uniform(-6, 10) if self.extreme else 1.0

    def chance(self, probability):
        return self.random() < probability

    def scale(self):
        """A liquidity or a risk tolerance."""
        return 10 ** (self.uniform(-6, 12) if self.extreme else self.uniform(0.5, 3))

    def money(self):
        return self.unit * 10 ** self.uniform(0, 2)

    def law(self, size):
        weights = [self.expovariate(1) for _ in range(size)]
        if self.extreme and self.chance(0.5):
            for index in self.sample(range(size), self.randint(1, size - 1)):
                weights[index] = 10 ** self.choice([-300, -100, -16, self.uniform(-300, 0)])
        return [weight / sum(weights) for weight in weights]

    def error(self):
        """In log odds."""
        return self.uniform(0, 50 if self.extreme else 2)

    def times(self):
        return self.choices(TIMES, k=self.randint(1, 3))

    def some(self, probability, **makers):
        """Each key, with this probability."""
        return {key: make() for key, make in makers.items() if self.chance(probability)}

    def amounts(self, size):
        return [self.money() * self.choice([-1, 0, 1]) for _ in range(size)]


def random_scenario(seed):
    dice = Dice(seed)
    tables = _without_rulebook(dice, seed)
    return with_rulebook(dice, tables) if dice.chance(0.4) else tables


def _without_rulebook(dice, seed):
    outcomes = [f"o{k}" for k in range(dice.choice([2, 2, 2, 3, 3, 4, 7, 20]))]
    markets = [_market(dice, f"m{i}", outcomes) for i in range(dice.choice([1, 1, 1, 2, 3]))]
    agents = [_agent(dice, f"a{i}", outcomes, markets) for i in range(dice.randint(1, 5))]
    names = [agent["name"] for agent in agents]
    believers = [agent["name"] for agent in agents if "belief" in agent]
    tables = {
        "seed": seed,
        "duration": DURATION,
        "event": {"outcomes": outcomes, "truth": dice.law(len(outcomes))},
        "markets": markets,
        "agents": agents,
        "rules": _rules(dice, names),
        "signals": [
            _signal(dice, f"s{i}", outcomes, believers)
            for i in range(dice.choice([0, 0, 1, 2]) if believers else 0)
        ],
        "shocks": [
            {"name": f"k{i}", "times": dice.times(), "exposure": dice.amounts(len(outcomes))}
            for i in range(dice.choice([0, 0, 0, 1]))
        ],
    }
    if dice.chance(0.3):
        return with_deals(dice, tables)
    tables = with_venues(dice, tables) if dice.chance(0.4) else _with_information(dice, tables)
    return with_questions(dice, tables) if dice.chance(0.7) else tables


def _with_information(dice, tables):
    """Costs, attackers who are sometimes honest, and suspicion."""
    agents, signals = tables["agents"], tables["signals"]
    attackers = [agent["name"] for agent in agents if "target" in agent]
    few_draws = all(signal["private"] or len(signal.get("times", "many")) < 4 for signal in signals)
    for agent in agents:
        agent |= dice.some(0.2, visit_cost=dice.money)
        if "target" in agent and "accounts" not in agent:
            agent |= dice.some(0.5, dishonest=dice.random)
        if agent["strategy"] in ("bayesian", "bluffer") and attackers and few_draws:
            agent["suspicion"] = dice.choice([0, 1, dice.random()])
    buyers = {agent["name"] for agent in agents if "belief" in agent and "target" not in agent}
    for signal in signals:
        if buyers.issuperset(signal.get("to", [])):
            signal |= dice.some(0.4, cost=lambda: dice.money() / 1000)
    return tables


def _market(dice, name, outcomes):
    market, width = {"name": name, "liquidity": dice.scale()}, len(outcomes)
    if dice.chance(0.3):
        width, shuffled = dice.randint(2, len(outcomes)), dice.sample(outcomes, len(outcomes))
        market["bands"] = {f"b{j}": shuffled[j::width] for j in range(width)}
    market |= dice.some(0.3, opening=lambda: dice.law(width), closes=lambda: dice.choice(TIMES))
    return market | dice.some(0.2, fixes=lambda: market.get("closes", DURATION) / 2)


def _agent(dice, name, outcomes, markets):
    size = len(outcomes)
    strategy = dice.choice(
        ["utility"] * 6 + ["herder", "bayesian", "bluffer", "noise", "manipulator", "tamperer"]
    )
    agent = {
        "name": name,
        "strategy": strategy,
        "count": dice.choice([1, 1, 3, 8]),
        "risk_tolerance": math.inf if dice.chance(0.07) else dice.scale(),
        **({"times": dice.times()} if dice.chance(0.3) else {"rate": dice.uniform(0.2, 2)}),
        **dice.some(0.3, cash=dice.money, exposure=lambda: dice.amounts(size)),
        **dice.some(
            0.1,
            own_limit=dice.money,
            enters=lambda: 2.5,
            leaves=lambda: 7.5,
            exposure_scale=lambda: {"low": -1, "high": 2},
            markets=lambda: [dice.choice(markets)["name"]],
        ),
    }
    if strategy != "noise":
        drawn = {"around": dice.law(size), "concentration": 10 ** dice.uniform(-1, 2)}
        agent["belief"] = drawn if dice.chance(0.4) else dice.law(size)
        agent |= dice.some(
            0.15, bias=lambda: -dice.error(), shared_error=dice.error, private_view=dice.error
        )
    if strategy in ("utility", "herder"):
        agent |= dice.some(0.25, whim=dice.error)
    if "rate" in agent:
        agent |= dice.some(0.2, activity=lambda: [*dice.choices([0, 1, 5], k=3), 1])
    own = next(m for m in markets if m["name"] in agent.get("markets", [m["name"]]))
    return agent | _strategy_keys(dice, strategy, outcomes, own)


def _strategy_keys(dice, strategy, outcomes, market):
    if strategy == "noise":
        return {"size": dice.money()}
    if strategy == "herder":
        return {"trust": dice.choice([0, 1, dice.random()])}
    if strategy == "bluffer":
        return {"corrects": 5, "tactic": dice.choice(["opposite", "wait"])}
    if strategy not in ("manipulator", "tamperer"):
        return {}
    attack = {
        "target": dice.choice(outcomes),
        "push_to": dice.choice([0.999999, dice.uniform(0.05, 0.95)]),
        **dice.some(0.4, slice=dice.money, budget=dice.money, accounts=lambda: dice.randint(2, 4)),
    }
    if strategy == "tamperer":
        changes = dice.choice(["result", "record"])
        return attack | {"cost": dice.money(), "success": dice.random(), "changes": changes}
    can_unwind = market.get("fixes", math.inf) < market.get("closes", DURATION)
    return attack | {"stake": dice.money(), "unwind": can_unwind}


def _terms(dice, probability):
    def limit():
        return 0 if dice.chance(0.05) else dice.money()

    return dice.some(probability, position_limit=limit, loss_limit=limit) | dice.some(
        probability / 2,
        max_order=limit,
        fee=lambda: dice.money() / 300,
        size_fee=lambda: dice.uniform(0, 0.05),
        hedge_exemption=dice.random,
    )


def _rules(dice, names):
    rules = _terms(dice, 0.4) | dice.some(
        0.15,
        groups=lambda: {dice.choice(names): _terms(dice, 0.7)},
        changes=lambda: [{"at": at, **(_terms(dice, 0.7) or {"fee": 0})} for at in dice.times()],
        aggregate_accounts=lambda: True,
        link_chance=dice.random,
        fixing=lambda: dice.choice(["average", "random"]),
        disclose_above=dice.money,
        surveillance=lambda: {"window": 5, "move": 0.05, "fine": dice.money()},
    )
    if dice.chance(0.15):
        rules |= {"price_band": dice.uniform(0.01, 0.3), "halt": dice.choice([0, 0.5, 2.5])}
    return rules


def _signal(dice, name, outcomes, believers):
    values = ["low", "high", "odd"][: dice.randint(2, 3)]
    return {
        "name": name,
        "values": values,
        "likelihood": [dice.law(len(values)) for _ in outcomes],
        "private": dice.chance(0.5),
        **({"times": dice.times()} if dice.chance(0.6) else {"rate": 0.3}),
        **dice.some(0.2, bias=dice.error, shared_error=dice.error),
        **dice.some(0.5, to=lambda: [dice.choice(believers)]),
    }
