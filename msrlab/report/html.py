"""A report as one HTML file, with no scripts and nothing to fetch."""

from collections.abc import Iterable, Iterator
from importlib.resources import files

from msrlab.report.study_sections import Section
from msrlab.report.text import as_html
from msrlab.version import __version__

POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def document(title: str, body: Iterable[str], scenario: str) -> str:
    style = (files("msrlab.report") / "study.css").read_text("utf-8")
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
            tag("title", title),
            f"<style>\n{style}</style>\n<main>",
            tag("h1", title),
            *body,
            tag("h2", "The scenario"),
            f"<details><summary>scenario.toml</summary>{tag('pre', scenario)}</details>",
            tag("footer", f"Made by msrlab {__version__}."),
            "</main>\n</html>\n",
        ]
    )


def section_html(section: Section) -> Iterator[str]:
    if section.rows:
        yield from (tag("h2", section.title), table_html(section), each("p", section.notes))


def table_html(section: Section) -> str:
    def row(name: str, texts: list[str]) -> str:
        sides = ("words" if at in section.words else "number" for at in range(len(texts)))
        cells = (tag(name, text, f' class="{s}"') for text, s in zip(texts, sides, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    rows = "\n".join([row("th", section.head), *(row("td", texts) for texts in section.rows)])
    return f'<div class="table"><table>{rows}</table></div>'


def each(name: str, texts: Iterable[str]) -> str:
    return "\n".join(tag(name, text) for text in texts)


def tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{as_html(text)}</{name}>"
