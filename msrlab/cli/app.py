"""The `msrlab` command."""

import io
import sys

import typer

from msrlab.cli.audit import audit
from msrlab.cli.dashboard import dashboard
from msrlab.cli.examples import examples
from msrlab.cli.fit import fit
from msrlab.cli.plot import plot
from msrlab.cli.run import run
from msrlab.cli.schema import schema
from msrlab.cli.score import score
from msrlab.cli.study import study
from msrlab.collector import collect_seldom
from msrlab.exchange.errors import OUT_OF_MEMORY, InputError

app = typer.Typer(
    help="Simulate an exchange of market makers, hedgers and manipulators.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run)
app.command()(study)
app.command()(fit)
app.command()(plot)
app.command()(dashboard)
app.command()(score)
app.command()(audit)
app.command()(examples)
app.command()(schema)


@app.callback()
def _before(context: typer.Context) -> None:
    if context.invoked_subcommand != "dashboard":  # A server that lives long needs its collector.
        collect_seldom()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may lie outside the terminal's alphabet.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="msrlab")
    except InputError as error:
        _refuse(str(error))
    except MemoryError:
        _refuse(OUT_OF_MEMORY)


def _refuse(message: str) -> None:
    from msrlab.report.text import printable

    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(2)
