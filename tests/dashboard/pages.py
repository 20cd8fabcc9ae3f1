"""Reading a page that AppTest has run."""

import html
import json
import re

import pyarrow as pa

from msrlab.analysis.stepping import Moment


def text_of(app):
    """All that the page says through `words`, `small_table` and `st.info`."""
    bodies = [each.proto.body for each in app.get("html") if "<style>" not in each.proto.body]
    said = [html.unescape(re.sub("<[^>]*>", " ", body)) for body in bodies]
    return " ".join(" ".join([*said, *(each.value for each in app.info)]).split())


def charts_of(app):
    """Each chart's Vega-Lite spec, with its DataFrames under "datasets"."""
    return [
        json.loads(chart.proto.spec)
        | {
            "datasets": {
                data.name: pa.ipc.open_stream(data.data.data).read_pandas()
                for data in chart.proto.datasets
            }
        }
        for chart in app.get("vega_lite_chart")
    ]


def turn_to(app, view):
    control(app, "button_group", "View").set_value(view).run()
    assert not app.exception
    return app


def views_of(app):
    return control(app, "button_group", "View").options


def tab_of(app):
    return app.session_state["tab"]


def go_to(app, time):
    tab_of(app).work.cursor.moment = Moment(time)
    return app.run()


def player_of(app):
    """What the controls of the cursor are told."""
    return json.loads(
        next(e for e in app.get("bidi_component") if "label" in e.proto.json).proto.json
    )


def data_of(app, name):
    """The first dataset of this name in any chart."""
    return next(chart["datasets"][name] for chart in charts_of(app) if name in chart["datasets"])


def control(app, kind, label):
    return next(each for each in app.get(kind) if each.label == label)
