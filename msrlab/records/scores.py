"""`msrlab.score`, and what it returns."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from msrlab.analysis.strict_json import strict
from msrlab.exchange.arrays import Matrix
from msrlab.exchange.errors import InputError, suggest
from msrlab.records import comparison, pooling, scoring
from msrlab.records.breakdown import breakdown
from msrlab.records.layout import Layout, TableSource
from msrlab.records.reading import read_record
from msrlab.records.record import Record, place_of
from msrlab.records.sceptics import Sceptics
from msrlab.records.settings import Settings, checked

if TYPE_CHECKING:
    import pandas as pd

    from msrlab.figures.files import Plot

Names: TypeAlias = str | Sequence[str]

MOST_COMPARED = 30
# By default a rank needs this share of the questions that the busiest forecaster answered.
RANKED_SHARE = 0.1


class Scores:
    """A scored record. `summary` is what `--json` prints; the tables are built on first use."""

    def __init__(
        self, record: Record, settings: Settings, compare: Sequence[str], doubted: Sequence[str]
    ) -> None:
        self._settings, self._plain = settings, record
        raised, self._floor = pooling.floored(record, settings.floor)
        self._pools = pooling.pools(raised)
        # Scores take forecasts as given. Only pools and accounts, which zeros undo, see the floor.
        self._record = pooling.with_pools(record, self._pools)
        self._raised = pooling.with_pools(raised, self._pools)
        rates, even = scoring.base_rates(record)
        least = settings.min_questions or math.ceil(RANKED_SHARE * record.most_by_one())
        self.summary: dict[str, Any] = {
            **strict(self._overview(rates, even, least)),
            "forecasters": scoring.score_forecasters(
                self._record, len(record.forecasters), rates, least
            ),
            **strict(self._on_request(compare, doubted)),
        }

    def __repr__(self) -> str:
        counts = f"{len(self._plain.forecasters):,} forecasters, {self.summary['questions']:,}"
        return f"<Scores of {self._record.name}: {counts} questions>"

    def _repr_html_(self) -> str:
        from msrlab.report.notebook import LISTED, as_cell
        from msrlab.report.scores import render

        return as_cell(render(self.summary, LISTED))

    def plot(self, name: str | None = None, *, forecasters: Names = ()) -> "Plot":
        """The figure of this name, or the main one, as an Altair chart."""
        from msrlab.figures.gallery import of_scores, plot

        gallery = of_scores(self.summary, lambda: self.calibration, self.compare, forecasters)
        return plot(gallery, name)

    @cached_property
    def forecasters(self) -> "pd.DataFrame":
        """One row for each forecaster by league and Brier rank, and then for each pool."""
        entries = self.summary["forecasters"].items()
        rows = [
            {"forecaster": name} | entry | {"pool": name in self._pools} for name, entry in entries
        ]
        frame = _frame(rows).drop(columns=["worst_misses", "calibration"])
        frame = frame.astype({"brier_rank": "Int64", "log_rank": "Int64", "league": "Int64"})
        return frame.sort_values(
            ["league", "brier_rank", "brier_adjusted", "brier"], ignore_index=True
        )

    @cached_property
    def calibration(self) -> "pd.DataFrame":
        """One row for each forecaster and tenth of the probability scale that it used."""
        return _frame(
            {"forecaster": name, "count": count, "forecast": forecast, "observed": observed}
            for name, entry in self.summary["forecasters"].items()
            for count, forecast, observed in zip(*entry["calibration"].values(), strict=True)
            if count
        )

    @cached_property
    def breakdown(self) -> "pd.DataFrame":
        """One row for each group of `by` and forecaster."""
        if self.summary["breakdown"] is None:
            raise InputError("there is no breakdown: pass by=COLUMN to msrlab.score.")
        return _frame(
            {"group": group, "forecaster": name} | entry
            for group, entries in self.summary["breakdown"]["groups"].items()
            for name, entry in entries.items()
        )

    def compare(self, *names: str, pairs: int = 1) -> dict[str, Any]:
        """The summary's `comparison` for these names, corrected for at least `pairs` pairs."""
        record, settings, spelled = self._raised, self._settings, self._spelled(names)
        if not 2 <= len(spelled) <= MOST_COMPARED:
            raise InputError(f"--compare takes from 2 to {MOST_COMPARED} different names, as A,B.")
        series = {name: record.series(name) for name in spelled}
        tests = max(pairs, settings.pairs, math.comb(len(spelled), 2))
        return strict(comparison.compare(record, series, settings, tests))

    def account(self, first: str, second: str) -> "pd.DataFrame":
        """The log contract that `first` buys from `second`, question by question."""
        import pandas as pd

        record, settings = self._raised, self._settings
        kept = comparison.account(
            record, record.series(first), record.series(second), settings.warm_up
        )
        bits = kept.log_balance / math.log(2)
        columns = {
            "number": np.arange(1, len(bits) + 1),
            "question": record.questions.names(kept.questions),
            "first": kept.first,
            "second": kept.second,
            "bits": bits,
            "payment": settings.unit * bits,
        }
        return pd.DataFrame(columns)

    def sceptics(self, name: str, outcome: str | None = None, *, tests: int = 1) -> Sceptics:
        """Bets against the probabilities that `name` gave to `outcome`, by default the first."""
        record, series = self._record, self._record.series(name)
        if outcome is not None and outcome not in record.outcomes:
            raise InputError(
                f"there is no outcome {outcome!r}. {suggest(outcome, record.outcomes)}"
            )
        place = 0 if outcome is None else record.outcomes.index(outcome)
        slots = record.sets.slots(series.question, np.full(len(series.question), place))
        kept = np.flatnonzero(slots >= 0)[self._settings.warm_up :]
        if not len(kept):
            fix = ". Shorten the warm-up" if self._settings.warm_up else ""
            raise InputError(
                f"{record.name}: {name!r} has no forecast of {record.outcomes[place]!r} left{fix}."
            )
        questions, slots = series.question[kept], slots[kept]
        happened = (record.questions.results[questions] == slots).astype(float)
        overlap = comparison.overlapping(record.questions, questions)
        return Sceptics(
            series.chances[kept, slots], happened, self._settings.error_rate, tests, overlap
        )

    def _overview(self, rates: Matrix, even: int, least: int) -> dict[str, Any]:
        record, questions, dropped = self._record, self._record.questions, self._record.dropped
        unsettled = dropped.unsettled
        return {
            "file": record.name,
            "outcomes": record.outcomes,
            "questions": np.count_nonzero(self._plain.answers),
            "forecasts": sum(len(part.who) for part in self._plain.parts),
            "without_result": {"count": len(unsettled), "first": questions.names(unsettled[:3])},
            "left_out": record.left_out,
            "late_forecasts": dropped.late,
            "marked_missing": dropped.marked,
            "revisions": {"replaced": dropped.replaced, "ordered_by": dropped.revised_by},
            "notes": record.notes,
            "base_rate": rates[0] if record.sets.is_shared else None,
            "even_chance_questions": even,
            "min_questions": least,
            "confident_below": scoring.confident_below(record),
            "pools": list(self._pools),
            "floor": self._floor,
        }

    def _on_request(self, compare: Sequence[str], doubted: Sequence[str]) -> dict[str, Any]:
        record, by = self._record, self._record.questions.layout.by
        timeline = record.questions.timeline if compare or doubted else None
        outcomes = record.outcomes[: 1 if len(record.outcomes) == 2 else None]
        doubted = self._spelled(doubted)
        if doubted and not record.sets.is_shared and len(outcomes) > MOST_COMPARED:
            raise InputError(
                f"{record.name}: --sceptics bet on an outcome that recurs, and these questions "
                f"have {len(outcomes):,} among them. Keep questions of one kind with --where."
            )
        tests = len(doubted) * len(outcomes)
        return {
            "breakdown": by and {"by": by, "groups": breakdown(record, by, self._settings.buckets)},
            "ordered_by": timeline and timeline.column,
            "comparison": self.compare(*compare) if compare else None,
            "sceptics": {
                name: {each: self.sceptics(name, each, tests=tests).summary for each in outcomes}
                for name in doubted
            },
        }

    def _spelled(self, names: Sequence[str]) -> list[str]:
        known = self._record.forecasters
        return list(
            dict.fromkeys(known[place_of(name, known, self._record.name)] for name in names)
        )


