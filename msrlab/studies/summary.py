"""The summary of a study, as `--json` prints it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from msrlab.analysis.strict_json import strict
from msrlab.scenario.metrics import describe, is_welfare
from msrlab.scenario.overrides import as_text
from msrlab.studies.cells import at_quantiles
from msrlab.studies.engine import Execution
from msrlab.studies.intervals import Moments, chance_interval, interval
from msrlab.studies.tactics import STAYS_OUT
from msrlab.studies.verdict import TIE, contests, verdict

FAILURES_LISTED = 100  # The table of runs has them all.
FRONTIERS = [(x, "honest_gain") for x in ("distortion", "brier_score", "pool_divergence")]
SHOWN = ("distortion", "attacker_gain", "brier_score", "honest_gain", "maker_loss")


class Tally:
    """Running sums over one cell's replications, in memory that does not grow with them."""

    def __init__(self, execution: Execution, cell: int) -> None:
        design = execution.design
        # Where all runs have the same people, a block's runs share only their welfare.
        alike = not (design.people_differ or design.panel.questions)
        independent = np.array([alike and not is_welfare(name) for name in design.metrics])
        self.levels, self.differences = (Moments(len(independent), independent) for _ in range(2))
        self.failures: list[dict[str, Any]] = []
        self.failed = self.stayed_out = 0
        results = hashlib.sha256()
        for seeds in execution.stretches():
            batch, clusters = execution.batch(cell, seeds), execution.clusters(seeds)
            self.levels.add(batch.values, clusters)
            with np.errstate(invalid="ignore"):
                baseline = execution.batch(design.baseline, seeds).values
                self.differences.add(batch.values - baseline, clusters)
            results.update(np.nan_to_num(batch.values, nan=np.pi).astype(np.float32).tobytes())
            self.stayed_out += batch.attacks.count(STAYS_OUT)
            for seed, message in zip(seeds, batch.failures, strict=True):
                if message is not None:
                    self.failed += 1
                    if len(self.failures) < FAILURES_LISTED:
                        self.failures.append({"cell": cell, "seed": seed, "message": message})
        self.digest = results.digest()


