"""Turns the event of a random scenario into linked questions."""

SHAPES = {4: (2, 2), 20: (2, 5, 2)}


def with_questions(dice, tables):
    """The outcomes keep their number, so every vector in the scenario still fits."""
    shape = SHAPES.get(len(tables["event"].get("outcomes", ())))
    makers = all(m.get("kind", "lmsr") not in ("book", "square_loss") for m in tables["markets"])
    if not shape or not makers or any(a["strategy"] == "tamperer" for a in tables["agents"]):
        return tables
    questions = [
        {"name": f"q{i}", "outcomes": [f"r{k}" for k in range(n)]} for i, n in enumerate(shape)
    ]
    decided = dice.chance(0.3)
    for question in questions[: len(shape) - decided]:
        question |= dice.some(0.5, resolves=lambda: dice.choice([0, 2.5, 5, 7.5, 10]))
    markets = [_market(dice, market, questions) for market in tables["markets"]]
    if decided:
        questions[-1]["decision"] = {"favours": "r0", "lottery": dice.choice([0, 0.05])}
        for market in markets:
            market.pop("given", None)
        markets += [
            {"name": f"if {r}", "on": "q0", "given": {f"q{len(shape) - 1}": r}, "liquidity": 50}
            for r in ("r0", "r1")
        ]
    for agent in tables["agents"]:
        if "target" in agent:
            own = next(m for m in markets if m["name"] in agent.get("markets", [m["name"]]))
            agent |= {"target": " & ".join(["r0"] * len(own["on"])), "unwind": False}
            if "belief" in agent and dice.chance(0.3):
                agent.pop("push_to", None)
    event = {"questions": questions, "truth": tables["event"]["truth"]}
    return tables | {"event": event, "markets": markets}


def _market(dice, market, questions):
    first, second = dice.sample(questions, 2)
    kept = {k: v for k, v in market.items() if k not in ("bands", "opening", "closes", "fixes")}
    if dice.chance(0.2):
        return kept | {"on": [first["name"], second["name"]]}
    given = dice.some(0.6, given=lambda: {second["name"]: dice.choice(second["outcomes"])})
    return kept | {"on": [first["name"]]} | given
