"""Moves a random scenario to other venues, and turns some of its traders into Kelly bettors."""

import math


def with_venues(dice, tables):
    outcomes, agents = tables["event"]["outcomes"], tables["agents"]
    strategies = {agent["strategy"] for agent in agents}
    unread = not strategies & {"bayesian", "bluffer"}
    for market in tables["markets"]:
        kinds = ["lmsr", "quadratic", "quadratic", "constant_product", "constant_product"]
        if unread and len(market.get("bands", outcomes)) == 2:
            kinds += ["book"] * 4
        if unread and not {"herder", "manipulator", "tamperer"} & strategies:
            kinds += [] if "bands" in market else ["square_loss"] * 2
        market["kind"] = dice.choice(kinds)
        market |= {"tick": dice.choice([0.001, 0.005, 0.01]), "lot": dice.money() / 1e4}
    for agent in agents:
        if agent["strategy"] == "utility" and dice.chance(0.4):
            del agent["risk_tolerance"]
            agent |= {"strategy": "kelly", "cash": dice.money(), "fraction": dice.choice([1, 0.3])}
        elif agent["risk_tolerance"] == math.inf:
            agent["cash"] = dice.money()
    return _numbered(tables, {name: str(k * k) for k, name in enumerate(outcomes)})


def _numbered(value, numbers):
    """The same tables, on outcomes that are numbers."""
    if isinstance(value, dict):
        return {key: _numbered(item, numbers) for key, item in value.items()}
    if isinstance(value, list):
        return [_numbered(item, numbers) for item in value]
    return numbers.get(value, value) if isinstance(value, str) else value
