"""Which columns of a table hold what. Each field is an option of `msrlab score`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

from msrlab.exchange.errors import InputError
from msrlab.tables.labels import fold
from msrlab.tables.reader import read_bytes, read_csv
from msrlab.tables.sheet import Sheet

if TYPE_CHECKING:
    import pandas as pd

TableSource: TypeAlias = Union[str, "os.PathLike[str]", "pd.DataFrame", "Upload"]


@dataclass(frozen=True)
class Upload:
    """A CSV file that is already in memory."""

    name: str
    data: bytes


@dataclass(frozen=True)
class Layout:
    result: str | Sequence[str]
    """A column, or one for each outcome."""
    forecasters: Sequence[str] = ()
    question: Sequence[str] = ()
    forecaster: str | None = None
    probability: Sequence[str] = ()
    outcome: str | None = None
    result_file: TableSource | None = None
    on: Sequence[str] = ()
    where: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str] = ()
    last: bool = False
    common: bool = False
    by: str | None = None
    time: str | None = None
    resolved: str | None = None
    no_result: Sequence[str] = ()
    result_codes: Sequence[str] = ()
    threshold: Sequence[str] = ()
    percent: bool = False
    odds: bool = False
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        scored = set(map(fold, self.probability or self.forecasters))
        doubled = [name for name in self.result_columns if fold(name) in scored]
        results, outcomes = len(self.result_columns), max(len(self.probability), 2)
        for faulty, message in (
            (
                self.forecaster and not self.probability,
                "--forecaster names the column of names in a long table: add --probability "
                "COLUMN. To choose among the columns of a wide table, use --forecasters.",
            ),
            (
                self.forecasters and self.probability and not self.forecaster,
                "--forecasters chooses among the names in a long table: add --forecaster COLUMN.",
            ),
            (
                self.outcome and len(self.probability) > 1,
                "Outcomes are in rows (--outcome) or in columns (--probability A,B): give one.",
            ),
            (
                self.result_file is None and doubled,
                f"{''.join(doubled[:1])!r} holds the results, so it cannot be scored. Choose other "
                "columns.",
            ),
            (
                results != 1 and (results != outcomes or self.outcome),
                "--result takes one column, or one for each column of --probability, in its order.",
            ),
            (
                (results > 1) + bool(self.result_codes) + bool(self.threshold) > 1,
                "Give one of --result-codes, --threshold and several columns in --result.",
            ),
            (
                self.result_codes
                and {len(self.result_codes), len({*self.result_codes})} != {outcomes},
                f"--result-codes takes {outcomes} different codes: one for each column of "
                "--probability in its order, or else those for yes and for no.",
            ),
            (
                self.threshold and (len(self.threshold) != outcomes - 1 or self.outcome),
                "--threshold takes a condition for yes, or one for each column of --probability "
                "but the last. It does not go with --outcome.",
            ),
            (self.percent and self.odds, "Give --percent or --odds, not both."),
            (self.decimal not in (None, ".", ","), "--decimal is '.' or ','."),
            (
                self.on and self.result_file is None,
                "--on joins a second file: add --result-file FILE, or use --question.",
            ),
            (
                (self.outcome or self.last or self.result_file is not None) and not self.key,
                "--outcome, --last and --result-file need to know which rows belong to one "
                "question: add --question COLUMN.",
            ),
        ):
            if faulty:
                raise InputError(message)

    @property
    def result_columns(self) -> Sequence[str]:
        return [self.result] if isinstance(self.result, str) else self.result

    @property
    def key(self) -> Sequence[str]:
        """The columns that tell questions apart. With none, each row is a question."""
        return self.question or self.on

    @property
    def join(self) -> Sequence[str]:
        return self.on or self.question

    @property
    def needs(self) -> list[str]:
        """The columns that the table of forecasts must have."""
        values = self.probability or self.forecasters
        results = self.result_columns if self.result_file is None else []
        single = filter(None, [self.forecaster, self.outcome])
        return [*values, *self.question, *self.on, *self.where, *single, *results]

    @property
    def described(self) -> list[str]:
        """The columns that say something other than a probability."""
        single = filter(None, [self.outcome, self.by, self.time, self.resolved])
        return [*self.question, *self.on, *self.where, *self.result_columns, *single]

    def open(self, source: TableSource, needs: Sequence[str], frame_name: str) -> Sheet:
        if isinstance(source, str | os.PathLike):
            source = Upload(str(source), read_bytes(_located(str(source))))
        if isinstance(source, Upload):
            sheet = read_csv(source.data, source.name, needs)
        else:
            from msrlab.tables.frames import read_frame

            sheet = read_frame(source, frame_name)
        return replace(sheet, decimal=self.decimal, day_first=self.day_first)


def _located(name: str) -> Path:
    """A path, or else the name of a shipped table."""
    from msrlab.scenario.shipped import shipped_tables

    return Path(name) if os.path.lexists(name) else shipped_tables().get(name, Path(name))
