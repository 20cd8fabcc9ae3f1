"""What if: the same scenario on the same seed, with something changed."""

import math
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from msrlab.analysis import comparison
from msrlab.analysis.attack import accused
from msrlab.analysis.history import History
from msrlab.dashboard.changes import Changes, as_typed
from msrlab.dashboard.charts import draw
from msrlab.dashboard.choices import choose_band, choose_market
from msrlab.dashboard.knobs import show_knobs
from msrlab.dashboard.tables import download, download_csv, small_table
from msrlab.dashboard.view import View, lacks_agents, own, toolbar
from msrlab.dashboard.words import caption, heading, refusals, say
from msrlab.exchange.errors import InputError
from msrlab.figures.comparison import CHANGED, ORIGINAL, compared
from msrlab.report.text import amount, percent, points
from msrlab.runs import Run, plan_run, run_plan
from msrlab.scenario.plan import Plan
from msrlab.subjects import Subject

MOST_ROWS = 9
LONGEST_SETTING = 60
MEASURE_HELP = "Runs each scenario once more, without the attack."


class Trial(NamedTuple):
    settings: str
    run: Run


def show(subject: Subject) -> None:
    original = subject.run
    changes: Changes = st.session_state.setdefault(own("changes"), Changes(original.plan.source))
    panel, results = st.columns([3, 7], gap="large")
    changed = None
    with results, refusals(), st.spinner("Running"):
        changed = _rerun(original, changes)
    plan = changed.plan if changed else _latest_valid(original, changes)
    with toolbar():
        measure = bool(accused(plan)) and st.toggle(
            "Measure the attack", key=own("measure"), help=MEASURE_HELP
        )
        history = choose_market(subject) if plan.listings else None
        band = choose_band(subject, history) if history else 0
    with panel:
        show_knobs(changes, original.plan, plan, history.market if history else None)
        _list_changes(changes)
    if changed is not None:
        with results, refusals():
            if history is not None:
                _overlay(original, changed, history, band)
            _differences(original, changed, history, band, measure)


def _rerun(original: Run, changes: Changes) -> Run:
    """Only the latest changed run is kept, since each may be large."""
    if not changes.settings:
        st.session_state.pop(own("trial"), None)
        return original
    trial: Trial | None = st.session_state.get(own("trial"))
    if trial is None or trial.settings != repr(changes.settings):
        run = run_plan(plan_run(changes.original, original.seed, changes.settings))
        trial = st.session_state[own("trial")] = Trial(repr(changes.settings), run)
    return trial.run


def _latest_valid(original: Run, changes: Changes) -> Plan:
    """The plan with those changes that are valid in turn, so that the others can be mended."""
    plan = original.plan
    valid: dict[str, Any] = {}
    for key, value in changes.settings.items():
        try:
            plan = plan_run(changes.original, original.seed, valid | {key: value})
        except InputError:
            continue
        valid[key] = value
    return plan


def _list_changes(changes: Changes) -> None:
    if not changes.settings:
        return
    heading("Changed")
    for key, value in changes.settings.items():
        text = "removed" if value is None else as_typed(value)
        text = text if len(text) <= LONGEST_SETTING else f"{text[:LONGEST_SETTING]}…"
        caption("an attacker is added" if key == "agents" else f"{key}: {text}")
    st.button("Undo all", icon=":material/undo:", on_click=changes.reset)


def _overlay(original: Run, changed: Run, before: History, band: int) -> None:
    if changed is original:
        say("Change something on the left, and both runs are drawn here with their differences.")
    after = None if changed is original else History(changed, before.market)
    for figure in compared(before, after, band):
        draw(figure)


def _differences(
    original: Run, changed: Run, history: History | None, band: int, measure: bool
) -> None:
    market, runs = history.listing.name if history else None, (original, changed)
    tables = {}
    if market is not None:
        figures = (comparison.market_figures(run.summary, market, band) for run in runs)
        tables["The market at the end"] = comparison.differences(*figures)
    tables["The agents"] = comparison.differences(
        *(
            comparison.attack_figures(run.attack if measure else None)
            | comparison.agent_figures(run.summary, market)
            for run in runs
        )
    )
    for column, (title, rows) in zip(
        st.columns(len(tables), gap="medium"), tables.items(), strict=True
    ):
        with column:
            shown = [_worded(title, row) for row in rows.head(MOST_ROWS).to_dict("records")]
            small_table(pd.DataFrame(shown).iloc[:, : 2 if changed is original else 4])
            if len(rows) > MOST_ROWS:
                caption(f"differences.csv has {len(rows) - MOST_ROWS:,} more rows.")
    with st.container(horizontal=True):
        download("changed.toml", changed.plan.source.to_toml, "application/toml")
        download_csv("differences", lambda: pd.concat(tables.values()))
        download_csv("changed_trades", lambda: changed.trades)


def _worded(title: str, row: dict[Any, Any]) -> dict[str, str]:
    def word(key: str, *, signed: bool = False) -> str:
        value = row[key]
        if math.isnan(value):
            return "n/a"
        if row["unit"] == comparison.PROBABILITY and not signed:
            return percent(value)
        if row["unit"] in (comparison.PROBABILITY, comparison.POINTS):
            return f"{points(value)} pts"
        if row["unit"] == comparison.COUNT:
            return f"{value:{'+' if signed and value else ''},.0f}"
        return amount(value, signed=signed)

    return {
        title: row["figure"],
        ORIGINAL: word("original"),
        CHANGED: word("changed"),
        "Difference": word("difference", signed=True),
    }


VIEW = View("What if", show, lacks_agents)
