"""The largest positions in a market, against their limits."""

import math
from functools import cache

import altair as alt

from msrlab.analysis.moment import positions
from msrlab.figures.colours import INK, colour_by
from msrlab.figures.figure import Figure, Layout, slot
from msrlab.figures.labels import at_time, in_market, shortened
from msrlab.report.palette import GREY
from msrlab.simulation.world import World

ROWS = 6
POSITION, LIMIT = "Largest position", "Its position limit"


def largest_positions(world: World, market: int) -> Figure | None:
    """None if no agent visits the market."""
    held = positions(world, market)
    if held.empty:
        return None
    limited = bool((held["position_limit"] < math.inf).any())
    some = f": the {ROWS} largest of {len(held):,}" if len(held) > ROWS else ""
    title = f"Positions{' against their limits' if limited else ''}{some}"
    shown = held.head(ROWS).replace(math.inf, math.nan)
    shown["label"] = shortened(list(shown["agent"]), 24)
    notes = list(map(_at_a_limit, shown["at_a_limit"], shown["accounts"], shown["limits_reached"]))
    reach = shown[["position", "position_limit"]].max(axis=1)
    data = {"held": shown.assign(note=notes, reach=reach, room=1.45 * reach)}
    about = in_market(world.plan.listings[market].name), at_time(world.time)
    return Figure("positions", title, about, _chart(limited), data)


def _at_a_limit(bound: int, accounts: int, limits: str) -> str:
    if not bound:
        return ""
    which = "a limit" if "," in limits else f"the {limits.removesuffix('_limit')} limit"
    return f"at {which}" if accounts == 1 else f"{bound:,} of {accounts:,}\nat {which}"


@cache
def _chart(limited: bool) -> Layout:
    def x(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title="Position (shares)", axis=alt.Axis(tickCount=6))

    def marked(what: str) -> alt.Chart:
        colour = colour_by(
            "what", "", {POSITION: GREY} | ({LIMIT: INK} if limited else {}), symbolType="square"
        )
        rows: alt.Chart = held.transform_calculate(what=repr(what))
        return rows.encode(color=colour)

    # Unsorted, a browser would keep the order in which it first saw the agents.
    order = alt.EncodingSortField("position", op="max", order="descending")
    held = slot("held").encode(alt.Y("label:N", title="Agent", sort=order).axis(labelOverlap=False))
    tooltip = [
        alt.Tooltip("agent:N", title="Agent"),
        alt.Tooltip("position:Q", title=POSITION, format=",.2f"),
        *([alt.Tooltip("position_limit:Q", title=LIMIT, format=",.2f")] if limited else []),
    ]
    lift = alt.ExprRef("datum.accounts > 1 ? -6 : 0")
    layers = [
        marked(POSITION).mark_bar(height=13).encode(x("position"), tooltip=tooltip),
        held.mark_text(align="left", dx=8, dy=lift, color=INK, lineBreak="\n").encode(
            x("reach"), text="note:N"
        ),
        held.mark_point(opacity=0).encode(x("room")),  # Stretches the axis to hold the notes.
    ]
    if limited:
        layers.append(
            marked(LIMIT).mark_tick(thickness=3, size=20, opacity=1).encode(x("position_limit"))
        )
    return Layout(alt.LayerChart(layer=layers), 165)
