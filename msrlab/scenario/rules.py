"""The `[rules]` table, and the terms that it sets for each group."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, Field, create_model, model_validator

from msrlab.exchange.arrays import Indices, Records
from msrlab.exchange.rules.registry import ACCOUNT_KEYS, MARKET_KEYS, RULES, TERMS
from msrlab.exchange.rules.rule import Key
from msrlab.scenario.event import position_of
from msrlab.scenario.fields import Fraction, Limit, Name, NonNegative, Positive, Switch, Table
from msrlab.scenario.own_rules import OwnRule
from msrlab.scenario.problems import at_key, require_within_run

DEFAULT_WINDOW = 0.1  # Of the time until the fixing.
OFF = {key.name: key.off for key in (*ACCOUNT_KEYS, *MARKET_KEYS)}


def _whole(count: float) -> float:
    if count < math.inf and count % 1:
        raise ValueError("must be a whole number")
    return count


def _table_of(name: str, about: str, keys: Sequence[Key]) -> type[Table]:
    kinds = {"limit": Limit, "amount": NonNegative, "fraction": NonNegative}
    fields: dict[str, Any] = {
        key.name: (
            Annotated[
                kinds[key.kind],
                Field(ge=key.least) if key.most is None else Field(le=key.most),
                AfterValidator(_whole) if key.whole else None,
            ],
            Field(key.off, description=key.help),
        )
        for key in keys
    }
    return create_model(name, __base__=Table, __doc__=about, __module__=__name__, **fields)


if TYPE_CHECKING:

    class AccountTerms(Table):
        def __getattr__(self, key: str) -> float: ...

    class MarketTerms(Table): ...

    class LocalTerms(Table): ...

else:
    AccountTerms = _table_of(
        "AccountTerms", "Limits and fees, for each account and market.", ACCOUNT_KEYS
    )
    MarketTerms = _table_of("MarketTerms", "What applies to a market as a whole.", MARKET_KEYS)
    LocalTerms = _table_of(
        "LocalTerms",
        "Terms for one market.",
        [key for key in (*ACCOUNT_KEYS, *MARKET_KEYS) if key.name != "hedge_exemption"],
    )


class Change(AccountTerms):
    """Terms that change during the run. An account over a new limit may hold or reduce."""

    name: Name | None = None
    """Its name in `--set`."""
    at: NonNegative
    """When."""
    agents: list[Name] | None = None
    """For whom; everybody by default."""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.model_fields_set & set(AccountTerms.model_fields):
            raise ValueError("changes nothing: give a new term, such as position_limit = 50")
        return self


class Surveillance(Table):
    """At the fixing, flag and fine accounts that have moved the quote."""

    window: Positive
    """How long before the fixing it looks."""
    move: Fraction
    """Flag an account whose own trades raised a price by more than this."""
    fine: NonNegative = 0.0
    """What each flagged account pays."""


class Rules(MarketTerms, AccountTerms):
    """What the exchange applies to every order."""

    groups: dict[str, AccountTerms] = {}  # noqa: RUF012
    """Other terms for some agents, by name."""
    markets: dict[str, LocalTerms] = {}  # noqa: RUF012
    """Other terms for some markets, by name. An agent's own terms come before them."""
    changes: list[Change] = []  # noqa: RUF012
    """Terms that change at set times."""
    own: list[OwnRule] = Field(default=[], max_length=100)
    """Rules of your own, in Python."""
    aggregate_accounts: Switch = False
    """Whether one owner's accounts count as one."""
    link_chance: Fraction = 1.0
    """With `aggregate_accounts`, the chance that a further account is traced to its owner."""
    count_deals: Switch = False
    """Whether bilateral deals use up the position and loss limits."""
    fixing: Literal["last", "average", "random"] = "last"
    """The last quote, its mean over `fixing_window`, or the quote at a random time in it."""
    fixing_window: Positive | None = None
    """How long before the fixing the window opens; a tenth of the time until then by default."""
    surveillance: Surveillance | None = None
    """Whom the exchange flags and fines at the fixing."""

    @model_validator(mode="after")
    def _band_has_halt(self) -> Self:
        if self.price_band < 1 and "halt" not in self.model_fields_set:
            raise ValueError("a `price_band` needs `halt`, the length of the pause at its edge")
        return self

    def in_market(self, name: str) -> "Rules":
        """These rules as they stand in one market."""
        if not self.markets:
            return self
        own = self.markets[name].model_dump(exclude_unset=True) if name in self.markets else {}
        return self.model_copy(update=own | {"markets": {}})

    def ever_on(self) -> set[str]:
        """The keys that are on for somebody, somewhere, at some time."""
        tables = (self, *self.groups.values(), *self.markets.values(), *self.changes)
        given = ((key, getattr(table, key)) for table in tables for key in table.model_fields_set)
        on = {key for key, value in given if value != OFF.get(key, value)}
        return on.union(*(own.terms for own in self.own))

    def for_markets(self, markets: Sequence[str], groups: int) -> dict[str, list[float]]:
        """The fields that they set in the markets' records."""
        local = [self.in_market(name) for name in markets]
        on, with_own = [rules.ever_on() for rules in local], ["", *self.markets]
        ceilings = {rule.name for rule in RULES if rule.ceilings}
        return {
            **{key.name: [getattr(rules, key.name) for rules in local] for key in MARKET_KEYS},
            "terms_at": [groups * with_own.index(m) if m in self.markets else 0 for m in markets],
            "has_ceilings": [bool(keys & ceilings) for keys in on],
            "counts_invested": ["invested_limit" in keys for keys in on],
        }

    def need_search(self, widest: int) -> bool:
        """Whether they ever put a best order past the logarithmic maker's closed form."""
        on = self.ever_on()
        return any(rule.needs_search(on, widest) for rule in RULES if rule.needs_search)

    def window_before(self, fixes: float) -> float:
        return min(fixes, self.fixing_window or DEFAULT_WINDOW * fixes)

    def averaged_over(self, fixes: float) -> float:
        return self.window_before(fixes) if self.fixing == "average" else 0.0


