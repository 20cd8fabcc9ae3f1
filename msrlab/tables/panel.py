"""A panel: many forecasters' answers to one question."""

from collections.abc import Mapping, Sequence

import numpy as np

from msrlab.exchange.arrays import Matrix
from msrlab.exchange.errors import InputError
from msrlab.tables.forecasts import assemble, match_outcomes, refuse_repeats
from msrlab.tables.reader import read_csv

ONE_QUESTION = "Use `where` to pick the rows of one question."


def read_panel(
    data: bytes,
    name: str,
    *,
    where: Mapping[str, str],
    forecaster: str,
    probability: str,
    outcome: str | None,
    outcomes: Sequence[str],
) -> tuple[list[str], Matrix]:
    """The forecasters' names and, for each, a row of probabilities in the order of `outcomes`.

    Without an `outcome` column each probability is of the first of two outcomes. Somebody who
    gives no probability at all is left out. Zeros stay zeros.
    """
    if outcome is None and len(outcomes) != 2:
        raise InputError(
            f"{name}: one probability each cannot cover {len(outcomes)} outcomes. Set `outcome` "
            "to the column that names each row's outcome."
        )
    needs = [forecaster, probability, *where, *([] if outcome is None else [outcome])]
    sheet = read_csv(data, name, needs).where(where)
    values = sheet.probabilities(probability)
    people = sheet.people(forecaster)

    def describe(row: int) -> str:
        return f"the forecast of {people.names[people.codes[row]]!r}"

    if outcome is None:
        refuse_repeats(sheet, people.codes, describe, ONE_QUESTION)
        beliefs = np.column_stack([values, 1 - values])
    else:
        sheet.refuse_unnamed(forecaster)
        places = match_outcomes(sheet, outcome, outcomes)
        refuse_repeats(sheet, people.codes * len(outcomes) + places, describe, ONE_QUESTION)
        beliefs = assemble(sheet, people.codes, places, values, outcomes, describe)
    answered = np.flatnonzero(~np.isnan(beliefs[:, 0]))
    if not len(answered):
        raise InputError(f"{name}: column {probability!r} is empty in every row chosen.")
    return [people.names[code] for code in answered], np.ascontiguousarray(beliefs[answered])
