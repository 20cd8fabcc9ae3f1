"""The rows of a table of forecasts: whose each is, and about which question and outcome."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msrlab.exchange.arrays import Flags, Indices
from msrlab.exchange.errors import InputError
from msrlab.records.layout import Layout
from msrlab.records.questions import distinct
from msrlab.records.record import place_of
from msrlab.tables.labels import Labels, fold, numbered, twins
from msrlab.tables.sheet import Sheet


@dataclass(frozen=True)
class Rows:
    layout: Layout
    sheet: Sheet

    @cached_property
    def question(self) -> Indices:
        key = self.layout.key
        return distinct(self.sheet, key) if key else np.arange(len(self.sheet))

    @cached_property
    def people(self) -> Labels | None:
        if not (column := self.layout.forecaster):
            return None
        # Whoever is asked for has a name, even if it is NULL.
        return self.sheet.labels(column) if self.layout.forecasters else self.sheet.people(column)

    @cached_property
    def asked(self) -> Flags | None:
        """The rows of the forecasters that were asked for; None for everybody's."""
        if self.people is None or not self.layout.forecasters:
            return None
        codes, names = self.people
        chosen = [place_of(name, names, self.sheet.name) for name in self.layout.forecasters]
        return np.isin(codes, chosen)

    @cached_property
    def outcomes(self) -> Labels | None:
        """Low and low are one outcome, unless some forecast tells them apart."""
        if not (column := self.layout.outcome):
            return None
        labels = self.sheet.labels(column)
        if twins(self.sheet.encoded(column)[1]) is None:
            return labels
        merged = labels.merged([fold(name) for name in labels.names])
        cells = (numbered(self.forecast * len(own.names) + own.codes) for own in (labels, merged))
        return merged if next(cells).max() == next(cells).max() else labels

    @cached_property
    def forecast(self) -> Indices:
        """A key that the rows of one forecast share."""
        if self.people is None:
            return self.question
        return self.question * len(self.people.names) + self.people.codes

    @cached_property
    def cell(self) -> Indices:
        """A key that no two rows should share."""
        if self.outcomes is None:
            return self.forecast
        return self.forecast * len(self.outcomes.names) + self.outcomes.codes

    def describe(self, row: int) -> str:
        texts = (self.sheet.text(column, np.array([row])) for column in self.layout.key)
        about = ", ".join(text[0].as_py() for text in texts)
        by = f" of {self.people.names[self.people.codes[row]]!r}" if self.people else ""
        return f"the forecast{by}" + (f" for {about!r}" if about else "")

    def refuse_blanks(self, used: Flags) -> None:
        """A part of a question's key may be blank, and not all of it."""
        sheet, layout = self.sheet, self.layout
        if layout.key:
            blank = np.logical_and.reduce([used, *(sheet.holds(c, [""]) for c in layout.key)])
            sheet.refuse(blank, layout.key[0], "names no question. Fill it in, or drop the row.")
        if self.outcomes is None or layout.outcome is None:
            return
        blank = sheet.holds(layout.outcome, [""]) & used
        sheet.refuse(blank, layout.outcome, "names no outcome. Fill it in.")
        if len(self.outcomes.names) < 2:
            raise InputError(
                f"{sheet.name}: column {layout.outcome!r} names only one outcome. Leave out "
                "--outcome if each probability is of a result that is 1 or 0."
            )

    def notes(self, whole: Sheet) -> list[str]:
        """Labels that a user may take for one, or for two. `whole` has the rows before `where`."""
        layout, notes = self.layout, []
        named = [*layout.key, None if layout.forecasters else layout.forecaster, layout.by]
        for column in dict.fromkeys([*filter(None, [*named, layout.outcome]), *layout.where]):
            sheet = whole if column in layout.where else self.sheet
            if sheet.has(column) and (pair := twins(sheet.encoded(column)[1])):
                merged = (
                    self.outcomes
                    and column == layout.outcome
                    and pair[1] not in self.outcomes.names
                )
                notes.append(
                    f"In {column!r}, labels that differ only in case, spacing or the like are "
                    f"{'taken as one' if merged else 'kept apart'}: {pair[0]!r} and {pair[1]!r}."
                )
        return notes
