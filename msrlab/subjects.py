"""What the dashboard has open: a scenario, a saved folder or a table of forecasts."""

import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from threading import RLock
from typing import Any, TypeAlias, TypeVar

from msrlab.analysis.history import History
from msrlab.fitting.result import FIT, Fit, load_fit
from msrlab.report.fit import overview
from msrlab.runs import Run, load_run, plan_run, run_plan
from msrlab.scenario.plan import Plan, build_plan
from msrlab.scenario.shipped import shipped_scenarios, shipped_tables
from msrlab.scenario.source import Source, read_file
from msrlab.storage.folders import MANIFEST, kind_of
from msrlab.studies.result import STUDY, Study, load_study
from msrlab.tables import LARGEST_FILE

Kept = TypeVar("Kept")
Stamp: TypeAlias = tuple[Path, int | None]  # A file and when it last changed, if it is there.

MOST_OPEN = 3
MOST_KEPT = 24


@dataclass(eq=False)
class Subject:
    """Tabs may share one, so it holds only what follows from its file."""

    name: str
    plan: Plan | None = None  # Of a scenario or a saved run.
    study: Study | None = None  # A saved one.
    table: bytes | None = None  # A CSV file.
    fit: Fit | None = None
    stamp: Stamp | None = None
    _kept: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    _lock: RLock = field(default_factory=RLock, repr=False)

    @property
    def title(self) -> str:
        if self.fit:
            return str(self.fit.summary["title"])
        if self.study:
            return str(self.study.summary["title"] or self.name)
        return (self.plan and self.plan.scenario.title) or self.name

    @property
    def description(self) -> str:
        if self.fit:
            return overview(self.fit.summary)
        if self.study:
            return str(self.study.summary["description"])
        return self.plan.scenario.description if self.plan else ""

    @cached_property
    def run(self) -> Run:
        """Only for a subject with a `plan`. A scenario runs on first use."""
        assert self.plan is not None
        return run_plan(self.plan)

    def history(self, market: int) -> History:
        return self.keep(("history", market), lambda: History(self.run, market))

    def keep(self, key: Hashable, compute: Callable[[], Kept]) -> Kept:
        """`compute()`, done once for each key. The keys least recently asked for are forgotten."""
        with self._lock:
            value: Kept = self._kept.pop(key) if key in self._kept else compute()
            self._kept[key] = value
            if len(self._kept) > MOST_KEPT:
                del self._kept[next(iter(self._kept))]
            return value


def open_subject(name: str) -> Subject:
    """From a path or a shipped name. It is read again only once it has changed on disk."""
    return _open(name, stamp(name))


def stamp(name: str) -> Stamp:
    path = _place(name)
    watched = path / MANIFEST if os.path.isdir(path) else path  # noqa: PTH112
    exists = os.path.exists(watched)  # noqa: PTH110 (Path.exists raises on overlong names)
    return path.absolute(), watched.stat().st_mtime_ns if exists else None


def typed_path(text: str) -> str:
    """As a shell would read it. File managers copy a path with quotes around it."""
    return os.path.expanduser(text.strip().strip("\"'").strip())  # noqa: PTH111 (never raises)


@lru_cache(MOST_OPEN)
def uploaded_subject(name: str, content: bytes) -> Subject:
    """An upload can read no file."""
    if name.lower().endswith(".csv"):
        return Subject(name, table=content)
    return Subject(name, build_plan(Source.from_bytes(content, name)))


def replayed(study: Study, row: int) -> Subject:
    """One row of a study's runs."""
    seed, settings = study.settings_of(row)
    cell, replication = study.runs.iloc[row][["cell", "replication"]]
    title = f"{study.summary['cells'][cell]['label']}: replication {replication}"
    description = f"Row {row} of the study's runs, with the seed {seed}."
    about = {"study": None, "title": title, "description": description}
    return Subject(title, plan_run(study.source, seed, settings | about))


def shipped_names() -> list[str]:
    return sorted({*shipped_scenarios(), *shipped_tables()})


def _place(name: str) -> Path:
    shipped = shipped_tables() | shipped_scenarios()
    return Path(name) if os.path.exists(name) else shipped.get(name, Path(name))  # noqa: PTH110


@lru_cache(MOST_OPEN)
def _open(name: str, read: Stamp) -> Subject:
    path, _ = read
    if os.path.isdir(path):  # noqa: PTH112
        return _saved(name, read)
    if path.suffix.lower() == ".csv":
        return Subject(name, table=read_file(path, LARGEST_FILE), stamp=read)
    return Subject(name, build_plan(Source.open(name)), stamp=read)


def _saved(name: str, read: Stamp) -> Subject:
    if kind_of(folder := Path(name)) == STUDY:
        return Subject(name, study=load_study(folder), stamp=read)
    if kind_of(folder) == FIT:
        return Subject(name, fit=load_fit(folder), stamp=read)
    run = load_run(folder)
    subject = Subject(name, run.plan, stamp=read)
    subject.run = run
    return subject
