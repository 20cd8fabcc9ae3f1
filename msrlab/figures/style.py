"""How all figures look, and how their legends make way on a narrow page."""

import json
from collections.abc import Iterator
from typing import Any

from msrlab.figures.labels import LETTER
from msrlab.figures.ranges import Spec, encodings

ROOM = "room"  # A parameter of every figure: the pixels that there are for its plot and legends.
SYMBOL = 36  # Pixels, with the gaps beside it.
KEYED = ("color", "fill", "shape", "strokeDash", "opacity")


def config(spec: Spec, headroom: int) -> Spec:
    """Large enough for a projector. `headroom` is added between the plot and its legend."""
    top, bottom = (list(_entry_widths(spec, side)) for side in ("top", "bottom"))
    roomy, widest = f"{ROOM} >= {sum(top):.0f}", max(top, default=1)
    layout = f"{{top: {_side(sum(top), 8 + headroom)}, bottom: {_side(sum(bottom), 8)}}}"
    return {
        "mark": {"tooltip": False},  # Or a page would show the names of fields.
        "axis": {
            "labelFontSize": 13,
            "titleFontSize": 13,
            "titlePadding": 8,
            "labelLimit": 260,
            "labelFlush": False,
            "maxExtent": 440,  # Or a title would lie across long labels.
        },
        "legend": {
            "orient": "top",
            "titleOrient": "left",
            "labelFontSize": 13,
            "titleFontSize": 13,
            "labelLimit": 400,
            "symbolStrokeWidth": 2,
            "symbolSize": 150,
            "titlePadding": 8,
            "columns": {"expr": f"{roomy} ? 0 : max(1, floor({ROOM} / {widest:.0f}))"},
            "layout": {"expr": layout},
        },
    }


def _side(width: float, offset: int) -> str:
    """Legends stand side by side where they fit, and otherwise one above another."""
    direction = f"{ROOM} >= {width:.0f} ? 'horizontal' : 'vertical'"
    margin = f"{ROOM} >= {width:.0f} ? 14 : 2"
    anchor = f"width + 40 < min({ROOM}, {width:.0f}) ? 'end' : 'start'"  # Beside long labels.
    return f"{{direction: {direction}, margin: {margin}, anchor: {anchor}, offset: {offset}}}"


def _entry_widths(spec: Spec, side: str) -> Iterator[float]:
    keys = (coded[name] for coded, _ in encodings(spec) for name in KEYED if name in coded)
    widths = {}
    for key in keys:
        legend, domain = key.get("legend", {}), key.get("scale", {}).get("domain", [])
        if legend is not None and legend.get("orient", "top") == side:
            given = json.loads(legend.get("labelExpr", "[]").removesuffix("[datum.index]"))
            for entry in given or domain:
                letters = len(entry) + len(key.get("title") or "") / len(domain)
                widths[entry] = SYMBOL + 1.5 * legend.get("labelOffset", 0) + LETTER * letters
    yield from widths.values()


def on_paper(ink: str) -> dict[str, Any]:
    """What a page's theme would otherwise set."""
    words = {"labelColor": ink, "titleColor": ink, "titleFontWeight": "normal"}
    lines = dict.fromkeys(("gridColor", "domainColor", "tickColor"), "#8a8f9840")
    title = {"anchor": "start", "fontSize": 16, "subtitleFontSize": 13, "subtitlePadding": 6}
    return {
        "axis": words | lines,
        "legend": words,
        "title": title | {"color": ink, "subtitleColor": ink, "offset": 12},
        "view": {"stroke": None},
    }
