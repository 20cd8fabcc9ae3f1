"""The rows of a file that a scenario asks for."""

from collections.abc import Iterable, Mapping

from msrlab.tables.first_release import as_first_read
from msrlab.tables.labels import fold, twins
from msrlab.tables.sheet import Sheet


def respelled(
    sheet: Sheet, keys: Iterable[str], any_case: bool, read_as: str | None, time: str | None = None
) -> Sheet:
    """With `any_case`, labels in `keys` that differ in case or spacing take the first spelling."""
    sheet = as_first_read(sheet, time) if read_as else sheet
    for column in filter(sheet.has, keys) if any_case or read_as else ():
        labels = sheet.labels(column)
        sheet = sheet.with_labels(column, labels.merged([*map(fold, labels.names)]))
    return sheet


def select(whole: Sheet, where: Mapping[str, str], people: str | None) -> tuple[Sheet, list[str]]:
    """The rows, and notes on the labels that a user may have taken for one."""
    chosen = whole.where(where)
    looked_at = dict.fromkeys(where, whole) | ({people: chosen} if people else {})
    return chosen, [
        f"{pair[0]!r} and {pair[1]!r} in {column!r} are kept apart"
        + " (see `any_case`)" * (fold(pair[0]) == fold(pair[1]))
        for column, sheet in looked_at.items()
        if (pair := twins(sheet.encoded(column)[1]))
    ]