class TermChange(NamedTuple):
    time: float
    groups: Indices
    rule: str
    value: float


def opening_terms(rules: Rules, names: Sequence[str]) -> Records:
    """By group, and then by group again for each market with terms of its own."""
    tables = (rules, *map(rules.in_market, rules.markets))
    return np.concatenate([_terms_by_group(table, names) for table in tables])


def _terms_by_group(rules: Rules, names: Sequence[str]) -> Records:
    terms = np.zeros(len(names), TERMS)
    for rule in (*AccountTerms.model_fields, "count_deals"):
        terms[rule] = getattr(rules, rule)
    for name, own in rules.groups.items():
        with at_key("rules.groups"):
            group = position_of(name, names, "agent")
        for rule in own.model_fields_set:
            terms[rule][group] = getattr(own, rule)
    return terms


def term_changes(rules: Rules, names: Sequence[str], duration: float) -> list[TermChange]:
    changes = []
    for number, change in enumerate(rules.changes, 1):
        key = f"rules.changes.{change.name or number}"
        require_within_run(f"{key}.at", [change.at], duration)
        with at_key(f"{key}.agents"):
            groups = groups_named(change.agents, names)
        changes += [
            TermChange(change.at, groups, rule, getattr(change, rule))
            for rule in AccountTerms.model_fields
            if rule in change.model_fields_set
        ]
    return sorted(changes, key=lambda change: change.time)


def groups_named(wanted: Sequence[str] | None, names: Sequence[str]) -> Indices:
    if wanted is None:
        return np.arange(len(names))
    return np.unique(np.array([position_of(name, names, "agent") for name in wanted], np.int64))
