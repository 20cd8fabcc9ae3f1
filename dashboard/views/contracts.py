"""Contracts: the payment table, the bargaining interval and the offers, and other deals."""

import streamlit as st

from msrlab.contracts.report.business import (
    business_in_words,
    meetings_in_words,
    meetings_table,
    sharing_in_words,
    sharing_table,
)
from msrlab.contracts.report.contract import payment_table
from msrlab.contracts.report.reading import reading, reading_tables
from msrlab.contracts.report.story import story, terms_in_words
from msrlab.dashboard.charts import draw
from msrlab.dashboard.controls import select
from msrlab.dashboard.tables import download_csv, show_tabulated
from msrlab.dashboard.view import View, toolbar
from msrlab.dashboard.words import caption, figures, heading, say
from msrlab.figures import bilateral
from msrlab.report.text import amount
from msrlab.subjects import Subject


def show(subject: Subject) -> None:
    with st.spinner("Running"):
        run, summary = subject.run, subject.run.summary
    name, *others = names = run.plan.bilateral.sources
    if others:
        with toolbar():
            name = select("Contract", names, "contract", width=260)
    if name in summary["contracts"]:
        _contract(subject, name)
    elif name in summary["sharing"]:
        show_tabulated(sharing_table(summary["sharing"][name]))
        say(" ".join(sharing_in_words(summary["sharing"][name])))
    else:
        _meetings(subject, name)
    draw(bilateral.payments(run.world, summary, name))
    if summary["markets"] and summary["business"]["bilateral_share"] is not None:
        say(business_in_words(summary["business"]))
    with st.container(horizontal=True):
        download_csv("deals", lambda: run.deals)
        download_csv("offers", lambda: run.offers)


def _contract(subject: Subject, name: str) -> None:
    contract = subject.run.summary["contracts"][name]
    figures(
        {
            f"{contract['seller']} needs at least": amount(contract["seller_min_fee"]),
            f"{contract['buyer']} would pay at most": amount(contract["buyer_max_fee"]),
            "Agreed fee": amount(contract["fee"]) if contract["agreed"] else "No deal",
        }
    )
    terms, talks = st.columns(2, gap="large")
    with terms:
        heading("Payments")
        say(" ".join(terms_in_words(contract)))
        show_tabulated(payment_table(contract))
        caption(f"Payments are before the fee, which {contract['buyer']} pays in every outcome.")
        for sentences in reading(contract):
            say(" ".join(sentences))
        for tabulated in reading_tables(contract):
            show_tabulated(tabulated)
    with talks:
        draw(bilateral.offers(subject.run, name))
        for sentences in story(contract):
            say(" ".join(sentences))


def _meetings(subject: Subject, name: str) -> None:
    run, meetings = subject.run, subject.run.summary["meetings"][name]
    say(" ".join(meetings_in_words(meetings)))
    if not meetings["members"]:
        return
    draw(subject.keep(("meetings", name), lambda: bilateral.marginal_prices(run, name)))
    show_tabulated(meetings_table(meetings, run.summary))


def _has_deals(subject: Subject) -> bool:
    return subject.plan is not None and bool(subject.plan.bilateral.sources)


def _leads(subject: Subject) -> bool:
    return subject.plan is not None and not subject.plan.listings


VIEW = View("Contracts", show, _has_deals, _leads)
