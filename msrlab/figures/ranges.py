"""A range for any axis whose values are all the same.

Left alone, Vega gives such an axis one tick that reads 0.000000, or magnifies rounding errors.
"""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

Spec: TypeAlias = dict[str, Any]

POINT = 0.01
DUST = 1e-9  # Less than this is a rounding error.
FINEST = 1e-5  # The narrowest range that is worth an axis, as a share of its values.


def flat(values: Sequence[float]) -> bool:
    """Whether an axis that just held them would show nothing, or only rounding errors."""
    low, high = min(values, default=0.0), max(values, default=0.0)
    return high - low <= max(DUST, FINEST * abs(high))


def widened(values: Sequence[float], unit: float = 1.0) -> tuple[float, float]:
    """Their range. If it is flat, a tenth to each side, or from 0 to `unit` if all are 0."""
    low, high = min(values, default=0.0), max(values, default=0.0)
    if not flat(values):
        return low, high
    size = abs(high)
    return (low - size / 10, high + size / 10) if size > DUST else (0.0, unit)


def with_ranges(spec: Spec) -> Spec:
    """`spec` itself unless an axis is flat, since a browser builds a changed spec afresh."""
    for side in "xy":
        drawn = [(coded, data) for coded, data in encodings(spec) if _follows_data(coded, side)]
        columns = {
            (data, coded[end]["field"])
            for coded, data in drawn
            for end in (side, f"{side}2")
            if end in coded
        }
        ends = [end for data, field in columns for end in _ends(spec["datasets"][data][field])]
        if drawn and flat(ends):
            spec = _with_domain(spec, side, _domain(drawn[0][0][side], ends))
    return spec


def encodings(spec: Spec, data: str = "") -> Iterator[tuple[Spec, str]]:
    """Each layer's encoding, and the name of its data."""
    data = spec.get("data", {}).get("name", data)
    yield spec.get("encoding", {}), data
    for layer in spec.get("layer", []):
        yield from encodings(layer, data)


def _follows_data(encoding: Spec, side: str) -> bool:
    channel = encoding.get(side, {})
    if channel.get("type") != "quantitative" or channel.get("stack") == "normalize":
        return False
    scale = channel.get("scale", {})
    return scale is not None and "domain" not in scale


def _ends(column: Any) -> list[float]:
    values = np.asarray(column, float)
    values = values[np.isfinite(values)]
    return [float(values.min()), float(values.max())] if len(values) else []


def _domain(channel: Spec, ends: list[float]) -> list[float]:
    if channel.get("scale", {}).get("zero", "bin" not in channel):
        ends = [*ends, 0.0]
    if channel.get("axis", {}).get("format", "").endswith("p"):  # Probabilities, in percent.
        low, high = widened(ends, POINT)
        return [low, min(high, 1.0)]
    return list(widened(ends))


def _with_domain(spec: Spec, side: str, domain: list[float]) -> Spec:
    if _follows_data(encoding := spec.get("encoding", {}), side):
        scale = {"nice": True} | encoding[side].get("scale", {}) | {"domain": domain}
        spec = spec | {"encoding": encoding | {side: encoding[side] | {"scale": scale}}}
    if "layer" in spec:
        spec = spec | {"layer": [_with_domain(layer, side, domain) for layer in spec["layer"]]}
    return spec
