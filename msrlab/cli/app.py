"""The `msrlab` command."""

import sys

import typer

from msrlab.exchange.errors import InputError

app = typer.Typer(
    help="Simulate an exchange of market makers, hedgers and manipulators.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    try:
        app()
    except InputError as error:
        from msrlab.report.text import printable

        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
