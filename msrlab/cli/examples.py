"""`msrlab examples`."""

import tomllib
from typing import Annotated

import typer

from msrlab.cli.output import print_report
from msrlab.exchange.errors import InputError, suggest
from msrlab.scenario.shipped import shipped_scenarios


def examples(
    name: Annotated[str | None, typer.Argument(help="The one to print.")] = None,
) -> None:
    """List the shipped scenarios, or print one to start from."""
    shipped = shipped_scenarios()
    if name is None:
        _list({name: path.read_text("utf-8") for name, path in shipped.items()})
    elif name in shipped:
        print(shipped[name].read_text("utf-8"), end="")
    else:
        raise InputError(f"there is no shipped scenario {name!r}. {suggest(name, shipped)}")


def _list(texts: dict[str, str]) -> None:
    from msrlab.report.text import add_row, note, table

    grid = table("Name", "Command", "What it shows", words=(0, 1, 2))
    for name, text in texts.items():
        scenario = tomllib.loads(text)
        add_row(grid, name, "study" if "study" in scenario else "run", scenario["title"])
    hint = "\nRun one with `msrlab run NAME`, or copy it with `msrlab examples NAME > mine.toml`."
    print_report([grid, note(hint)])
