"""The address bar, which holds what is open, the view and the cursor.

Any site can link here, so an address opens by itself only what this tab's user has opened before.
"""

import contextlib
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from msrlab.analysis.stepping import Moment
from msrlab.dashboard.assets import component
from msrlab.dashboard.tab import Place, Request, Tab
from msrlab.subjects import shipped_names

KEY = "address"

_address_bar = component("address")


def tab_from_address(first: str) -> Tab:
    """This tab. It starts from the address, and follows Back and Forward."""
    if "tab" not in st.session_state:
        query = st.query_params.to_dict()
        st.session_state["tab"] = Tab(Place(first), like=query.get("tab", ""))
        _follow(st.session_state["tab"], query, first)
    tab: Tab = st.session_state["tab"]
    went = (st.session_state.get(KEY) or {}).get("went")
    if went and went["id"] != st.session_state.get("followed"):
        _follow(tab, dict(parse_qsl(went["query"])), first)
        st.session_state["followed"] = went["id"]
    return tab


def show_address(tab: Tab) -> None:
    """Another place or view is a new entry in the browser's history; the cursor is not."""
    (name, uploaded, row), work = tab.place, tab.work
    page = {"upload" if uploaded else "open": name, "row": row, "view": work.view or None}
    query = page | cursor_in_address(work.cursor.moment) | {"tab": tab.token}
    data = {
        "page": list(page.values()),
        "query": urlencode({key: value for key, value in query.items() if value is not None}),
        "tab": tab.token,
        "followed": st.session_state.get("followed"),
        "settled": tab.subject is not None,
    }
    _address_bar(key=KEY, data=data, on_went_change=lambda: None)


def cursor_in_address(moment: Moment | None) -> dict[str, float | None]:
    return dict(zip(("time", "trades"), moment or (None, None), strict=True))


def _follow(tab: Tab, query: Mapping[str, str], first: str) -> None:
    place = Place(query.get("upload") or query.get("open") or first, bool(query.get("upload")))
    known = place.uploaded or place in tab.works or place.name in (first, *shipped_names())
    moment = None
    with contextlib.suppress(KeyError, ValueError):
        place = place._replace(row=int(query["row"]))
    with contextlib.suppress(KeyError, ValueError):
        moment = Moment(float(query["time"]), int(query["trades"]) if "trades" in query else None)
    request = Request(place, query.get("view", ""), moment)
    if known:
        tab.open(request)
    else:
        tab.linked = request
