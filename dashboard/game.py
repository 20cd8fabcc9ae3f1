"""A person's turn in a trader's place. Its moves are kept, and the run follows from them."""

from functools import cached_property
from typing import NamedTuple

from msrlab.runs import Run
from msrlab.runs.simulate import simulate
from msrlab.runs.sitting import Sitting, Takings, seated, takings
from msrlab.scenario.plan import Plan, build_plan


class Trade(NamedTuple):
    market: int
    band: int
    shares: float


class Wait(NamedTuple):
    until: float  # For the first later arrival at or after this time.


class Game(NamedTuple):
    plan: Plan  # As it was at the start, so that an edit of the file loses nothing.
    agent: str
    member: int
    seed: int
    moves: tuple[Trade | Wait, ...] = ()

    def after(self, move: Trade | Wait) -> "Game":
        return self._replace(moves=(*self.moves, move))


class Fill(NamedTuple):
    time: float
    trade: Trade
    fraction: float
    paid: float  # With fees.


class Board:
    """The run that a game's moves have led to."""

    def __init__(self, game: Game) -> None:
        self.game = game._replace(moves=())
        described = f"The orders of {game.agent} were given by hand, in place of its strategy."
        source = game.plan.source.changed({"description": described})
        self.sitting = Sitting(seated(source, game.agent, game.member), game.seed)
        self.fills: list[Fill] = []
        self._visits = self.sitting.visits()
        self.markets = next(self._visits, [])  # Those that are open now; none at the end.

    def leads_to(self, game: Game) -> bool:
        mine = self.game
        is_same = mine.plan is game.plan and mine[1:4] == game[1:4]
        return is_same and game.moves[: len(mine.moves)] == mine.moves

    def catch_up(self, game: Game) -> None:
        for move in game.moves[len(self.game.moves) :]:
            if isinstance(move, Trade):
                self._trade(move)
            else:
                self.markets = next(self._visits, [])
                while self.markets and self.sitting.world.time < move.until:
                    self.markets = next(self._visits, [])
        self.game = game

    def _trade(self, trade: Trade) -> None:
        view = self.sitting.view(trade.market)
        before, shares = view.spent, [0.0] * len(view.outcomes)
        shares[trade.band] = trade.shares
        fraction = self.sitting.send(trade.market, shares)
        self.fills.append(Fill(view.time, trade, fraction, view.spent - before))

    @cached_property
    def run(self) -> Run:
        return self.sitting.as_run()

    @cached_property
    def results(self) -> tuple[Takings, Takings]:
        """The person's, and those of the scenario's own strategy on the same seed."""
        game, player = self.game, self.sitting.player
        usual = simulate(build_plan(game.plan.source.changed({"seat": None})), game.seed)
        yours, its = (takings(w, player.group, game.member) for w in (self.sitting.world, usual))
        return yours, its
