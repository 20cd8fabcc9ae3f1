"""Which cell a study chooses, how surely, and what would change its mind."""

from typing import Any

import numpy as np

from msrlab.exchange.arrays import Flags, Matrix
from msrlab.scenario.metrics import ACCURACY
from msrlab.studies.batches import shares_drawn
from msrlab.studies.engine import Execution
from msrlab.studies.flips import Response
from msrlab.studies.intervals import Moments, chance_interval, cluster_sums, interval

TIE = 1e-9


def verdict(execution: Execution, means: Matrix) -> dict[str, Any]:
    """`means` are by cell and metric."""
    design = execution.design
    scored = ~np.isnan(means[:, design.metrics.index("objective")])
    levels = Moments(len(scored))
    for seeds in execution.stretches():
        levels.add(_finished(execution, "objective", seeds, scored), execution.clusters(seeds))
    if np.isnan(objective := levels.mean).all():
        return {"choice": None, "verdict": None}
    tied = np.isclose(objective, np.nanmax(objective), rtol=TIE, atol=TIE)
    choice = int(tied.argmax())
    leads = _leads(execution, choice, "objective", scored)
    rivals = [at for at in np.argsort(-objective, kind="stable").tolist() if not tied[at]]
    rivals = [at for at in rivals if not np.isnan(objective[at])]
    mean, margin = leads.mean, leads.margin
    return {
        "choice": choice,
        "verdict": {
            "tied": [at for at in np.flatnonzero(tied).tolist() if at != choice],
            "runner_up": rivals[0] if rivals else None,
            "lead": interval(mean[rivals[0]], margin[rivals[0]]) if rivals else None,
            "within_chance": [
                at for at in rivals if not (mean[at] > margin[at] or np.isinf(mean[at]))
            ],
            "accuracy": _price_of_accuracy(execution, choice, leads),
        },
    }


def _price_of_accuracy(execution: Execution, choice: int, leads: Moments) -> dict[str, Any] | None:
    """The least worth of a unit of Brier score at which a more accurate cell would be chosen."""
    design = execution.design
    if design.objective.keys() & ACCURACY:
        return None
    better = _leads(execution, choice, "brier_score", leads.count > 0)
    if not better.count[choice]:
        return None
    gain = better.mean
    with np.errstate(all="ignore"):
        worth = np.where((gain > TIE) & ~np.isnan(leads.mean), leads.mean.clip(0) / gain, np.inf)
    if np.isinf(worth[rival := int(worth.argmin())]):
        return {"cell": None, "worth": None, "brier_gain": None}
    return {
        "cell": rival,
        "worth": worth[rival],
        "brier_gain": interval(gain[rival], better.margin[rival]),
    }


def _finished(execution: Execution, metric: str, seeds: range, scored: Flags) -> Matrix:
    """By seed and cell, without the seeds that one of the `scored` cells lacks."""
    values = execution.across_cells(metric, seeds)
    values[np.isnan(values[:, scored]).any(axis=1)] = np.nan
    return values


def _leads(execution: Execution, choice: int, metric: str, scored: Flags) -> Moments:
    """By how much the choice's metric is above each cell's, paired by seed."""
    leads = Moments(len(execution.design.cells))
    for seeds in execution.stretches():
        values = _finished(execution, metric, seeds, scored)
        with np.errstate(invalid="ignore"):
            leads.add(values[:, choice, None] - values, execution.clusters(seeds))
    return leads


def contests(execution: Execution) -> tuple[list[dict[str, float]], list[Response]]:
    """How often each cell has a block's best objective, and how that goes with uncertain values."""
    design, size = execution.design, execution.design.block
    cells, uncertain = len(design.cells), design.spec.uncertain
    wins = Moments(cells)
    responses = [
        Response(law, cells, design.spec.replications // size) for law in uncertain.values()
    ]
    for seeds in execution.stretches():
        by_run, blocks = execution.across_cells("objective", seeds), np.arange(len(seeds)) // size
        compared = ~np.isnan(by_run).any(axis=1, keepdims=True)
        with np.errstate(invalid="ignore"):
            objective = cluster_sums(np.where(compared, by_run, 0.0), blocks)
            objective /= cluster_sums(compared.astype(float), blocks)
            wins.add(_winners(objective), execution.clusters(seeds)[::size])
        if (whole := np.isfinite(objective).all(axis=1)).any():
            shares = np.array([shares_drawn(uncertain, seed) for seed in seeds[::size]])
            for response, drawn in zip(responses, shares[whole].T, strict=True):
                response.add(drawn, objective[whole])
    return list(map(chance_interval, wins.mean, wins.effective_count)), responses


def _winners(objective: Matrix) -> Matrix:
    """Each cell's share of each row's win. Ties are split, and a row with NaN has no winner."""
    best = objective.max(axis=1, keepdims=True)
    tied = np.isclose(objective, best, rtol=TIE, atol=TIE)
    return np.asarray(tied / tied.sum(axis=1, keepdims=True))
