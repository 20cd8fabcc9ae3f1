"""Studies: the frontier, each metric with its intervals, and any run to replay."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pandas as pd
import streamlit as st

from msrlab.dashboard.charts import draw
from msrlab.dashboard.detour import turn_aside
from msrlab.dashboard.tables import download, download_csv, small_table
from msrlab.dashboard.view import View, own, toolbar
from msrlab.dashboard.words import caption, heading, refusals, say
from msrlab.figures.studies import frontier, intervals, response
from msrlab.report import study_words as words
from msrlab.report.study_numbers import Summary, titled
from msrlab.report.study_page import page
from msrlab.report.study_sections import Section, choice, sections
from msrlab.runs import plan_run
from msrlab.studies.catalogue import describe
from msrlab.studies.design import design_study
from msrlab.studies.result import Study, run_study
from msrlab.subjects import Subject


def lacks_study(subject: Subject) -> str | None:
    if subject.study or (subject.plan and subject.plan.scenario.study):
        return None
    return "Open a saved study, or a scenario with a `[study]` such as `position_limit`."


def show(subject: Subject) -> None:
    if (study := _study(subject)) is None:
        return
    summary = study.summary
    with toolbar():
        _pick_a_run(subject, study)
    for line in words.failure_notes(summary):
        say(line)
    left, right = st.columns(2, gap="large") if summary["frontier"] else (None, st.container())
    if left:
        with left:
            draw(frontier(summary), on_pick=_pick_cell)
            caption(words.overview(summary))
    with right:
        _one_metric(summary)
    _section(choice(summary))
    for key, found in summary["uncertain"].items():
        if found["curve"] and len(summary["cells"]) > 1:
            draw(response(summary, key))
    for section in sections(summary):
        if section != choice(summary):
            _section(section)
    heading("Assumptions")
    for line in words.assumptions(summary):
        caption(line)
    with st.container(horizontal=True):
        download("report.html", lambda: page(summary, study.source.to_toml()), "text/html")
        download_csv("cells", lambda: study.cells)
        download_csv("runs", lambda: study.runs)


def _study(subject: Subject) -> Study | None:
    """A saved study opens at once. A scenario's runs only when asked, since it takes a while."""
    if subject.study is None and subject.plan is not None:
        design, offer = design_study(subject.plan.source), st.empty()
        with offer.container():
            say(f"This study has {len(design.cells):,} cells of {design.spec.replications:,} runs.")
            asked = st.button("Run the study", type="primary")
        if asked:
            offer.empty()
            subject.study = run_study(design, None, None, None, _progress)
    return subject.study


@contextmanager
def _progress(stage: str, total: float) -> Iterator[Callable[[float], object]]:
    bar = st.progress(0.0, stage)
    yield lambda done: bar.progress(done / total, stage)
    bar.empty()


def _pick_cell(number: int) -> None:
    st.session_state[own("cell")] = number


def _pick_a_run(subject: Subject, study: Study) -> None:
    cells, count = study.summary["cells"], study.summary["replications"]
    labels = [cell["label"] for cell in cells]
    cell = st.selectbox(
        "Cell", range(len(cells)), format_func=labels.__getitem__, key=own("cell"), width=220
    )
    number = st.number_input("Run", 1, count, key=own("replication"), width=130)
    if st.button("Replay", icon=":material/play_arrow:"):
        with refusals():
            seed, settings = study.settings_of(cell * count + number - 1)
            title = f"{labels[cell]}: run {number}"
            about = {"study": None, "title": title, "description": f"It has the seed {seed}."}
            turn_aside(subject, Subject(title, plan_run(study.source, seed, settings | about)))
            st.rerun()


def _one_metric(summary: Summary) -> None:
    names = list(dict.fromkeys([*summary["shown"], *summary["cells"][0]["metrics"]]))
    if not names:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        name = st.selectbox(
            "Metric",
            names,
            format_func=titled,
            key=own("metric"),
            label_visibility="collapsed",
            width=300,
        )
        paired = st.toggle("Change from the baseline", key=own("paired"))
    caption(describe(name).meaning)
    draw(intervals(summary, name, "differences" if paired else "metrics"))


def _section(section: Section) -> None:
    if section.rows:
        heading(section.title)
        small_table(pd.DataFrame(section.rows, columns=section.head), words=section.words)
        for note in section.notes:
            caption(note)


VIEW = View("Studies", show, lacks_study, leads=lambda subject: subject.study is not None)
