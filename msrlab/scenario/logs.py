"""What a replayed log and the rest of its scenario take from each other."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from msrlab.exchange.venues.seam import Listing
from msrlab.scenario.agents import Agent, Replayed, model_of
from msrlab.scenario.data_files import Log
from msrlab.scenario.problems import at_key
from msrlab.scenario.source import Source

# A run this long has room for 20240331 or a Unix time as a plain number.
LONG_RUN = 1e7


def with_duration(source: Source) -> dict[str, Any]:
    """The scenario's tables. If they give no duration, a replay lasts until its last trade."""
    entries = source.data.get("agents")
    if "duration" in source.data or not isinstance(entries, list):
        return source.data
    replays = [e for e in entries if isinstance(e, dict) and model_of(e) is Replayed]
    ends = [_last_trade(entry, source) for entry in replays]
    return source.data | {"duration": max(ends) or 1.0} if ends else source.data


def _last_trade(entry: dict[str, Any], source: Source) -> float:
    from msrlab.tables.trade_log import read_trade_log

    try:
        log = Log.model_validate(entry.get("log"))
    except ValidationError:  # The check of the whole scenario names the fault.
        return 0.0
    keys = log.model_dump(exclude={"file"}, exclude_none=True)
    with at_key(f"agents.{entry.get('name')}.log"):
        return float(
            read_trade_log(source.read(log.file), log.file, only_times=True, **keys).time[-1]
        )


def with_log_defaults(spec: Agent, listings: Sequence[Listing], source: Source) -> Agent:
    if (log := spec.trade_log) is None:
        return spec
    traded = (each for each in listings if spec.markets is None or each.name in spec.markets)
    defaults = {
        "sides": next((list(listing.bands) for listing in traded), []),
        "dates": source.data.get("duration", 0) < LONG_RUN,
    }
    unset = {key: value for key, value in defaults.items() if getattr(log, key) is None}
    return spec.model_copy(update={"log": log.model_copy(update=unset)})
