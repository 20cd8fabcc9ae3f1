"""A study's results, and the two ways to get them."""

import json
import os
import shlex
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msrlab.exchange.errors import InputError
from msrlab.runs import Run, plan_run, run_plan
from msrlab.scenario.overrides import as_setting, plain
from msrlab.scenario.plan import build_plan
from msrlab.scenario.source import FROM_TABLES, Given, Source
from msrlab.scenario.study import Study as StudyTable
from msrlab.scenario.study import fitted_to, set_by
from msrlab.storage import folders
from msrlab.storage.checkpoint import CHECKPOINT_FILES, Checkpoint
from msrlab.storage.scenarios import read_scenario, write_scenario
from msrlab.studies.attack_forms import staying_out
from msrlab.studies.cells import Settings, combinations
from msrlab.studies.design import Design, design_study
from msrlab.studies.engine import Execution, Progress, fingerprint, pool_for, unseen
from msrlab.studies.panel import panel_agenda
from msrlab.studies.summary import Summariser

if TYPE_CHECKING:
    import pandas as pd

    from msrlab.figures.files import Plot

STUDY = "study"
SUMMARY, RUNS, CELLS, REPORT = "summary.json", "runs.parquet", "cells.csv", "report.html"
MOST_WORKERS = 1024
SAVE_IT_FIRST = "save the study, load it, and ask that for the command"


