"""The files in `static`, which the browser runs. They take users' text only as data."""

from importlib.resources import files

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer


def asset(name: str) -> str | None:
    file = files("msrlab.dashboard") / "static" / name
    return file.read_text("utf-8") if file.is_file() else None


def component(name: str) -> ComponentRenderer:
    html, css, js = (asset(f"{name}.{kind}") for kind in ("html", "css", "js"))
    return st.components.v2.component(name, html=html, css=css, js=js)
