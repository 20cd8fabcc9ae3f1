"""Asking which columns of a table hold what."""

from functools import partial
from typing import Any

import streamlit as st

from msrlab.dashboard import controls
from msrlab.dashboard.forecasts.shape import Shape, shape_of
from msrlab.dashboard.options import LABELS
from msrlab.dashboard.tab import this_tab
from msrlab.dashboard.words import caption, say
from msrlab.records.layout import Upload
from msrlab.subjects import Subject

WIDE = "Each forecaster has a column"
LONG = (
    "This looks like a long table, with several rows for a question. Under Layout, choose its "
    f"question, name and probability columns, or turn on “{WIDE}”."
)
WIDTH = 250
MOST_NAMED = 5


def choose_layout(subject: Subject, table: Upload) -> dict[str, Any] | None:
    """Draws the controls. Returns keywords for `msrlab.score`, or None while it has to ask."""
    shape = subject.keep("shape", partial(shape_of, table))
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with st.expander("Layout", expanded=shape.long):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            layout = _rows(shape.columns)
            wide = not shape.long or controls.switch(WIDE, "wide")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            layout |= _values(shape.columns)
        second = layout["result_file"] = _second_file()
        holding = subject.keep(("shape", second), partial(shape_of, second)) if second else shape
        shared = [name for name in shape.columns if name in holding.columns]
        layout["on"] = _columns("on", shared, placeholder="The question's") if second else ()
    with row:
        layout |= _result(shape, holding, second)
    with st.container():
        if not layout["result"]:
            maybe = (
                f" It may be {' or '.join(holding.results[:MOST_NAMED])}."
                if holding.results
                else ""
            )
            say(f"Which column says what happened? Choose it under “{LABELS['result']}”.{maybe}")
        if not (wide := wide or bool(layout["probability"])):
            say(LONG)
    return layout if layout["result"] and wide else None


def _result(shape: Shape, holding: Shape, second: Upload | None) -> dict[str, Any]:
    key, plain = f"result in {second and second.name}", holding.results if holding.plain else []
    result = controls.select_many(LABELS["result"], holding.columns, key, plain, width=WIDTH)
    return {
        "result": tuple(result),
        "missing": _typed("missing", "such as -1"),
        "by": _column("by", list(dict.fromkeys(shape.columns + holding.columns))),
        "common": _switch("common"),
    }


def _rows(columns: list[str]) -> dict[str, Any]:
    layout = {
        "question": _columns("question", columns, placeholder="Each row"),
        "forecaster": _column("forecaster", columns),
        "probability": _columns("probability", columns),
        "outcome": _column("outcome", columns),
        "time": _column("time", columns, "row"),
        "resolved": _column("resolved", columns),
        "last": _switch("last"),
    }
    named = layout["forecaster"] is not None  # Then they are names in that column, to be typed.
    return layout | {
        "forecasters": _typed("forecasters", "All")
        if named
        else _columns("forecasters", columns, "All")
    }


def _values(columns: list[str]) -> dict[str, Any]:
    def number(option: str, low: float, high: float, **looks: Any) -> Any:
        return controls.number_or_none(LABELS[option], low, high, option, width=WIDTH, **looks)

    kept = _column("where", columns)
    holds = kept and controls.text("holds this text", "holds", width=WIDTH)
    return {
        "where": {kept: holds} if holds else {},
        "no_result": _typed("no-result", "such as void"),
        "result_codes": _typed("result-codes", "such as H, D and A"),
        "threshold": _typed("threshold", "such as <=0.2"),
        "decimal": _column("decimal", [".", ","]),
        "floor": number("floor", 1e-9, 0.4, step=0.001, format="%g"),
        "buckets": number("buckets", 2, 100),
        "min_questions": number("min-questions", 1, 10**9),
        "percent": _switch("percent"),
        "odds": _switch("odds"),
    }


def _second_file() -> Upload | None:
    """The tab keeps it, since a browser empties the box at a reload."""
    settings = this_tab().work.settings

    def keep(file: Any) -> None:
        settings["result-file"] = Upload(file.name, file.getvalue()) if file else None

    kept: Upload | None = settings.get("result-file")
    if kept is None:
        st.file_uploader(LABELS["result-file"], "csv", **controls.on_change("result-file", keep))
    else:
        caption(f"The results are read from {kept.name}.")
        st.button("Remove that file", on_click=keep, args=(None,))
    return kept


def _column(option: str, columns: list[str], *more: str) -> str | None:
    names = list(dict.fromkeys([*columns, *more]))
    return controls.select_or_none(LABELS[option], names, option, placeholder="None", width=WIDTH)


def _columns(option: str, columns: list[str], placeholder: str = "Choose") -> tuple[str, ...]:
    label = LABELS[option]
    return tuple(controls.select_many(label, columns, option, placeholder=placeholder, width=WIDTH))


def _typed(option: str, placeholder: str) -> tuple[str, ...]:
    texts = controls.texts(LABELS[option], f"typed {option}", placeholder=placeholder, width=WIDTH)
    return tuple(texts)


def _switch(option: str) -> bool:
    return controls.switch(LABELS[option], option)
