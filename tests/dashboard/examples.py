"""Scenarios for the dashboard's tests."""

ODD_NAMES = ["$a_b$ *x* <b>", "![i](/picture.png) :smile: -> www.example.invalid", "=1+1"]


def pair(**tables):
    return {
        "duration": 20,
        "event": {"outcomes": ["yes", "no"], "truth": [0.5, 0.5]},
        "markets": [{"name": "main", "liquidity": 100}],
        "agents": [
            {"name": "ann", "belief": [0.8, 0.2], "risk_tolerance": 100, "times": [2, 10]},
            {"name": "bob", "belief": [0.4, 0.6], "risk_tolerance": 100, "times": [5]},
        ],
    } | tables


def two_markets(*attackers):
    names = ["london", "paris"]
    honest = {"count": 3, "belief": [0.5, 0.5], "risk_tolerance": 100}
    return pair(
        markets=[{"name": name, "liquidity": 100} for name in names],
        agents=[*(honest | {"name": name, "markets": [name]} for name in names), *attackers],
    )


def many_outcomes(count):
    drawn = {"around": [1 / count] * count, "concentration": 500}
    crowd = {"name": "crowd", "count": 20, "belief": drawn, "risk_tolerance": 10}
    return pair(event={"outcomes": [f"o{k}" for k in range(count)]}, agents=[crowd])


def eventful():
    honest = {"name": "honest", "count": 3, "belief": [0.5, 0.5], "risk_tolerance": 100}
    whale = {"name": "whale", "strategy": "manipulator", "target": "yes", "stake": 400}
    poll = {"name": "poll", "times": [4], "values": ["up", "down"], "value": "up"}
    return pair(
        agents=[honest | {"times": [1, 5, 16]}, whale | {"push_to": 0.95, "times": [12]}],
        signals=[poll | {"likelihood": {"yes": [0.6, 0.4], "no": [0.4, 0.6]}}],
        shocks=[{"name": "storm", "times": [7], "exposure": [0, -10], "to": ["honest"]}],
        rules={
            "price_band": 0.3,
            "halt": 3,
            "fixing": "average",
            "fixing_window": 2,
            "changes": [{"at": 9, "position_limit": 500}],
        },
    )


def oddly_named():
    agents = [
        {"name": name, "belief": [0.2, 0.3, 0.5], "risk_tolerance": 100, "times": [place + 1]}
        for place, name in enumerate(ODD_NAMES)
    ]
    return pair(
        title=ODD_NAMES[0],
        description=ODD_NAMES[1],
        event={"outcomes": ODD_NAMES},
        markets=[{"name": name, "liquidity": 100} for name in ODD_NAMES[:2]],
        agents=agents,
    )
