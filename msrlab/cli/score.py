"""`msrlab score`."""

from typing import Annotated, Literal

import typer

from msrlab.cli.options import JsonOption, condition, names_in, option
from msrlab.cli.output import print_json, print_report


def score(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A CSV file, or the shipped table rain.")
    ],
    result: Annotated[
        str,
        option(
            "COLUMN",
            "What happened: 1 or 0, or an outcome's name; or a column for each outcome.",
            "--result",
        ),
    ],
    forecasters: Annotated[str, option("A,B", "Whom to score; by default everyone.")] = "",
    missing: Annotated[list[str] | None, option("VALUE", "A value that means no forecast.")] = None,
    no_result: Annotated[
        list[str] | None, option("VALUE", "A value that means no result, such as a tie's.")
    ] = None,
    result_codes: Annotated[
        str, option("A,B", "How --result writes each column of --probability, or yes and no.")
    ] = "",
    threshold: Annotated[
        str, option("CONDITIONS", "When an amount in --result is a yes, such as '<=0.2'.")
    ] = "",
    percent: Annotated[bool, typer.Option("--percent", help="Forecasts are percentages.")] = False,
    odds: Annotated[bool, typer.Option("--odds", help="Forecasts are decimal odds.")] = False,
    decimal: Annotated[
        str | None, option("MARK", "'.' or ',', where a number such as 1,500 is in doubt.")
    ] = None,
    day_first: Annotated[
        Literal["true", "false"] | None, option("true|false", "Whether 1/2/2030 is in February.")
    ] = None,
    common: Annotated[
        bool, typer.Option("--common", help="Keep questions that all answered.")
    ] = False,
    question: Annotated[
        str, option("COLUMNS", "What tells questions apart; by default the row.")
    ] = "",
    forecaster: Annotated[str | None, option("COLUMN", "The names, in a long table.")] = None,
    probability: Annotated[
        str,
        option(
            "COLUMNS", "The probabilities, in a long table: one column, or one for each outcome."
        ),
    ] = "",
    outcome: Annotated[str | None, option("COLUMN", "The outcome that each row is about.")] = None,
    result_file: Annotated[str | None, option("FILE", "A second file that holds --result.")] = None,
    on: Annotated[str, option("COLUMNS", "What joins the two files; by default --question.")] = "",
    where: Annotated[list[str] | None, option("COLUMN=TEXT", "Keep only these rows.")] = None,
    last: Annotated[
        bool, typer.Option("--last", help="Of revised forecasts, keep the last.")
    ] = False,
    by: Annotated[str | None, option("COLUMN", "Break the scores down by this column.")] = None,
    buckets: Annotated[int | None, option("N", "Divide the numbers of --by into N ranges.")] = None,
    min_questions: Annotated[int | None, option("N", "Rank only those who answered N.")] = None,
    floor: Annotated[
        float | None, option("P", "A least probability, in pools and accounts.")
    ] = None,
    compare: Annotated[str, option("A,B", "Keep evidence accounts for each pair of these.")] = "",
    sceptics: Annotated[str, option("A,B", "Let sceptics bet that these are biased.")] = "",
    time: Annotated[
        str | None,
        option("COLUMN", "When a forecast was made, or 'row' if lower rows are later."),
    ] = None,
    resolved: Annotated[
        str | None, option("COLUMN", "When a result became known. Later forecasts are left out.")
    ] = None,
    warm_up: Annotated[int, option("N", "Start accounts after N questions.")] = 0,
    error_rate: Annotated[float, option("P", "The most chance of a false verdict (0.01).")] = 0.01,
    pairs: Annotated[int, option("N", "Correct for N pairs, if you chose among more.")] = 1,
    unit: Annotated[float, option("AMOUNT", "The log contract's payment for a bit (1).")] = 1.0,
    top: Annotated[int, typer.Option(metavar="N", min=1, help="List the best N.")] = 25,
    as_json: JsonOption = False,
) -> None:
    """Score and compare real forecasters.

    Try: msrlab score rain --result rained --compare careful,bold
    """
    from msrlab.records import scores
    from msrlab.report.scores import render

    summary = scores.score(
        file,
        names_in(result) if len(names_in(probability)) > 1 else result,
        forecasters=names_in(forecasters),
        question=names_in(question),
        forecaster=forecaster,
        probability=names_in(probability),
        outcome=outcome,
        result_file=result_file,
        on=names_in(on),
        where=dict(map(condition, where or [])),
        missing=missing or [],
        no_result=no_result or [],
        result_codes=names_in(result_codes),
        threshold=names_in(threshold),
        percent=percent,
        odds=odds,
        decimal=decimal,
        day_first=None if day_first is None else day_first == "true",
        last=last,
        common=common,
        by=by,
        buckets=buckets,
        min_questions=min_questions,
        floor=floor,
        compare=names_in(compare),
        sceptics=names_in(sceptics),
        time=time,
        resolved=resolved,
        warm_up=warm_up,
        error_rate=error_rate,
        pairs=pairs,
        unit=unit,
    ).summary
    if as_json:
        print_json(summary)
    else:
        print_report(render(summary, top))
