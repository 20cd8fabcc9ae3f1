"""One market over time: its quotes, the prices to compare them with, and the explanation."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from msrlab.analysis.events import events
from msrlab.analysis.explanation import TERMS
from msrlab.analysis.ladder import WORDS, ladder
from msrlab.analysis.recording import Recording
from msrlab.analysis.summary import reasons
from msrlab.analysis.thinning import SLICES, largest, spread_out, thin
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.venues.registry import VENUES
from msrlab.simulation.world import World

QUOTE, MEAN, POOL, STATE_PRICE = "Quote", "Mean belief", "Geometric pool", "State price"
WEALTH_POOL, TRUTH = "Wealth-weighted pool", "Truth"
POOLS = {
    MEAN: "linear_pool",
    POOL: "geometric_pool",
    STATE_PRICE: "state_prices",
    WEALTH_POOL: "wealth_weighted_pool",
}
STEPS = tuple(WORDS[term][0] for term in TERMS)
ELSEWHERE = WORDS["held_elsewhere"][0]  # A ladder leaves this step out where it is zero.

# Each sample visits every account and outcome, so a large run gets fewer.
WORK = 4_000_000
FEWEST_SAMPLES, MOST_SAMPLES, EARLY_SAMPLES = 12, 500, 3
SHOWN_AT_FIRST, FEW_OUTCOMES = 3, 6


def reading(world: World, market: int) -> dict[str, Any]:
    """The part of a market's summary that a ladder needs."""
    return {"quote": world.operator.quote(market), **reasons(world, market)}


