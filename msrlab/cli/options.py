"""The arguments and options that several commands share."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from msrlab.exchange.errors import InputError

ScenarioArgument: TypeAlias = Annotated[
    str, typer.Argument(help="A scenario file, or a name that `msrlab examples` lists.")
]
SetOption: TypeAlias = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key, such as rules.loss_limit=40."),
]
OutOption: TypeAlias = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="Save the results in this folder.")
]
JsonOption: TypeAlias = Annotated[
    bool, typer.Option("--json", help="Print only the summary, as JSON.")
]
PluginOption: TypeAlias = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="Load your own strategies and metrics."),
]


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def names_in(text: str) -> list[str]:
    """A,B as a list. A name with a comma in it goes in double quotes."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--where {text!r}: write COLUMN=TEXT, such as location=US.")
    return column.strip(), value


def overrides_from(settings: Sequence[str] | None) -> dict[str, Any]:
    from msrlab.scenario.overrides import parse_setting

    overrides: dict[str, Any] = {}
    for key, value in map(parse_setting, settings or ()):
        overrides.pop(key, None)  # A key that is set again takes its later place.
        overrides[key] = value
    return overrides


def load_plugins(paths: Sequence[Path] | None) -> None:
    from msrlab.scenario.plugins import load_plugin

    for path in paths or ():
        load_plugin(path)
