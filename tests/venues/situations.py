"""Random situations for the search, and the search's answer to each."""

import math
from dataclasses import dataclass

import numpy as np

from msrlab.agents.utility import EXPONENTIAL, LOG, registry  # noqa: F401 (it implements `bid`)
from msrlab.exchange.compiled.kernel import entry
from msrlab.exchange.rules.room import CASH, Room
from msrlab.exchange.search.many_bands import Memory, best_response
from msrlab.exchange.search.preferences import Preferences
from msrlab.exchange.venues.constant_product.trading import MOST_HELD, Pool, best_swap
from msrlab.exchange.venues.lmsr.curves import Maker
from msrlab.exchange.venues.quadratic.maker import QuadraticMaker

PAIRINGS = [
    (maker, trader)
    for maker in ("lmsr", "quadratic", "constant_product")
    for trader in ("exponential", "kelly")
]


@dataclass
class Situation:
    maker: str
    trader: str
    liquidity: float
    quote: np.ndarray  # At a quadratic maker, below zero for a band sold past a price of zero.
    belief: np.ndarray  # By outcome. For exponential utility, the marginal prices.
    tolerance: float = math.inf
    wealth: np.ndarray | None = None
    band_of: np.ndarray | None = None
    held: np.ndarray | None = None
    caps: np.ndarray | None = None
    budget: float = math.inf
    fee: float = 0.0
    size_fee: float = 0.0
    max_order: float = math.inf
    losses: np.ndarray | None = None  # By band: the most that the trade may lose net.
    pays: np.ndarray | None = None  # At a square-loss market: what the long claim pays.
    offers: list | None = None  # At a book: band, price and shares.

    def __post_init__(self):
        bands = len(self.quote)
        defaults = {"held": np.zeros(bands), "caps": np.full(bands, math.inf)}
        for name in ("quote", "belief", "wealth", "held", "caps"):
            value = getattr(self, name)
            setattr(self, name, defaults.get(name) if value is None else np.array(value, float))
        if self.band_of is None:
            self.band_of = np.arange(bands)

    @property
    def reserves(self):
        """At a constant-product maker, whose `liquidity` is the largest of them."""
        return self.liquidity * (self.quote.min() / self.quote)


@entry
def _respond(maker, trader, room, order, memory):
    return best_response(maker, trader, room, order, memory)


@entry
def _swap(pool, trader, room, order, memory):
    return best_swap(pool, trader, room, order, memory)


def solve(s):
    """The search's order, netted."""
    bands = len(s.quote)
    if s.maker == "lmsr":
        maker = Maker(s.quote, np.log(s.quote), float(s.liquidity))
    else:
        maker = QuadraticMaker(s.quote, float(s.liquidity))
    edges, none = np.searchsorted(s.band_of, np.arange(bands + 1)), np.zeros(0)
    if s.trader == "kelly":
        trader = Preferences(LOG, 1 / (s.belief / s.wealth).sum(), none, s.belief, s.wealth, edges)
    else:
        log_marginal = np.log(s.belief) + 3.0
        trader = Preferences(EXPONENTIAL, float(s.tolerance), log_marginal, none, none, edges)
    terms = map(float, (s.max_order, s.fee, s.size_fee, math.inf))
    losses = np.zeros(bands) if s.losses is None else s.losses
    room = Room(s.held, s.caps, float(s.budget), CASH, *terms, False, s.losses is not None, losses)
    order, *memory = np.full((5, bands), np.nan)
    memory = Memory(np.array([1.0, 0.0]), *memory)
    if s.maker == "constant_product":
        pool = Pool(float(s.liquidity), s.reserves, np.log(s.reserves), np.empty(bands))
        _swap(pool, trader, room, order, memory)
    else:
        _respond(maker, trader, room, order, memory)
    return order - (s.held + order).min()


def _projected(point):
    """The nearest point of the simplex, by sorting."""
    point = point - point.max()
    falling = np.sort(point)[::-1]
    return np.maximum(point - ((falling.cumsum() - 1) / np.arange(1, len(point) + 1)).max(), 0)


def situation(random, maker, trader, bands, amount, probabilities):
    """`amount()` draws a sum of money and `probabilities(n)` a forecast."""

    def sometimes(value, otherwise):
        return value if random.random() < 0.5 else otherwise

    quote = probabilities(bands)
    if maker == "quadratic" and random.random() < 0.3:
        point = quote + random.normal(size=bands)
        quote = point - (point - _projected(point))[point.argmax()]
    band_of = np.arange(bands)
    if trader == "kelly" and random.random() < 0.5:
        band_of = np.repeat(band_of, random.integers(1, 4, bands))
    held = sometimes(
        amount() * random.random(bands) * (random.random(bands) < 0.7), np.zeros(bands)
    )
    held -= held.min()
    limits = sometimes(amount() * sometimes(random.random(bands), 1.0), math.inf)
    return Situation(
        maker,
        trader,
        liquidity=amount(),
        quote=quote,
        belief=probabilities(len(band_of)),
        tolerance=amount() if random.random() < 0.8 else math.inf,
        wealth=amount() * random.uniform(0.1, 1, len(band_of)) + held[band_of],
        band_of=band_of,
        held=held,
        caps=np.maximum(held, limits),
        budget=sometimes(0.3 * amount() * (random.random() < 0.8), math.inf),
        fee=0.01 * amount() if random.random() < 0.3 else 0.0,
        size_fee=sometimes(10 ** random.uniform(-3, -0.5), 0.0),
    )


def ordinary(seed, maker, trader, bands):
    """Within the range that a convex solver can handle."""
    random = np.random.default_rng([seed, bands])
    return situation(
        random,
        maker,
        trader,
        bands,
        amount=lambda: 10 ** random.uniform(-0.7, 0.7),
        probabilities=lambda n: 0.99 * random.dirichlet(np.ones(n)) + 0.01 / n,
    )


def restricted(s, seed):
    """The situation under a largest order, under losses limited by band, or under both."""
    random, scale = np.random.default_rng(seed), min(s.liquidity, s.tolerance)
    if seed % 3 != 0 and len(s.quote) > 2:  # With two bands the order is scaled afterwards.
        s.max_order = scale * 10 ** random.uniform(-2, 0.3)
    if seed % 3 != 1:
        s.losses = 0.3 * scale * random.random(len(s.quote)) ** 3
        s.losses[random.integers(len(s.quote))] *= random.random() < 0.7
        s.budget = min(s.budget, (s.losses - s.held).max().clip(0))
    return s


def extreme(seed, maker, trader, bands):
    """Amounts from 1e-6 to 1e12 and probabilities down to 1e-300."""
    random = np.random.default_rng([seed, bands])

    def probabilities(n):
        weights = 10 ** -(random.choice([1, 12, 300]) * random.random(n))
        weights[random.integers(n)] = 1.0
        return weights / weights.sum()

    s = situation(random, maker, trader, bands, lambda: 10 ** random.uniform(-6, 12), probabilities)
    if maker == "constant_product":
        s.caps = np.minimum(s.caps, np.maximum(s.held, MOST_HELD * s.liquidity))
    return s
