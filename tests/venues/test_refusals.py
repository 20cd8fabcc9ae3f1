import math

import pytest

import msrlab
from tests.venues.making import at_venue, poster

TRADER = {"belief": [0.5, 0.5], "risk_tolerance": 10}
KELLY = {"strategy": "kelly", "belief": [0.5, 0.5], "cash": 10}
WHALE = {"strategy": "manipulator", "target": "1", "push_to": 0.9, "stake": 1}
HERDER = {"strategy": "herder", "belief": [0.2, 0.3, 0.5], "risk_tolerance": 10, "trust": 0.5}
SETTLED = {"event": {"outcomes": ["0", "1"], "outcome": "0"}, "series": {"rounds": 2}}
CONTRACT = {"name": "c", "buyer": "a0", "seller": "a1", "unit": 1}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (at_venue("quadratic", [], liquidity=None), "main.liquidity: is missing"),
        (at_venue("book", [], 3), "trades two outcomes, not 3"),
        (at_venue("book", [], market={"tick": 0.03}), "tick: must divide 1"),
        (at_venue("book", [], rules={"price_band": 0.005, "halt": 1}), "less than a tick"),
        (at_venue("book", [], rules={"count_deals": True}), "rules.count_deals"),
        (at_venue("book", [TRADER | {"risk_tolerance": math.inf}]), "would bid without end"),
        (at_venue("book", [TRADER | {"count": 3_000_000, "rate": 0}]), "accounts x order books"),
        (at_venue("book", [poster(("0", 1, 1.5))]), "strictly between 0 and 1"),
        (at_venue("book", [poster(("0", math.nan, 0.5))]), "must be a number"),
        (at_venue("book", [poster(("maybe", 1, 0.5))]), "no outcome 'maybe'"),
        (at_venue("square_loss", [], event={"outcomes": ["a", "b"]}), "outcomes that are numbers"),
        (at_venue("square_loss", [WHALE], 3), "a0.target: 'main' prices only '0' and '2'"),
        (at_venue("square_loss", [HERDER], 3), "no belief to herd on"),
        (at_venue("square_loss", [poster(("1", 1, 0.5))], 3), "only its lowest and highest"),
        (at_venue("lmsr", [KELLY | {"cash": math.inf}]), "a0.cash: must be"),
        (at_venue("lmsr", [KELLY | {"fraction": 2}]), "a0.fraction: must be"),
        (at_venue("lmsr", [KELLY | {"risk_tolerance": 5}]), "remove `risk_tolerance`"),
        (at_venue("lmsr", [KELLY, TRADER], contracts=[CONTRACT]), "has log utility"),
        (at_venue("lmsr", [KELLY], series={"rounds": 2}), "each round needs a result"),
        (at_venue("lmsr", [TRADER], **SETTLED), "no wealth to carry over"),
        (at_venue("lmsr", [KELLY], study={"replications": 2}, **SETTLED), "only the first round"),
        (at_venue("lmsr", [KELLY | {"rate": 1.5e6}], **SETTLED), "lower `rounds`"),
    ],
)
def test_bad_input_is_refused_with_the_fix(tables, message):
    with pytest.raises(msrlab.InputError, match=message):
        msrlab.run(tables)