class Summariser:
    def __init__(self, execution: Execution) -> None:
        self.execution, self.design = execution, execution.design
        with np.errstate(over="ignore"):
            self.tallies = [Tally(execution, cell) for cell in range(len(self.design.cells))]
        counts = np.sum([tally.levels.count for tally in self.tallies], axis=0)
        # The metrics that any run gave a value, with their columns.
        self.defined = {name: at for at, name in enumerate(self.design.metrics) if counts[at]}

    def summary(self) -> dict[str, Any]:
        design, spec, defined = self.design, self.design.spec, self.defined
        pairs = FRONTIERS if spec.frontier is None else [spec.frontier]
        frontier = next((pair for pair in pairs if pair and set(pair) <= set(defined)), None)
        means = np.array([tally.levels.mean for tally in self.tallies])
        (wins, responses), beaten = contests(self.execution), self._dominated_by(means, frontier)
        cells = [
            {
                "label": cell.label,
                "variant": cell.variant,
                "settings": cell.settings,
                "replications": spec.replications - tally.failed,
                "failed": tally.failed,
                "metrics": self._estimates(tally.levels, chances=True),
                "differences": self._estimates(tally.differences, chances=False),
                "dominated_by": beaten[index],
                "wins": wins[index],
                **self._search(index),
                **(self.execution.plays[index].summary if spec.adapt else {}),
            }
            for index, (cell, tally) in enumerate(zip(design.cells, self.tallies, strict=True))
        ]
        usual = ["log_score", "brier_score", "at_limit"] if spec.panel else [*SHOWN]
        if spec.uncertain or "distortion_above" in spec.model_fields_set:
            usual.insert(1, "large_distortion")
        survey, panel = design.survey, design.panel
        summary = {
            "title": design.title,
            "description": design.description,
            "seed": design.seed,
            "first_seed": design.first_seed,
            "replications": spec.replications,
            "block": design.block,
            "laws": sorted(survey.laws),
            "panel": spec.panel and {"without_result": panel.without_result},
            "clusters": panel.clustering,
            "baseline": design.baseline,
            "judged": self._judged(),
            "shown": [name for name in spec.metrics or () if name in defined]
            or [name for name in [*usual, *design.own_metrics] if name in defined],
            "undefined": [name for name in spec.named_metrics() if name not in defined],
            "own_metrics": {
                name: {"better": own.better, "meaning": own.meaning}
                for name, own in design.own_metrics.items()
            },
            "common_bands": survey.bands.count if survey.bands.differ else None,
            "several_attackers": survey.several_attackers,
            "frontier": frontier,
            "objective": design.objective,
            **verdict(self.execution, means),
            "distortion_above": spec.distortion_above,
            "search": spec.attack and spec.attack.model_dump(),
            **self._adaptation(),
            "uncertain": {
                key: {"law": law.model_dump()} | response.summary()
                for (key, law), response in zip(spec.uncertain.items(), responses, strict=True)
            },
            "rule_notes": [{"note": note, "cells": at} for note, at in survey.notes.items()],
            "idle_keys": list(self._idle_keys()),
            "alike": self._alike(),
            "cells": cells,
            "failures": [f for tally in self.tallies for f in tally.failures][:FAILURES_LISTED],
        }
        return strict(summary)

    def _judged(self) -> dict[str, str] | None:
        """Whose fixing the baseline's metrics are about."""
        cell = self.design.cells[self.design.baseline]
        if cell.focus.market is None:
            return None
        listing = cell.plan.listings[cell.focus.market]
        return {"market": listing.name, "outcome": listing.bands[cell.focus.band]}

    def _adaptation(self) -> dict[str, Any]:
        """The ranges of `[study.adapt]`, and the results and the verdict without it."""
        if (plain := self.execution.attacker_only) is None:
            return {}
        without = Summariser(plain)
        levels = [tally.levels for tally in without.tallies]
        return {
            "adapt": {
                name: {
                    "replications": party.replications,
                    "ranges": {key: ends.model_dump() for key, ends in party.bounds.items()},
                }
                for name, party in self.design.spec.adapt.items()
            },
            "attacker_only": {
                **verdict(plain, np.array([each.mean for each in levels])),
                "cells": [
                    {
                        "metrics": self._estimates(tally.levels, chances=True),
                        "failed": tally.failed,
                        **without._search(index),
                    }
                    for index, tally in enumerate(without.tallies)
                ],
            },
        }

    def _estimates(self, moments: Moments, *, chances: bool) -> dict[str, dict[str, float]]:
        """For each metric, the mean, its interval, and the number of runs behind it."""
        means, margins, counts = moments.mean, moments.margin, moments.count
        effective = moments.effective_count
        return {
            name: (
                chance_interval(means[at], effective[at])
                if chances and describe(name).unit == "chance"
                else interval(means[at], margins[at])
            )
            | {"runs": counts[at]}
            for name, at in self.defined.items()
        }

    def _dominated_by(self, means: Any, frontier: Sequence[str] | None) -> list[list[int]]:
        """For each cell, those that are no worse on both of these means and better on one."""
        if frontier is None:
            return [[] for _ in self.design.cells]
        columns = [self.defined[name] for name in frontier]
        merit = means[:, columns] * [self.design.better(name) for name in frontier]
        with np.errstate(invalid="ignore"):
            leads = ((merit - own) / np.maximum(1.0, np.abs(own)) for own in merit)
            return [
                np.flatnonzero((lead >= -TIE).all(axis=1) & (lead > TIE).any(axis=1)).tolist()
                for lead in leads
            ]

    def _idle_keys(self) -> Iterator[str]:
        """The varied keys whose values all give the same runs, whatever else is set."""
        vary = self.design.spec.vary
        for key in (key for key, values in vary.items() if len(values) > 1):
            results = defaultdict(set)
            for cell, tally in zip(self.design.cells, self.tallies, strict=True):
                others = as_text([cell.settings[other] for other in vary if other != key])
                results[cell.variant, others].add(tally.digest)
            if self.defined and all(len(found) == 1 for found in results.values()):
                yield key

    def _alike(self) -> list[list[int]]:
        """The sets of cells in which every run came out the same."""
        cells = defaultdict(list)
        for index, tally in enumerate(self.tallies):
            if not tally.failed:
                cells[tally.digest].append(index)
        return [alike for alike in cells.values() if len(alike) > 1]

    def _search(self, cell: int) -> dict[str, Any]:
        design, tactics = self.design, self.execution.tactics[cell]
        if design.spec.attack is None:
            return {}
        middle = at_quantiles(design.spec.uncertain, [0.5] * len(design.spec.uncertain))
        usual = {} if tactics.usual == STAYS_OUT else tactics.settings(tactics.usual, middle)
        return {
            "attack": {key: usual.get(key) for key in design.survey.attack_keys},
            "search": {
                "stays_out": self.tallies[cell].stayed_out / design.spec.replications,
                "on_bound": tactics.on_bound,
                "flat": tactics.flat,
                "attacks_tried": tactics.tried,
                "failures": tactics.failures,
            },
        }
