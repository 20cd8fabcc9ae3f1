"""A study's two tables: one row for each run, and one for each cell."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from msrlab.scenario.overrides import as_text
from msrlab.scenario.study import fitted_to, quantile
from msrlab.studies.batches import shares_drawn
from msrlab.studies.cells import at_quantiles
from msrlab.studies.engine import Execution
from msrlab.studies.tactics import STAYS_OUT, Tactics

if TYPE_CHECKING:
    import pandas as pd

ROWS_IN_A_GROUP = 10_000


def write_runs(path: Path, execution: Execution, metrics: dict[str, int]) -> None:
    """`metrics` gives the name of each column to keep, and its place in a batch."""
    parts = _batch_tables(execution, metrics)
    held = [next(parts)]
    rows = len(held[0])
    with pq.ParquetWriter(path, held[0].schema) as writer:
        for part in parts:
            if rows >= ROWS_IN_A_GROUP:
                writer.write_table(pa.concat_tables(held))
                held, rows = [], 0
            held.append(part)
            rows += len(part)
        writer.write_table(pa.concat_tables(held))


def _batch_tables(execution: Execution, metrics: dict[str, int]) -> Iterator[Any]:
    design, spec = execution.design, execution.design.spec
    settings = {
        key: pa.array(column)
        for key, column in setting_columns([cell.settings for cell in design.cells]).items()
    }
    for index, (cell, tactics) in enumerate(zip(design.cells, execution.tactics, strict=True)):
        for seeds in execution.stretches():
            batch, count = execution.batch(index, seeds), len(seeds)
            columns = {
                "cell": pa.repeat(index, count),
                "label": pa.repeat(cell.label, count),
                "replication": pa.array([seed - design.first_seed for seed in seeds]),
                "seed": pa.array(seeds),
                **{key: pa.repeat(column[index], count) for key, column in settings.items()},
            }
            population = execution.method.population_seeds(seeds)
            if design.block > 1:
                columns["population_seed"] = pa.array(population)
            if spec.panel is not None:
                columns["question"] = pa.array([each.name for each in design.asked(seeds)])
            shares = [shares_drawn(spec.uncertain, seed) for seed in population]
            drawn = [at_quantiles(spec.uncertain, each) for each in shares]
            for at, (key, law) in enumerate(spec.uncertain.items()):
                columns[key] = _numbers([fitted_to(key, quantile(law, s[at])) for s in shares])
            faced = [tactics] * count
            if spec.adapt:
                played = [execution.plays[index].in_block(seed) for seed in population]
                chosen, faced = [own for own, _ in played], [own for _, own in played]
                for key in spec.roles()["adapt"]:
                    columns[key] = _numbers([each.get(key) for each in chosen])
                columns["adapt"] = pa.array(map(json.dumps, chosen))
            if spec.attack is not None:
                made = list(map(Tactics.settings, faced, batch.attacks, drawn))
                out = [at == STAYS_OUT for at in batch.attacks]
                for key in design.survey.attack_keys:
                    columns[key] = _numbers(
                        [None if o else m.get(key) for o, m in zip(out, made, strict=True)]
                    )
                columns["stays_out"], columns["attack"] = (
                    pa.array(out),
                    pa.array(map(json.dumps, made)),
                )
            columns |= {name: pa.array(batch.values[:, at]) for name, at in metrics.items()}
            yield pa.table(columns | {"failure": pa.array(batch.failures, pa.string())})


def _numbers(values: Sequence[Any]) -> Any:
    """A searched or drawn `times` is a list of one number, and the aim "best" is no number."""
    numbers = [v[0] if isinstance(v, list) else None if v == "best" else v for v in values]
    return pa.array(numbers, pa.float64())


def setting_columns(settings: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    """For each key, every cell's value: numbers or switches if all are, or else text."""
    columns = {}
    for key in dict.fromkeys(key for each in settings for key in each):
        values = [each.get(key) for each in settings]
        values = [float(value) if value in ("inf", "-inf") else value for value in values]
        kinds = {type(value) for value in values if value is not None}
        if not (kinds <= {int, float} or kinds == {bool}):
            values = [None if value is None else as_text(value) for value in values]
        columns[key] = values
    return columns


def cells_frame(summary: dict[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    cells = summary["cells"]
    return pd.DataFrame(
        {
            "cell": range(len(cells)),
            "label": [cell["label"] for cell in cells],
            **setting_columns([cell["settings"] for cell in cells]),
            **setting_columns([cell.get("attack", {}) for cell in cells]),
            **setting_columns([_adapted(cell) for cell in cells]),
            "replications": [cell["replications"] for cell in cells],
            "failed": [cell["failed"] for cell in cells],
            "baseline": [index == summary["baseline"] for index in range(len(cells))],
            "chosen": [index == summary.get("choice") for index in range(len(cells))],
            "dominated": [bool(cell["dominated_by"]) for cell in cells],
        }
    ).join(pd.DataFrame([_estimates(cell) for cell in cells], dtype=float))


def _adapted(cell: dict[str, Any]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, party in cell.get("adapt", {}).items():
        own = {k.removeprefix(f"agents.{name}."): v for k, v in party["settings"].items()}
        own = {key: value[0] if isinstance(value, list) else value for key, value in own.items()}
        own |= {key: party[key] for key in ("taking_part", "regret", "regret_low", "regret_high")}
        columns |= {f"adapt.{name}.{key}": value for key, value in own.items()}
    return columns


def _estimates(cell: dict[str, Any]) -> dict[str, float | None]:
    named = {"wins": cell["wins"], **cell["metrics"]}
    named |= {f"{name}_difference": each for name, each in cell["differences"].items()}
    row = {"stays_out": cell["search"]["stays_out"]} if "search" in cell else {}
    for name, estimate in named.items():
        for end, ending in (("mean", ""), ("low", "_low"), ("high", "_high")):
            row[name + ending] = None if estimate[end] is None else float(estimate[end])
    return row
