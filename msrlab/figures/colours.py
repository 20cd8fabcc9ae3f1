"""Which colour each outcome and name has, on a light page and on a dark one."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import altair as alt

from msrlab.analysis.thinning import largest
from msrlab.figures.labels import shortened
from msrlab.figures.legends import LONGEST_ENTRY, entries
from msrlab.report.palette import PALETTE

INK = "currentColor"  # The page's text colour, in either theme.


def colours_for(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, cycle(PALETTE)))


def outcome_colours(summary: Mapping[str, Any]) -> dict[str, str]:
    """The colour of every outcome and band. Where colours must repeat, the likeliest differ."""
    colours: dict[str, str] = {}
    events = [(summary["outcomes"], summary["economy"]["linear_pool"])]
    events += [(market["bands"], market["quote"]) for market in summary["markets"].values()]
    events += [(q["outcomes"], q["linear_pool"]) for q in summary.get("questions", {}).values()]
    for names, chances in events:
        if len(names) > len(PALETTE):
            if chances is None:
                continue
            names = [names[k] for k in largest(chances)]
        colours = colours_for(names) | colours
    return colours_for(summary["outcomes"]) | colours


def told_apart(colours: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    """The colours of a few `names`. One whose colour is taken borrows one that is free."""
    wanted = [colours[name] for name in names]
    free = (colour for colour in PALETTE if colour not in wanted)
    return {
        name: next(free) if wanted[place] in wanted[:place] else wanted[place]
        for place, name in enumerate(names)
    }


def colour_by(
    field: str,
    title: str,
    colours: Mapping[str, str],
    shown: Sequence[str] | None = None,
    **legend: Any,
) -> alt.Color:
    """The encoding, with a legend of the names `shown`: all by default."""
    names = list(colours if shown is None else shown)
    scale = alt.Scale(domain=names, range=[colours[name] for name in names])
    if (labels := shortened(names, LONGEST_ENTRY)) != names:
        legend["labelExpr"] = entries(labels)
    return alt.Color(f"{field}:N", title=title, scale=scale, legend=alt.Legend(**legend))
