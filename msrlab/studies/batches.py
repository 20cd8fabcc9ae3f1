"""A batch of one cell's replications: the unit of work, and of saving. It holds whole blocks."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from msrlab.agents.streams import stream
from msrlab.exchange.arrays import Matrix
from msrlab.runs import Run
from msrlab.runs.simulate import set_up
from msrlab.scenario.own_metrics import OwnMetric
from msrlab.scenario.plan import Plan
from msrlab.scenario.study import Uncertain
from msrlab.simulation.population import Population, draw_population
from msrlab.studies.bands import CommonBands
from msrlab.studies.cells import Cell, at_quantiles
from msrlab.studies.design import Design
from msrlab.studies.metrics import metrics_of
from msrlab.studies.panel import Question
from msrlab.studies.readings import RunReading, play, read
from msrlab.studies.tactics import Tactics
from msrlab.studies.welfare import Welfare

Made = TypeVar("Made")

MOST_ABREAST = 16
BYTES_ABREAST = 2**23  # Runs are held at once only while they are this small together.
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

    @classmethod
    def joined(cls, parts: Sequence["Batch"]) -> "Batch":
        return cls(
            np.concatenate([part.values for part in parts]),
            [attack for part in parts for attack in part.attacks],
            [failure for part in parts for failure in part.failures],
        )


class Method(NamedTuple):
    """What all of a study's batches have in common."""

    block: int
    uncertain: Mapping[str, Uncertain]
    metrics: Sequence[str]
    own_metrics: Mapping[str, OwnMetric]
    bands: CommonBands

    @classmethod
    def of(cls, design: Design) -> "Method":
        return cls(
            design.block,
            design.spec.uncertain,
            design.metrics,
            design.own_metrics,
            design.survey.bands,
        )

    def population_seeds(self, seeds: range) -> list[int]:
        """For each run of a batch, the first seed of its block."""
        return [seed - (seed - seeds.start) % self.block for seed in seeds]


def batch_size(design: Design) -> int:
    """It ignores the number of workers, so that sums are always taken in the same order."""
    arrivals = COST_OF_STARTING + max(cell.size for cell in design.cells)
    spread = math.ceil(design.spec.replications * len(design.cells) / FEWEST_BATCHES)
    return design.block * max(1, min(ARRIVALS_IN_A_BATCH // arrivals, spread) // design.block)


def shares_drawn(uncertain: Mapping[str, Uncertain], seed: int) -> list[float]:
    """Where in each uncertain range this seed falls, from 0 to 1."""
    return [stream(seed, "study", "uncertain", key).random() for key in uncertain]


def bytes_of_a_run(plan: Plan) -> int:
    """Roughly: the tape and the ledger."""
    return (plan.expected_trades + 3 * plan.accounts) * (48 + 8 * len(plan.outcomes)) + 1


class _Block(NamedTuple):
    plan: Plan
    population: Population
    welfare: Welfare


def run_batch(
    cell: Cell, tactics: Tactics, seeds: range, method: Method, questions: Sequence[Question]
) -> bytes:
    size, uncertain, rows = method.block, method.uncertain, range(len(seeds))
    shares = [shares_drawn(uncertain, seed) for seed in seeds[::size]]
    attacks = [tactics.choose(uncertain, each) for each in shares]
    values = np.full((len(seeds), len(method.metrics)), np.nan)
    batch = Batch(values, [attacks[row // size] for row in rows], [None] * len(seeds))
    usual = cell.plan_with(tactics.settings(tactics.usual, {}))
    abreast = min(max(BYTES_ABREAST // bytes_of_a_run(usual), 1), MOST_ABREAST)

    @lru_cache(abreast)
    def block(number: int) -> _Block:
        plan = usual
        if uncertain or questions:
            drawn = at_quantiles(uncertain, shares[number])
            asked = questions[number].settings if questions else {}
            plan = cell.plan_with(drawn | asked | tactics.settings(attacks[number], drawn))
        return _Block(plan, draw_population(plan, seeds[number * size]), Welfare(plan, size))

    readings: dict[int, RunReading] = {}
    welfare: dict[int, dict[str, float]] = {}
    for first in rows[::abreast]:
        among = rows[first : first + abreast]
        blocks = _each(lambda row: block(row // size), among, batch.failures)
        readings |= _read_abreast(blocks, seeds, cell, method, batch.failures)
        for row in blocks:
            if row % size == size - 1 or row == rows[-1]:
                welfare[row // size] = dict(blocks[row].welfare.metrics())
        del blocks
    for row, reading in readings.items():
        reading.metrics.update(welfare[row // size])
    if readings:
        found = metrics_of(list(readings.values()), usual, cell.focus, method.bands)
        for name, column in found.items():
            values[list(readings), method.metrics.index(name)] = column
    return batch.packed()


def _read_abreast(
    blocks: dict[int, _Block], seeds: range, cell: Cell, method: Method, failures: list[str | None]
) -> dict[int, RunReading]:
    """Each step is taken for several runs in turn, while its code is in the processor's cache."""
    ready = _each(
        lambda row: set_up(blocks[row].plan, seeds[row], population=blocks[row].population),
        blocks,
        failures,
    )
    played = _each(lambda row: play(ready.pop(row), cell.focus), list(ready), failures)

    def reading(row: int) -> RunReading:
        world, _, law = run = played.pop(row)
        found = read(run, cell.focus)
        if method.own_metrics:
            whole = Run.of(world)
            found.metrics.update({name: own.of(whole) for name, own in method.own_metrics.items()})
        blocks[row].welfare.add(world, law)
        return found

    return _each(reading, list(played), failures)


def _each(
    step: Callable[[int], Made], rows: Iterable[int], failures: list[str | None]
) -> dict[int, Made]:
    made = {}
    for row in rows:
        try:
            made[row] = step(row)
        except Exception as error:
            failures[row] = failure_message(error)
    return made


def failure_message(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:LONGEST_MESSAGE]
