"""Text on the page.

Streamlit reads Markdown in labels, captions, metrics, alerts and the options of a radio or a
segmented control, and no escaping stops its links, emoji and arrows. So users' text goes only
through these functions, a selectbox's or multiselect's options, a table's cells or a chart's data.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import streamlit as st

from msrlab.dashboard.options import with_controls
from msrlab.exchange.errors import OUT_OF_MEMORY, InputError
from msrlab.report.text import as_html


def title(text: str) -> None:
    st.html(f'<h1 class="msr-title">{as_html(text)}</h1>')


def heading(text: str) -> None:
    st.html(f'<h2 class="msr-heading">{as_html(text)}</h2>')


def say(text: str) -> None:
    st.html(f'<p class="msr-text">{as_html(text)}</p>')


def caption(text: str) -> None:
    if text:
        st.html(f'<p class="msr-caption">{as_html(text)}</p>')


def figures(values: Mapping[str, str]) -> None:
    """A row of large numbers, each under its name."""
    cells = (f"<div><dt>{as_html(k)}</dt><dd>{as_html(v)}</dd></div>" for k, v in values.items())
    st.html(f'<dl class="msr-figures">{"".join(cells)}</dl>')


@contextmanager
def refusals() -> Iterator[None]:
    """Show bad input as the command line words it, but for the names of controls."""
    try:
        yield
    except InputError as error:
        refuse(str(error))
    except MemoryError:
        refuse(OUT_OF_MEMORY)


def refuse(message: str) -> None:
    st.html(f'<p class="msr-refusal" role="alert">Error: {as_html(with_controls(message))}</p>')
