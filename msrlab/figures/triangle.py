"""The probability triangle of a market with three outcomes."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from msrlab.analysis.history import MEAN, POOL, QUOTE, STATE_PRICE, TRUTH, WEALTH_POOL, History
from msrlab.analysis.triangle import CORNERS, beliefs, grid, placed, quote_trail
from msrlab.exchange.arrays import Vector
from msrlab.figures.axes import TIP
from msrlab.figures.colours import INK, outcome_colours
from msrlab.figures.figure import Figure, Layout, slot
from msrlab.figures.labels import at_time, in_market, shortened, wrapped
from msrlab.figures.legends import named, stroke
from msrlab.report.palette import GREY
from msrlab.simulation.world import World

BELIEF = "A belief"
SHAPES = {
    BELIEF: "circle",
    MEAN: "triangle-down",
    POOL: "square",
    WEALTH_POOL: "triangle-right",
    STATE_PRICE: "triangle-up",
    TRUTH: "cross",
    QUOTE: "diamond",
}
FILLS = dict(
    zip(SHAPES, (GREY, "#999933", "#8172D5", "#44AA99", "#CC6677", "#AA4499", INK), strict=True)
)
MOST_NAMED = 6
LONGEST_NAME = 30  # In the title of a side.
# The two spans stand as the plot's width to its height, so that the sides come out equal.
WIDTH, PLOT = 510, (477, 459)  # The first is with its margins.
X = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-0.03, 1.03], nice=False))
Y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[-0.09, 0.93], nice=False))
# Where each outcome's scale stands from its side, and its name from its corner, in pixels.
SCALE_OFFSETS = ((0, 12), (20, -4), (-20, -4))
NAME_PLACES: tuple[tuple[Any, int, int], ...] = (
    ("left", -8, 56),
    ("right", 8, 56),
    ("left", 12, -16),
)
# The same for each scale's title, from the middle of its side, and then its angle.
TITLE_PLACES = ((0, 34, 0), (46, -26, 60), (-46, -26, 300))


class Triangle:
    def __init__(self, history: History) -> None:
        self._market, self._trail = history.market, quote_trail(history)
        names, colours = history.listing.bands, outcome_colours(history.summary)
        corners = pd.DataFrame(CORNERS, columns=["x", "y"]).assign(
            band=range(3), name=["\n".join(lines) for lines in wrapped(names, 22)]
        )
        middles = (CORNERS + np.roll(CORNERS, -1, axis=0)) / 2
        titles = [f"Probability of {name} (%)" for name in shortened(names, LONGEST_NAME)]
        sides = pd.DataFrame(middles, columns=["x", "y"]).assign(band=range(3), title=titles)
        self._layout = _chart(
            [colours[name] for name in names],
            [k for k in SHAPES if k == BELIEF or history.defined(k)],
        )
        self._data = {"grid": grid(), "corners": corners, "sides": sides}

    def at(self, world: World, prices: Mapping[str, Vector]) -> Figure:
        marks = placed(np.array(list(prices.values()))).assign(name=list(prices), line=list(prices))
        held = beliefs(world, self._market).assign(line=BELIEF)
        held["left"] = held["x"] < held["x"].mean()
        trail = pd.concat([self._trail[self._trail["time"] <= world.time], marks.head(1)])
        labelled = held if len(held) <= MOST_NAMED else held.head(0)
        names = list(labelled["name"].unique())
        labels = dict(zip(names, shortened(names, 20), strict=True))
        data = self._data | {
            "beliefs": held,
            "named": labelled.assign(name=[labels[name] for name in labelled["name"]]),
            "prices": marks.iloc[::-1],
            "trail": trail[["x", "y"]].assign(order=range(len(trail))),
        }
        about = in_market(world.plan.listings[self._market].name), at_time(world.time)
        note = "Each corner is certainty of one outcome."
        return Figure("triangle", "The probability triangle", about, self._layout, data, note)


def _chart(colours: list[str], kinds: list[str]) -> Layout:
    # A tooltip's title cannot be data, so these say where the corners are.
    sides = {"first": "Left corner", "second": "Right corner", "third": "Top corner"}
    tooltip = [
        alt.Tooltip("name:N", title="Name"),
        *(alt.Tooltip(f"{k}:Q", title=v, format=TIP) for k, v in sides.items()),
    ]
    legend = alt.Legend(symbolStrokeWidth=0, symbolOpacity=1)
    shape = alt.Shape("line:N", title="", legend=legend).scale(
        domain=kinds, range=[SHAPES[kind] for kind in kinds]
    )
    fill = alt.Fill("line:N", title="", legend=legend).scale(
        domain=kinds, range=[FILLS[kind] for kind in kinds]
    )
    outwards = alt.ExprRef("datum.left ? 'right' : 'left'")
    trail = slot("trail").mark_line(color=INK, strokeWidth=1.2).encode(X, Y, order="order:Q")
    layers = [
        *(layer for band, colour in enumerate(colours) for layer in _scale(band, colour)),
        named(trail, "The quote's path", stroke(INK), 0.55),
        slot("beliefs")
        .mark_point(size=55, strokeWidth=0, opacity=0.7)
        .encode(X, Y, shape, fill, tooltip=tooltip),
        slot("named")
        .mark_text(align=outwards, dx=alt.ExprRef("datum.left ? -9 : 9"), color=INK)
        .encode(X, Y, text="name:N"),
        slot("prices")
        .mark_point(size=130, strokeWidth=0, opacity=0.9)
        .encode(X, Y, shape, fill, tooltip=tooltip),
    ]
    height = alt.param("height", expr=f"width * {PLOT[1] / PLOT[0]:.4f}")  # On a page of any width.
    return Layout(alt.LayerChart(layer=layers).add_params(height), PLOT[1], width=PLOT[0])


def _scale(band: int, colour: str) -> list[alt.Chart]:
    """One outcome's grid lines, percentages, title and name, in its colour."""
    own = alt.FieldEqualPredicate(field="band", equal=band)
    lines, corner = slot("grid").transform_filter(own), slot("corners").transform_filter(own)
    (dx, dy), (align, across, down) = SCALE_OFFSETS[band], NAME_PLACES[band]
    levels = lines.transform_filter("datum.level > 0")
    right, below, angle = TITLE_PLACES[band]
    # Offsets of the text itself would turn with it.
    title = (
        slot("sides")
        .transform_filter(own)
        .mark_text(xOffset=right, yOffset=below, angle=angle, color=colour, fontSize=13)
    )
    return [
        title.encode(X, Y, text="title:N"),
        lines.transform_filter("!datum.level").mark_rule(color=GREY).encode(X, Y, x2="x2", y2="y2"),
        levels.mark_rule(color=colour, opacity=0.3).encode(X, Y, x2="x2", y2="y2"),
        levels.mark_text(color=colour, dx=dx, dy=dy, fontSize=12).encode(
            X, Y, text=alt.Text("level:Q", format=".0%")
        ),
        corner.mark_text(
            align=align,
            dx=across,
            dy=down,
            color=colour,
            fontSize=15,
            fontWeight="bold",
            lineBreak="\n",
        ).encode(X, Y, text="name:N"),
    ]
