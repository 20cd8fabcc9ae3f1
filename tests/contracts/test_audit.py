"""The auditor must find a deal that its terms do not give."""

import pytest

from msrlab.runs import Run
from msrlab.scenario.plan import build_plan
from tests.contracts.lenders import audited, fine, lenders

EARLY = {"name": "s", "at": 4, "bands": {"a": ["low", "top"], "b": ["middle", "high"]}}
RULES = ["log", "brier", "ranked", "ratio", "hellinger", "transport"]


def findings_under(run, change):
    plan = build_plan(run.plan.source.changed(change))
    judged = Run(plan, run.seed, run.population, run.tape, run.time)
    judged.summary = run.summary
    return " ".join(judged.audit())


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("terms", [{}, {"cap": 5_000}, {"form": "option", "strike": 100}])
def test_a_payoff_under_other_terms_is_found(rule, terms):
    run = audited(fine(rule=rule, **terms))
    other = RULES[RULES.index(rule) - 1]
    for change in ({"rule": other, "cap": 4_000}, {"unit": 4_000}):
        overrides = {f"contracts.c.{key}": value for key, value in change.items()}
        assert "does not pay what its terms" in findings_under(run, overrides)


@pytest.mark.parametrize(
    ("table", "column", "finding"),
    [
        ("declarations", "buyer", "declared forecast"),
        ("declarations", "time", "declared once"),
        ("signings", "fee", "does not pay what its terms"),
        ("signings", "size", "does not pay what its terms"),
        ("instalments", "amount", "early payments"),
        ("pledges", "amount", "wrong collateral"),
        ("restatements", "change", "was not settled"),
    ],
)
def test_an_altered_entry_is_found(table, column, finding):
    beliefs = [0.1, 0.1, 0.1, 0.7], [0.1, 0.4, 0.3, 0.2]
    run = audited(lenders(*beliefs, stages=[EARLY], cap=12_000, buyer_power=0, result="missing"))
    run.tape.journal[table][column][0] += 0.5
    assert finding in " ".join(run.audit())


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        ({"agents.Stress.mandate": []}, "barred by a mandate"),
        ({"contracts.c.result": "disputed"}, "was not settled"),
        ({"contracts.c.floor": 0.1}, "below the floor"),
        ({"rules.count_deals": True, "rules.position_limit": 100}, "position limit"),
        ({"rules.count_deals": True, "rules.loss_limit": 100}, "loss limit"),
    ],
)
def test_a_contract_under_other_rules_is_found(change, finding):
    assert finding in findings_under(audited(fine()), change)


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        ({"meetings.phone.opens": 1}, "could meet then"),
        ({"meetings.phone.between": ["funds"]}, "could meet then"),
        ({"meetings.phone.bands": {"a": ["low"], "b": ["middle", "high"]}}, "more than the bands"),
    ],
)
def test_a_meeting_under_other_rules_is_found(change, finding):
    assert finding in findings_under(audited("bilateral", {"duration": 2}), change)


def test_a_pledge_counts_against_cash():
    run = audited(lenders(form="note", principal=50_000))
    run.population.accounts["cash"] = 30_000
    assert "more than a party's cash" in " ".join(run.audit())