class Study:
    """The results of many runs. The tables are read on first use."""

    def __init__(self, source: Source, summary: dict[str, Any], overrides: Settings) -> None:
        self.source, self.summary, self._overrides = source, summary, overrides
        # Its own copy of the rows, which a later study in the same folder cannot replace.
        scratch = Path(tempfile.mkdtemp(prefix="msrlab-"))
        self._runs_file = scratch / RUNS
        weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)

    def __repr__(self) -> str:
        cells, each = len(self.summary["cells"]), self.summary["replications"]
        return f"<Study of {self.source.name}: {cells:,} cells of {each:,} runs>"

    def _repr_html_(self) -> str:
        from msrlab.report.notebook import as_cell
        from msrlab.report.study import render

        return as_cell(render(self.summary))

    def plot(
        self, name: str | None = None, *, metric: str | None = None, key: str | None = None
    ) -> "Plot":
        """The figure of this name, or the main one, as an Altair chart."""
        from msrlab.figures.gallery import of_study, plot

        return plot(of_study(self.summary, metric, key), name)

    @cached_property
    def runs(self) -> "pd.DataFrame":
        """One row for each run: its cell, seed, settings and metrics."""
        import pandas as pd

        return pd.read_parquet(self._runs_file)

    @cached_property
    def cells(self) -> "pd.DataFrame":
        """One row for each cell: means, differences from the baseline, and their intervals."""
        from msrlab.studies.tables import cells_frame

        return cells_frame(self.summary)

    def settings_of(self, row: int) -> tuple[int, Settings]:
        """The seed and the overrides with which `msrlab.run` repeats this row of `runs`."""
        if row not in range(len(self.runs)):
            raise InputError(f"there is no row {row!r}: give one from 0 to {len(self.runs) - 1}")
        spec, found = StudyTable.model_validate(self.source.data["study"]), self.runs.iloc[row]
        *_, settings = list(combinations(spec))[found["cell"]]
        if "population_seed" in found:
            settings["population_seed"] = int(found["population_seed"])
        for key, law in spec.uncertain.items():
            settings |= set_by(key, law, float(found[key]))
        if spec.panel is not None:
            questions = panel_agenda(build_plan(self.source, to_run=False)).questions
            settings |= questions[found["replication"]].settings
        if spec.adapt:
            settings |= json.loads(found["adapt"])
        if "attack" in found:
            settings |= json.loads(found["attack"])
        elif spec.attack is not None and found["stays_out"]:  # Format 1 has only the numbers.
            settings |= staying_out(spec.attack.agent, has_accounts=True)
        elif spec.attack is not None:
            settings |= {key: fitted_to(key, float(found[key])) for key in spec.attack.bounds}
        return int(found["seed"]), settings

    def run(self, row: int) -> Run:
        """This row of `runs`, run again with its whole tape."""
        return run_plan(plan_run(self.source, *self.settings_of(row)))

    def command(self, row: int) -> str:
        """The command that repeats this row of `runs`."""
        seed, settings = self.settings_of(row)
        changed = {
            k: v for k, v in self._overrides.items() if k.partition(".")[0] not in ("study", "seed")
        }
        if self.source.name == FROM_TABLES:
            raise InputError(f"this study was given as tables and has no file: {SAVE_IT_FIRST}")
        if None in (plain(value) for value in changed.values()):
            raise InputError(
                f"--set cannot remove a key, as this study's overrides do: {SAVE_IT_FIRST}"
            )
        files = _plugin_files(self.source.changed(settings))
        return _run_command(self.source.name, seed, plain(changed) | settings, files)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the study to a new or empty folder, or over an earlier study. All or nothing."""
        self._write(Path(folder))

    def _write(self, folder: Path, replacing: tuple[str, ...] = ()) -> None:
        from msrlab.studies.page import page
        from msrlab.tables.export import to_csv

        with folders.writing(folder, STUDY, also=replacing) as draft:
            write_scenario(draft, self.source)
            shutil.copyfile(self._runs_file, draft / RUNS)
            (draft / SUMMARY).write_text(json.dumps(self.summary, indent=2), encoding="utf-8")
            (draft / CELLS).write_text(to_csv(self.cells), encoding="utf-8", newline="")
            (draft / REPORT).write_text(page(self.summary, self.source.to_toml()), encoding="utf-8")


def _plugin_files(source: Source) -> list[str]:
    files = []
    for name, plugin in build_plan(source).plugins.items():
        if plugin.loaded_from is None:
            raise InputError(
                f"a command cannot use the strategy {name!r}, which was registered from Python: "
                "load it from a file with msrlab.load_plugin, or use study.run"
            )
        files.append(plugin.loaded_from)
    return list(dict.fromkeys(files))


def _run_command(scenario: str, seed: int, settings: Settings, plugins: list[str]) -> str:
    words = ["msrlab", "run", scenario, "--seed", str(seed)]
    for key, value in settings.items():
        words += ["--set", as_setting(key, value)]
    for file in plugins:
        words += ["--plugin", file]
    return shlex.join(words)


def study(
    path: Given,
    workers: int | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
) -> Study:
    """Run a scenario's `[study]` on `workers` cores (all by default) or on a Dask `scheduler`.

    With `out`, results go to that folder as they come, and the same call resumes after a kill.
    """
    design = design_study(Source.open(path), overrides)
    return run_study(design, workers, scheduler, None if out is None else Path(out))


def run_study(
    design: Design,
    workers: int | None,
    scheduler: str | None,
    out: Path | None,
    progress: Progress = unseen,
) -> Study:
    _check_workers(workers, scheduler)
    if out is not None:
        folders.require_replaceable(out, STUDY, also=CHECKPOINT_FILES)
    made = Study(design.source, {}, design.overrides)
    with closing(Checkpoint(out or made._runs_file.parent, fingerprint(design))) as saved:
        execution = Execution(design, saved)
        with pool_for(design, workers, scheduler) as pool:
            execution.finish(pool, progress)
        made.summary = _collect(execution, made._runs_file)
    if out is not None:
        made._write(out, replacing=CHECKPOINT_FILES)
    return made


def _collect(execution: Execution, runs_file: Path) -> dict[str, Any]:
    from msrlab.studies.tables import write_runs

    summariser = Summariser(execution)
    with folders.explained(runs_file.parent):
        write_runs(runs_file, execution, summariser.defined)
    return summariser.summary()


def _check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise InputError("a cluster has its own workers: give --workers or --scheduler, not both")
    if workers is not None and not (isinstance(workers, int) and 1 <= workers <= MOST_WORKERS):
        raise InputError(f"workers is {workers!r}: give a whole number from 1 to {MOST_WORKERS}")


def load_study(folder: Path) -> Study:
    manifest = folders.read_manifest(folder, STUDY)
    folders.require_unaltered(folder, manifest)
    summary = json.loads((folder / SUMMARY).read_bytes())
    loaded = Study(read_scenario(folder, manifest), summary, {})
    with folders.explained(loaded._runs_file.parent):
        shutil.copyfile(folder / RUNS, loaded._runs_file)
    return loaded
