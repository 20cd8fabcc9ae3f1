"""Every figure of a run, a study or scores, by name. The first that applies is the main one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import pandas as pd

from msrlab.analysis.history import History, reading
from msrlab.analysis.portrait import Portrait, portrait
from msrlab.analysis.recording import Recording
from msrlab.exchange.errors import InputError
from msrlab.figures import bilateral, forecasts, series, studies
from msrlab.figures.figure import Figure
from msrlab.figures.files import Plot, as_plot
from msrlab.figures.ladder import Ladder
from msrlab.figures.positions import largest_positions
from msrlab.figures.quotes import Quotes
from msrlab.figures.traders import Traders, question_of
from msrlab.figures.triangle import Triangle
from msrlab.report.palette import PALETTE
from msrlab.report.scores import leaders
from msrlab.report.text import listed
from msrlab.simulation.world import World

# By name, what makes the figures of a kind. None stands for one that does not apply.
Gallery: TypeAlias = Mapping[str, Callable[[], Iterable[Figure | None]]]

CALIBRATED = 4  # Forecasters, unless others are asked for.


def every_figure(gallery: Gallery) -> Iterator[Figure]:
    return (figure for make in gallery.values() for figure in make() if figure)


def plot(gallery: Gallery, name: str | None) -> Plot:
    asked = {kind: make for kind, make in gallery.items() if name in (None, kind)}
    if figure := next(every_figure(asked), None):
        return as_plot(figure)
    if there := [kind for kind, make in gallery.items() if any(make())]:
        raise InputError(f"there is no figure {name!r} here: choose from {', '.join(there)}")
    raise InputError("there is nothing here to draw")


def of_run(
    run: Recording,
    market: str | None = None,
    outcome: str | None = None,
    agent: str | None = None,
    contract: str | None = None,
) -> Gallery:
    shown, summary = _Chosen(run, market, outcome, agent), run.summary
    sources = _chosen("contract", run.plan.bilateral.sources, contract)
    wait = {"wait": lambda: [forecasts.wait(summary["renewals"])] if "renewals" in summary else []}
    if not run.plan.has_event:
        return wait
    world = run.world

    def rounds() -> list[dict[str, Any]]:
        return [run.series] if shown.whole and run.series else []

    def by_agent(draw: Callable[[Traders, World, Portrait], Figure | None]) -> Iterator[Any]:
        return (draw(shown.traders, world, who) for who in shown.portraits())

    return {
        "cash": lambda: map(series.cash, rounds()),
        "quotes": lambda: (Quotes(*each).over_time(world) for each in shown.markets),
        "attack": shown.attacks,
        "outcomes": lambda: (
            Quotes(history, bands).across(world, history.prices(reading(world, history.market)))
            for history, bands in shown.markets
        ),
        "ladder": lambda: (
            Ladder(history, band).at(world, reading(world, history.market))
            for history, band in shown.bands()
        ),
        "steps": lambda: (Ladder(*each).over_time(world) for each in shown.bands()),
        "triangle": lambda: (
            Triangle(history).at(world, history.prices(reading(world, history.market)))
            for history, _ in shown.markets
            if len(history.quoted) == 3
        ),
        "positions": lambda: (largest_positions(world, h.market) for h, _ in shown.markets),
        "fixings": lambda: (
            series.fixings(each, summary, history.listing.name, band)
            for each in rounds()
            for history, band in shown.bands()
        ),
        "offers": lambda: (bilateral.offers(run, n) for n in sources if n in summary["contracts"]),
        "meetings": lambda: (
            bilateral.marginal_prices(run, name) for name in sources if name in summary["meetings"]
        ),
        "payments": lambda: (bilateral.payments(world, summary, name) for name in sources),
        **wait,
        "beliefs": lambda: by_agent(Traders.beliefs),
        "exposure": lambda: by_agent(Traders.exposure),
        "payoff": lambda: by_agent(Traders.payoff),
        "gains": lambda: by_agent(Traders.gains),
    }


class _Chosen:
    """The markets, outcomes and agents of a run that are asked for."""

    def __init__(
        self, run: Recording, market: str | None, outcome: str | None, agent: str | None
    ) -> None:
        self._run, self.whole = run, run.whole
        listings, names = run.plan.listings, [group.name for group in run.plan.groups]
        self._agents = [names.index(name) for name in _chosen("agent", names, agent)]
        wanted = _chosen("market", [listing.name for listing in listings], market)
        histories = [History(run, at) for at, each in enumerate(listings) if each.name in wanted]
        quoted = [{each.listing.bands[band]: band for band in each.quoted} for each in histories]
        _chosen("outcome", list({name: None for bands in quoted for name in bands}), outcome)
        self.markets = [
            (history, history.of_interest if outcome is None else [bands[str(outcome)]])
            for history, bands in zip(histories, quoted, strict=True)
            if outcome is None or str(outcome) in bands
        ]

    def bands(self) -> Iterator[tuple[History, int]]:
        return ((history, band) for history, bands in self.markets for band in bands)

    def attacks(self) -> Iterator[Figure]:
        for history, bands in self.markets:
            if self.whole and (baseline := self._run.without_attackers):
                quotes = Quotes(history, bands, History(baseline, history.market))
                yield quotes.over_time(self._run.world)

    @cached_property
    def traders(self) -> Traders:
        history = self.markets[0][0] if self.markets else None
        return Traders(self._run.summary, history, question_of(self._run.plan, history))

    def portraits(self) -> Iterator[Portrait]:
        return (portrait(self._run.world, at, None, self.traders.question) for at in self._agents)


def of_study(summary: dict[str, Any], metric: str | None = None, key: str | None = None) -> Gallery:
    known, several = list(summary["cells"][0]["metrics"]), len(summary["cells"]) > 1
    metrics = summary["shown"] if metric is None else _chosen("metric", known, metric)
    keys = _chosen("uncertain key", list(summary["uncertain"]), key)
    traded_off = summary["frontier"] and several and metric is None
    return {
        "frontier": lambda: [studies.frontier(summary)] if traded_off and key is None else [],
        "metric": lambda: (studies.intervals(summary, name) for name in metrics if key is None),
        "difference": lambda: (
            studies.intervals(summary, name, "differences")
            for name in metrics
            if several and key is None
        ),
        "response": lambda: (
            studies.response(summary, each)
            for each in keys
            if several and summary["uncertain"][each]["curve"]
        ),
    }


def of_scores(
    summary: dict[str, Any],
    calibration: Callable[[], pd.DataFrame],
    compare: Callable[..., dict[str, Any]],
    forecasters: str | Sequence[str] = (),
) -> Gallery:
    asked = [forecasters] if isinstance(forecasters, str) else list(dict.fromkeys(forecasters))
    for name in asked:
        _chosen("forecaster", list(summary["forecasters"]), name)
    if len(asked) > len(PALETTE):
        raise InputError(f"a figure tells {len(PALETTE)} forecasters apart: name fewer")
    best = sorted(leaders(summary, CALIBRATED), key=lambda name: name in summary["pools"])
    names = asked or best[:CALIBRATED]

    def accounts() -> Iterator[Figure]:
        if summary["comparison"] and not asked:
            found = summary["comparison"]
        elif len(names) > 1:
            # A pair that the scores chose is the pick of all pairs, and needs more evidence.
            count = 2 if asked else len(summary["forecasters"])
            found = compare(*(asked or names[:2]), pairs=count * (count - 1) // 2)
        else:
            return
        yield from (forecasts.account(pair, found["threshold"]) for pair in found["pairs"])

    return {
        "calibration": lambda: [forecasts.calibration(calibration(), names)],
        "account": accounts,
    }


def _chosen(what: str, names: Sequence[str], asked: str | None) -> list[str]:
    """All of them, unless one is asked for."""
    if asked is not None and str(asked) not in names:
        choice = f"choose from {listed(list(names), 30)}" if names else "there is none"
        raise InputError(f"there is no {what} {asked!r} to draw: {choice}")
    return list(names) if asked is None else [str(asked)]
