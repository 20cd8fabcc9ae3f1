"""A batch of one cell's replications: the unit of work, and of saving."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np

from msrlab.agents.streams import stream
from msrlab.exchange.arrays import Matrix
from msrlab.scenario.draws import Drawn
from msrlab.scenario.plan import Plan
from msrlab.simulation.population import draw_population
from msrlab.simulation.simulate import set_up
from msrlab.studies.design import Cell, Design, at_quantiles
from msrlab.studies.metrics import metrics_of
from msrlab.studies.panel import Question
from msrlab.studies.readings import Focus, Reading, play, read
from msrlab.studies.tactics import Tactics

Made = TypeVar("Made")

ABREAST = 16
ARRIVALS_IN_A_BATCH = 800_000  # About a fifth of a second.
COST_OF_STARTING = 2_000  # A run's fixed cost, in arrivals.
FEWEST_BATCHES = 32
LONGEST_MESSAGE = 500


class Batch(NamedTuple):
    values: Matrix  # By replication and metric. NaN where undefined, and in a failed run.
    attacks: list[int]  # Which of the cell's attacks each run faced.
    failures: list[str | None]

    def packed(self) -> bytes:
        return json.dumps(self[1:]).encode() + b"\n" + self.values.astype("<f8").tobytes()

    @classmethod
    def unpacked(cls, packed: bytes) -> "Batch":
        head, _, body = packed.partition(b"\n")
        attacks, failures = json.loads(head)
        return cls(np.frombuffer(body, "<f8").reshape(len(attacks), -1), attacks, failures)


def batch_size(design: Design) -> int:
    """It ignores the number of workers, so that sums are always taken in the same order."""
    plans = [cell.plan for cell in design.cells]
    arrivals = COST_OF_STARTING + max(
        p.expected_trades + p.accounts * len(p.outcomes) for p in plans
    )
    spread = math.ceil(design.spec.replications * len(design.cells) / FEWEST_BATCHES)
    return max(1, min(ARRIVALS_IN_A_BATCH // arrivals, spread))


def shares_drawn(uncertain: Mapping[str, Drawn], seed: int) -> list[float]:
    """Where in each uncertain range this seed falls, from 0 to 1."""
    return [stream(seed, "study", "uncertain", key).random() for key in uncertain]


def run_batch(
    cell: Cell,
    tactics: Tactics,
    seeds: range,
    uncertain: Mapping[str, Drawn],
    metrics: Sequence[str],
    questions: Sequence[Question],
) -> bytes:
    shares = [shares_drawn(uncertain, seed) for seed in seeds]
    attacks = [tactics.choose(uncertain, each) for each in shares]
    batch = Batch(np.full((len(seeds), len(metrics)), np.nan), attacks, [None] * len(seeds))
    usual = cache(lambda: cell.plan_with(tactics.attacks[tactics.usual]))

    def plan_for(row: int) -> Plan:
        if not (uncertain or questions):
            return usual()
        drawn = at_quantiles(uncertain, shares[row])
        asked = questions[row].settings if questions else {}
        return cell.plan_with(drawn | asked | tactics.attacks[attacks[row]])

    readings: dict[int, Reading] = {}
    for first in range(0, len(seeds), ABREAST):
        rows = range(first, min(first + ABREAST, len(seeds)))
        readings |= _read_abreast(rows, plan_for, seeds, cell.focus, batch.failures)
    if readings:
        for name, values in metrics_of(list(readings.values()), cell.plan, cell.focus).items():
            batch.values[list(readings), metrics.index(name)] = values
    return batch.packed()


def _read_abreast(
    rows: Iterable[int],
    plan_for: Callable[[int], Plan],
    seeds: range,
    focus: Focus,
    failures: list[str | None],
) -> dict[int, Reading]:
    """Each step is taken for several runs in turn, while its code is in the processor's cache."""

    def each(step: Callable[[int], Made], among: Iterable[int]) -> dict[int, Made]:
        made = {}
        for row in among:
            try:
                made[row] = step(row)
            except Exception as error:
                failures[row] = failure_message(error)
        return made

    plans = each(plan_for, rows)
    people = each(lambda row: draw_population(plans[row], seeds[row]), plans)
    ready = each(lambda row: set_up(plans[row], seeds[row], population=people[row]), people)
    played = each(lambda row: play(ready.pop(row), focus), list(ready))
    return each(lambda row: read(*played[row], focus), played)


def failure_message(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:LONGEST_MESSAGE]
