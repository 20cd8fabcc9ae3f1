"""The charts of a study's page, and the points behind them."""

from typing import Any, NamedTuple

from msrlab.report.palette import GREY, PALETTE
from msrlab.report.study_numbers import Summary, axis_title, column, mean, scale
from msrlab.report.svg import LETTER, Axis, Drawing

BLUE = PALETTE[0]
WIDTH, HEIGHT, ROW, LONGEST_LABEL = 900, 400, 24, 32
FRONTIER_CAPTION = (
    "Filled cells are on the frontier. Each hollow one is dominated: another cell's means are "
    "as good on both counts. Bars are 95% intervals."
)
RESPONSE_CAPTION = "Each cell's mean objective less the baseline's, along the uncertain range."


class Span(NamedTuple):
    low: float
    mean: float
    high: float


def span(cell: dict[str, Any], name: str, part: str = "metrics") -> Span | None:
    """A mean and its interval in the unit shown; None unless it is finite."""
    if (middle := mean({"metrics": cell[part]}, name)) is None:
        return None
    ends = (cell[part][name][end] for end in ("low", "mean", "high"))
    return Span(*(scale(name) * (middle if end is None else end) for end in ends))


def frontier_points(summary: Summary) -> list[tuple[dict[str, Any], Span, Span]]:
    across, upward = summary["frontier"]
    found = ((cell, span(cell, across), span(cell, upward)) for cell in summary["cells"])
    return sorted(((c, x, y) for c, x, y in found if x and y), key=lambda point: point[1].mean)


def response_lines(summary: Summary, key: str) -> dict[str, list[float]]:
    """The objective less the baseline's, for the few cells that come nearest to leading."""
    curves = summary["uncertain"][key]["curve"]["objective"]
    best = [max(column) for column in zip(*curves, strict=True)]
    lags = [min(b - v for b, v in zip(best, curve, strict=True)) for curve in curves]
    shown = sorted(sorted(range(len(curves)), key=lags.__getitem__)[: len(PALETTE)])
    base, cells = curves[summary["baseline"]], summary["cells"]
    return {cells[i]["label"]: [v - b for v, b in zip(curves[i], base, strict=True)] for i in shown}


def frontier(summary: Summary) -> str:
    points, (across, upward) = frontier_points(summary), summary["frontier"]
    x = Axis((end for _, each, _ in points for end in each), 70, WIDTH - 20)
    y = Axis((end for _, _, each in points for end in each), HEIGHT - 44, 26)
    drawing = _framed(x, y, axis_title(across), axis_title(upward))
    edge = [(x(a.mean), y(b.mean)) for cell, a, b in points if not cell["dominated_by"]]
    drawing.line(edge, BLUE, 1.5, 0.35)
    for cell, a, b in points:
        colour = GREY if cell["dominated_by"] else BLUE
        drawing.line([(x(a.low), y(b.mean)), (x(a.high), y(b.mean))], colour)
        drawing.line([(x(a.mean), y(b.low)), (x(a.mean), y(b.high))], colour)
        drawing.dot((x(a.mean), y(b.mean)), colour, cell["label"], filled=colour == BLUE)
    for cell, a, b in sorted(points, key=lambda point: bool(point[0]["dominated_by"])):
        drawing.label((x(a.mean), y(b.mean)), _short(cell["label"]))
    return drawing.svg()


def response(summary: Summary, key: str) -> str:
    values, lines = summary["uncertain"][key]["curve"]["values"], response_lines(summary, key)
    x = Axis(values, 70, WIDTH - 30 - LETTER * max(len(_short(label)) for label in lines))
    y = Axis((value for line in lines.values() for value in line), HEIGHT - 44, 26)
    base = summary["cells"][summary["baseline"]]["label"]
    drawing = _framed(x, y, key, f"Objective, less that of {_short(base)}")
    below = -ROW * 1.0
    for (label, line), colour in sorted(
        zip(lines.items(), PALETTE, strict=False), key=lambda e: -e[0][1][-1]
    ):
        drawing.line([(x(a), y(b)) for a, b in zip(values, line, strict=True)], colour, 2.5)
        below = max(y(line[-1]), below + 15)
        drawing.text((x(values[-1]) + 8, below), _short(label), colour=colour)
    for flip in summary["uncertain"][key]["flips"]:
        drawing.line([(x(flip["at"]), y.start), (x(flip["at"]), y.end)], "currentColor", 1, 0.6)
    return drawing.svg()


def intervals(summary: Summary, name: str) -> str:
    cells = summary["cells"]
    left = 10 + LETTER * max(len(_short(cell["label"])) for cell in cells)
    spans, bottom = [span(cell, name) for cell in cells], ROW * len(cells)
    x = Axis((end for each in spans for end in each or ()), left, 440)
    drawing = Drawing(460, bottom + 44, axis_title(name))
    drawing.across(x, 0, bottom, axis_title(name))
    for row, (cell, each) in enumerate(zip(cells, spans, strict=True)):
        y = ROW * (row + 0.5)
        drawing.text((left - 8, y), _short(cell["label"]), "end")
        if each:
            drawing.line([(x(each.low), y), (x(each.high), y)], BLUE, 2)
            drawing.dot((x(each.mean), y), BLUE, column(name, [cell["metrics"][name]])[0])
    return drawing.svg()


def _framed(x: Axis, y: Axis, across: str, upward: str) -> Drawing:
    drawing = Drawing(WIDTH, HEIGHT, f"{upward} against {across}")
    drawing.across(x, y.end, y.start, across)
    drawing.upward(y, x.start, x.end, upward)
    return drawing


def _short(label: str) -> str:
    """Cut in the middle, since labels often differ only at the end."""
    half = LONGEST_LABEL // 2
    return label if len(label) <= LONGEST_LABEL else f"{label[: half - 1]}…{label[-half:]}"
