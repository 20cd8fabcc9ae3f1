"""What every command prints through."""

import json
from typing import Any

from rich.console import Console


def terminal(*, stderr: bool = False) -> Console:
    """A console that reads no markup, so that users' names print as typed."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(summary: dict[str, Any]) -> None:
    print(json.dumps(summary, indent=2, allow_nan=False))
