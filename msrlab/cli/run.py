"""`msrlab run`."""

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

ATTACK_HELP = "Compare with a second run that has no attackers. The report does; --json does not."


def run(
    scenario: ScenarioArgument,
    seed: Annotated[int | None, typer.Option(metavar="N", help="In place of the file's.")] = None,
    settings: SetOption = None,
    out: OutOption = None,
    as_json: JsonOption = False,
    plugins: PluginOption = None,
    attack: Annotated[bool | None, typer.Option(help=ATTACK_HELP)] = None,
) -> None:
    """Run a scenario once, and report on it."""
    from msrlab.cli.waiting import compilation_notice, progress_bar
    from msrlab.runs import plan_run, run_plan
    from msrlab.runs.report import render
    from msrlab.scenario.source import Source
    from msrlab.storage.folders import require_replaceable

    # What a user's strategy prints must not end up in the JSON.
    with redirect_stdout(sys.stderr), compilation_notice():
        load_plugins(plugins)
        plan = plan_run(Source.open(scenario), seed, overrides_from(settings))
        if out is not None:
            require_replaceable(out, "run")
        with progress_bar("Running", plan.duration) as progress:
            finished = run_plan(plan, progress)
        summary = finished.summary
        if out is not None:
            finished.save(out)
        if attack or (attack is None and not as_json):
            summary = summary | {"attack": finished.attack}
        if finished.series is not None:
            summary = summary | {"series": finished.series}
    if as_json:
        print_json(summary)
    else:
        print_report(render(summary, plan.scenario.description), saved_in=out)
