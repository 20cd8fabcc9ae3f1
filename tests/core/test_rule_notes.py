import math

import pytest

import msrlab
from msrlab.runs.report import render
from msrlab.scenario.plan import build_plan
from msrlab.scenario.rule_notes import rule_notes
from msrlab.scenario.source import Source
from tests.making import scenario

TRADER = {"belief": [0.6, 0.4], "risk_tolerance": 100}
HEDGER = TRADER | {"exposure": [0, -100]}
WHALE = {"strategy": "manipulator", "target": "0", "push_to": 0.9, "stake": 10, "accounts": 2}
LIMIT = {"position_limit": 10}
MEETINGS = {"meetings": [{"name": "otc"}]}


def notes(rules, agents=(TRADER, HEDGER), **tables):
    return rule_notes(build_plan(Source.open(scenario(agents, rules=rules) | tables)))


@pytest.mark.parametrize(
    ("rules", "tables", "said"),
    [
        (
            LIMIT | {"groups": {"a1": {"position_limit": math.inf}}},
            {},
            "The position limit of 10 does not reach a1, whose own terms set none.",
        ),
        (
            {"loss_limit": 5, "changes": [{"at": 3, "agents": ["a0"], "loss_limit": 9}]},
            {},
            "From time 3, the loss limit of 5 does not reach a0",
        ),
        ({"loss_limit": 5, "hedge_exemption": 1}, {}, "lets a1 insure beyond the loss limit"),
        (LIMIT, MEETINGS, "deals of a0 and a1 do not count toward the position limit"),
        (LIMIT, {"agents": [WHALE]}, "a0 can use the position limit in each account"),
    ],
)
def test_it_says_whom_a_limit_does_not_reach(rules, tables, said):
    (note,) = notes(rules, **tables)
    assert said in note


@pytest.mark.parametrize(
    ("rules", "tables", "key"),
    [
        ({"halt": 5}, {}, "rules.halt"),
        ({"price_band": 5}, {}, "rules.price_band"),
        ({"fixing_window": 5}, {}, "rules.fixing_window"),
        ({"link_chance": 0.5}, {"agents": [WHALE]}, "rules.link_chance"),
        ({"aggregate_accounts": True}, {}, "rules.aggregate_accounts"),
        (LIMIT | {"count_deals": True}, {}, "rules.count_deals"),
        ({"count_deals": True}, MEETINGS, "rules.count_deals"),
        ({"hedge_exemption": 1, "max_order": 5}, {}, "rules.hedge_exemption"),
        (LIMIT | {"hedge_exemption": 1}, {"agents": [TRADER]}, "rules.hedge_exemption"),
        (LIMIT | {"groups": {"a0": {"hedge_exemption": 1}}}, {}, "rules.groups.a0.hedge_exemption"),
        ({"disclose_above": 5}, {}, "rules.disclose_above"),
        ({"fee": 1}, MEETINGS | {"markets": []}, "rules.fee"),
        ({"fee": 1, "groups": {"a0": {"fee": 2}}}, {"agents": [TRADER]}, "rules.fee"),
        (
            {"changes": [{"at": 9, "fee": 1}]},
            {"agents": [TRADER | {"leaves": 5}]},
            "rules.changes.1.fee",
        ),
        ({}, {"markets": [{"name": "m", "liquidity": 5, "tick": 0.1}]}, "markets.m.tick"),
        ({}, {"agents": [TRADER | {"exposure_scale": 2}]}, "agents.a0.exposure_scale"),
    ],
)
def test_it_names_a_key_that_lacks_what_enables_it(rules, tables, key):
    (note,) = notes(rules, **tables)
    assert note.startswith(f"{key} had no effect: ")


def test_rules_that_all_work_need_no_note():
    rules = LIMIT | {"price_band": 0.1, "halt": 1, "fixing": "average", "fixing_window": 5}
    rules |= {"aggregate_accounts": True, "count_deals": True, "groups": {"a0": {"fee": 1}}}
    assert notes(rules, [TRADER, HEDGER, WHALE], **MEETINGS) == []
    assert notes({}, []) == []


def test_a_run_reports_its_notes():
    run = msrlab.run(scenario([TRADER], rules={"halt": 5}))
    (note,) = run.summary["rule_notes"]
    assert note in [str(part) for part in render(run.summary, "")]
