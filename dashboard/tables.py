"""Tables on the page, and downloads."""

import re
from collections.abc import Callable

import pandas as pd
import streamlit as st

from msrlab.dashboard.options import with_controls
from msrlab.dashboard.words import caption, heading
from msrlab.report.study_sections import Section
from msrlab.report.text import Tabulated, as_html
from msrlab.tables.export import to_csv


def small_table(frame: pd.DataFrame, *, words: tuple[int, ...] = (0,), marked: str = "") -> None:
    """A few rows, already formatted. Columns are set to the right, except those in `words`.

    The row that starts with `marked` stands out.
    """

    def row(tag: str, cells: list[object]) -> str:
        sides = ("words" if place in words else "number" for place in range(len(cells)))
        pairs = zip(sides, cells, strict=True)
        inside = "".join(f"<{tag} class={side}>{as_html(cell)}</{tag}>" for side, cell in pairs)
        return f"<tr{' class=marked' if marked and cells[0] == marked else ''}>{inside}</tr>"

    body = "".join(row("td", cells) for cells in frame.to_numpy(object).tolist())
    st.html(f'<div class="msr-table"><table>{row("th", list(frame.columns))}{body}</table></div>')


def show_tabulated(tabulated: Tabulated) -> None:
    small_table(pd.DataFrame(tabulated.rows, columns=tabulated.columns), words=tabulated.words)
    caption(with_controls(tabulated.note))


def table(frame: pd.DataFrame, name: str) -> None:
    """A table that scrolls and sorts, with its download."""
    st.dataframe(frame, hide_index=True, placeholder="")
    download_csv(name, lambda: frame)


def download_csv(name: str, frame: Callable[[], pd.DataFrame], **about: str) -> None:
    """`name` is ours, not a user's. The table is built only on a click.

    `about` goes in the file's name, and in columns that the table lacks.
    """

    def content() -> str:
        rows = frame()
        added = {column: value for column, value in about.items() if column not in rows}
        return to_csv(rows.assign(**added)[[*added, *rows.columns]])

    parts = (re.sub(r"[^\w.]+", "-", f"{kind} {value}")[:24] for kind, value in about.items())
    download(f"{name}.csv", content, "text/csv", f"{'_'.join([name, *parts])}.csv")


def download(label: str, content: Callable[[], str | bytes], mime: str, file: str = "") -> None:
    st.download_button(
        label,
        content,
        file or label,
        mime,
        key=f"download {label}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def section_table(section: Section, chosen: str = "") -> None:
    if section.rows:
        heading(section.title)
        rows = pd.DataFrame(section.rows, columns=section.head)
        small_table(rows, words=section.words, marked=chosen)
        for note in section.notes:
            caption(note)
