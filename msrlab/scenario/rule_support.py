"""The rules that cannot be combined with some venues and strategies."""

from collections.abc import Sequence

from msrlab.exchange.rules.registry import RULES
from msrlab.exchange.rules.rule import AT_MAKERS
from msrlab.exchange.venues.registry import VENUES
from msrlab.exchange.venues.seam import Listing
from msrlab.scenario.event import position_of
from msrlab.scenario.groups import Group
from msrlab.scenario.model import Scenario
from msrlab.scenario.problems import KeyProblem, at_key

UNREAD_FEES = ("price_fee", "profit_fee")  # Those that a reader of the tape cannot allow for.


def check_rules(scenario: Scenario, listings: Sequence[Listing], groups: Sequence[Group]) -> None:
    rules = scenario.rules
    changing = {key for change in rules.changes for key in change.model_fields_set}
    changing.update(term for own in rules.own for term in own.terms)
    if "profit_fee" in changing and any(
        q.resolves is not None for q in scenario.event.questions or ()
    ):
        raise KeyProblem("rules.profit_fee: cannot change in a run where a question resolves early")
    for name, terms in rules.markets.items():
        with at_key("rules.markets"):
            position_of(name, [listing.name for listing in listings], "market")
        key = f"rules.markets.{name}"
        if rules.count_deals and terms.model_fields_set & {"position_limit", "loss_limit"}:
            raise KeyProblem(f"{key}: count_deals needs the same limits in every market")
        if (
            rules.in_market(name).price_band < 1
            and "halt" not in terms.model_fields_set | rules.model_fields_set
        ):
            raise KeyProblem(f"{key}: a `price_band` needs `halt`, the length of the pause")
    readers = [group.name for group in groups if group.spec.traits.reads_tape]
    for listing in listings:
        on = rules.in_market(listing.name).ever_on()
        for rule in (rule for rule in RULES if rule.name in on and rule.venues):
            if rule.venues == AT_MAKERS and not VENUES[listing.kind].has_maker:
                needed = "a maker"
            elif rule.venues != AT_MAKERS and listing.kind not in (rule.venues or ()):
                needed = "kind = " + " or ".join(f'"{kind}"' for kind in rule.venues or ())
            else:
                continue
            raise KeyProblem(
                f"rules.{rule.name}: needs {needed} in {listing.name!r}: change that market, or "
                "give the rule to other markets alone, in [rules.markets.NAME]"
            )
        for fee in (fee for fee in UNREAD_FEES if fee in on and readers):
            raise KeyProblem(
                f"agents.{readers[0]}.strategy: cannot read signals from trades that pay "
                f"rules.{fee}: use size_fee, or another strategy"
            )
