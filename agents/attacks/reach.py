"""How far the rules let a push go, account by account, and its worth after fees and fines."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from msrlab.agents.attacks.push import EDGE, Push
from msrlab.agents.strategies.manipulator import Wanted
from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.kernel import entry
from msrlab.exchange.rules.room import room_for
from msrlab.exchange.state import Exchange, ticket_for
from msrlab.exchange.surveillance import Watch


class Choice(NamedTuple):
    worth: float
    wanted: Wanted


class AccountRoom(NamedTuple):
    held: Vector
    caps: Vector
    budget: float
    max_order: float


@dataclass
class Reach:
    push: Push
    slice: float
    budget: float
    arrivals: float  # How many it may take to get there.
    watch: Watch | None  # If a trade made now could be fined.
    moved: Mapping[int, float]  # By account: how far it has moved the target's price while watched.

    def choices(self, shares: float) -> Iterator[Choice]:
        """Going for `shares` with its first account, its first two and so on."""
        push, most = self.push, self._allowed(shares)
        for evades in (False, True) if self.watch else (False,):
            done = charges = 0.0
            steps = self._steps(most, evades=evades)
            for count, (account, step) in enumerate(zip(push.accounts, steps, strict=True), 1):
                if step:
                    charges += push.fee + self._fine(account, done, step)
                    done += step
                    sizes = [abs(each) for each in steps[:count]]
                    # The last asks for all that it wants, so the tape shows what held it back.
                    goes_on = not evades and not any(steps[count:])
                    order = push.order(shares if goes_on else done)
                    yield Choice(push.worth(done) - charges, Wanted(order, sizes if evades else ()))

    def whole(self, shares: float) -> Iterator[Choice]:
        """The whole order from its first account, unless some rule would cut it."""
        push, order = self.push, self.push.order(shares)
        room, size = self._room(push.accounts[0], self.budget), np.ptp(order)
        sets = (room.held + order).min()
        paid = push.cost_and_price(shares)[0] - sets + self._fees(size)
        within = size <= min(self.slice, room.max_order) and paid <= room.budget
        # Surveillance and a price band look at every price, and only the target's is foreseen.
        free = self.watch is None and self.price_band >= 1
        if free and within and (room.held + order - sets <= room.caps).all():
            yield Choice(push.worth(shares) - push.fee, Wanted(order))

    @property
    def price_band(self) -> float:
        return float(self.push.operator.exchange.markets.rows["price_band"][self.push.market])

    def _allowed(self, shares: float) -> float:
        push, most = self.push, min(abs(shares), self.slice * self.arrivals)
        if (width := self.price_band * self.arrivals) < 1:
            centres = push.operator.exchange.markets.reference[push.operator.columns[push.market]]
            most = min(most, abs(push.shares_to(centres[push.band] + math.copysign(width, shares))))
        return math.copysign(most, shares)

    def _steps(self, shares: float, *, evades: bool) -> list[float]:
        push, sign = self.push, math.copysign(1.0, shares)
        steps, done, budget = [], 0.0, self.budget
        for account in push.accounts:
            room = self._room(account, budget)
            own, others = room.held[push.band], np.arange(len(room.held)) != push.band
            by_caps = (
                room.caps[push.band] - own + room.held[others].min()
                if sign > 0
                else own + (room.caps - room.held)[others].min()
            )
            size = min(by_caps, room.max_order * self.arrivals, sign * (shares - done))
            if evades:
                size = min(size, sign * (self._unflagged(account, done, sign) - done))
            step = self._affordable(room, done, sign * size) if size > EDGE * abs(shares) else 0.0
            budget = max(0.0, budget - self._paid(room, done, step)) if step else budget
            done += step
            steps.append(step)
        return steps

    def _affordable(self, room: AccountRoom, done: float, step: float) -> float:
        def excess(part: float) -> float:
            return self._paid(room, done, part * step) - room.budget

        if math.isinf(room.budget) or excess(1.0) <= 0:
            return step
        from scipy.optimize import brentq

        return step * float(brentq(excess, 0.0, 1.0, xtol=1e-14)) if excess(0.0) < 0 else 0.0

    def _paid(self, room: AccountRoom, done: float, step: float) -> float:
        before, after = (self.push.cost_and_price(shares)[0] for shares in (done, done + step))
        sets = float((room.held + step * self.push.pays).min())
        by_price = abs(self.push.price_fee(done + step, after) - self.push.price_fee(done, before))
        return after - before - sets + self._fees(abs(step)) + by_price

    def _fees(self, size: float) -> float:
        return float(self.push.terms["fee"] + self.push.terms["size_fee"] * size)

    def _unflagged(self, account: int, done: float, sign: float) -> float:
        """How many shares in all it can reach before this account is flagged."""
        assert self.watch is not None
        spare = sign * self.watch.move * (1 - EDGE) - self.moved.get(account, 0.0)
        return self.push.shares_to(self.push.cost_and_price(done)[1] + spare)

    def _fine(self, account: int, done: float, step: float) -> float:
        if self.watch is None:
            return 0.0
        before, after = (self.push.cost_and_price(shares)[1] for shares in (done, done + step))
        moved, (_, move, fine) = self.moved.get(account, 0.0), self.watch
        return fine * ((abs(moved + after - before) > move) - (abs(moved) > move))

    def _room(self, account: int, budget: float) -> AccountRoom:
        operator, market = self.push.operator, self.push.market
        most = _fill_caps(operator.exchange, self.push.time, account, market, budget)
        held = operator.shares(account, market)
        return AccountRoom(held, operator.exchange.scratch.caps[: len(held)].copy(), *most)


@entry
def _fill_caps(
    exchange: Exchange, time: float, account: int, market: int, budget: float
) -> tuple[float, float]:
    room = room_for(exchange, ticket_for(exchange, time, account, market), budget)
    return room.budget, room.max_order