class History:
    """Tables are long: `time`, `outcome`, `line` and `value`, which is NaN where undefined."""

    def __init__(self, run: Recording, market: int) -> None:
        self._run, self.market = run, market
        self.listing, self.path = run.plan.listings[market], run.paths[market]
        self.duration, self.venue = run.time, VENUES[self.listing.kind]

    @property
    def summary(self) -> dict[str, Any]:
        """Of the whole run."""
        return self._run.summary

    @property
    def of_mean(self) -> bool:
        """Whether it prices only the mean of a number. Its tables then hold means."""
        return not self.venue.quotes_every_band

    def level(self, laws: Vector | Matrix, band: int) -> Any:
        """The probability of `band` under each law, or in a market on the mean, the law's mean."""
        return laws @ np.asarray(self.listing.values) if self.of_mean else laws[..., band]

    @cached_property
    def of_interest(self) -> list[int]:
        """What is attacked, or else where the quote is farthest from the mean belief."""
        if self.of_mean:
            return self.quoted
        for group in self._run.plan.groups:
            if group.target is not None and group.markets[0] == self.market:
                return [group.target]
        if len(self.listing.bands) == 2:
            return [0]  # The other mirrors it.
        market = self.summary["markets"][self.listing.name]
        gaps = np.abs(np.subtract(market["quote"], market["linear_pool"] or 0))
        return largest(gaps, SHOWN_AT_FIRST if len(gaps) <= FEW_OUTCOMES else 1)

    @cached_property
    def events(self) -> pd.DataFrame:
        return events(self._run.world, self.market)

    @cached_property
    def truth(self) -> Vector | None:
        truth = self._run.plan.truth
        if truth is None or not truth[self.listing.stands].any():
            return None
        return self.listing.by_band(truth)

    @cached_property
    def quoted(self) -> list[int]:
        """The bands with a price. A market on the mean has one, at the top of its range."""
        if self.venue.quotes_every_band:
            return list(range(len(self.listing.bands)))
        return [int(np.asarray(self.listing.values).argmax())]

    def prices(self, now: dict[str, Any]) -> dict[str, Vector]:
        """Those of a `reading` that are defined, and the truth, by name."""
        named = {QUOTE: now["quote"], **{n: now[key] for n, key in POOLS.items()}}
        return {n: p for n, p in (named | {TRUTH: self.truth}).items() if p is not None}

    def quotes(self, bands: Sequence[int], line: str = QUOTE) -> pd.DataFrame:
        """Thinned, and held to the end of the run."""
        parts = []
        for band in bands:
            logs = self.path.log_quote[:, band]
            kept = thin(self.path.time, logs, SLICES // min(len(bands), 2))
            levels = self.level(np.exp(self.path.log_quote[kept]), band)
            parts.append(self.held(self.path.time[kept], levels, band, line))
        return pd.concat(parts, ignore_index=True)

    def split(
        self, quotes: pd.DataFrame, bands: Sequence[int], world: World
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """`quotes(bands)` until `world` and after it. The parts meet on the exact quote then."""
        time, made = world.time, int(np.searchsorted(self.path.rows, world.tape.trades.size[0]))
        now = np.exp(self.path.log_quote[[made]])
        meeting = [
            self._rows(np.array([time]), self.level(now, band), band, QUOTE) for band in bands
        ]
        # Of trades that share a time, some may be still to come.
        past = quotes["time"] < time if made < self.path.index_at(time) else quotes["time"] <= time
        return pd.concat([quotes[past], *meeting]), pd.concat([*meeting, quotes[~past]])

    def references(self, bands: Sequence[int], lines: Sequence[str]) -> pd.DataFrame:
        """The pools and the truth."""
        return self._sampled(bands, {line: self._series[line] for line in lines})

    def steps(self, band: int) -> pd.DataFrame:
        """The steps of the ladder, in probability."""
        steps = [
            step for step in STEPS if step != ELSEWHERE or np.nan_to_num(self._series[step]).any()
        ]
        return self._sampled([band], {step: self._series[step] for step in steps})

    def defined(self, line: str) -> bool:
        return bool(np.isfinite(self._series[line]).any())

    def held(self, time: Vector, values: Vector, band: int, line: str) -> pd.DataFrame:
        """A line whose last value holds to the end of the run."""
        return self._rows(np.append(time, self.duration), np.append(values, values[-1]), band, line)

    def next_event(self, time: float, direction: int) -> float:
        times = self._event_times
        if direction > 0:
            later = times[np.searchsorted(times, time, side="right") :]
            return float(later[0]) if len(later) else self.duration
        earlier = times[: np.searchsorted(times, time)]
        return float(earlier[-1]) if len(earlier) else 0.0

    @cached_property
    def _event_times(self) -> Vector:
        return np.unique(self.events[["time", "end"]].to_numpy(float))

    @cached_property
    def sampled(self) -> bool:
        """Whether there are too many trades to work out the pools and steps after each."""
        return len(self.path.time) > self._most_samples

    @cached_property
    def _most_samples(self) -> int:
        work = max(1, self._run.plan.accounts) * len(self._run.plan.outcomes)
        return int(np.clip(WORK // work, FEWEST_SAMPLES, MOST_SAMPLES))

    @cached_property
    def _times(self) -> Vector:
        plan, most, grid = self._run.plan, self._most_samples, self.path.time
        if self.sampled:  # The first trades move the quote most, so they get samples of their own.
            early = grid[np.geomspace(1, len(grid) / most, EARLY_SAMPLES).astype(int)]
            grid = np.append(np.linspace(0, self.duration, most), early)
        marked = self._event_times[spread_out(len(self._event_times), most)]
        # Whoever leaves at a time still counts just then.
        leaving = [g.spec.leaves for g in plan.groups if g.spec.leaves < self.duration][:most]
        after = np.nextafter(leaving, np.inf)
        return np.unique(np.concatenate((grid, marked, after, [self.duration])))

    @cached_property
    def _series(self) -> dict[str, Matrix]:
        shape = len(self._times), len(self.listing.bands)
        series = {line: np.full(shape, np.nan) for line in (QUOTE, *POOLS, TRUTH, *STEPS)}
        replay = self._run.replay()
        for row, time in enumerate(self._times.tolist()):
            now = reading(replay.advance(time), self.market)
            steps = {step.name: step.change for step in ladder(now)}
            series[ELSEWHERE][row] = 0.0 if steps else np.nan
            for line, values in (self.prices(now) | steps).items():
                series[line][row] = values
        return series

    def _sampled(self, bands: Sequence[int], series: dict[str, Matrix]) -> pd.DataFrame:
        parts = [self._rows(np.zeros(0), np.zeros(0), 0, QUOTE)]
        for line, laws in series.items():
            for band in bands:
                values = self.level(laws, band)
                changes = ~np.isclose(values[1:], values[:-1], 0, 1e-12, equal_nan=True)
                kept = np.flatnonzero(np.append(True, changes))
                # A line that breaks off needs its last point too.
                kept = np.union1d(kept, kept[1:][np.isnan(values[kept[1:]])] - 1)
                parts.append(self.held(self._times[kept], values[kept], band, line))
        return pd.concat(parts, ignore_index=True)

    def _rows(self, time: Vector, values: Vector, band: int, line: str) -> pd.DataFrame:
        name = self.listing.bands[band]
        return pd.DataFrame({"time": time, "outcome": name, "line": line, "value": values})
