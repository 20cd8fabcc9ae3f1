"""`[study.panel]`: each replication is the market on one question of a file of forecasts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from msrlab.scenario.data_files import Forecasts
from msrlab.scenario.limits import require_at_most
from msrlab.scenario.plan import Plan
from msrlab.scenario.problems import KeyProblem, at_key
from msrlab.scenario.study import Panel, Study
from msrlab.tables.options import options_as_keys

MOST_QUESTIONS = 10_000


class Question(NamedTuple):
    name: str
    settings: dict[str, Any]
    """The overrides that turn the scenario into this question's."""
    cluster: int


class Agenda(NamedTuple):
    questions: list[Question]
    without_result: int
    clustered_by: Sequence[str] = ()

    @property
    def clustering(self) -> dict[str, Any] | None:
        count = len({question.cluster for question in self.questions})
        return {"by": list(self.clustered_by), "count": count} if self.clustered_by else None


def panel_agenda(plan: Plan) -> Agenda:
    """The questions with a result, in the file's order; none if the study has no panel."""
    spec = plan.scenario.study
    if spec is None or spec.panel is None:
        return Agenda([], 0)
    agent, forecasts = _forecasts(plan)
    where = f"agents.{agent}.forecasts.where"
    _check_roles(spec, where)
    with at_key("study.panel"), options_as_keys(no_result="missing"):
        found, without_result, by = _read(plan, spec.panel, forecasts, where)
    if "replications" in spec.model_fields_set:
        if spec.replications > len(found):
            raise KeyProblem(
                f"study.replications: the panel has {len(found):,} questions with a result, and "
                "each runs once: remove the key, or lower it to run only the first"
            )
        found = found[: spec.replications]
    fewer = "narrow the forecasts' `where`"
    require_at_most("study.panel", "questions", len(found), MOST_QUESTIONS, fewer)
    return Agenda(found, without_result, by)


def _forecasts(plan: Plan) -> tuple[str, Forecasts]:
    readers = {agent.name: agent.forecasts for agent in plan.scenario.agents if agent.forecasts}
    if not readers or not plan.listings:
        raise KeyProblem("study.panel: needs a market, and an agent with [agents.forecasts]")
    if len(readers) > 1:
        raise KeyProblem(
            f"study.panel: {' and '.join(readers)} each read forecasts, and only one panel can "
            "follow the questions: merge them"
        )
    return next(iter(readers.items()))


def _check_roles(spec: Study, where: str) -> None:
    if (spec.block or 1) > 1:
        raise KeyProblem("study.block: each question of a panel runs once: remove the key")
    if spec.attack is not None:
        raise KeyProblem("study.attack: cannot search over a panel: fix the attacker's settings")
    columns = where.removesuffix("where")
    for role, keys in spec.roles().items():
        for key in keys:
            if key.startswith(("event.", columns)):
                raise KeyProblem(f"study.{role}: {key} decides the panel's questions: remove it")


def _read(plan: Plan, panel: Panel, forecasts: Forecasts, where_key: str) -> Agenda:
    from msrlab.records.layout import Layout, Upload
    from msrlab.records.questions import distinct
    from msrlab.records.results import read_questions, result_table
    from msrlab.studies.clusters import clusters_of
    from msrlab.tables.forecasts import read_column
    from msrlab.tables.labels import fold
    from msrlab.tables.panel import late_rows, probability_columns
    from msrlab.tables.selection import respelled

    asked = {fold(column) for column in panel.question}
    kept = {column: text for column, text in forecasts.where.items() if fold(column) not in asked}
    names, given = list(plan.outcomes.names), forecasts.probability
    columns = probability_columns(given, names)
    if len(columns) > 1:  # Result columns, codes and thresholds follow `probability` as written.
        written = list(given.values() if isinstance(given, dict) else given)
        names, columns = [names[columns.index(column)] for column in written], written
    layout = Layout(
        result=panel.result,
        question=panel.question,
        outcome=forecasts.outcome,
        result_file=Upload(panel.file, plan.source.read(panel.file)) if panel.file else None,
        on=panel.on,
        where=kept,
        probability=columns,
        no_result=panel.missing,
        result_codes=panel.result_codes,
        threshold=panel.threshold,
        decimal=forecasts.decimal,
        day_first=forecasts.day_first,
    )
    upload = Upload(forecasts.file, plan.source.read(forecasts.file))
    keys, spelling = [*kept, *layout.key, *layout.on], (forecasts.any_case, forecasts.read_as)
    sheet = respelled(layout.open(upload, layout.needs, upload.name), keys, *spelling).where(kept)
    results = respelled(result_table(sheet, layout), keys, *spelling)
    of_row = distinct(sheet, layout.key)
    used = np.logical_or.reduce([read_column(sheet, column).stated for column in columns])
    if forecasts.resolved:
        used &= ~late_rows(sheet, used, of_row, forecasts.time, forecasts.resolved)
    # To 0.1.0 a result of "yes" was the first outcome, whatever their names.
    said = ["yes", "no"] if forecasts.read_as and not forecasts.outcome else names
    questions = read_questions(sheet, of_row, said, layout, results, used)
    answered = np.unique(of_row[used])
    settled = answered[questions.results[answered] >= 0]
    texts = (sheet.text(c, questions.first_row[settled]).to_pylist() for c in panel.question)
    by, clusters = clusters_of(sheet, panel, questions.first_row[settled])
    found = [
        Question(
            ", ".join(values),
            {
                where_key: kept | dict(zip(panel.question, values, strict=True)),
                "event.outcome": names[result],
            },
            cluster,
        )
        for result, cluster, *values in zip(
            questions.results[settled], clusters, *texts, strict=True
        )
    ]
    return Agenda(found, len(answered) - len(found), by)
