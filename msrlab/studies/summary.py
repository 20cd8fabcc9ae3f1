"""The summary of a study, as `--json` prints it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from msrlab.analysis.strict_json import strict
from msrlab.exchange.arrays import Matrix
from msrlab.studies.batches import Batch, shares_drawn
from msrlab.studies.catalogue import describe
from msrlab.studies.design import Design
from msrlab.studies.flips import Response
from msrlab.studies.intervals import Moments, chance_interval, interval
from msrlab.studies.tactics import STAYS_OUT, Tactics

FAILURES_LISTED = 100  # The table of runs has them all.
TIE = 1e-9
FRONTIERS = [(x, "honest_gain") for x in ("distortion", "abs_error", "pool_divergence")]
SHOWN = ("distortion", "attacker_gain", "abs_error", "honest_gain", "maker_loss")


class Tally:
    """Running sums over the replications, in memory that does not grow with them."""

    def __init__(self, design: Design, tactics: Sequence[Tactics]) -> None:
        cells, spec = len(design.cells), design.spec
        self.design, self.tactics = design, tactics
        self.levels, self.differences = (Moments(cells, len(design.metrics)) for _ in range(2))
        self.wins, self.stays_out = Moments(cells), Moments(cells)
        self.failed = [0] * cells
        self.failures: list[dict[str, Any]] = []
        self.responses = [
            Response(law, cells, spec.replications) for law in spec.uncertain.values()
        ]

    def add(self, seeds: range, batches: Sequence[Batch]) -> None:
        """One batch of each cell, all on these seeds."""
        design = self.design
        values = np.stack([batch.values for batch in batches], axis=1)
        self.levels.add(values)
        with np.errstate(invalid="ignore"):
            self.differences.add(values - values[:, design.baseline, None])
        self.stays_out.add(1.0 * (np.array([batch.attacks for batch in batches]).T == STAYS_OUT))
        objective = values[:, :, design.metrics.index("objective")]
        if (compared := ~np.isnan(objective).any(axis=1)).any():
            self.wins.add(_winners(objective[compared]))
        if (whole := np.isfinite(objective).all(axis=1)).any():
            shares = np.array([shares_drawn(design.spec.uncertain, seed) for seed in seeds])
            for response, drawn in zip(self.responses, shares[whole].T, strict=True):
                response.add(drawn, objective[whole])
        for cell, batch in enumerate(batches):
            for seed, message in zip(seeds, batch.failures, strict=True):
                if message is not None:
                    self.failed[cell] += 1
                    if len(self.failures) < FAILURES_LISTED:
                        self.failures.append({"cell": cell, "seed": seed, "message": message})

    def defined(self) -> dict[str, int]:
        """The metrics that any run gave a value, with their columns."""
        counts = self.levels.count.sum(axis=0)
        return {name: index for index, name in enumerate(self.design.metrics) if counts[index]}

    def summary(self) -> dict[str, Any]:
        design, spec, defined = self.design, self.design.spec, self.defined()
        pairs = FRONTIERS if spec.frontier is None else [spec.frontier]
        frontier = next(
            (pair for pair in pairs if pair and set(pair) <= set(defined)),
            None,
        )
        levels, differences = self._estimates(self.levels), self._estimates(self.differences)
        beaten = self._dominated_by(frontier)
        cells = [
            {
                "label": cell.label,
                "variant": cell.variant,
                "settings": cell.settings,
                "replications": spec.replications - self.failed[index],
                "failed": self.failed[index],
                "metrics": levels[index],
                "differences": differences[index],
                "dominated_by": beaten[index],
                "wins": chance_interval(self.wins.mean[index], self.wins.count[index]),
                **self._search(index),
            }
            for index, cell in enumerate(design.cells)
        ]
        usual = ["log_score", "brier_score", "at_limit"] if spec.panel else [*SHOWN]
        if spec.uncertain or "distortion_above" in spec.model_fields_set:
            usual.insert(1, "large_distortion")
        asked = [*(spec.metrics or ()), *(spec.frontier or ()), *(spec.objective or ())]
        summary = {
            "title": design.title,
            "description": design.description,
            "seed": design.seed,
            "first_seed": design.first_seed,
            "replications": spec.replications,
            "panel": spec.panel and {"without_result": design.panel.without_result},
            "baseline": design.baseline,
            "shown": [name for name in spec.metrics or () if name in defined]
            or [name for name in usual if name in defined],
            "undefined": [name for name in dict.fromkeys(asked) if name not in defined],
            "frontier": frontier,
            "objective": design.objective,
            "distortion_above": spec.distortion_above,
            "search": spec.attack and spec.attack.model_dump(),
            "uncertain": {
                key: {"law": law.model_dump()} | response.summary()
                for (key, law), response in zip(spec.uncertain.items(), self.responses, strict=True)
            },
            "cells": cells,
            "failures": self.failures,
        }
        return strict(summary)

    def _estimates(self, moments: Moments) -> list[dict[str, dict[str, float]]]:
        """For each cell and metric, the mean, its interval, and the number of runs behind it."""
        rows, defined = [], self.defined()
        for means, margins, counts in zip(moments.mean, moments.margin, moments.count, strict=True):
            row = {}
            for name, at in defined.items():
                if describe(name).unit == "chance" and moments is self.levels:
                    row[name] = chance_interval(means[at], counts[at])
                else:
                    row[name] = interval(means[at], margins[at])
                row[name]["runs"] = counts[at]
            rows.append(row)
        return rows

    def _dominated_by(self, frontier: Sequence[str] | None) -> list[list[int]]:
        """For each cell, those that are no worse on both of these means and better on one."""
        if frontier is None:
            return [[] for _ in self.design.cells]
        columns = [self.design.metrics.index(name) for name in frontier]
        merit = self.levels.mean[:, columns] * [describe(name).better for name in frontier]
        with np.errstate(invalid="ignore"):
            leads = ((merit - own) / np.maximum(1.0, np.abs(own)) for own in merit)
            return [
                np.flatnonzero((lead >= -TIE).all(axis=1) & (lead > TIE).any(axis=1)).tolist()
                for lead in leads
            ]

    def _search(self, cell: int) -> dict[str, Any]:
        if (spec := self.design.spec.attack) is None:
            return {}
        tactics = self.tactics[cell]
        usual = {} if tactics.usual == STAYS_OUT else tactics.attacks[tactics.usual]
        return {
            "attack": {key: usual.get(key) for key in spec.bounds},
            "search": {
                "stays_out": self.stays_out.mean[cell],
                "on_bound": tactics.on_bound,
                "flat": tactics.flat,
                "attacks_tried": tactics.tried,
                "failures": tactics.failures,
            },
        }


def _winners(objective: Matrix) -> Matrix:
    """Each cell's share of each replication's win. Ties are split."""
    best = objective.max(axis=1, keepdims=True)
    tied = np.isclose(objective, best, rtol=TIE, atol=TIE)
    return np.asarray(tied / tied.sum(axis=1, keepdims=True))
