"""A Gymnasium environment in which the caller is one trader."""

import math
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any, Literal, TypeAlias

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from msrlab.agents.observation import BY_BAND, SCALARS, Observer
from msrlab.agents.strategies.plugin import LARGEST_ORDER
from msrlab.agents.view import Strategy, View
from msrlab.exchange.arrays import Vector
from msrlab.exchange.errors import InputError
from msrlab.runs import Run
from msrlab.runs.sitting import Sitting, seated, takings
from msrlab.scenario.source import Source

Reward: TypeAlias = Literal["gain", "expected"]

LIQUIDITIES = 5  # So many take an even quote to 99%.
SIZE_AT_A_BOOK = 100.0
UNBOUNDED = 1e30  # Gymnasium's checker objects to an infinite bound.


class Environment(gymnasium.Env[Vector, Vector]):
    """A step is one arrival at one open market, as a strategy's `decide` is."""

    def __init__(
        self, source: Source, agent: str, member: int, size: float | None, reward: Reward
    ) -> None:
        self._plan = plan = seated(source, agent, member)
        group = next(group for group in plan.groups if group.name == agent)
        listings = [plan.listings[market] for market in group.markets]
        if size is None:
            size = LIQUIDITIES * max(listing.liquidity for listing in listings) or SIZE_AT_A_BOOK
        if not (isinstance(size, float | Real) and 0 < float(size) <= LARGEST_ORDER):
            raise InputError(f"size is {size!r}: give a number of shares above 0")
        if reward not in ("gain", "expected"):
            raise InputError(f'reward is {reward!r}: give "gain" or "expected"')
        self._by_belief = reward == "gain" and (group.beliefs is not None or group.spec.attacks)
        if not self._by_belief and plan.truth is None and plan.outcome is None:
            fix = "give it a belief, or " if reward == "gain" else ""
            raise InputError(f"nothing values the trades of {agent}: {fix}set event.truth")
        self.size, self._width = float(size), max(len(listing.bands) for listing in listings)
        self.observation_names = (
            *SCALARS,
            *(f"{name}_{band}" for name in BY_BAND for band in range(self._width)),
            *(f"exposure_{outcome}" for outcome in range(len(plan.outcomes))),
        )
        high = {"time": plan.duration, "market": len(listings), "halted": 1, "fixed": 1}
        high |= dict.fromkeys(("quote", "belief"), 1 + 1e-9)  # A sum of prices may round up.
        kinds = [name.partition("_")[0] for name in self.observation_names]
        self.observation_space = gymnasium.spaces.Box(
            np.array([0.0 if kind in high else -UNBOUNDED for kind in kinds]),
            np.array([high.get(kind, UNBOUNDED) for kind in kinds]),
            dtype=np.float64,
        )
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, (self._width,), np.float64)
        given = {"source": source, "agent": agent, "member": member, "size": size, "reward": reward}
        self.spec = EnvSpec("msrlab/Seat-v0", f"{__name__}:Environment", kwargs=given)
        self._episode: _Episode | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        """The first seed is by default the scenario's, and later ones follow from it."""
        if seed is None and self._episode is None:
            seed = self._plan.scenario.seed
        super().reset(seed=seed)
        seed = int(self.np_random.integers(2**63)) if seed is None else seed
        self._episode = _Episode(Sitting(self._plan, seed))
        return self._episode.go_on(), {}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        if episode is None or not episode.running:
            raise InputError("no episode is running: call reset()")
        sitting, shares = episode.sitting, _shares(action, self.size, self._width)
        episode.running = False  # An error in somebody's plug-in ends the episode.
        if not episode.ended and any(shares := shares[: episode.bands[episode.market]]):
            sitting.send(episode.market, shares)
        observation = episode.go_on()
        if not episode.ended:
            episode.running = True
            return observation, 0.0, False, False, {}
        made = takings(sitting.world, sitting.player.group, sitting.player.member)
        if math.isnan(reward := made.gain if self._by_belief else made.expected):
            raise InputError(
                f"{sitting.group.name} has no gain, since it may be ruined: "
                'lower `size`, or use reward="expected"'
            )
        return observation, reward, True, False, {}

    @property
    def view(self) -> View:
        """All that a strategy would see at this step."""
        if self._episode is None:
            raise InputError("no episode is running: call reset()")
        return self._episode.sitting.view(self._episode.market)

    def run(self) -> Run:
        """The episode that has just ended."""
        if self._episode is None or self._episode.running or not self._episode.ended:
            raise InputError("the run shows what a trader may not know: finish the episode first")
        return self._episode.sitting.as_run()

    def strategy(self, policy: Callable[[Vector], Any]) -> type[Strategy]:
        """A class for `msrlab.register`, which trades as `policy(observation)` does here."""
        size, width = self.size, self._width

        class Policy:
            def decide(self, view: View) -> list[float]:
                return _shares(policy(view.observation), size, width)[: len(view.outcomes)]

        return Policy


class _Episode:
    """If the trader never comes, it has `ended` at once, and takes one step that does nothing."""

    def __init__(self, sitting: Sitting) -> None:
        self.sitting, self.running, self.ended = sitting, True, False
        self.bands = [len(listing.bands) for listing in sitting.world.plan.listings]
        self.market = sitting.group.markets[0]
        self.go_on = self._observations().__next__

    def _observations(self) -> Iterator[Vector]:
        world = self.sitting.world
        observers = {market: Observer(*seat[:5]) for market, seat in self.sitting.seats.items()}
        for markets in self.sitting.visits():
            for self.market in markets:
                yield observers[self.market].at(world.time)
        self.ended = True
        while True:
            yield observers[self.market].at(world.time)


def _shares(action: Any, size: float, width: int) -> list[float]:
    try:
        shares = [size * amount for amount in np.asarray(action, float).tolist()]
        if len(shares) == width and sum(map(abs, shares)) <= LARGEST_ORDER:
            return shares
    except (TypeError, ValueError):
        pass
    raise InputError(f"an action is {width} numbers from -1 to 1, not {action!r}")
