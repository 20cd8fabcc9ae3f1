"""The report on a study as one HTML file."""

from collections.abc import Iterator

from msrlab.figures import studies as charts
from msrlab.figures.figure import Figure
from msrlab.figures.files import inline
from msrlab.report import study_words as words
from msrlab.report.html import document, each, section_html, table_html, tag
from msrlab.report.study_numbers import Summary, meaning
from msrlab.report.study_sections import (
    adapted,
    against_pools,
    attacker_only,
    attacks,
    choice,
    differences,
    error_split,
    results,
)
from msrlab.scenario.metrics import describe

WIDE, NARROW = 800, 260  # The widths of plots.
MOST_CHARTED = 40  # Cells. Past this a chart with a row for each is no use.


def page(summary: Summary, scenario: str) -> str:
    return document(summary["title"] or "A study", _body(summary), scenario)


def _body(summary: Summary) -> Iterator[str]:
    yield tag("p", summary["description"])
    yield tag("p", words.overview(summary))
    if failures := words.failure_notes(summary):
        yield f'<div class="failures">{each("p", failures)}</div>'
    if summary["frontier"] and len(summary["cells"]) > 1:
        yield _figure(charts.frontier(summary))
    yield from section_html(choice(summary))
    for key, found in summary["uncertain"].items():
        if found["curve"] and len(summary["cells"]) > 1:
            yield _figure(charts.response(summary, key))
    yield from section_html(results(summary, summary["shown"]))
    if len(summary["cells"]) <= MOST_CHARTED:
        drawn = (inline(charts.intervals(summary, name), NARROW) for name in summary["shown"])
        yield f'<div class="charts">{"".join(drawn)}</div>'
    yield from section_html(differences(summary, summary["shown"]))
    yield from section_html(against_pools(summary))
    yield from section_html(attacks(summary))
    yield from section_html(adapted(summary))
    yield from section_html(attacker_only(summary))
    yield from section_html(error_split(summary))
    yield tag("h2", "Assumptions")
    yield f"<ul>{each('li', words.assumptions(summary))}</ul>"
    yield tag("h2", "Every metric")
    for name in summary["cells"][0]["metrics"]:
        about = tag("summary", f"{describe(name).label} ({name}): {meaning(summary, name)}")
        yield f"<details>{about}{table_html(results(summary, [name]))}</details>"


def _figure(figure: Figure) -> str:
    return f"<figure>{inline(figure, WIDE)}</figure>"
