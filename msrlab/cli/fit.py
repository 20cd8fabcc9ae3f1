"""`msrlab fit`."""

from typing import Annotated, Literal

import typer

from msrlab.cli.options import JsonOption, OutOption, condition, names_in, option
from msrlab.cli.output import print_json, print_report


def fit(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A CSV log, or the shipped table club_trades.")
    ],
    trader: Annotated[str, option("COLUMN", "Who traded.")],
    time: Annotated[str, option("COLUMN", "When. Dates count in days.")],
    price: Annotated[str, option("COLUMN", "The first outcome's price after the trade.")],
    liquidity: Annotated[float, option("B", "The maker's b. If it is not known, give 100.")],
    market: Annotated[str | None, option("COLUMN", "What tells markets apart.")] = None,
    where: Annotated[list[str] | None, option("COLUMN=TEXT", "Keep only these rows.")] = None,
    opening: Annotated[float, option("P", "The price at which the markets opened (0.5).")] = 0.5,
    beliefs: Annotated[
        str | None, option("FILE", "Stated beliefs, with the same market and trader columns.")
    ] = None,
    belief: Annotated[str | None, option("COLUMN", "The probabilities in --beliefs.")] = None,
    cents: Annotated[bool, typer.Option("--cents", help="A price of 60 means 0.6.")] = False,
    side: Annotated[
        str | None, option("COLUMN", "Whose price it is; false if always the first outcome's.")
    ] = None,
    sides: Annotated[str, option("A,B", "How --side writes the two outcomes (yes,no).")] = "yes,no",
    order: Annotated[
        Literal["oldest_first", "newest_first"] | None,
        option("oldest_first|newest_first", "Sort by time, with ties listed in this order."),
    ] = None,
    day_first: Annotated[
        Literal["true", "false"] | None, option("true|false", "Whether 1/2/2030 is in February.")
    ] = None,
    decimal: Annotated[
        str | None, option("MARK", "'.' or ',', where a number such as 1,500 is in doubt.")
    ] = None,
    any_case: Annotated[
        bool, typer.Option("--any-case", help="Names that differ only in case are one.")
    ] = False,
    seed: Annotated[int, option("N", "For the simulated markets (0).")] = 0,
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit a crowd to the log of real two-outcome markets, and say how well it fits.

    With --out, DIR/scenario.toml runs as it is, and DIR/report.html has the charts.

    Try: msrlab fit club_trades --market question --trader member --time day --price price
    --liquidity 100 --out club
    """
    from msrlab.cli.waiting import compilation_notice, progress_bar
    from msrlab.fitting import result
    from msrlab.fitting.reading import keys_as_options
    from msrlab.report.fit import render

    with compilation_notice(), keys_as_options(), progress_bar("Fitting", 1) as advance:
        summary = result.fit(
            file,
            trader=trader,
            time=time,
            price=price,
            liquidity=liquidity,
            market=market,
            where=dict(map(condition, where or [])),
            opening=opening,
            beliefs=beliefs,
            belief=belief,
            cents=cents,
            side=False if side == "false" else side,
            sides=names_in(sides),
            order=order,
            day_first=None if day_first is None else day_first == "true",
            decimal=decimal,
            any_case=any_case,
            seed=seed,
            out=out,
            progress=advance,
        ).summary
    if as_json:
        print_json(summary)
    else:
        print_report(render(summary), saved_in=out)
