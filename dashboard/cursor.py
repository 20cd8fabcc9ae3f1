"""The cursor, which the views of a run share. `static/player.js` asks for its moves."""

import math
from collections.abc import Callable
from typing import Any

import streamlit as st

from msrlab.analysis.history import History
from msrlab.analysis.stepping import Moment, among_trades, next_event, next_trade, within, world_at
from msrlab.dashboard.address import cursor_in_address
from msrlab.dashboard.assets import component
from msrlab.dashboard.tab import Cursor, own, this_tab
from msrlab.dashboard.words import refusals
from msrlab.report.text import instant
from msrlab.runs import Run

FEWEST_STOPS = 1000  # Of the slider.
STEPS = {"trade": next_trade, "event": next_event}

_player = component("player")


def follow_cursor(run: Run, history: History | None, frame: Callable[[Run], None]) -> None:
    """Draw the controls, and `frame` of the run at the cursor. Only they redraw as it moves."""
    cursor, key = this_tab().work.cursor, own("player")

    @st.fragment
    def redrawn() -> None:
        st.session_state["frames"] = st.session_state.get("frames", 0) + 1
        request = (st.session_state.get(key) or {}).get("request")
        if request and request["id"] != cursor.answered:
            cursor.moment, cursor.answered = _moved(run, history, cursor, request), request["id"]
            cursor.playing, cursor.speed = request["playing"], request["speed"]
        controls = st.container()
        with refusals():
            world = world_at(run.world, run.paths, _moment(run, cursor))
            frame(run if world is run.world else Run.of(world))
        with controls:  # Last, since the browser then takes the frame for drawn.
            _player(key=key, data=_state(run, history, cursor), on_request_change=lambda: None)

    redrawn()


def _moment(run: Run, cursor: Cursor) -> Moment:
    return within(run.world, cursor.moment or Moment(run.time))


def _moved(run: Run, history: History | None, cursor: Cursor, request: dict[str, Any]) -> Moment:
    now = _moment(run, cursor)
    if "time" in request:  # Finer than the slider, for slow playback.
        time = min(run.time, request["time"])
        return Moment(time if time == run.time else round(time, _digits(run.time) + 2))
    if "step" in request and history is not None:
        return STEPS[request["step"]](history, now, request["direction"])
    return Moment(0.0) if "rewind" in request and now == Moment(run.time) else now


def _digits(duration: float) -> int:
    return -math.floor(math.log10(duration / FEWEST_STOPS))


def _state(run: Run, history: History | None, cursor: Cursor) -> dict[str, Any]:
    moment, digits = _moment(run, cursor), _digits(run.time)
    times = run.tape.trades.time
    later = times[times.searchsorted(moment.time, "right") :]
    label = f"time {instant(moment.time, before=later[0] if len(later) else math.inf)}"
    made, count = among_trades(history, moment) if history else (0, 0)
    if count > 1 or made < count:
        label += f", after {made:,} of {count:,} trades then"
    return {
        "time": moment.time,
        "label": label,
        "address": cursor_in_address(moment),
        "duration": run.time,
        "stop": round(10.0**-digits, digits),
        "last": round(math.ceil(round(run.time * 10**digits, 6)) / 10**digits, digits),
        "steps": history is not None,
        "playing": cursor.playing,
        "speed": cursor.speed,
        "answered": cursor.answered,
    }
