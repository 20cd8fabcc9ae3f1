"""What histories and figures read from a run. `Run` lies above them, since it offers figures."""

from typing import Any, Protocol

from msrlab.exchange.tape import Tape
from msrlab.exchange.tape.quotes import QuotePath
from msrlab.scenario.plan import Plan
from msrlab.simulation.replay import Replay
from msrlab.simulation.world import World


class Recording(Protocol):
    plan: Plan
    tape: Tape
    time: float
    whole: bool  # Whether it ran to its end.

    @property
    def world(self) -> World: ...

    @property
    def paths(self) -> list[QuotePath]: ...

    @property
    def summary(self) -> dict[str, Any]: ...

    @property
    def series(self) -> dict[str, Any] | None: ...

    @property
    def without_attackers(self) -> "Recording | None": ...

    def replay(self) -> Replay: ...
