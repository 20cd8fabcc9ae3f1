"""An `[[agents]]` entry, resolved against the event and the markets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.exchange.forecasts.pools import apply_floor
from msrlab.exchange.venues.seam import Listing
from msrlab.scenario.agents import Agent
from msrlab.scenario.data_files import Forecasts, Log
from msrlab.scenario.draws import Around
from msrlab.scenario.event import Outcomes, position_of
from msrlab.scenario.member_columns import columns_named, own_exposures, with_own_values
from msrlab.scenario.problems import at_key, require_within_run
from msrlab.scenario.source import Source
from msrlab.tables.options import options_as_keys

if TYPE_CHECKING:
    from msrlab.tables.panel import Panel
    from msrlab.tables.trade_log import TradeLog

ONE_MEMBER = " (one member)"  # Ends the name of a member whom a study sets apart from its group.


class Floored(NamedTuple):
    """What a floor did to a group's beliefs."""

    changed: int
    moved: float  # Probability, on average over the beliefs that it changed.


@dataclass(frozen=True)
class Group:
    spec: Agent
    first: int  # Its first account.
    members: int
    accounts_each: int
    member_names: list[str] | None  # Where a file names them.
    beliefs: Matrix | None  # One row for all (the mean, if they are drawn), or one for each member.
    floored: Floored | None
    bias: Vector | None  # By outcome, to add to log beliefs.
    exposure: Vector
    markets: list[int]
    target: int | None  # The band of its first market that an attacker favours.
    log: "TradeLog | None"
    notes: list[str]  # How its file of forecasts was read, where that was a choice.
    own_exposure: Matrix | None  # By member, in place of `exposure`, where its file gives them.
    written: Agent | None = None  # Its entry, in a run in which `spec` is its honest self.

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def whole(self) -> str:
        """The name under which it draws what all of a group share."""
        return self.name.removesuffix(ONE_MEMBER)

    @property
    def present(self) -> int:
        """How many members, the first, ever come to a market."""
        return self.members - self.spec.absent

    @property
    def entry(self) -> Agent:
        """As the scenario has it, even in a run in which it is honest."""
        return self.written or self.spec

    @property
    def accounts(self) -> slice:
        return slice(self.first, self.first + self.members * self.accounts_each)

    @property
    def swing(self) -> float:
        """The gap between a member's best and worst exposure, on average and before its scale."""
        exposures = self.exposure if self.own_exposure is None else self.own_exposure
        return float(np.ptp(exposures, axis=-1).mean())

    def account_numbers(self) -> Indices:
        return np.arange(self.accounts.start, self.accounts.stop)


def count_accounts(groups: Sequence[Group]) -> int:
    return int(groups[-1].accounts.stop) if groups else 0


def plan_group(
    spec: Agent,
    first: int,
    outcomes: Outcomes,
    listings: Sequence[Listing],
    source: Source,
    duration: float,
    *,
    may_rule_out: bool = False,
) -> Group:
    """With `may_rule_out` or log utility, a belief that is written out may hold a zero."""
    key = f"agents.{spec.name}"
    require_within_run(f"{key}.times", spec.times or [], duration)
    with at_key(f"{key}.markets"):
        markets = _markets(spec, listings)
    with at_key(f"{key}.exposure"):
        exposure = outcomes.amounts(spec.exposure)
    names, own, notes = None, None, []
    if spec.forecasts is not None:
        panel = _panel(spec, spec.forecasts, outcomes, source)
        names, notes = panel.names, panel.notes
        with at_key(f"{key}.forecasts.columns"), options_as_keys():
            spec = with_own_values(spec, panel)
            own = own_exposures(spec, panel, outcomes, exposure)
    with at_key(f"{key}.forecasts" if spec.forecasts else f"{key}.belief"):
        beliefs = panel.beliefs if spec.forecasts else _belief(spec, outcomes)
        exempt = (may_rule_out or spec.traits.wealth_effect) and not isinstance(spec.belief, Around)
        if beliefs is not None and not spec.floor and not exempt:
            _require_no_zero(beliefs, names or [spec.name], outcomes)
    with at_key(f"{key}.bias"):
        favoured = spec.bias if isinstance(spec.bias, dict) else outcomes.on_first(spec.bias)
        bias = outcomes.amounts(favoured) if spec.bias else None
    floored = log = target = None
    if beliefs is not None and spec.floor:
        with at_key(f"{key}.floor"):
            if spec.floor * len(outcomes) >= 1:
                raise ValueError(
                    f"with {len(outcomes)} outcomes it must be below 1/{len(outcomes)}"
                )
        beliefs, floored = with_floor(beliefs, spec.floor, copies=1 if names else spec.count)
    if spec.trade_log is not None:
        log = _log(f"{key}.log", spec.trade_log, source, duration)
        names = log.traders
    if spec.attacks:
        target = _target(spec, listings[markets[0]], outcomes)
    members, each = len(names) if names else spec.count, spec.accounts_each
    with at_key(f"{key}.absent"):
        if spec.absent > members:
            raise ValueError(f"is more than its members: give at most {members}")
        if spec.absent and spec.attacks:
            raise ValueError("is for honest agents: an attacker stays out with times = []")
    return Group(
        spec, first, members, each, names, beliefs, floored, bias, exposure, markets, target, log,
        notes, own,
    )  # fmt: skip


