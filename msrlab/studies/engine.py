"""Carrying out a study: searches first, then the replications, each saved as it finishes."""

import contextlib
import hashlib
import inspect
import itertools
import json
import linecache
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any, TypeAlias

import numpy as np

from msrlab.exchange.arrays import Indices, Matrix
from msrlab.runs.simulate import set_up
from msrlab.scenario.overrides import as_text
from msrlab.storage.checkpoint import Checkpoint
from msrlab.studies.adaptation import adapt, situations
from msrlab.studies.batches import Batch, Method, batch_size, run_batch
from msrlab.studies.blocks import Risk
from msrlab.studies.cells import Cell, at_quantiles
from msrlab.studies.design import Design
from msrlab.studies.equilibrium.choices import options_of
from msrlab.studies.equilibrium.finding import find_equilibrium, unpacked
from msrlab.studies.equilibrium.game import Game
from msrlab.studies.equilibrium.play import Play, run_play
from msrlab.studies.readings import play, read
from msrlab.studies.search import search
from msrlab.studies.tactics import AS_WRITTEN, Tactics
from msrlab.studies.welfare import Welfare
from msrlab.studies.workers import Pool, Task, cores, in_this_process
from msrlab.version import __version__

# Given a stage's name and its number of tasks, yields a function that is told how many are done.
Progress: TypeAlias = Callable[[str, float], AbstractContextManager[Callable[[float], object]]]

RUNS_IN_A_SEARCH = 40  # Roughly, for each seed and key.
RUNS_TO_ADAPT = 100  # Roughly, for each seed.
SECONDS_TO_START_WORKERS = 1.5
RUNNING = "Running"
BATCHES_CHECKED, ROWS_CHECKED = 8, 4  # On resuming.
VALUES_AT_ONCE = 50_000


def unseen(stage: str, total: float) -> AbstractContextManager[Callable[[float], None]]:
    return nullcontext(lambda done: None)


