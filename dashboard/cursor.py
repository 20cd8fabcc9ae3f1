"""The cursor, which the views of a run share, and the controls that move it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

import streamlit as st

from msrlab.analysis.history import History
from msrlab.dashboard.view import own
from msrlab.dashboard.words import refusals
from msrlab.runs import Run

SECONDS_A_FRAME = 0.2
SECONDS_A_RUN = 30  # At a speed of 1.
SPEEDS = (0.01, 0.1, 0.25, 1.0, 4.0)
SECONDS_OF_ECHO = 5
FEWEST_STOPS = 1000  # Of the slider.


@dataclass
class Cursor:
    time: float
    duration: float
    playing: bool = False
    moved: float = 0.0  # When playback last advanced it, by the wall clock.
    shown: float = 0.0  # What the slider was last set to.
    # A busy browser reports values that playback has since replaced. They are no scrub.
    echoes: dict[float, float] = field(default_factory=dict)  # When each was replaced.

    def go(self, time: float) -> None:
        self.time, self.playing = time, False

    def step(self, neighbour: Callable[[float, int], float], direction: int) -> None:
        self.go(neighbour(self.time, direction))

    def scrub(self) -> None:
        reported = st.session_state["time"]
        if monotonic() > self.echoes.get(reported, -math.inf) + SECONDS_OF_ECHO:
            self.go(min(reported, self.duration))

    def play_or_pause(self) -> None:
        self.playing, self.moved = not self.playing, monotonic()
        if self.playing and self.time == self.duration:
            self.time = 0.0

    def advance(self, speed: float) -> None:
        # The cap keeps its place while another view is open.
        elapsed, self.moved = min(monotonic() - self.moved, 1.0), monotonic()
        self.time = min(self.duration, self.time + elapsed * speed * self.duration / SECONDS_A_RUN)
        self.playing = self.time < self.duration
        recent = {v: then for v, then in self.echoes.items() if then + SECONDS_OF_ECHO > self.moved}
        self.echoes = recent | {self.shown: self.moved}

    def cut(self, run: Run) -> Run:
        return run if self.time == run.time else run.at(self.time)


def follow_cursor(run: Run, history: History | None, frame: Callable[[Run], None]) -> Cursor:
    """Draw the controls, and `frame` of the run at the cursor. Only they redraw as it moves."""
    cursor: Cursor = st.session_state.setdefault(own("cursor"), Cursor(run.time, run.time))
    ticking = cursor.playing

    @st.fragment(run_every=SECONDS_A_FRAME if ticking else None)
    def redrawn() -> None:
        st.session_state["frames"] = st.session_state.get("frames", 0) + 1
        if cursor.playing:
            cursor.advance(st.session_state.get("speed", 1.0))
        if cursor.playing != ticking:  # Only a run of the whole page starts or stops the timer.
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="center", key="controls"):
            _buttons(cursor, history)
            _slider(cursor)
        with refusals():
            frame(cursor.cut(run))

    redrawn()
    return cursor


def _buttons(cursor: Cursor, history: History | None) -> None:
    def step(label: str, icon: str, direction: int) -> None:
        if history is not None:
            st.button(
                label,
                key=f"{'next' if direction > 0 else 'previous'}-{label.lower()}",
                icon=f":material/{icon}:",
                icon_position="right" if direction > 0 else "left",
                on_click=cursor.step,
                args=(history.next_event if label == "Event" else history.next_trade, direction),
            )

    step("Event", "skip_previous", -1)
    step("Trade", "chevron_left", -1)
    label, icon = ("Pause", "pause") if cursor.playing else ("Play", "play_arrow")
    st.button(
        label,
        key="play",
        icon=f":material/{icon}:",
        type="primary",
        width=100,
        on_click=cursor.play_or_pause,
    )
    step("Trade", "chevron_right", 1)
    step("Event", "skip_next", 1)
    st.selectbox(
        "Speed",
        SPEEDS,
        SPEEDS.index(1.0),
        "Speed {:g}×".format,
        key="speed",
        label_visibility="collapsed",
        width=140,
        persist_state="session",
    )


def _slider(cursor: Cursor) -> None:
    """The cursor itself may stand between the slider's stops, on a trade."""
    digits = -math.floor(math.log10(cursor.duration / FEWEST_STOPS))
    last = round(math.ceil(round(cursor.duration * 10**digits, 6)) / 10**digits, digits)
    shown = last if cursor.time == cursor.duration else round(cursor.time, digits)
    st.session_state["time"] = cursor.shown = shown
    st.slider(
        "Time",
        0.0,
        last,
        step=10.0**-digits,
        format=f"time %.{max(0, digits)}f",
        key="time",
        on_change=cursor.scrub,
        label_visibility="collapsed",
    )
