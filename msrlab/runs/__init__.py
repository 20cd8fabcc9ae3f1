"""A run, and the two ways to get one."""

import json
import os
from collections.abc import Mapping
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msrlab.analysis.attack import accused, attack_summary
from msrlab.analysis.logs import logs_summary
from msrlab.analysis.renewals import summarise_renewals
from msrlab.analysis.strict_json import strict
from msrlab.analysis.summary import empty_summary, summarise
from msrlab.contracts.summary import bilateral_summary
from msrlab.exchange.errors import InputError
from msrlab.exchange.tape import Tape
from msrlab.exchange.tape.columns import empty_deals, empty_trades
from msrlab.exchange.tape.journal import Journal
from msrlab.exchange.tape.quotes import QuotePath, quote_path
from msrlab.runs.series import series_summary
from msrlab.runs.simulate import Progress, simulate
from msrlab.scenario.model import has_no_event
from msrlab.scenario.plan import Plan, build_plan, runnable
from msrlab.scenario.source import Given, Source
from msrlab.simulation.honesty import as_played
from msrlab.simulation.population import Population, draw_population
from msrlab.simulation.replay import Replay
from msrlab.simulation.world import World

if TYPE_CHECKING:
    import pandas as pd

    from msrlab.figures.files import Plot


class Run:
    """The tape of one run, and what follows from it. Everything is computed on first use."""

    def __init__(
        self, plan: Plan, seed: int, population: Population, tape: Tape, time: float
    ) -> None:
        self.plan, self.seed, self.population, self.tape = plan, seed, population, tape
        self.time, self.whole = time, time == plan.duration

    @classmethod
    def of(cls, world: World) -> "Run":
        made = cls(world.plan, world.seed, world.population, world.tape, world.time)
        made.world = world
        return made

    def __repr__(self) -> str:
        trades = len(self.tape.trades.time)
        return f"<Run of {self.plan.source.name}, seed {self.seed}: {trades:,} trades>"

    def _repr_html_(self) -> str:
        from msrlab.report.notebook import as_cell
        from msrlab.runs.report import render

        more = {"attack": self.attack, "series": self.series} if self.whole else {}
        summary = self.summary | {key: found for key, found in more.items() if found}
        return as_cell(render(summary, self.plan.scenario.description))

    @cached_property
    def summary(self) -> dict[str, Any]:
        plan, renewals = self.plan, self.plan.scenario.renewals
        calculated = {"renewals": summarise_renewals(renewals, self.seed)} if renewals else {}
        if not plan.has_event:
            return empty_summary(plan.scenario.title, self.seed, self.time) | calculated
        notes = {group.name: group.notes for group in plan.groups if group.notes}
        panels = {"panel_notes": notes} if notes else {}
        deals = strict(bilateral_summary(self.world))
        return summarise(self.world) | deals | calculated | logs_summary(plan) | panels

    @cached_property
    def trades(self) -> "pd.DataFrame":
        """One row for each trade."""
        from msrlab.analysis.frames import trades_frame

        return trades_frame(self.plan, self.tape.trades)

    @cached_property
    def quotes(self) -> "pd.DataFrame":
        """Each market's opening quote, and the quote after each trade."""
        from msrlab.analysis.frames import quotes_frame

        return quotes_frame(self.plan, self.paths, len(self.tape.trades.time))

    @cached_property
    def agents(self) -> "pd.DataFrame":
        """One row for each account."""
        from msrlab.analysis.frames import agents_frame

        return agents_frame(self.world)

    @cached_property
    def deals(self) -> "pd.DataFrame":
        """One row for each bilateral deal, with the buyer's payoff net of the fee."""
        from msrlab.contracts.frames import deals_frame

        return deals_frame(self.plan, self.tape.deals)

    @cached_property
    def offers(self) -> "pd.DataFrame":
        """One row for each offer made in bargaining over a contract."""
        from msrlab.contracts.frames import offers_frame

        return offers_frame(self.tape.journal)

    @cached_property
    def ladder(self) -> "pd.DataFrame":
        """One row for each market, outcome and step from the mean belief to the quote."""
        from msrlab.analysis.ladder_frame import ladder_frame

        return ladder_frame(self.summary)

    def plot(
        self,
        name: str | None = None,
        *,
        market: str | None = None,
        outcome: str | None = None,
        agent: str | None = None,
        contract: str | None = None,
    ) -> "Plot":
        """The figure of this name, or the main one, as an Altair chart."""
        from msrlab.figures.gallery import of_run, plot

        return plot(of_run(self, market, outcome, agent, contract), name)

    def at(self, time: float) -> "Run":
        """The run as it stood after every event up to and including `time`."""
        if not (isinstance(time, Real) and 0 <= time <= self.time):
            raise InputError(f"time {time!r} is outside the run: give one from 0 to {self.time:g}")
        cut = Run.of(self.replay().advance(float(time)))
        cut.whole &= self.whole
        return cut

    @cached_property
    def without_attackers(self) -> "Run | None":
        """The same run and seed, with its attackers away or honest, or else its bluffers honest."""
        if not (away := accused(self.plan)):
            return None
        plan = runnable(self.plan)
        return Run.of(simulate(plan, self.seed, without=away, population=self.population))

    @cached_property
    def attack(self) -> dict[str, Any] | None:
        """What the attack did, cost and earned; None without an attacker. It takes a second run."""
        self._require_whole("report on an attack")
        baseline = self.without_attackers
        return None if baseline is None else attack_summary(self.world, baseline.world)

    @cached_property
    def series(self) -> dict[str, Any] | None:
        """Cash and fixings over the rounds of `[series]`, which it runs; None without one."""
        self._require_whole("start a series")
        series = self.plan.scenario.series
        return None if series is None else series_summary(self.world, series.rounds)

    def audit(self) -> list[str]:
        """Rebuild the run from its tape by other arithmetic, and list whatever is wrong."""
        from msrlab.audit.checks import audit
        from msrlab.audit.evidence import Evidence

        self._require_whole("be audited")
        if not self.plan.has_event:
            return []
        findings = audit(Evidence(self.plan, self.population.accounts, self.tape, self.summary))
        return [problem for problems in findings.values() for problem in problems]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the run to a new or empty folder, or over an earlier run. All or nothing."""
        from msrlab.storage.runs import SavedRun, save_run

        self._require_whole("be saved")
        saved = SavedRun(
            self.plan, self.seed, self.population, self.tape, self.summary, self.series
        )
        save_run(Path(folder), saved, self.paths)

    @cached_property
    def world(self) -> World:
        return self.replay().advance(self.time)

    @cached_property
    def paths(self) -> list[QuotePath]:
        return [quote_path(self.tape.trades, *market) for market in enumerate(self.plan.listings)]

    def replay(self) -> Replay:
        return Replay(self.plan, self.seed, self.population, self.tape, self.paths)

    def _require_whole(self, purpose: str) -> None:
        if not self.whole:
            raise InputError(f"a run cut at time {self.time:g} cannot {purpose}: use the whole run")


def plan_run(source: Source, seed: int | None, overrides: Mapping[str, Any] | None) -> Plan:
    """The plan, with `seed` written into its scenario so that a saved copy repeats the run."""
    return build_plan(
        source.changed({**(overrides or {}), **({} if seed is None else {"seed": seed})})
    )


def run_plan(plan: Plan, progress: Progress | None = None) -> Run:
    seed = plan.scenario.seed
    if not plan.has_event:
        tape = Tape(empty_trades(0, 1), empty_deals(0, 0), Journal())
        return Run(plan, seed, draw_population(plan, seed), tape, plan.duration)
    return Run.of(simulate(plan, seed, progress=progress))


def run(
    path: Given,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Run:
    """Run a file, a shipped scenario or a dict of tables. `overrides` sets dotted keys."""
    return run_plan(plan_run(Source.open(path), seed, overrides))


def load_run(folder: str | os.PathLike[str]) -> Run:
    """Open a run that `Run.save` or `--out` wrote."""
    from msrlab.storage.folders import read_manifest, require_unaltered
    from msrlab.storage.runs import RUN, SUMMARY, read_run
    from msrlab.storage.scenarios import read_scenario

    manifest = read_manifest(Path(folder), RUN)
    require_unaltered(Path(folder), manifest)
    if has_no_event((source := read_scenario(Path(folder), manifest)).data):
        calculated = run_plan(build_plan(source))
        calculated.summary = json.loads((Path(folder) / SUMMARY).read_bytes())
        return calculated
    saved = read_run(Path(folder), manifest)
    plan = as_played(saved.plan, saved.seed)
    loaded = Run(plan, saved.seed, saved.population, saved.tape, plan.duration)
    loaded.summary, loaded.series = saved.summary, saved.series
    return loaded
