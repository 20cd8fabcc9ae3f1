"""Carrying out a study: searches first, then the replications, each saved as it finishes."""

import contextlib
import hashlib
import json
import linecache
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from typing import TypeAlias

import numpy as np

from msrlab import __version__
from msrlab.scenario.limits import runs_compiled
from msrlab.scenario.overrides import as_text
from msrlab.simulation.simulate import set_up
from msrlab.storage.checkpoint import Checkpoint
from msrlab.studies.adaptation import adapt, situations
from msrlab.studies.batches import Batch, batch_size, run_batch
from msrlab.studies.design import Cell, Design, at_quantiles
from msrlab.studies.readings import play, read
from msrlab.studies.search import search
from msrlab.studies.tactics import AS_WRITTEN, Tactics
from msrlab.studies.workers import Pool, Task, cores, in_this_process

# Given a stage's name and its number of tasks, yields a function that is told how many are done.
Progress: TypeAlias = Callable[[str, float], AbstractContextManager[Callable[[float], object]]]

RUNS_IN_A_SEARCH = 40  # Roughly, for each seed and key.
SECONDS_TO_START_WORKERS = 1.5


def unseen(stage: str, total: float) -> AbstractContextManager[Callable[[float], None]]:
    return nullcontext(lambda done: None)


class Execution:
    def __init__(self, design: Design, saved: Checkpoint) -> None:
        self.design, self._saved, self._size = design, saved, batch_size(design)
        self.tactics = [AS_WRITTEN] * len(design.cells)

    def finish(self, pool: Pool, progress: Progress) -> None:
        """Do whatever the checkpoint lacks."""
        design, cells = self.design, len(self.design.cells)

        def complete(stage: str, tasks: Iterable[Task], total: int) -> None:
            done = self._saved.count(stage)
            missing = (task for task in tasks if task.name not in self._saved)
            with progress(stage, total) as advance, closing(pool(missing)) as results:
                advance(done)
                for count, (name, result) in enumerate(results, done + 1):
                    self._saved.keep(name, stage, result)
                    advance(count)

        if design.spec.attack is not None:
            places = len(situations(len(design.spec.uncertain)))
            complete("Searching for attacks", self._searches(), cells * places)
            if places > 1:
                complete("Matching attacks to situations", self._adaptations(places), cells)
            last = "tactics {}" if places > 1 else "search {} 0"
            self.tactics = [self._tactics(last.format(cell)) for cell in range(cells)]
        complete("Running", self._batches(), cells * -(-design.spec.replications // self._size))

    def blocks(self) -> Iterator[range]:
        """The seeds of each batch."""
        seeds = range(
            self.design.first_seed, self.design.first_seed + self.design.spec.replications
        )
        return (seeds[start : start + self._size] for start in range(0, len(seeds), self._size))

    def batch(self, cell: int, seeds: range) -> Batch:
        batch = Batch.unpacked(self._saved[_batch_name(cell, seeds)])
        values, column = batch.values.copy(), self.design.metrics.index
        if not self.design.objective:
            return batch
        calm = self.design.cells[cell].focus.attacker is None
        with np.errstate(invalid="ignore"):
            values[:, column("objective")] = sum(
                weight * values[:, column(name)]
                for name, weight in self.design.objective.items()
                if not (calm and name == "outside_loss")
            )
        return batch._replace(values=values)

    def _searches(self) -> Iterator[Task]:
        design, uncertain = self.design, self.design.spec.uncertain
        for index, cell in enumerate(design.cells):
            for place, shares in enumerate(situations(len(uncertain))):
                given = (
                    cell,
                    design.spec.attack,
                    at_quantiles(uncertain, shares),
                    design.first_seed,
                )
                yield Task(f"search {index} {place}", search, given)

    def _adaptations(self, places: int) -> Iterator[Task]:
        design = self.design
        for index, cell in enumerate(design.cells):
            found = [self._tactics(f"search {index} {place}") for place in range(places)]
            given = (cell, found, design.spec.uncertain, design.first_seed)
            yield Task(f"tactics {index}", adapt, given)

    def _batches(self) -> Iterator[Task]:
        design = self.design
        for seeds in self.blocks():
            for index, cell in enumerate(design.cells):
                given = (cell, self.tactics[index], seeds, design.spec.uncertain, design.metrics)
                yield Task(_batch_name(index, seeds), run_batch, (*given, design.asked(seeds)))

    def _tactics(self, name: str) -> Tactics:
        return Tactics(*json.loads(self._saved[name]))


def _batch_name(cell: int, seeds: range) -> str:
    return f"batch {cell} {seeds.start} {seeds.stop}"


def pool_for(
    design: Design, workers: int | None, scheduler: str | None
) -> AbstractContextManager[Pool]:
    if scheduler is not None:
        from msrlab.studies.cluster import cluster

        return cluster(scheduler, list(_plugins(design).values()))
    if workers == 1:
        return nullcontext(in_this_process)
    # One run of each kind of cell fills the disk cache, so that the workers need not all compile.
    kinds = list({_kind(cell): cell for cell in design.cells}.values())
    seconds = max(_seconds_for_a_run(cell, design.first_seed) for cell in kinds)
    if workers is None and seconds < SECONDS_TO_START_WORKERS:
        seconds = max(_seconds_for_a_run(cell, design.first_seed) for cell in kinds)  # Now warm.
        if seconds * _runs(design) < 2 * SECONDS_TO_START_WORKERS:
            return nullcontext(in_this_process)
    return cores(workers or -1)


def _kind(cell: Cell) -> object:
    """Cells of one kind use the same compiled code."""
    plan = cell.plan
    return (
        frozenset(listing.kind for listing in plan.listings),
        frozenset(group.spec.strategy for group in plan.groups),
        frozenset(plan.scenario.model_fields_set),
        plan.charter.needs_search,
    )


def _seconds_for_a_run(cell: Cell, seed: int) -> float:
    start = time.perf_counter()
    with contextlib.suppress(Exception):  # It fails again, and is reported, when it counts.
        world, at_fixing = play(set_up(cell.plan, seed), cell.focus)
        read(world, at_fixing, cell.focus)
        if at_fixing and not all(runs_compiled(group.spec) for group in cell.plan.groups):
            world.operator.submit(world.time, 0, 0, np.zeros(1))  # This seed may have sent none.
    return time.perf_counter() - start


def _runs(design: Design) -> int:
    spec, searched = design.spec, 0
    if spec.attack is not None:
        searches = len(situations(len(spec.uncertain))) * len(spec.attack.bounds)
        searched = searches * spec.attack.replications * RUNS_IN_A_SEARCH
    return len(design.cells) * (spec.replications + searched)


def _plugins(design: Design) -> dict[str, type]:
    return {
        name: each.strategy for cell in design.cells for name, each in cell.plan.plugins.items()
    }


def fingerprint(design: Design) -> str:
    """A digest of all that decides the results: the program, scenario, data and plug-ins."""
    data = {k: v for k, v in design.source.data.items() if k not in ("title", "description")}
    parts = [__version__, as_text(data), *design.metrics]
    parts += [hashlib.sha256(content).hexdigest() for content in design.source.files.values()]
    for plugin in _plugins(design).values():
        for member in (each for base in plugin.__mro__ for each in vars(base).values()):
            if code := getattr(member, "__code__", None):
                linecache.checkcache(code.co_filename)
                parts += [code.co_code.hex(), *linecache.getlines(code.co_filename)]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
