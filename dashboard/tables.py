"""Tables on the page, and downloads."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from msrlab.dashboard.words import caption
from msrlab.report.text import Tabulated, as_html
from msrlab.tables.export import to_csv


def small_table(frame: pd.DataFrame, *, words: tuple[int, ...] = (0,)) -> None:
    """A few rows, already formatted. Columns are set to the right, except those in `words`."""

    def row(tag: str, cells: list[object]) -> str:
        sides = ("words" if place in words else "number" for place in range(len(cells)))
        pairs = zip(sides, cells, strict=True)
        return f"<tr>{''.join(f'<{tag} class={s}>{as_html(c)}</{tag}>' for s, c in pairs)}</tr>"

    body = "".join(row("td", cells) for cells in frame.to_numpy(object).tolist())
    st.html(f'<div class="msr-table"><table>{row("th", list(frame.columns))}{body}</table></div>')


def show_tabulated(tabulated: Tabulated) -> None:
    small_table(pd.DataFrame(tabulated.rows, columns=tabulated.columns), words=tabulated.words)
    caption(tabulated.note)


def table(frame: pd.DataFrame, name: str) -> None:
    """A table that scrolls and sorts, with its download."""
    st.dataframe(frame, hide_index=True, placeholder="")
    download_csv(name, lambda: frame)


def download_csv(name: str, frame: Callable[[], pd.DataFrame]) -> None:
    """`name` is ours, not a user's. The table is built only on a click."""
    download(f"{name}.csv", lambda: to_csv(frame()), "text/csv")


def download(file: str, content: Callable[[], str], mime: str) -> None:
    st.download_button(
        file,
        content,
        file,
        mime,
        key=f"download {file}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
