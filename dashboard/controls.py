"""Controls whose values the tab keeps, through a change of view, a reload or a link."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from msrlab.dashboard.tab import own, this_tab

Option = TypeVar("Option")


def select(label: str, options: Sequence[Option], key: str, first: int = 0, **looks: Any) -> Option:
    kept = _kept(key, options[first])
    index = options.index(kept) if kept in options else first
    chosen: Option = st.selectbox(label, options, index, **_keeping(key), **looks)
    return chosen


def select_or_none(label: str, options: Sequence[Option], key: str, **looks: Any) -> Option | None:
    kept = _kept(key, None)
    # Streamlit lets a menu be emptied only if it began so, so the value goes in by its key.
    if own(key) not in st.session_state and kept in options:
        st.session_state[own(key)] = kept
    chosen: Option | None = st.selectbox(label, options, None, **_keeping(key), **looks)
    return chosen


def select_many(
    label: str, options: Sequence[str], key: str, first: Sequence[str] = (), **looks: Any
) -> list[str]:
    kept = [name for name in _kept(key, first) if name in options]
    return st.multiselect(label, options, kept, **_keeping(key), **looks)


def switch(label: str, key: str, *, on: bool = False, **looks: Any) -> bool:
    return st.toggle(label, _kept(key, on), **_keeping(key), **looks)


def text(label: str, key: str, **looks: Any) -> str:
    return st.text_input(label, _kept(key, ""), **_keeping(key), **looks) or ""


def texts(label: str, key: str, **looks: Any) -> list[str]:
    kept = _kept(key, [])
    return st.multiselect(label, kept, kept, accept_new_options=True, **_keeping(key), **looks)


def number(label: str, low: int, high: int, key: str, **looks: Any) -> int:
    kept = min(_kept(key, low), high)
    return int(st.number_input(label, low, high, kept, **_keeping(key), **looks))


def number_or_none(label: str, low: Any, high: Any, key: str, **looks: Any) -> Any:
    kept = _kept(key, None)
    if own(key) not in st.session_state and kept is not None and low <= kept <= high:
        st.session_state[own(key)] = kept
    return st.number_input(label, low, high, None, **_keeping(key), **looks)


def put(key: str, value: Any) -> None:
    """Set a control from the callback of another."""
    this_tab().work.settings[key] = st.session_state[own(key)] = value


def on_change(key: str, take: Callable[[Any], object]) -> dict[str, Any]:
    """The arguments that make a control hand each new value to `take`."""
    name = own(key)
    return {"key": name, "on_change": lambda: take(st.session_state[name])}


def _kept(key: str, default: Any) -> Any:
    return this_tab().work.settings.get(key, default)


def _keeping(key: str) -> dict[str, Any]:
    settings = this_tab().work.settings
    return on_change(key, lambda value: settings.update({key: value}))
