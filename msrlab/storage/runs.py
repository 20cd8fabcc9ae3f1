"""A run as a folder: its scenario, its population, its tape and its summary."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from msrlab.agents.strategies.registry import MEMBER
from msrlab.exchange.arrays import Records
from msrlab.exchange.errors import InputError
from msrlab.exchange.state import ACCOUNT
from msrlab.exchange.tape import Tape
from msrlab.exchange.tape.columns import as_dict, empty_deals, empty_trades, from_dict
from msrlab.exchange.tape.journal import Journal, Table
from msrlab.exchange.tape.quotes import QuotePath, in_tape_order
from msrlab.exchange.venues.registry import VENUES
from msrlab.scenario.groups import Floored
from msrlab.scenario.plan import Plan, build_plan
from msrlab.simulation.population import Population
from msrlab.storage.fit import require_fit
from msrlab.storage.folders import writing
from msrlab.storage.parquet import Names, read_table, write_table
from msrlab.storage.scenarios import read_scenario, write_scenario

RUN = "run"
SUMMARY, SERIES = "summary.json", "series.json"
# An account starts with these at zero, so they are not saved.
RUNNING_TOTALS = ("locked", "dealt", "fines")


class SavedRun(NamedTuple):
    plan: Plan
    seed: int
    population: Population
    tape: Tape
    summary: dict[str, Any]
    series: dict[str, Any] | None


def save_run(folder: Path, saved: SavedRun, paths: list[QuotePath]) -> None:
    plan, seed, population, (trades, deals, journal), summary, series = saved
    agent = np.ascontiguousarray(population.accounts["group"])[trades.account]
    tables = {
        "trades": as_dict(trades) | {"agent": agent},
        "quotes": in_tape_order(paths, len(trades.time))._asdict(),
        "deals": as_dict(deals),
        "accounts": _accounts_table(population),
        **{name: journal[name] for name in journal.names()},
    }
    with writing(folder, RUN, seed=seed, journal=journal.names()) as draft:
        write_scenario(draft, plan.source)
        (draft / SUMMARY).write_text(json.dumps(summary, indent=2), encoding="utf-8")
        if series is not None:
            (draft / SERIES).write_text(json.dumps(series, indent=2), encoding="utf-8")
        for name, table in tables.items():
            write_table(draft / f"{name}.parquet", table, _names(plan))


def read_run(folder: Path, manifest: dict[str, Any]) -> SavedRun:
    try:
        plan = build_plan(read_scenario(folder, manifest), to_run=False)
        summary = json.loads((folder / SUMMARY).read_bytes())
        accounts = read_table(folder / "accounts.parquet", _names(plan))
        population = _population(accounts, summary, plan.population_seed(manifest["seed"]))
        tape = _tape(folder, manifest, plan)
        require_fit(plan, population, tape, summary)
        if manifest["format_version"] == 1:  # It counted both sides of a book's fill.
            for listing in plan.listings:
                summary["markets"][listing.name]["trades"] //= VENUES[listing.kind].rows_per_fill
        series = json.loads((folder / SERIES).read_bytes()) if plan.scenario.series else None
        return SavedRun(plan, manifest["seed"], population, tape, summary, series)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
        raise InputError(
            f"{folder}: is damaged ({type(error).__name__}: {error}): "
            "restore it, or run the scenario again into a new folder"
        ) from None


def _names(plan: Plan) -> Names:
    groups = [group.name for group in plan.groups]
    return {"market": [listing.name for listing in plan.listings], "group": groups, "agent": groups}


def _accounts_table(population: Population) -> Table:
    table = {
        field: np.ascontiguousarray(records[field])
        for records in (population.accounts, population.members)
        for field in records.dtype.names or ()
        if field not in RUNNING_TOTALS
    }
    return table | {"log_prior": population.log_prior}


def _population(table: Table, summary: dict[str, Any], seed: int) -> Population:
    table = {"own_limit": np.full(len(table["group"]), np.inf)} | table  # Format 1 has none.

    def records(dtype: np.dtype[Any]) -> Records:
        rows = np.zeros(len(table["group"]), dtype)
        for field in table.keys() & set(dtype.names or ()):
            rows[field] = table[field]
        return rows

    floors = {name: Floored(**a["floor"]) for name, a in summary["agents"].items() if a["floor"]}
    return Population(records(ACCOUNT), records(MEMBER), table["log_prior"], floors, seed)


def _tape(folder: Path, manifest: dict[str, Any], plan: Plan) -> Tape:
    names, journal = _names(plan), {}
    for name in manifest["journal"]:
        if f"{name}.parquet" not in manifest["files"]:
            raise KeyError(name)
        journal[name] = read_table(folder / f"{name}.parquet", names)
    trades = read_table(folder / "trades.parquet", names, skip=["agent"])
    deals = read_table(folder / "deals.parquet", names)
    return Tape(
        from_dict(empty_trades(0, 0), trades), from_dict(empty_deals(0, 0), deals), Journal(journal)
    )