def with_floor(beliefs: Matrix, floor: float, copies: int = 1) -> tuple[Matrix, Floored]:
    raised = apply_floor(beliefs, floor)
    moved = np.maximum(floor - beliefs, 0).sum(axis=1)
    changed = int(np.count_nonzero(moved))
    return raised, Floored(changed * copies, float(moved.sum() / max(changed, 1)))


def _markets(spec: Agent, listings: Sequence[Listing]) -> list[int]:
    names = [listing.name for listing in listings]
    wanted = names if spec.markets is None else spec.markets
    markets = sorted({position_of(name, names, "market") for name in wanted})
    if not markets and (spec.traits.attacks or spec.traits.reads_quote or spec.traits.replays):
        raise ValueError(f"the strategy {spec.strategy!r} needs a market: give it one")
    if not markets and spec.attacks:
        raise ValueError("a `stake` is paid on a market's fixing: give it a market")
    return markets


def _panel(spec: Agent, forecasts: Forecasts, outcomes: Outcomes, source: Source) -> "Panel":
    from msrlab.tables.panel import read_panel

    key, options = (
        f"agents.{spec.name}.forecasts",
        forecasts.model_dump(exclude={"file", "columns"}),
    )
    with at_key(f"{key}.columns"):
        others = columns_named(spec, outcomes)
    with at_key(key), options_as_keys():
        data = source.read(forecasts.file)
        return read_panel(data, forecasts.file, outcomes=outcomes.names, others=others, **options)


def _belief(spec: Agent, outcomes: Outcomes) -> Matrix | None:
    if spec.belief is None:
        return None
    given = spec.belief.around if isinstance(spec.belief, Around) else spec.belief
    return outcomes.probabilities(given)[None]


def _require_no_zero(beliefs: Matrix, names: Sequence[str], outcomes: Outcomes) -> None:
    for member, outcome in np.argwhere(beliefs == 0)[:1]:
        raise ValueError(
            f"{names[member]!r} gives {outcomes.names[outcome]!r} a probability of 0, which leaves "
            f"the pools undefined: give the agent a floor, such as floor = "
            f"{min(0.001, 0.1 / len(outcomes)):.1g}"
        )


def _log(key: str, given: Log, source: Source, duration: float) -> "TradeLog":
    from msrlab.tables.trade_log import read_trade_log

    file = given.file
    with at_key(key):
        log = read_trade_log(source.read(file), file, **given.model_dump(exclude={"file"}))
    require_within_run(f"{key}.time", [float(log.time.max())], duration)
    return log


def _target(spec: Agent, listing: Listing, outcomes: Outcomes) -> int:
    assert spec.target is not None
    with at_key(f"agents.{spec.name}.unwind"):
        if spec.unwinds and listing.fixes >= listing.closes:
            raise ValueError(
                f"the market closes as it fixes: set an earlier markets.{listing.name}.fixes"
            )
    with at_key(f"agents.{spec.name}.target"):
        if spec.target in listing.bands and not spec.traits.tampers:
            return listing.bands.index(spec.target)
        return int(listing.band_of[outcomes.index(spec.target)])
