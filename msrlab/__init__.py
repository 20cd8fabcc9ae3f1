"""A market-scoring-rule exchange simulator. The names exported here are the public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from msrlab.version import __version__ as __version__

if TYPE_CHECKING:
    from msrlab.agents.regulator import Change as Change
    from msrlab.agents.regulator import Halt as Halt
    from msrlab.agents.regulator import Rule as Rule
    from msrlab.agents.regulator import RuleView as RuleView
    from msrlab.agents.view import Cancel as Cancel
    from msrlab.agents.view import LimitOrder as LimitOrder
    from msrlab.agents.view import Order as Order
    from msrlab.agents.view import Strategy as Strategy
    from msrlab.agents.view import View as View
    from msrlab.contracts.reading import read_contract as read_contract
    from msrlab.exchange.errors import InputError as InputError
    from msrlab.fitting.result import Fit as Fit
    from msrlab.fitting.result import fit as fit
    from msrlab.loading import load as load
    from msrlab.records.sceptics import Sceptics as Sceptics
    from msrlab.records.sceptics import sceptics as sceptics
    from msrlab.records.scores import Scores as Scores
    from msrlab.records.scores import score as score
    from msrlab.runs import Run as Run
    from msrlab.runs import run as run
    from msrlab.runs.live import LiveRun as LiveRun
    from msrlab.runs.live import environment as environment
    from msrlab.runs.live import start as start
    from msrlab.scenario.own_metrics import metric as metric
    from msrlab.scenario.plugins import load_plugin as load_plugin
    from msrlab.scenario.plugins import register as register
    from msrlab.studies.result import Study as Study
    from msrlab.studies.result import study as study

# Each is imported on first use, so that `msrlab --help` does not wait for numba.
_HOMES = {
    "Cancel": "agents.view",
    "Change": "agents.regulator",
    "Fit": "fitting.result",
    "Halt": "agents.regulator",
    "InputError": "exchange.errors",
    "LimitOrder": "agents.view",
    "LiveRun": "runs.live",
    "Order": "agents.view",
    "Rule": "agents.regulator",
    "RuleView": "agents.regulator",
    "Run": "runs",
    "Sceptics": "records.sceptics",
    "Scores": "records.scores",
    "Strategy": "agents.view",
    "Study": "studies.result",
    "View": "agents.view",
    "environment": "runs.live",
    "fit": "fitting.result",
    "load": "loading",
    "load_plugin": "scenario.plugins",
    "metric": "scenario.own_metrics",
    "read_contract": "contracts.reading",
    "register": "scenario.plugins",
    "run": "runs",
    "sceptics": "records.sceptics",
    "score": "records.scores",
    "start": "runs.live",
    "study": "studies.result",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'msrlab' has no attribute {name!r}")
        return getattr(import_module(f"msrlab.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
