"""The terminal's reports, for a notebook."""

import io
from collections.abc import Iterable

from rich.console import Console, RenderableType

WIDTH = 100
LISTED = 25  # Forecasters.
FRAME = '<pre style="line-height: 1.3; white-space: pre; overflow-x: auto">{code}</pre>'


def as_cell(parts: Iterable[RenderableType]) -> str:
    console = Console(file=io.StringIO(), width=WIDTH, record=True, force_jupyter=False)
    for part in parts:
        console.print(part)
    return console.export_html(code_format=FRAME, inline_styles=True)
