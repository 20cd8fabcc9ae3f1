"""`msrlab audit`."""

from pathlib import Path
from typing import Annotated

import typer

from msrlab.cli.output import print_report


def audit(folder: Annotated[Path, typer.Argument(help="A folder that `run --out` wrote.")]) -> None:
    """Rebuild a saved run from its tape, and check it. Exits with status 1 if a check fails."""
    from msrlab.audit import checks
    from msrlab.audit.evidence import Evidence
    from msrlab.cli.waiting import compilation_notice
    from msrlab.scenario.model import has_no_event
    from msrlab.storage.folders import altered_files, read_manifest
    from msrlab.storage.runs import RUN, read_run
    from msrlab.storage.scenarios import read_scenario

    manifest = read_manifest(folder, RUN)
    altered = [f"{name} has changed" for name in altered_files(folder, manifest)]
    files = {"Every file is as it was saved": altered}
    if has_no_event(read_scenario(folder, manifest).data):
        return _report(files, 0, 0)
    plan, _, population, tape, summary, _ = read_run(folder, manifest)
    with compilation_notice():
        found = checks.audit(Evidence(plan, population.accounts, tape, summary))
    return _report(files | found, len(tape.trades.time), len(tape.deals.time))


def _report(findings: dict[str, list[str]], trades: int, deals: int) -> None:
    from msrlab.report.audit import render

    print_report(render(findings, trades, deals))
    if any(findings.values()):
        raise typer.Exit(1)
