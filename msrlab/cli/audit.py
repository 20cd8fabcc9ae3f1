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
    from msrlab.report.audit import render
    from msrlab.storage.folders import altered_files, read_manifest
    from msrlab.storage.runs import RUN, read_run

    manifest = read_manifest(folder, RUN)
    altered = [f"{name} has changed" for name in altered_files(folder, manifest)]
    plan, _, population, tape, summary, _ = read_run(folder, manifest)
    with compilation_notice():
        found = checks.audit(Evidence(plan, population.accounts, tape, summary))
    findings = {"Every file is as it was saved": altered, **found}
    print_report(render(findings, len(tape.trades.time), len(tape.deals.time)))
    if any(findings.values()):
        raise typer.Exit(1)
