"""Contracts, meetings and sharing for a random scenario."""

import math

RULES = ["log", "log", "brier", "ranked", "ratio", "hellinger", "transport"]
UTILITY = ("utility", "herder", "bayesian", "bluffer")


def with_deals(dice, tables):
    """Two more agents, who are there throughout, and what they and the others agree."""
    outcomes = tables["event"]["outcomes"]
    tables["agents"] += [_party(dice, name, len(outcomes)) for name in ("p0", "p1")]
    tables["rules"]["count_deals"] = dice.chance(0.5)
    tables["contracts"] = [_contract(dice, f"c{i}", tables) for i in range(dice.randint(0, 3))]
    if dice.chance(0.3):
        reports = dice.choice(["strategic", "honest"])
        pair = {"name": "pair", "between": ["p0", "p1"], "reports": reports, "at": 5}
        tables["sharing"] = [pair | dice.some(0.3, bands=lambda: _bands(dice, outcomes))]
    if dice.chance(0.5):
        members = [
            agent["name"]
            for agent in tables["agents"]
            if agent["strategy"] in UTILITY and agent["risk_tolerance"] < math.inf
        ]
        circle = {"name": "circle", "between": members}
        tables["meetings"] = [circle | dice.some(0.3, bands=lambda: _bands(dice, outcomes))]
    return tables


def _party(dice, name, size):
    return {
        "name": name,
        "strategy": "utility",
        "belief": dice.law(size),
        "risk_tolerance": dice.scale(),
        **({"times": dice.times()} if dice.chance(0.5) else {}),
        **dice.some(0.4, cash=dice.money, exposure=lambda: dice.amounts(size)),
        **dice.some(0.1, mandate=lambda: ["option", "note"]),
    }


def _bands(dice, outcomes):
    width, shuffled = dice.randint(2, len(outcomes)), dice.sample(outcomes, len(outcomes))
    return {f"b{j}": shuffled[j::width] for j in range(width)}


def _contract(dice, name, tables):
    outcomes, rule = tables["event"]["outcomes"], dice.choice(RULES)
    buyer, seller = dice.sample(["p0", "p1"], 2)
    contract = {
        "name": name,
        "buyer": buyer,
        "seller": seller,
        "rule": rule,
        "unit": dice.money(),
        "at": dice.choice([0, 2.5, 5]),
        "result": dice.choice(["recorded", "recorded", "missing", "disputed"]),
        "if_disputed": {"settle_as": dice.choice(outcomes)},
        "bargain_size": dice.chance(0.3),
        **dice.some(0.3, cap=dice.money, floor=lambda: 0.01, bands=lambda: _bands(dice, outcomes)),
        **dice.some(0.2, buyer_forecast=lambda: "best", seller_forecast=lambda: "best"),
    }
    if rule in ("log", "ratio", "hellinger") and "floor" not in contract:
        contract.setdefault("cap", 30 * dice.money())
    if dice.chance(0.3):
        contract |= {"protocol": "alternating", "tactics": ["conceding"] * 2, "round_time": 2.5}
    if rule not in ("ranked", "transport") and dice.chance(0.3):
        return contract | {"stages": [{"name": "s", "at": 7.5, "bands": _bands(dice, outcomes)}]}
    market = tables["markets"][0]
    if "bands" not in market and dice.chance(0.2):
        contract["seller_forecast"] = {"market": market["name"], "extraction": "raw"}
    forms = [{}, {}, {"form": "option"}, {"form": "note", "principal": dice.money()}]
    return contract | dice.choice(forms)
