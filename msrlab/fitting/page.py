"""The report on a fit as one HTML file."""

from collections.abc import Iterator
from typing import Any

from msrlab.figures import fit as charts
from msrlab.figures.files import inline
from msrlab.report import fit as words
from msrlab.report.html import document, each, section_html, tag

HALF, WIDE = 360, 700  # The widths of plots.


def page(summary: dict[str, Any], scenario: str) -> str:
    return document(summary["title"], _body(summary), scenario)


def _body(summary: dict[str, Any]) -> Iterator[str]:
    yield tag("p", words.overview(summary))
    first, *others = words.verdict(summary)
    yield f"<p>{tag('strong', first)}</p>{each('p', others)}"
    drawn = (inline(charts.paths(summary, kind), HALF) for kind in summary["paths"])
    yield f'<div class="charts">{"".join(drawn)}</div>'
    yield from section_html(words.facts(summary))
    if figure := charts.held_out(summary):
        yield f"<figure>{inline(figure, WIDE)}</figure>"
    yield from section_html(words.parameters(summary))
    yield tag("h2", words.LIMITS_TITLE)
    yield f"<ul>{each('li', words.LIMITS)}</ul>"
