"""The crowd whose simulated statistics lie nearest to a log's."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from scipy.optimize import approx_fprime, least_squares
from scipy.stats import chi2, qmc

from msrlab.agents.streams import key, stream
from msrlab.exchange.arrays import Flags, Matrix, Vector
from msrlab.fitting.activity import activity_in
from msrlab.fitting.crowd import HIGHEST, LOWEST, Model, Venue, crowd_at, implausibility
from msrlab.fitting.moments import CLUES, FACTS, LOGARITHMS, NAMES, Moments, spread_of
from msrlab.fitting.paths import Paths

TRADES_A_TRIAL = 6_000  # Simulated for each crowd that is tried, on the same seeds.
TRADES_A_CHECK, MOST_TRADES_A_CHECK = 60_000, 1_000_000
FEWEST_MARKETS, MOST_MARKETS = 12, 80  # In a trial.
STEP = 0.12  # For derivatives. Signs and quantiles are rough on a finer scale.
SHRINKAGE = 0.05  # Of correlations, so that no combination of statistics counts as exact.
SCANNED = 32
HEATS = ((4, 4), (2, 5))  # How many of the best crowds go on, and by how many steps.
ROUNDS = 2
STAGES = 4
FIRST_DOUBT, WRONG_KIND = 2.0, 4.0
FEWEST_TO_RESAMPLE = 4  # Markets.
CLUE_ROWS = {group: np.isin(NAMES, names) for group, names in CLUES.items()}


class Search:
    """Simulated moments with common random numbers.

    A few markets on fixed seeds show how the statistics change from crowd to crowd. Many more, at
    the best crowd so far, set their level and say how they vary among logs of this length.
    """

    def __init__(self, paths: Paths, venue: Venue, seed: int) -> None:
        self.paths, self.model = paths, Model(venue, activity_in(paths))
        self.random, self.first_seed = stream(seed, "fit"), key(seed, "fit") % 10**10
        real = Moments(paths)
        self.target, self.errors = real.values(), real.errors(self.random)
        self.used: Flags = ~np.isnan(self.target)
        # By what each group of clues' standard errors is multiplied.
        self.doubt = dict.fromkeys(CLUES, FIRST_DOUBT)
        self.point = np.zeros(len(LOWEST))
        self._trials: dict[bytes, Vector] = {}
        self._offset, self.covariance = np.zeros(len(NAMES)), np.eye(len(NAMES))

    def run(self, advance: Callable[[], None]) -> "Search":
        scanned = self._scan()
        self._calibrate(scanned[0])
        self._calibrate(min(scanned, key=self._rough_misfit))
        advance()
        ends = self._race(scanned)
        advance()
        self._polish()
        advance()
        if max(self.doubt.values()) > FIRST_DOUBT:  # Other crowds may lead, on the new weights.
            self._race([*scanned, *ends, self.point])
            self._polish()
        advance()
        return self

    def _race(self, points: list[Vector]) -> list[Vector]:
        """Leaves the winner in `point`, and returns every point that was reached."""
        reached = []
        for keep, steps in HEATS:
            points = sorted(points, key=self._rough_misfit)[:keep]
            reached += (points := [self._descend(start, steps, "soft_l1") for start in points])
            self.point = min(points, key=self._rough_misfit)
            self._calibrate(self.point)
        return reached

    def _polish(self) -> None:
        for _ in range(ROUNDS):
            self._weigh_clues()
            self.point = self._descend(self.point, 7)
            self._calibrate(self.point)
        self._weigh_clues()

    def seeds(self, trades: float, fewest: int = FEWEST_MARKETS) -> range:
        """Enough for about so many trades."""
        markets = min(trades / self.model.activity.trades, MOST_MARKETS * trades / TRADES_A_TRIAL)
        return range(self.first_seed, self.first_seed + max(round(markets), fewest))

    def gaps(self, point: Vector) -> Vector:
        """The crowd's statistics less the log's."""
        return np.nan_to_num(self._trial(point) + self._offset - self.target)

    @property
    def wrong_kind(self) -> bool:
        """Whether the real traders are plainly not like any crowd's."""
        return self.doubt["returns"] > WRONG_KIND

    def whitening(self, more_variance: Vector | float = 0.0) -> Matrix:
        """Turns gaps into independent standard normal residuals, if the crowd is the true one."""
        covariance = self.covariance
        if self.wrong_kind and self.paths.markets >= FEWEST_TO_RESAMPLE:
            # Then the crowd's own covariance would trade one fact against another for no reason.
            covariance = np.diag(np.fmax(self.errors**2, covariance.diagonal() / 4))
        extra = np.zeros(len(NAMES)) + more_variance
        for group, rows in CLUE_ROWS.items():
            extra[rows] += (self.doubt[group] ** 2 - 1) * covariance.diagonal()[rows]
        lower = np.linalg.cholesky((covariance + np.diag(extra))[np.ix_(self.used, self.used)])
        return np.linalg.solve(lower, np.eye(len(NAMES))[self.used])

    def settle(self, must_vanish: Callable[[Vector], float]) -> None:
        """Move to the best crowd among those for which this further residual is about 0."""
        self.point = self._descend(self.point, 7, further=must_vanish)
        self._calibrate(self.point)

    def _trial(self, point: Vector) -> Vector:
        if (name := point.tobytes()) not in self._trials:
            paths = self.model.simulate(crowd_at(point), self.seeds(TRADES_A_TRIAL))
            self._trials[name] = Moments(paths).values()
        return self._trials[name]

    def _scan(self) -> list[Vector]:
        """Crowds of every kind, each with its errors scaled to give trades of the right size."""
        size, spread, lean = (
            self.target[NAMES.index(name)]
            for name in ("log_median_trade", "log_closing_spread", "lean")
        )
        low = [-4.0, -0.2, -3.5, spread, lean, size - 1.5, -0.3]
        high = [0.7, 1.5, 0.0, spread + 1, lean, size + 0.5, 1.5]
        shares = qmc.Sobol(len(low), rng=self.first_seed).random(SCANNED)
        points = np.clip(np.nan_to_num(low + shares * np.subtract(high, low)), LOWEST, HIGHEST)
        for point in points:
            shifts = (self.target - self._trial(point))[np.isin(NAMES, LOGARITHMS)]
            point[[3, 5]] += np.nan_to_num([shifts[2], shifts[:2].mean()])
        return list(np.clip(points, LOWEST, HIGHEST))

    def _rough_misfit(self, point: Vector) -> float:
        """Far from the best crowd its covariance is a poor guide, so large gaps count for less."""
        residuals = np.append(self.whitening() @ self.gaps(point), implausibility(point))
        return float(np.sqrt(1 + residuals**2).sum())

    def _calibrate(self, point: Vector) -> None:
        trades = np.clip(10 * len(self.paths.market), TRADES_A_CHECK, MOST_TRADES_A_CHECK)
        many = Moments(self.model.simulate(crowd_at(point), self.seeds(trades, 5 * FEWEST_MARKETS)))
        self.simulated = many.values()
        self._offset = self.simulated - self._trial(point)
        samples = many.resampled(self.paths.markets, self.random)
        spread = spread_of(samples)
        self.used = ~np.isnan(self.target + self._offset) & (spread > 0)
        scores = np.nan_to_num((samples - self.simulated) / np.where(self.used, spread, np.inf))
        scores -= scores.mean(axis=0)
        related = (1 - SHRINKAGE) * scores.T @ scores / len(scores)
        np.fill_diagonal(related, 1.0)
        # Real markets may differ among themselves more than the crowd's do.
        errors = np.nan_to_num(np.fmax(spread, self.errors))
        self.covariance = related * np.outer(errors, errors)
        self.covariance *= 1 + self.paths.markets / many.paths.markets

    def _weigh_clues(self) -> None:
        """Clues that no crowd can match with the facts are set aside, the more the further off."""
        gaps = self.gaps(self.point)
        for group, clues in CLUE_ROWS.items():
            if not (clues & self.used).any():
                self.doubt[group] = 1.0
                continue
            rows = self.used & (clues | np.isin(NAMES, FACTS))
            misfit = gaps[rows] @ np.linalg.solve(self.covariance[np.ix_(rows, rows)], gaps[rows])
            self.doubt[group] = max(1.0, float(misfit / chi2.ppf(0.95, rows.sum())) ** 1.5)
        # A crowd that is wrong about its members is not exactly right about their paths.
        self.doubt["paths"] = max(self.doubt["paths"], min(self.doubt["returns"], WRONG_KIND))

    def _descend(
        self,
        start: Vector,
        steps: int,
        loss: Literal["linear", "soft_l1"] = "linear",
        further: Callable[[Vector], float] = lambda point: 0.0,
    ) -> Vector:
        whitening = self.whitening()

        def residuals(point: Vector) -> Vector:
            return np.hstack([whitening @ self.gaps(point), implausibility(point), further(point)])

        def slopes(point: Vector) -> Any:
            return approx_fprime(point, residuals, np.where(point + STEP > HIGHEST, -STEP, STEP))

        bounds = LOWEST, HIGHEST
        found = least_squares(
            residuals, start, slopes, bounds, loss=loss, ftol=0.01, max_nfev=steps
        )
        return np.asarray(found.x)
