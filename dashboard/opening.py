"""Choosing what to open."""

import streamlit as st

from msrlab.cli.dashboard import LOOPBACK
from msrlab.dashboard.tab import Place, Request, Tab
from msrlab.dashboard.words import refuse, say
from msrlab.subjects import shipped_names, typed_path

UPLOAD_HELP = "An uploaded scenario cannot read other files. Open one that needs to by its path."
MENU = "open"
NO_PATHS = "this address names a file, and a dashboard that others can reach opens none by its path"


def offer_to_open(tab: Tab) -> None:
    with st.popover("Open", icon=":material/folder_open:", key=MENU, on_change="rerun"):
        st.selectbox(
            "An example", shipped_names(), None, key="example", on_change=_example, args=(tab,)
        )
        st.file_uploader(
            "A scenario, or a table of forecasts",
            type=["toml", "csv"],
            help=UPLOAD_HELP,
            key="upload",
            on_change=_upload,
            args=(tab,),
        )
        if _opens_paths():
            # A form, since Enter must also work on a path that is as it was.
            with st.form("by path", border=False):
                st.text_input("The path of a file or a saved folder", key="path")
                st.form_submit_button("Open this path", on_click=_path, args=(tab,))


def offer_way_back(tab: Tab) -> None:
    if tab.place.row is not None:
        back = Request(tab.place._replace(row=None))
        st.button("Study", icon=":material/arrow_back:", on_click=tab.open, args=(back,))


def ask_about_link(tab: Tab) -> None:
    if tab.linked is None:
        return
    if _opens_paths():
        say(f"This address asks to open a file on your computer: {tab.linked.place.name}")
        st.button("Open the file", type="primary", on_click=tab.open, args=(tab.linked,))
    else:
        refuse(NO_PATHS)


def _opens_paths() -> bool:
    """Visitors from other computers must not read this one's files."""
    return bool(st.get_option("server.address") == LOOPBACK)


def _example(tab: Tab) -> None:
    if (name := st.session_state["example"]) in shipped_names():
        _open(tab, Request(Place(name)))
    st.session_state["example"] = None


def _upload(tab: Tab) -> None:
    if file := st.session_state["upload"]:
        _open(tab, Request(Place(file.name, uploaded=True), upload=file.getvalue()))


def _path(tab: Tab) -> None:
    if path := typed_path(st.session_state["path"]):
        _open(tab, Request(Place(path)))


def _open(tab: Tab, request: Request) -> None:
    tab.open(request)
    st.session_state[MENU] = False
