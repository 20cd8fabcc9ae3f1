"""Scores, calibration and the evidence account of a table; or a scenario's renewals."""

import math
from typing import Any

import pandas as pd
import streamlit as st

from msrlab.dashboard.charts import draw
from msrlab.dashboard.controls import select, select_many, switch
from msrlab.dashboard.forecasts.columns import choose_layout
from msrlab.dashboard.options import with_controls
from msrlab.dashboard.tables import download_csv, show_tabulated, small_table, table
from msrlab.dashboard.view import View
from msrlab.dashboard.words import caption, figures, heading, refusals, say
from msrlab.figures import forecasts
from msrlab.records.layout import Upload
from msrlab.records.scores import Scores, score
from msrlab.report import evidence, renewals
from msrlab.report.palette import PALETTE
from msrlab.report.scores import COLUMNS, leaders, remarks, score_cells
from msrlab.report.text import amount, counted
from msrlab.subjects import Subject

LISTED = 10
ALL_PAIRS = (
    "A pair chosen after seeing the scores is the pick of all pairs, and needs more evidence."
)


def show(subject: Subject) -> None:
    if subject.table is None:
        _renewals(subject.run.summary["renewals"])
        return
    upload = Upload(subject.name, subject.table)
    if (layout := choose_layout(subject, upload)) is None:
        return
    key = "scores", layout["result_file"], repr(layout | {"result_file": None})
    scores = subject.keep(key, lambda: score(upload, **layout))
    shown = leaders(scores.summary, LISTED)
    left, right = st.columns(2, gap="large")
    with left:
        _scores(scores, shown)
    with right:
        _calibration(scores, list(shown))
    if len(scores.summary["forecasters"]) > 1:
        with refusals():
            _account(scores)
    if scores.summary["breakdown"]:
        heading(f"By {layout['by']}")
        table(scores.breakdown, "breakdown")


def _scores(scores: Scores, shown: dict[str, Any]) -> None:
    count = len(scores.summary["forecasters"])
    best = f", the best {LISTED} of {count:,}" if count > len(shown) else ""
    heading(f"Scores on {counted(scores.summary['questions'], 'question')}{best}")
    small_table(pd.DataFrame([score_cells(*entry) for entry in shown.items()], columns=COLUMNS))
    caption(with_controls(" ".join(remarks(scores.summary))))
    download_csv("scores", lambda: scores.forecasters)


def _people_first(scores: Scores) -> list[str]:
    names = scores.forecasters["forecaster"].tolist()
    return sorted(names, key=lambda name: name in scores.summary["pools"])


def _calibration(scores: Scores, shown: list[str]) -> None:
    names = _people_first(scores)
    usual = [name for name in names if name in shown][:4]
    chosen = select_many("Forecasters", names, "calibrated", usual, max_selections=len(PALETTE))
    draw(forecasts.calibration(scores.calibration, chosen))


def _account(scores: Scores) -> None:
    heading("Evidence account")
    names = _people_first(scores)
    left, right = st.columns(2, gap="large")
    with left:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            first = select("First", names, "first")
            second = select("Second", [name for name in names if name != first], "second")
            chosen_after = switch("Correct for all pairs", "all pairs", on=True, help=ALL_PAIRS)
        found = scores.compare(first, second, pairs=math.comb(len(names), 2) if chosen_after else 1)
        (pair,) = found["pairs"]
        against = pair["against"][second]
        crossing = against["first_crossing"]
        figures(
            {
                "Bits paid to the first": amount(pair["bits"], signed=True),
                "Its account": evidence.balance(against["bits"]),
                f"First at {found['threshold']:,g}": f"question {crossing:,}"
                if crossing
                else "never",
            }
        )
        say(with_controls(" ".join(evidence.verdict(found, pair))))
        download_csv("account", lambda: scores.account(first, second), first=first, second=second)
    with right:
        draw(forecasts.account(pair, found["threshold"]))


def _renewals(summary: dict[str, Any]) -> None:
    buyer, seller = summary["names"]
    heading(f"If {buyer} is right, the wait for {summary['threshold']:,g} against {seller}")
    wait = summary["wait"]
    values = {
        "Mean renewals": wait["mean"] and amount(wait["mean"]),
        "Median": wait["median"] and f"{wait['median']:,}",
        f"Still waiting after {summary['horizon']:,}": wait["beyond_horizon"]
        and f"{wait['beyond_horizon']:.2%}",
    }
    figures({name: value for name, value in values.items() if value})
    draw(forecasts.wait(summary))
    caption(" ".join(renewals.remarks(summary)))
    heading("The long run")
    show_tabulated(renewals.totals_table(summary))
    say(renewals.CASES[summary["case"]])


def _has_renewals(subject: Subject) -> bool:
    return subject.plan is not None and subject.plan.scenario.renewals is not None


def _has_forecasts(subject: Subject) -> bool:
    return subject.table is not None or _has_renewals(subject)


VIEW = View("Forecasters", show, _has_forecasts)
