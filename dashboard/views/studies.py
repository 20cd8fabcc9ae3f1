"""Studies: the frontier, each metric with its intervals, and any run to replay."""

from functools import partial

import streamlit as st

from msrlab.dashboard.charts import draw
from msrlab.dashboard.controls import number, put, select, switch
from msrlab.dashboard.study_job import StudyJob
from msrlab.dashboard.tab import Request, Tab, Work, own, this_tab
from msrlab.dashboard.tables import download, download_csv, section_table
from msrlab.dashboard.view import View, toolbar
from msrlab.dashboard.words import caption, heading, refusals, say
from msrlab.figures.studies import frontier, intervals, response
from msrlab.report import study_words as words
from msrlab.report.study_numbers import Summary, meaning, titled
from msrlab.report.study_sections import choice, sections
from msrlab.report.text import counted
from msrlab.scenario.source import Source
from msrlab.studies.design import design_study
from msrlab.studies.page import page
from msrlab.studies.result import Study
from msrlab.subjects import Subject

SECONDS_A_LOOK = 0.5  # At a running study.
MOST_ROWS = 5000


def show(subject: Subject) -> None:
    tab = this_tab()
    with st.container():
        if subject.plan is not None:
            _run_when_asked(tab.work, subject.plan.source)
    if (study := tab.study_of(tab.place, subject)) is None:
        return
    summary = study.summary
    with toolbar():
        cell = _pick_a_run(tab, study)
    if chosen := _chosen(summary):
        say(f"Rows in bold are those of {chosen}, which has the best objective.")
    for line in words.failure_notes(summary):
        say(line)
    left, right = st.columns(2, gap="large") if summary["frontier"] else (None, st.container())
    if left:
        with left:
            draw(frontier(summary), on_pick=partial(put, "cell"))
            caption(words.overview(summary))
    with right:
        _one_metric(summary)
    section_table(choice(summary), chosen)
    for key, found in summary["uncertain"].items():
        if found["curve"] and len(summary["cells"]) > 1:
            draw(response(summary, key))
    for section in sections(summary):
        if section != choice(summary):
            section_table(section, chosen)
    _runs_of(study, cell)
    heading("Assumptions")
    for line in words.assumptions(summary):
        caption(line)
    with st.container(horizontal=True):
        download("report.html", lambda: page(summary, study.source.to_toml()), "text/html")
        download_csv("cells", lambda: study.cells)
        download_csv("runs", lambda: study.runs)


def _run_when_asked(work: Work, source: Source) -> None:
    """A saved study opens at once. A scenario's runs only when asked, since it takes a while."""
    job = work.job if work.job and not work.job.stopped else None
    if job and not job.result.done():
        _watch(job)
        return
    if job and job.study and job.source.data == source.data:
        return
    if job and job.study:
        say("The file has changed since the study below was run.")
    elif job:
        with refusals():
            job.result.result()
    design = design_study(source)
    cells, runs = counted(len(design.cells), "cell"), counted(design.spec.replications, "run")
    say(f"This study has {cells} of {runs}. It goes on while you look at something else.")
    st.button("Run the study", type="primary", on_click=work.start_study, args=(design,))


@st.fragment(run_every=SECONDS_A_LOOK)
def _watch(job: StudyJob) -> None:
    if job.result.done() or job.stopped:
        st.rerun()
    st.progress(job.share, job.stage)
    st.button("Stop the study", on_click=job.stop)


def _chosen(summary: Summary) -> str:
    cell = summary.get("choice")
    return "" if cell is None else str(summary["cells"][cell]["label"])


def _pick_a_run(tab: Tab, study: Study) -> int:
    """Returns the cell. Replications count from 0, as in the table of runs."""
    summary, count = study.summary, study.summary["replications"]
    labels, chosen = [str(cell["label"]) for cell in summary["cells"]], summary.get("choice")

    def label(cell: int) -> str:
        return labels[cell] + (" (chosen)" if cell == chosen else "")

    cell = select("Cell", range(len(labels)), "cell", chosen or 0, format_func=label, width=340)
    replication = number("Replication", 0, count - 1, "replication", width=200)
    run = Request(tab.place._replace(row=cell * count + replication))
    st.button("Replay this run", icon=":material/play_arrow:", on_click=tab.open, args=(run,))
    return cell


def _runs_of(study: Study, cell: int) -> None:
    tab, key = this_tab(), own(f"runs of {cell}")
    runs = study.runs[study.runs["cell"] == cell]

    def replay() -> None:
        for place in st.session_state[key]["selection"]["rows"]:
            tab.open(Request(tab.place._replace(row=int(runs.index[place]))))

    heading(f"The runs of {study.summary['cells'][cell]['label']}")
    some = f" These are the first {MOST_ROWS:,}." if len(runs) > MOST_ROWS else ""
    caption(f"Tick a row to replay it. Sort by a column to find the extremes.{some}")
    st.dataframe(
        runs.head(MOST_ROWS).drop(columns="cell"),
        height=250,
        hide_index=True,
        placeholder="",
        key=key,
        on_select=replay,
        selection_mode="single-row",
    )


def _one_metric(summary: Summary) -> None:
    names = list(dict.fromkeys([*summary["shown"], *summary["cells"][0]["metrics"]]))
    if not names:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        name = select(
            "Metric", names, "metric", format_func=titled, label_visibility="collapsed", width=300
        )
        paired = switch("Change from the baseline", "paired")
    caption(meaning(summary, name))
    draw(intervals(summary, name, "differences" if paired else "metrics"))


def _has_study(subject: Subject) -> bool:
    return bool(subject.study or (subject.plan and subject.plan.scenario.study))


VIEW = View("Studies", show, _has_study, leads=lambda subject: subject.study is not None)
