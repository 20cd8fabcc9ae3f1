"""Fit: how well a fitted crowd matches the real markets."""

import streamlit as st

from msrlab.dashboard.charts import draw
from msrlab.dashboard.tables import download, section_table
from msrlab.dashboard.view import View
from msrlab.dashboard.words import caption, heading, say
from msrlab.figures.fit import held_out, paths
from msrlab.fitting.page import page
from msrlab.report import fit as words
from msrlab.subjects import Subject


def show(subject: Subject) -> None:
    assert subject.fit is not None
    summary, toml = subject.fit.summary, subject.fit.toml
    first, *others = words.verdict(summary)
    heading(first)
    say(" ".join(others))
    for column, kind in zip(st.columns(2, gap="large"), summary["paths"], strict=True):
        with column:
            draw(paths(summary, kind))
    left, right = st.columns(2, gap="large")
    with left:
        section_table(words.facts(summary))
        draw(held_out(summary))
    with right:
        section_table(words.parameters(summary))
        heading(words.LIMITS_TITLE)
        for line in words.LIMITS:
            caption(line)
    with st.container(horizontal=True):
        download("scenario.toml", lambda: toml, "application/toml")
        download("report.html", lambda: page(summary, toml), "text/html")


VIEW = View("Fit", show, lambda subject: subject.fit is not None)