def score(
    table: TableSource,
    result: Names,
    *,
    forecasters: Names = (),
    question: Names = (),
    forecaster: str | None = None,
    probability: Names = (),
    outcome: str | None = None,
    result_file: TableSource | None = None,
    on: Names = (),
    where: Mapping[str, Any] | None = None,
    missing: float | str | Sequence[float | str] = (),
    no_result: float | str | Sequence[float | str] = (),
    result_codes: Names = (),
    threshold: Names = (),
    percent: bool = False,
    odds: bool = False,
    decimal: str | None = None,
    day_first: bool | None = None,
    last: bool = False,
    common: bool = False,
    by: str | None = None,
    buckets: int | None = None,
    min_questions: int | None = None,
    floor: float | None = None,
    compare: Names = (),
    sceptics: Names = (),
    time: str | None = None,
    resolved: str | None = None,
    warm_up: int = 0,
    error_rate: float = 0.01,
    pairs: int = 1,
    unit: float = 1.0,
) -> Scores:
    """Score the forecasts in a DataFrame, a CSV file or a shipped table.

    Each keyword is the option of `msrlab score` with the same name.
    """
    if buckets is not None and not by:
        raise InputError("--buckets divides the column of --by: add --by COLUMN.")
    settings = checked(
        buckets=buckets,
        min_questions=min_questions,
        floor=floor,
        warm_up=warm_up,
        error_rate=error_rate,
        pairs=pairs,
        unit=unit,
    )
    layout = Layout(
        result=_texts(result),
        forecasters=_texts(forecasters),
        question=_texts(question),
        forecaster=forecaster,
        probability=_texts(probability),
        outcome=outcome,
        result_file=result_file,
        on=_texts(on),
        where={str(column): str(value) for column, value in (where or {}).items()},
        missing=_texts(missing),
        no_result=_texts(no_result),
        result_codes=_texts(result_codes),
        threshold=_texts(threshold),
        percent=percent,
        odds=odds,
        decimal=decimal,
        day_first=day_first,
        last=last,
        common=common,
        by=by,
        time=time,
        resolved=resolved,
    )
    return Scores(read_record(table, layout), settings, _texts(compare), _texts(sceptics))


def _texts(given: Any) -> list[str]:
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return [str(item) for item in (given if several else [given])]


def _frame(rows: Iterable[dict[str, Any]]) -> "pd.DataFrame":
    """Summary entries as a table, with their "inf" and null as numbers again."""
    import pandas as pd

    frame = pd.DataFrame(list(rows))
    scores = [name for name in frame.columns if name.startswith(("log", "brier"))]
    return frame.astype(dict.fromkeys(scores, float))
