"""The attacker's best reply: the usual search, against what the honest parties now do."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from msrlab.exchange.arrays import Vector
from msrlab.scenario.study import Attack
from msrlab.studies.adaptation import adapt, situations
from msrlab.studies.batches import shares_drawn
from msrlab.studies.cells import Cell, Settings, at_quantiles
from msrlab.studies.equilibrium.dynamics import Profile, Prospects, Reply
from msrlab.studies.equilibrium.game import (
    MEASURING,
    SEARCHING,
    SEARCHING_AFRESH,
    Attacks,
    Game,
    Rise,
)
from msrlab.studies.search import Trials, search
from msrlab.studies.tactics import STAYS_OUT, Tactics

FEWEST_SEEDS = 16


class MixedTrials(Trials):
    """Each gain is the mean over several cells, by their chances."""

    def __init__(self, cells: Sequence[tuple[Cell, float]]) -> None:
        self._parts, self.failures = [(Trials(cell), chance) for cell, chance in cells], []
        for trials, _ in self._parts:
            trials.failures = self.failures

    def gains(self, settings: Settings, seeds: Sequence[int]) -> list[float]:
        parts = (chance * np.array(each.gains(settings, seeds)) for each, chance in self._parts)
        return list(np.sum(np.broadcast_arrays(*parts), axis=0).tolist())


class AttackingParty:
    def __init__(self, game: Game, spec: Attack) -> None:
        self._game, self._spec = game, spec
        self._gains, self._best = cache(self._run), cache(self._search)

    def reply(self, own: Attacks, prospects: Prospects) -> Reply:
        best = self._best(_honest(prospects), SEARCHING)
        rise = self._rise(own, best, prospects, SEARCHING)
        return Reply(best if rise.is_clear else own, rise.share)

    def gain(self, profile: Profile, other: Attacks) -> float:
        return self._rise(profile[-1], other, ((profile, 1.0),), SEARCHING).rank

    def partway(self, own: Attacks, other: Attacks, step: float) -> tuple[Attacks, Vector]:
        """Attacks of different forms have nothing between them, so it goes all the way."""
        return other, np.zeros(1)

    def alternatives(self, own: Attacks, prospects: Prospects) -> list[tuple[Attacks, Rise]]:
        """The best attack on new seeds, and staying out, measured on others again."""
        best = self._best(_honest(prospects), SEARCHING_AFRESH)
        out = Attacks.of(best.tactics._replace(usual=STAYS_OUT, gains=[]))
        return [
            (attacks, self._rise(own, attacks, prospects, MEASURING)) for attacks in (best, out)
        ]

    def _cell(self, choices: Profile) -> Cell:
        cell = self._game.cell
        return replace(cell, settings=cell.settings | self._game.settings(choices))

    def _search(self, prospects: Prospects, purpose: int) -> Attacks:
        cells = [(self._cell(choices), chance) for choices, chance in prospects]
        cell, spec, uncertain = self._game.cell, self._spec, self._game.spec.uncertain
        seed = self._game.first_seed - purpose
        places = (at_quantiles(uncertain, shares) for shares in situations(len(uncertain)))
        found = [
            Tactics(*json.loads(search(cell, spec, place, seed, MixedTrials(cells))))
            for place in places
        ]
        if uncertain:
            matched = adapt(cell, spec, found, uncertain, seed, MixedTrials(cells))
            return Attacks.of(Tactics(*json.loads(matched)))
        return Attacks.of(found[0])

    def _rise(self, own: Attacks, other: Attacks, prospects: Prospects, purpose: int) -> Rise:
        seeds = self._game.seeds(purpose, max(self._spec.replications, FEWEST_SEEDS), 1).final
        before, after = (
            [self._gains(met[:-1], attacks, seeds) for met, _ in prospects]
            for attacks in (own, other)
        )
        return Rise.between(prospects, before, after)

    def _run(self, choices: Profile, attacks: Attacks, seeds: range) -> Vector:
        trials, tactics = Trials(self._cell(choices)), attacks.tactics
        if not (uncertain := self._game.spec.uncertain):
            return np.resize(trials.gains(tactics.attacks[tactics.usual], seeds), len(seeds))
        gains = []
        for seed in seeds:
            drawn = at_quantiles(uncertain, shares := shares_drawn(uncertain, seed))
            attack = tactics.settings(tactics.choose(uncertain, shares), drawn)
            gains += trials.gains(drawn | attack, [seed])
        return np.array(gains)


def _honest(prospects: Prospects) -> Prospects:
    return tuple((profile[:-1], chance) for profile, chance in prospects)
