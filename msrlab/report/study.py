"""The report on a study, in the terminal."""

from collections.abc import Iterator

from rich.console import RenderableType

from msrlab.report.study_numbers import Summary
from msrlab.report.study_sections import Section, sections
from msrlab.report.study_words import overview
from msrlab.report.text import add_row, heading, note, table, title_and_description

WIDTH = 80
NARROWEST_COLUMN = 5  # Headings fold to this.


def render(summary: Summary) -> Iterator[RenderableType]:
    yield from title_and_description(summary["title"], summary["description"])
    yield note(f"\n{overview(summary)}")
    for section in sections(summary):
        yield from render_section(section)


def render_section(section: Section) -> Iterator[RenderableType]:
    yield heading(section.title)
    for part, columns in enumerate(_side_by_side(section)):
        if part:
            yield note("")
        words = tuple(place for place, at in enumerate(columns) if at in section.words)
        grid = table(*(section.head[at] for at in columns), words=words)
        for place, at in enumerate(columns):
            if at not in section.words[1:]:
                grid.columns[place].max_width = _width(section, at)
        for row in section.rows:
            add_row(grid, *(row[at] for at in columns))
        yield grid
    if section.notes:
        yield note("\n" + "\n".join(section.notes))


def _side_by_side(section: Section) -> list[list[int]]:
    """The columns, in as many tables as the width needs. Each starts with the labels."""
    tables = [[0]]
    for column in range(1, len(section.head)):
        needed = sum(_width(section, at) + 2 for at in (*tables[-1], column)) - 2
        if needed > WIDTH and len(tables[-1]) > 1 and column not in section.words:
            tables.append([0])
        tables[-1].append(column)
    return tables


def _width(section: Section, column: int) -> int:
    texts = [*section.head[column].split(), *(row[column] for row in section.rows)]
    return min(max(NARROWEST_COLUMN, *map(len, texts)), WIDTH // 2)
