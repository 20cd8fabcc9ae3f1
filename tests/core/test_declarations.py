"""What follows from the list of rules, and from the tape's declared columns."""

import pytest

from msrlab.exchange.rules.registry import ACCOUNT_KEYS, MARKET_KEYS, RULE_BITS, RULES
from msrlab.exchange.tape.journal import Journal
from msrlab.scenario.schema import scenario_schema


def test_no_two_rules_share_a_bit_and_released_bits_keep_their_meaning():
    released = ["position_limit", "loss_limit", "cash", "max_order", "price_band", "halt", "fee"]
    assert [RULE_BITS[name] for name in released] == [1, 2, 4, 8, 16, 32, 64]
    bits = [rule.bit for rule in RULES if rule.bit]
    assert len(set(bits)) == len(bits) and all(bit.bit_count() == 1 for bit in bits)


def test_the_schema_explains_every_key_of_every_rule():
    tables = scenario_schema()["$defs"]
    for table, keys in ("Rules", ACCOUNT_KEYS + MARKET_KEYS), ("Change", ACCOUNT_KEYS):
        for key in keys:
            assert tables[table]["properties"][key.name]["description"] == key.help


@pytest.mark.parametrize("columns", [{}, {"markets": 0}, {"market": 0, "price": 0.5}])
def test_the_journal_refuses_other_columns_than_those_declared(columns):
    journal = Journal()
    with pytest.raises(TypeError, match=r"closes has the columns \('time', 'market'\)"):
        journal.append("closes", time=1.0, **columns)
    assert journal.names() == []