class Execution:
    def __init__(self, design: Design, saved: Checkpoint) -> None:
        self.design, self._saved, self._size = design, saved, batch_size(design)
        self.method, self.tactics = Method.of(design), [AS_WRITTEN] * len(design.cells)
        self._seeds = range(design.first_seed, design.first_seed + design.spec.replications)
        self.plays: list[Play] = []  # With `[study.adapt]`, for each cell.
        self.attacker_only: Execution | None = None  # The same study without that table.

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

        if _plugins(design) and not self._saved.count(RUNNING):
            self._saved.forget()  # Only a finished row can show that the plug-ins are unchanged.
        if design.spec.attack is not None:
            places = len(situations(len(design.spec.uncertain)))
            complete("Searching for attacks", self._searches(), cells * places)
            if places > 1:
                complete("Matching attacks to situations", self._adaptations(places), cells)
            last = "tactics {}" if places > 1 else "search {} 0"
            self.tactics = [self._tactics(last.format(cell)) for cell in range(cells)]
        stages = [self]
        if design.spec.adapt:
            stages.append(plain := Execution(design, self._saved))
            plain.tactics, self.attacker_only = self.tactics, plain
            complete("Finding equilibria", self._equilibria(), cells)
            self.plays = [unpacked(self._saved[f"equilibrium {cell}"]) for cell in range(cells)]
            self.tactics = [each.attacks[0][0] for each in self.plays]
        if _plugins(design):
            self._require_same_rows()
        batches = itertools.chain.from_iterable(stage._batches() for stage in stages)
        complete(RUNNING, batches, len(stages) * cells * len(self._seeds[:: self._size]))

    def _require_same_rows(self) -> None:
        """No fingerprint can cover all that a plug-in imports or reads, so rows are run again."""
        done = [
            (cell, seeds)
            for cell in range(len(self.design.cells))
            for seeds in self.batches()
            if self._batch_name(cell, seeds) in self._saved
        ]
        for cell, seeds in done[:: -max(1, len(done) // BATCHES_CHECKED)]:
            rows = self.design.block * -(-ROWS_CHECKED // self.design.block)
            again = Batch.unpacked(self._task(cell, seeds[:rows]).run()[1])
            before = Batch.unpacked(self._saved[self._batch_name(cell, seeds)])
            if not np.allclose(again.values, before.values[:rows], 1e-7, 1e-9, equal_nan=True):
                raise self._saved.refusal(
                    "whose finished runs no longer come out the same: a module or file that a "
                    "plug-in reads has changed, or it draws from another generator than view.random"
                )

    def batches(self) -> Iterator[range]:
        """The seeds of each."""
        return _pieces(self._seeds, self._size)

    def stretches(self) -> Iterator[range]:
        """Runs of seeds that split no batch and no cluster. A panel's clusters lie anywhere."""
        design = self.design
        batches = max(1, VALUES_AT_ONCE // (self._size * (len(design.cells) + len(design.metrics))))
        return _pieces(self._seeds, len(design.panel.questions) or self._size * batches)

    def clusters(self, seeds: range) -> Indices:
        """For each of these runs, a number that it shares with those that it depends on."""
        if questions := self.design.asked(seeds):
            return np.array([question.cluster for question in questions])
        return np.arange(len(seeds)) // self.design.block

    def batch(self, cell: int, seeds: range) -> Batch:
        """The results of one or more batches in a row, with the objective."""
        names = (self._batch_name(cell, each) for each in _pieces(seeds, self._size))
        batch = Batch.joined([Batch.unpacked(self._saved[name]) for name in names])
        values, column = batch.values, self.design.metrics.index
        unattacked = self.design.cells[cell].focus.attacker is None
        if self.design.objective:
            with np.errstate(invalid="ignore"):
                values[:, column("objective")] = sum(
                    weight * values[:, column(name)]
                    for name, weight in self.design.objective.items()
                    if not (unattacked and name == "outside_loss")
                )
        return batch

    def across_cells(self, metric: str, seeds: range) -> Matrix:
        """By replication and cell."""
        column, cells = self.design.metrics.index(metric), range(len(self.design.cells))
        return np.column_stack([self.batch(cell, seeds).values[:, column].copy() for cell in cells])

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
            given = (cell, design.spec.attack, found, design.spec.uncertain, design.first_seed)
            yield Task(f"tactics {index}", adapt, given)

    def _equilibria(self) -> Iterator[Task]:
        design, spec = self.design, self.design.spec
        exact = design.survey.risk is Risk.NONE and not design.people_differ
        method = self.method._replace(block=1) if exact else self.method
        for index, cell in enumerate(design.cells):
            game = Game(cell, spec, options_of(spec, cell.plan), method, design.first_seed, exact)
            yield Task(f"equilibrium {index}", find_equilibrium, (game, self.tactics[index]))

    def _batches(self) -> Iterator[Task]:
        cells = range(len(self.design.cells))
        return (self._task(cell, seeds) for seeds in self.batches() for cell in cells)

    def _task(self, cell: int, seeds: range) -> Task:
        name, own = self._batch_name(cell, seeds), self.design.cells[cell]
        if self.plays:
            return Task(name, run_play, (own, self.plays[cell], seeds, self.method))
        given = own, self.tactics[cell], seeds, self.method, self.design.asked(seeds)
        return Task(name, run_batch, given)

    def _batch_name(self, cell: int, seeds: range) -> str:
        return f"{'adapted ' * bool(self.plays)}batch {cell} {seeds.start} {seeds.stop}"

    def _tactics(self, name: str) -> Tactics:
        return Tactics(*json.loads(self._saved[name]))


def _pieces(seeds: range, size: int) -> Iterator[range]:
    return (seeds[start : start + size] for start in range(0, len(seeds), size))


def pool_for(
    design: Design, workers: int | None, scheduler: str | None
) -> AbstractContextManager[Pool]:
    if scheduler is not None:
        from msrlab.studies.cluster import cluster

        return cluster(scheduler, _plugins(design))
    if workers == 1:
        return nullcontext(in_this_process)
    # One run of each kind of cell fills the disk cache, so that the workers need not all compile.
    kinds = list({cell.kind: cell for cell in design.cells}.values())
    seconds = max(_seconds_for_a_run(cell, design.first_seed) for cell in kinds)
    if workers is None and seconds < SECONDS_TO_START_WORKERS:
        seconds = max(_seconds_for_a_run(cell, design.first_seed) for cell in kinds)  # Now warm.
        if seconds * _runs(design) < 2 * SECONDS_TO_START_WORKERS:
            return nullcontext(in_this_process)
    return cores(workers or -1)


def _seconds_for_a_run(cell: Cell, seed: int) -> float:
    plan, start = cell.plan, time.perf_counter()
    with contextlib.suppress(Exception):  # It fails again, and is reported, when it counts.
        world, at_fixing, law = run = play(set_up(plan, seed), cell.focus)
        read(run, cell.focus)
        (welfare := Welfare(plan, 1)).add(world, law)
        dict(welfare.metrics())
        if at_fixing and not all(group.spec.traits.compiled for group in plan.groups):
            world.operator.submit(world.time, 0, 0, np.zeros(1))  # This seed may have sent none.
    return time.perf_counter() - start


def _runs(design: Design) -> int:
    spec, searched = design.spec, 0
    if spec.attack is not None:
        searches = len(situations(len(spec.uncertain))) * (len(spec.attack.bounds) or 8)
        searched = searches * spec.attack.replications * RUNS_IN_A_SEARCH
    searched += RUNS_TO_ADAPT * sum(party.replications for party in spec.adapt.values())
    return len(design.cells) * (spec.replications + searched)


def _plugins(design: Design) -> list[Any]:
    """The users' classes and functions that it runs."""
    classes = {name: each.strategy for cell in design.cells for name, each in cell.plugins.items()}
    return [*classes.values(), *(own.function for own in design.own_metrics.values())]


def fingerprint(design: Design) -> str:
    """A digest of all that decides the results: the program, scenario, data and plug-ins."""
    data = {k: v for k, v in design.source.data.items() if k not in ("title", "description")}
    parts = [__version__, as_text(data), *design.metrics]
    parts += [hashlib.sha256(content).hexdigest() for content in design.source.files.values()]
    for plugin in _plugins(design):
        methods = [each for base in getattr(plugin, "__mro__", ()) for each in vars(base).values()]
        for member in methods or [inspect.unwrap(plugin)]:
            if code := getattr(member, "__code__", None):
                linecache.checkcache(code.co_filename)
                parts += [code.co_code.hex(), *linecache.getlines(code.co_filename)]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
