"""The controls that stand for options of the command line, which messages name."""

import re

from msrlab.tables.options import rename_options

LABELS = {
    "result": "Result column",
    "missing": "Values for no forecast",
    "by": "Break down by",
    "common": "Questions that all answered",
    "question": "Question columns",
    "forecaster": "Name column",
    "probability": "Probability columns",
    "outcome": "Outcome column",
    "time": "Time column",
    "resolved": "Column of when it was known",
    "last": "Keep the last revision",
    "forecasters": "Only these forecasters",
    "where": "Only rows whose column",
    "no-result": "Values for no result",
    "result-codes": "Codes of results",
    "threshold": "Conditions on amounts",
    "decimal": "Decimal mark",
    "floor": "Floor for pools and accounts",
    "buckets": "Buckets for the breakdown",
    "min-questions": "Fewest questions for a rank",
    "percent": "Percentages",
    "odds": "Decimal odds",
    "result-file": "Second file, with the results",
    "on": "Join on",
}
PLACEHOLDER = re.compile(r"(?<=”) (?:COLUMNS?|FILE|A,B)\b")


def with_controls(message: str) -> str:
    """`message` with each option's control in its place, if it has one."""

    def rename(option: str) -> str:
        return f"“{LABELS[option]}”" if option in LABELS else f"the command line's --{option}"

    return PLACEHOLDER.sub("", rename_options(message, rename))
