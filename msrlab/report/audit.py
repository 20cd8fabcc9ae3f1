"""The auditor's findings."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from msrlab.report.text import counted, heading, note

MOST_LISTED = 5


def render(findings: dict[str, list[str]], trades: int, deals: int) -> Iterator[RenderableType]:
    for claim, problems in findings.items():
        yield Text.assemble(("FAILED  ", "bold red") if problems else ("ok      ", "green"), claim)
        for problem in problems[:MOST_LISTED]:
            yield note(f"        {problem}")
    verdict = "fails" if any(findings.values()) else "passes"
    entries = f"{counted(trades, 'trade')} and {counted(deals, 'deal')}"
    yield heading(f"The run {verdict} the audit of its {entries}.")
