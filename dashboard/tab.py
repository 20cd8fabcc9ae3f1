"""All that one tab of the browser holds. Controls only show it, so it outlives them."""

import copy
import secrets
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any, NamedTuple

import streamlit as st

from msrlab.analysis.stepping import Moment
from msrlab.dashboard.changes import Changes
from msrlab.dashboard.game import Board, Game
from msrlab.dashboard.study_job import StudyJob
from msrlab.exchange.errors import OUT_OF_MEMORY, InputError
from msrlab.runs import Run
from msrlab.scenario.plan import Plan
from msrlab.studies.design import Design
from msrlab.studies.result import Study
from msrlab.subjects import Stamp, Subject, open_subject, replayed, stamp, uploaded_subject

MOST_TABS = 100


class Place(NamedTuple):
    """What is open."""

    name: str  # A shipped name, a path, or an upload's name.
    uploaded: bool = False
    row: int | None = None  # Of its study's runs, when that one run is open.


@dataclass
class Cursor:
    moment: Moment | None = None  # None is the end.
    playing: bool = False
    speed: float = 1.0
    answered: str = ""  # The browser's latest request, so that none is carried out twice.


@dataclass
class Work:
    """What the user has done with one place. It holds no run, so it is cheap to keep."""

    view: str = ""
    cursor: Cursor = field(default_factory=Cursor)
    settings: dict[str, Any] = field(default_factory=dict)  # Of the controls, by key.
    changes: Changes | None = None
    job: StudyJob | None = None
    upload: bytes | Plan | None = None  # A plan is that of a run that was played here.
    games: list[Game | None] = field(default_factory=list)  # After each move, for Undo.
    clicks: int = 0  # That have changed `games`.
    slip: str = ""  # Why the latest click did not.

    @property
    def game(self) -> Game | None:
        return self.games[-1] if self.games else None

    def start_study(self, design: Design) -> None:
        if self.job is None or self.job.stopped or self.job.result.done():
            self.job = StudyJob(design)

    def copied(self) -> "Work":
        return replace(
            self,
            cursor=replace(self.cursor, playing=False),
            settings=dict(self.settings),
            games=list(self.games),
            changes=copy.copy(self.changes),
        )


class Request(NamedTuple):
    """What to open next. Whatever it leaves out stays as it was in that place."""

    place: Place
    view: str = ""
    moment: Moment | None = None
    upload: bytes | Plan | None = None


# By token, least recently used first. A reload or a link starts from a copy.
_WORKS: dict[str, dict[Place, Work]] = {}
_WORKS_LOCK = Lock()


class Tab:
    def __init__(self, place: Place, like: str = "") -> None:
        self.token = secrets.token_urlsafe(9)
        self.works = {p: work.copied() for p, work in list(_WORKS.get(like, {}).items())}
        self.place, self.earlier = place, place
        self.subject: Subject | None = None
        self.fault = ""  # Why the latest request, or the open file as it is now, would not open.
        self.linked: Request | None = None  # A path from an address, which waits for consent.
        self.trial: tuple[str, Run] | None = None  # The latest changed run, since each is large.
        self.openings = 0
        self._board: Board | None = None
        self._request: Request | None = None
        self._stamp: Stamp | None = None
        self._lock = Lock()  # A run of the script may start before the last one has stopped.

    @property
    def work(self) -> Work:
        return self.works.setdefault(self.place, Work())

    def open(self, request: Request) -> None:
        """Quick enough for a callback: `settle` does the reading."""
        self._request, self.linked = request, None

    def settle(self) -> None:
        """Open what was asked for, or the open file if it has changed. A fault loses nothing."""
        with _WORKS_LOCK:
            _WORKS[self.token] = _WORKS.pop(self.token, self.works)
            if len(_WORKS) > MOST_TABS:
                del _WORKS[next(iter(_WORKS))]
        with self._lock:
            asked = self._request
            if asked is None and self._stamp in (None, _stamp_of(self.place)):
                return
            self.fault = self._fault_in_opening(asked or Request(self.place))
            if self._request is asked:
                self._request = None

    def board_for(self, game: Game) -> Board:
        with self._lock:
            board, self._board = self._board, None  # One that an error strikes is not kept.
            if board is None or not board.leads_to(game):
                board = Board(game)
            board.catch_up(game)
            self._board = board
            return board

    def study_of(self, place: Place, subject: Subject) -> Study | None:
        job = self.works.get(place, Work()).job
        return subject.study or (job.study if job else None)

    def _fault_in_opening(self, request: Request) -> str:
        place = request.place
        if self.subject is None:
            self.place = place
        if place == self.place:
            self._stamp = _stamp_of(place)
        try:
            self._show(request, self._read(request))
        except InputError as error:
            return str(error)
        except MemoryError:
            return OUT_OF_MEMORY
        return ""

    def _read(self, request: Request) -> Subject:
        place = request.place
        unchanged = place == self.place and request.upload is None
        if self.subject is not None and unchanged and self.subject.stamp == _stamp_of(place):
            return self.subject
        if place.row is not None:
            whole = place._replace(row=None)
            if (study := self.study_of(whole, self._read(Request(whole)))) is None:
                raise InputError(f"{place.name}: its study has not been run here: run it first")
            return replayed(study, place.row)
        if not place.uploaded:
            return open_subject(place.name)
        content = self.works.get(place, Work()).upload if request.upload is None else request.upload
        if content is None:
            raise InputError(f"{place.name}: was an upload, which is gone: upload it again")
        if isinstance(content, Plan):
            return Subject(place.name, content)
        return uploaded_subject(place.name, content)

    def _show(self, request: Request, subject: Subject) -> None:
        work = self.works.setdefault(request.place, Work())
        work.view, work.upload = request.view or work.view, request.upload or work.upload
        work.cursor = Cursor(request.moment or work.cursor.moment, speed=work.cursor.speed)
        if subject.plan is not None and subject is not self.subject:
            source = subject.plan.source
            work.changes = work.changes.applied_to(source) if work.changes else Changes(source)
            self.trial = None
        if request.place != self.place:
            self.earlier = self.place
        self.place, self.subject, self._stamp = request.place, subject, subject.stamp
        self.openings += 1


def _stamp_of(place: Place) -> Stamp | None:
    return None if place.uploaded or place.row is not None else stamp(place.name)


def this_tab() -> Tab:
    tab: Tab = st.session_state["tab"]
    return tab


def own(key: str) -> str:
    """A control's key, which is new at each opening: a browser remembers values by key."""
    return f"{this_tab().openings}: {key}"
