"""Events that are counts: a range of numbers, named laws, amounts per unit and cuts."""

from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, Strict, model_validator

from msrlab.exchange.arrays import Vector
from msrlab.scenario.fields import LARGEST_AMOUNT, MOST_OUTCOMES, Count, Number, Positive, Table

MOST_TRIALS = 1_000_000
# Far tails underflow, and a zero would leave pools and log payments undefined.
SMALLEST_PROBABILITY = 1e-300

Whole = Annotated[int, Strict(), Field(ge=-int(LARGEST_AMOUNT), le=int(LARGEST_AMOUNT))]


class Range(Table):
    """Outcomes that are whole numbers, with both ends included."""

    first: Whole = Field(0, alias="from")
    """The smallest outcome."""
    to: Whole
    """The largest outcome."""
    step: Count = 1
    """The gap between neighbouring outcomes."""

    model_config = Table.model_config | {"serialize_by_alias": True}

    @model_validator(mode="after")
    def _check(self) -> Self:
        steps, remainder = divmod(self.to - self.first, self.step)
        if self.to <= self.first:
            raise ValueError(f"an event needs two outcomes or more: set `to` above {self.first}")
        if remainder:
            raise ValueError(
                f"steps of {self.step} from {self.first} miss {self.to}: "
                f"set `to` to {self.to - remainder + self.step}, or change `step`"
            )
        if steps >= MOST_OUTCOMES:
            raise ValueError(
                f"the range has {steps + 1:,} outcomes, past the limit of {MOST_OUTCOMES:,}: "
                "shorten it or use a larger `step`"
            )
        return self

    def values(self) -> Vector:
        return np.arange(self.first, self.to + 1, self.step).astype(np.float64)

    def names(self) -> list[str]:
        return [str(value) for value in range(self.first, self.to + 1, self.step)]


class Law(Table):
    """The law of how many of `trials` units fail."""

    law: Literal["binomial", "beta-binomial"]
    """Units fail independently ("binomial") or share an uncertain rate ("beta-binomial")."""
    probability: Annotated[Number, Field(gt=0, lt=1)] | None = None
    """The chance that any one unit fails."""
    correlation: Annotated[Number, Field(ge=0, lt=1)] | None = None
    """Beta-binomial: the correlation between two units' failures, 1 / (alpha + beta + 1)."""
    alpha: Positive | None = None
    """Beta-binomial: with `beta`, the rate's law, in place of `probability` and `correlation`."""
    beta: Positive | None = None
    """Beta-binomial: see `alpha`."""
    trials: Annotated[Count, Field(le=MOST_TRIALS)] | None = None
    """How many units there are: the largest outcome, unless that one stands for "or more"."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        keys = ("probability", "correlation", "alpha", "beta")
        given = {key for key in keys if getattr(self, key) is not None}
        if self.law == "binomial" and given != {"probability"}:
            raise ValueError(
                "a binomial law takes `probability`, the chance that one unit fails; "
                'for `correlation`, `alpha` or `beta` use law = "beta-binomial"'
            )
        if self.law == "beta-binomial" and given not in (set(keys[:2]), set(keys[2:])):
            raise ValueError(
                "a beta-binomial law takes either `probability` and `correlation`, "
                "or `alpha` and `beta`"
            )
        return self

    def probabilities(self, values: Vector) -> Vector:
        """The chance of each count in `values`. The last takes all counts from there up."""
        top = len(values) - 1
        if not np.array_equal(values, np.arange(top + 1)):
            raise ValueError(
                f"a {self.law} law counts 0, 1, 2 and so on: "
                "write the outcomes as { from = 0, to = N }, or list the probabilities"
            )
        trials = self.trials or top
        if trials < top:
            raise ValueError(f"{trials} trials cannot give {top}: set `trials` to {top} or more")
        log_weights = self._log_chances(trials)
        weights: Vector = np.exp(log_weights - log_weights.max())
        weights[top] = weights[top:].sum()
        weights = weights[: top + 1]
        weights /= weights.sum()
        return weights.clip(min=SMALLEST_PROBABILITY)

    def _log_chances(self, trials: int) -> Vector:
        """Up to a constant. Importing `scipy.stats` would add half to a short command's time."""
        from scipy.special import betaln, xlog1py, xlogy

        if self.alpha is not None and self.beta is not None:
            alpha, beta, size = self.alpha, self.beta, self.alpha + self.beta
            chance = alpha / size
        else:
            assert self.probability is not None
            chance, size = (
                self.probability,
                1 / self.correlation - 1 if self.correlation else np.inf,
            )
            alpha, beta = chance * size, (1 - chance) * size
        fail = np.arange(trials + 1.0)
        survive, ways = trials - fail, -betaln(fail + 1, trials - fail + 1)
        # The beta function is off by about 1e-14 of `size`, the binomial by trials / size.
        if size > 1e7 * np.sqrt(trials):
            return np.asarray(ways + xlogy(fail, chance) + xlog1py(survive, -chance))
        return np.asarray(ways + betaln(fail + alpha, survive + beta))


class PerUnit(Table):
    """An amount that grows in step with the count."""

    per_unit: Number
    """The amount for each unit counted; negative for a loss."""
    above: Number | None = None
    """Only units beyond this count."""
    up_to: Number | None = None
    """Units beyond this add nothing more."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.above is not None and self.up_to is not None and self.up_to <= self.above:
            raise ValueError(f"no unit would count: set `up_to` above {self.above:g}")
        return self

    def amounts(self, values: Vector) -> Vector:
        counted = values if self.up_to is None else np.minimum(values, self.up_to)
        if self.above is not None:
            counted = np.maximum(counted - self.above, 0.0)
        return self.per_unit * counted + 0.0  # Adding zero turns -0.0 into 0.0.


def cut_bands(cuts: list[float], values: Vector) -> dict[str, list[int]]:
    """Band name to outcome indices. Each cut starts a new band, so [5, 10] gives three."""
    if not cuts:
        raise ValueError("give at least one cut, such as [5, 10], or leave the bands out")
    if any(low >= high for low, high in pairwise(cuts)):
        raise ValueError("list the cuts in rising order, each once")
    band_of = np.searchsorted(cuts, values, side="right")
    bands = {}
    for band in range(len(cuts) + 1):
        members = np.flatnonzero(band_of == band)
        if not len(members):
            raise ValueError(
                f"the cut at {cuts[min(band, len(cuts) - 1)]:g} leaves a band empty: each cut "
                f"starts a band, so keep cuts above {values.min():g}, at most {values.max():g}, "
                "and with an outcome between each two"
            )
        bands[_band_name(values[members], band, cuts)] = members.tolist()
    return bands


def _band_name(members: Vector, band: int, cuts: list[float]) -> str:
    low, high = f"{members.min():.15g}", f"{members.max():.15g}"
    if low == high:
        return low
    if band == 0:
        return f"under {cuts[0]:.15g}"
    return f"{low} or more" if band == len(cuts) else f"{low} to {high}"
