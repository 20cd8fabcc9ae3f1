"""The search for an equilibrium, on games whose whole table is known."""

import itertools

import numpy as np
import pytest
from pytest import approx

from msrlab.studies.equilibrium.dynamics import Reply, solve


class Player:
    def __init__(self, place, payoffs):
        self.place, self.payoffs = place, np.asarray(payoffs, float)

    def gain(self, profile, other):
        changed = (*profile[: self.place], other, *profile[self.place + 1 :])
        return self.payoffs[changed] - self.payoffs[profile]

    def reply(self, own, prospects):
        gains = [
            sum(chance * self.gain(profile, other) for profile, chance in prospects)
            for other in range(self.payoffs.shape[self.place])
        ]
        return Reply(int(np.argmax(gains)), max(gains)) if max(gains) > 1e-6 else Reply(own, 0.0)

    def partway(self, own, other, step):
        return other, np.zeros(1)


def solved(*tables):
    found = solve([Player(*each) for each in enumerate(tables)], (0,) * len(tables))
    sizes = np.shape(tables[0])
    chances = [
        [dict(mixture).get(action, 0.0) for action in range(size)]
        for mixture, size in zip(found.mixtures, sizes, strict=True)
    ]
    return found, chances


def largest_regret(tables, chances):
    regrets = []
    for place, table in enumerate(tables):
        worth = np.zeros(table.shape[place])
        for profile in itertools.product(*map(range, table.shape)):
            others = [chances[at][action] for at, action in enumerate(profile) if at != place]
            worth[profile[place]] += np.prod(others) * table[profile]
        regrets.append(worth.max() - worth @ chances[place])
    return max(regrets)


def test_prisoners_defect():
    found, chances = solved([[3, 0], [5, 1]], [[3, 5], [0, 1]])
    assert (found.state, found.circle, chances) == ("settled", [], [[0, 1], [0, 1]])


def test_rock_paper_scissors_with_uneven_stakes_circles_and_is_mixed():
    table = np.array([[0, -1, 2], [1, 0, -3], [-2, 3, 0]])
    found, chances = solved(table, -table)
    assert found.state == "mixed" and len(found.circle) == 6
    assert chances == [approx([3 / 6, 2 / 6, 1 / 6], abs=1e-4)] * 2


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (4, 3), (2, 2, 2), (3, 2, 2)])
def test_nobody_gains_alone_anywhere_in_a_random_table(shape):
    states = []
    for seed in range(12):
        tables = np.random.default_rng(seed).random((len(shape), *shape))
        tables[-1] -= tables[0]  # Opposed interests make circles common.
        found, chances = solved(*tables)
        assert (largest_regret(tables, chances) <= 0.005) == (found.state != "unsettled")
        states.append(found.state)
    assert "mixed" in states and states.count("unsettled") <= 1
