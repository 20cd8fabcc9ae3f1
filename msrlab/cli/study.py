"""`msrlab study`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from msrlab.cli.options import (
    JsonOption,
    OutOption,
    PluginOption,
    ScenarioArgument,
    SetOption,
    load_plugins,
    overrides_from,
)
from msrlab.cli.output import print_json, print_report

SOME_RUNS_FAILED, INTERRUPTED = 1, 130


def study(
    scenario: ScenarioArgument,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="How many cores to use; all by default.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    settings: SetOption = None,
    out: OutOption = None,
    as_json: JsonOption = False,
    plugins: PluginOption = None,
) -> None:
    """Compare rules over many runs, with error bars.

    With --out, results are saved as they come, and the same command resumes a stopped study.

    Try: msrlab study position_limit
    """
    from msrlab.cli.waiting import compilation_notice, progress_bar
    from msrlab.report.study import render
    from msrlab.report.study_words import failure_notes
    from msrlab.report.text import printable
    from msrlab.scenario.source import Source
    from msrlab.studies.design import design_study
    from msrlab.studies.result import run_study

    # What a user's strategy prints must not end up in the JSON.
    with redirect_stdout(sys.stderr), compilation_notice():
        load_plugins(plugins)
        design = design_study(Source.open(scenario), overrides_from(settings))
        try:
            summary = run_study(design, workers, scheduler, out, progress_bar).summary
        except KeyboardInterrupt:
            print("Stopped.", "The same command resumes." if out else "With --out it could resume.")
            raise typer.Exit(INTERRUPTED) from None
    if as_json:
        print_json(summary)
    else:
        print_report(render(summary), saved_in=out)
    if failures := failure_notes(summary):
        print(printable("\n".join(["", *failures])), file=sys.stderr)
        raise typer.Exit(SOME_RUNS_FAILED)
