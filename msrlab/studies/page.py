"""The report on a study as one HTML file, with no scripts and nothing to fetch."""

from collections.abc import Iterable, Iterator
from importlib.resources import files

from msrlab.figures import studies as charts
from msrlab.figures.figure import Figure
from msrlab.figures.files import inline
from msrlab.report import study_words as words
from msrlab.report.study_numbers import Summary, meaning
from msrlab.report.study_sections import (
    Section,
    adapted,
    against_pools,
    attacker_only,
    attacks,
    choice,
    differences,
    error_split,
    results,
)
from msrlab.report.text import as_html
from msrlab.scenario.metrics import describe
from msrlab.version import __version__

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
WIDE, NARROW = 800, 260  # The widths of plots.
MOST_CHARTED = 40  # Cells. Past this a chart with a row for each is no use.


def page(summary: Summary, scenario: str) -> str:
    title = summary["title"] or "A study"
    style = (files("msrlab.report") / "study.css").read_text("utf-8")
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
            _tag("title", title),
            f"<style>\n{style}</style>\n<main>",
            _tag("h1", title),
            *_body(summary),
            _tag("h2", "The scenario"),
            f"<details><summary>scenario.toml</summary>{_tag('pre', scenario)}</details>",
            _tag("footer", f"Made by msrlab {__version__}."),
            "</main>\n</html>\n",
        ]
    )


def _body(summary: Summary) -> Iterator[str]:
    yield _tag("p", summary["description"])
    yield _tag("p", words.overview(summary))
    if failures := words.failure_notes(summary):
        yield f'<div class="failures">{_each("p", failures)}</div>'
    if summary["frontier"] and len(summary["cells"]) > 1:
        yield _figure(charts.frontier(summary))
    yield from _section(choice(summary))
    for key, found in summary["uncertain"].items():
        if found["curve"] and len(summary["cells"]) > 1:
            yield _figure(charts.response(summary, key))
    yield from _section(results(summary, summary["shown"]))
    if len(summary["cells"]) <= MOST_CHARTED:
        drawn = (inline(charts.intervals(summary, name), NARROW) for name in summary["shown"])
        yield f'<div class="charts">{"".join(drawn)}</div>'
    yield from _section(differences(summary, summary["shown"]))
    yield from _section(against_pools(summary))
    yield from _section(attacks(summary))
    yield from _section(adapted(summary))
    yield from _section(attacker_only(summary))
    yield from _section(error_split(summary))
    yield _tag("h2", "Assumptions")
    yield f"<ul>{_each('li', words.assumptions(summary))}</ul>"
    yield _tag("h2", "Every metric")
    for name in summary["cells"][0]["metrics"]:
        about = _tag("summary", f"{describe(name).label} ({name}): {meaning(summary, name)}")
        yield f"<details>{about}{_table(results(summary, [name]))}</details>"


def _section(section: Section) -> Iterator[str]:
    if section.rows:
        yield from (_tag("h2", section.title), _table(section), _each("p", section.notes))


def _table(section: Section) -> str:
    def row(tag: str, texts: list[str]) -> str:
        sides = ("words" if at in section.words else "number" for at in range(len(texts)))
        cells = (_tag(tag, text, f' class="{s}"') for text, s in zip(texts, sides, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    rows = "\n".join([row("th", section.head), *(row("td", texts) for texts in section.rows)])
    return f'<div class="table"><table>{rows}</table></div>'


def _figure(figure: Figure) -> str:
    return f"<figure>{inline(figure, WIDE)}</figure>"


def _each(tag: str, texts: Iterable[str]) -> str:
    return "\n".join(_tag(tag, text) for text in texts)


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{as_html(text)}</{name}>"
