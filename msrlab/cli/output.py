"""What every command prints through."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console, RenderableType


def terminal(*, stderr: bool = False) -> Console:
    """A console that reads no markup, so that users' names print as typed."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_report(parts: Iterable[RenderableType], saved_in: Path | None = None) -> None:
    from msrlab.report.text import note

    console = terminal()
    for part in parts:
        console.print(part)
    if saved_in is not None:
        console.print(note(f"\nSaved in {saved_in}"))


def print_json(summary: dict[str, Any]) -> None:
    print(json.dumps(summary, indent=2, allow_nan=False))
