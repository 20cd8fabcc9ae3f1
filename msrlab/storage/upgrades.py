"""Reading a saved scenario as it ran, where the release that saved it left something unsaid."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from msrlab.scenario.study import dotted


def as_it_ran(data: dict[str, Any], folder: Path, manifest: dict[str, Any]) -> None:
    # A damaged scenario is left as it is, for the usual checks to name its fault.
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        summary = json.loads((folder / "summary.json").read_bytes())
        for agent in data.get("agents", []) if manifest["program_version"] == "0.1.0" else ():
            if "log" in agent:  # It never asked whose price a log gives.
                agent["log"] |= {"read_as": "0.1.0", "side": False}
            if "forecasts" in agent:
                agent["forecasts"] |= {"read_as": "0.1.0"}
        if manifest["msrlab"] == "study" and manifest["program_version"] == "0.1.0":
            _restore_order(data["study"], summary)


def _restore_order(study: dict[str, Any], summary: dict[str, Any]) -> None:
    """0.1.0 wrote keys that hold tables after the others. Its summary has the true order."""
    settings = {cell["variant"]: cell["settings"] for cell in summary["cells"]}
    for name, variant in study.get("variants", {}).items():
        study["variants"][name] = _in_order(variant, settings[name])
    orders = {"vary": summary["cells"][0]["settings"], "uncertain": summary["uncertain"]}
    for role, order in (orders | {"attack": summary["search"]}).items():
        if role in study:
            study[role] = _in_order(study[role], order)
    for key, values in study.get("vary", {}).items():
        shown = [cell["settings"][key] for cell in summary["cells"]]
        values[:] = [_as_shown(value, shown) for value in values]


def _in_order(table: dict[str, Any], order: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = dotted(table)
    ordered = {key: _as_shown(flat[key], [order[key]]) for key in order if key in flat}
    return ordered | {key: value for key, value in flat.items() if key not in ordered}


def _as_shown(value: Any, shown: list[Any]) -> Any:
    """A table's own order goes into its cell's label."""
    if isinstance(value, dict | list) and value in shown:
        return shown[shown.index(value)]
    return value
