"""Adds the rules of real exchanges to a random scenario, wherever they can be applied."""

import math


def with_rulebook(dice, tables):
    rules, markets = tables["rules"], tables.get("markets", [])
    unread = not {agent["strategy"] for agent in tables["agents"]} & {"bayesian", "bluffer"}
    event = tables["event"]
    widths = [len(each["outcomes"]) for each in event.get("questions", [event])]
    few = math.prod(widths) <= 6  # Beyond that, these take long.

    def terms(kinds):
        makers = {}
        if "book" not in kinds:
            makers |= {"combined_limit": dice.money, "max_traders": lambda: dice.randint(0, 9)}
            makers |= {"profit_fee": lambda: dice.uniform(0, 0.6)} if unread and few else {}
        if kinds == {"lmsr"} and few:
            makers |= {"invested_limit": dice.money}
            makers |= {"price_fee": lambda: dice.uniform(0, 0.3)} if unread else {}
        return dice.some(0.4, **makers)

    rules |= terms({market.get("kind", "lmsr") for market in markets})
    if markets and dice.chance(0.4):
        market = dice.choice(markets)
        own = terms({market.get("kind", "lmsr")}) | dice.some(0.5, max_order=dice.money)
        rules["markets"] = {market["name"]: own}
    return tables
