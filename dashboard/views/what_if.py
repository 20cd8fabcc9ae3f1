"""What if: the same scenario on the same seed, with something changed."""

import io
import math
import tempfile
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from msrlab.analysis import comparison
from msrlab.analysis.attack import accused
from msrlab.analysis.history import History
from msrlab.dashboard.changes import ADDED, Changes
from msrlab.dashboard.charts import draw
from msrlab.dashboard.choices import choose_band, choose_market
from msrlab.dashboard.controls import switch
from msrlab.dashboard.form import as_typed
from msrlab.dashboard.knobs import show_knobs
from msrlab.dashboard.prices import quoted_thing
from msrlab.dashboard.tab import Tab, Work, this_tab
from msrlab.dashboard.tables import download, download_csv, small_table
from msrlab.dashboard.view import View, has_agents, toolbar
from msrlab.dashboard.words import caption, heading, refusals, say
from msrlab.figures.comparison import CHANGED, ORIGINAL, compared
from msrlab.figures.labels import shortened
from msrlab.report.text import amount, listed, percent, points
from msrlab.runs import Run, plan_run, run_plan
from msrlab.scenario.source import Source
from msrlab.storage.scenarios import write_scenario
from msrlab.subjects import Subject

MOST_ROWS = 40
LONGEST_SETTING = 60
MEASURE_HELP = "Runs each scenario once more, without the attack."


def show(subject: Subject) -> None:
    tab, original = this_tab(), subject.run
    changes = tab.work.changes
    assert changes is not None
    panel, results = st.container(key="what-if").columns([3, 7], gap="medium")
    changed = None
    with results.container(), refusals(), st.spinner("Running"):
        changed = _rerun(tab, original, changes)
    plan = changed.plan if changed else changes.fitting()[1]
    with toolbar():
        history = choose_market(subject) if plan.listings else None
        band = choose_band(subject, history) if history else 0
        # Opening it sends whatever is still being typed, and only then are the files offered.
        files = st.popover("Download", icon=":material/download:", key="files", on_change="rerun")
    with panel:
        show_knobs(changes, plan, history.market if history else None, band)
        _list_changes(tab, changes)
    if changed is None:
        files.caption("Mend the changes first.")
        return
    with results, refusals():
        if history is not None:
            _overlay(original, changed, history, band)
        measure = bool(accused(plan)) and switch("Measure the attack", "measure", help=MEASURE_HELP)
        tables = _differences(original, changed, history, band, measure)
        for title, rows in tables.items():
            _table(title, rows, changed=changed is not original)
        if files.open:
            with files:
                _offer_files(changed, tables)


def _rerun(tab: Tab, original: Run, changes: Changes) -> Run:
    if not changes.settings:
        tab.trial = None
        return original
    source, trial = changes.source, tab.trial
    if trial is None or trial[0] != repr(source.data):
        trial = tab.trial = repr(source.data), run_plan(plan_run(source, original.seed, None))
    return trial[1]


def _list_changes(tab: Tab, changes: Changes) -> None:
    if changes.dropped:
        say(f"Dropped, since they do not fit this scenario: {listed([*changes.dropped])}.")
    earlier = tab.works.get(tab.earlier, Work()).changes
    if changes.settings:
        heading("Changed")
        for key, value in changes.settings.items():
            text = "removed" if value is None else as_typed(value)
            (text,) = shortened([text], LONGEST_SETTING)
            caption("an attacker is added" if key == ADDED else f"{key}: {text}")
        st.button("Undo all", icon=":material/undo:", on_click=changes.reset)
    elif earlier and earlier.settings:
        caption(f"You changed {listed([*earlier.settings])} in {tab.earlier.name}.")
        st.button("Make those changes here", on_click=changes.take_from, args=(earlier,))


def _overlay(original: Run, changed: Run, before: History, band: int) -> None:
    if changed is original:
        say("Change a value, and both runs are drawn here with their differences.")
    after = None if changed is original else History(changed, before.market)
    for figure in compared(before, after, band):
        draw(figure)


def _differences(
    original: Run, changed: Run, history: History | None, band: int, measure: bool
) -> dict[str, pd.DataFrame]:
    market, runs = history.listing.name if history else None, (original, changed)
    figures = {}
    if measure:
        figures["The attack"] = [comparison.attack_figures(run.attack) for run in runs]
    if history is not None:
        title = f"Market {market} at the end, for {quoted_thing(history, band)}"
        figures[title] = [
            comparison.market_figures(run.summary, history.listing.name, band) for run in runs
        ]
    title = f"The agents at the end, with positions in {market}" if market else "The agents"
    figures[title] = [comparison.agent_figures(run.summary, market) for run in runs]
    return {title: comparison.differences(*pair) for title, pair in figures.items()}


def _table(title: str, rows: pd.DataFrame, *, changed: bool) -> None:
    shown = [_worded(title, row) for row in rows.head(MOST_ROWS).to_dict("records")]
    if shown:
        small_table(pd.DataFrame(shown).iloc[:, : 4 if changed else 2])
    if len(rows) > MOST_ROWS:
        caption(f"differences.csv has {len(rows) - MOST_ROWS:,} more rows.")


def _worded(title: str, row: dict[Any, Any]) -> dict[str, str]:
    def word(key: str, *, signed: bool = False) -> str:
        value = row[key]
        if math.isnan(value):
            return "n/a"
        if row["unit"] == comparison.PROBABILITY:
            return f"{points(value, row['original'])} pts" if signed else percent(value)
        if row["unit"] == comparison.POINTS:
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


def _offer_files(changed: Run, tables: dict[str, pd.DataFrame]) -> None:
    if (source := changed.plan.source).files:
        download("changed.zip", partial(_with_its_data, source), "application/zip")
    else:
        download("changed.toml", source.to_toml, "application/toml")
    download_csv("differences", lambda: pd.concat(tables, names=["table"]).reset_index("table"))
    download_csv("changed_trades", lambda: changed.trades)


def _with_its_data(source: Source) -> bytes:
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as name, zipfile.ZipFile(packed, "w") as archive:
        write_scenario(folder := Path(name), source)
        for file in folder.rglob("*"):
            archive.write(file, "changed" / file.relative_to(folder), zipfile.ZIP_DEFLATED)
    return packed.getvalue()


VIEW = View("What if", show, has_agents)
