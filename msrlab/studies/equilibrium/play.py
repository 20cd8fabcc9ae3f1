"""What a cell's parties do in its replications."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from msrlab.agents.streams import stream
from msrlab.studies.batches import Batch, Method, run_batch
from msrlab.studies.cells import Cell, Settings
from msrlab.studies.tactics import Tactics

Action = TypeVar("Action")


class Play(NamedTuple):
    """Each party's actions with their chances, the likeliest first."""

    choices: list[list[tuple[Settings, float]]]
    attacks: list[tuple[Tactics, float]]
    summary: dict[str, Any]  # What the cell's entry in the study's summary gains.

    def in_block(self, seed: int) -> tuple[Settings, Tactics]:
        """Parties who mix draw for each block, and none sees what another drew."""
        chosen = (_drawn(own, seed, str(place)) for place, own in enumerate(self.choices))
        settings = {key: value for each in chosen for key, value in each.items()}
        return settings, _drawn(self.attacks, seed, "attack")


def _drawn(mixture: Sequence[tuple[Action, float]], seed: int, party: str) -> Action:
    if len(mixture) == 1:
        return mixture[0][0]
    chances = [chance for _, chance in mixture]
    return mixture[stream(seed, "study", "mixture", party).choice(len(mixture), p=chances)][0]


def run_play(cell: Cell, play: Play, seeds: range, method: Method) -> bytes:
    mixes = max(len(play.attacks), *map(len, play.choices)) > 1
    size, parts = method.block if mixes else len(seeds), []
    for start in range(0, len(seeds), size):
        settings, tactics = play.in_block(seeds[start])
        adapted = replace(cell, settings=cell.settings | settings)
        packed = run_batch(adapted, tactics, seeds[start : start + size], method, ())
        parts.append(Batch.unpacked(packed))
    return Batch.joined(parts).packed()
