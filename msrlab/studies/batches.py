"""A batch of one cell's replications: the unit of work, and of saving."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from msrlab.agents.streams import stream
from msrlab.exchange.arrays import Matrix
from msrlab.scenario.draws import Drawn
from msrlab.studies.design import Cell, Design, at_quantiles
from msrlab.studies.metrics import measure
from msrlab.studies.panel import Question
from msrlab.studies.tactics import Tactics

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
    arrivals = max(cell.plan.expected_trades for cell in design.cells) + COST_OF_STARTING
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
    batch = Batch(np.full((len(seeds), len(metrics)), np.nan), [], [])
    plan = None
    for row, seed in enumerate(seeds):
        drawn = at_quantiles(uncertain, shares := shares_drawn(uncertain, seed))
        batch.attacks.append(choice := tactics.choose(shares))
        try:
            if plan is None or uncertain or questions:
                asked = questions[row].settings if questions else {}
                plan = cell.plan_with(drawn | asked | tactics.attacks[choice])
            found = measure(plan, seed, cell.focus)
        except Exception as error:
            batch.failures.append(failure_message(error))
        else:
            batch.failures.append(None)
            batch.values[row] = [found.get(name, math.nan) for name in metrics]
    return batch.packed()


def failure_message(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:LONGEST_MESSAGE]
