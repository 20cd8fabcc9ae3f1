"""What a study found, as tables and sentences for the terminal, the page and the dashboard."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from msrlab.report.text import amount, counted, listed, points
from msrlab.scenario.overrides import as_text
from msrlab.studies.catalogue import ERROR_PARTS, describe

Summary: TypeAlias = dict[str, Any]

UNITS = {"price": "points", "share": "%", "chance": "%"}
FAILURES_SHOWN = 10
NEGLIGIBLE = 5e-4  # A part of the error that rounds to 0.0 points.


class Section(NamedTuple):
    title: str
    head: list[str]
    rows: list[list[str]]  # Each starts with a cell's label.
    notes: list[str]
    words: tuple[int, ...] = (0,)  # The columns that hold text.


def scale(name: str) -> float:
    return 100.0 if describe(name).unit in UNITS else 1.0


def titled(name: str) -> str:
    metric = describe(name)
    return f"{metric.label} ({UNITS[metric.unit]})" if metric.unit in UNITS else metric.label


def column(name: str, found: Sequence[dict[str, Any]], *, signed: bool = False) -> list[str]:
    """Means with their intervals, all to the same number of places."""
    unit, factor = describe(name).unit, scale(name)
    largest = max((abs(e["mean"]) for e in found if isinstance(e["mean"], float)), default=0.0)
    if unit == "amount":
        digits = 1 if largest < 1e-9 else min(max(3 - math.floor(math.log10(largest)), 0), 8)
    else:
        digits = 4 if unit == "score" else 1

    def written(each: dict[str, Any]) -> str:
        if not isinstance(each["mean"], float):
            return amount(each["mean"])
        shown = round(factor * each["mean"], digits) + 0.0
        text = f"{shown:{'+' if signed and shown else ''},.{digits}f}"
        if each["low"] is None:
            return text
        if unit == "chance" and not signed:
            return f"{text} ({100 * each['low']:.0f}–{100 * each['high']:.0f})"
        return f"{text} ±{factor * (each['high'] - each['low']) / 2:,.{digits}f}"

    return [written(each) for each in found]


def _rows(cells: Sequence[dict[str, Any]], *columns: Sequence[str]) -> list[list[str]]:
    return [[cell["label"], *texts] for cell, *texts in zip(cells, *columns, strict=True)]


def overview(summary: Summary) -> str:
    cells, runs = counted(len(summary["cells"]), "cell"), counted(summary["replications"], "run")
    if panel := summary["panel"]:
        lost = panel["without_result"]
        return f"{cells} of {runs}, one for each question. ± gives a 95% interval over them." + (
            f" Left out (no result): {counted(lost, 'question')}." if lost else ""
        )
    guesses = " and the uncertain values" if summary["uncertain"] else ""
    return f"{cells} of {runs}, all on the same seeds. ± gives a 95% interval over seeds{guesses}."


def results(summary: Summary, names: Sequence[str]) -> Section:
    cells = summary["cells"]
    rows = _rows(cells, *(column(n, [cell["metrics"][n] for cell in cells]) for n in names))
    partial = [
        f"{describe(name).label} is defined in only {cell['metrics'][name]['runs']:,} runs of "
        f"{cell['label']}."
        for cell in summary["cells"]
        for name in names
        if 0 < cell["metrics"][name]["runs"] < cell["replications"]
    ]
    absent = [f"No run defines {name}, which the study asks for." for name in summary["undefined"]]
    large = [_large(summary)] if "large_distortion" in names else []
    return Section("Results", ["Cell", *map(titled, names)], rows, [*large, *partial, *absent])


def differences(summary: Summary, names: Sequence[str]) -> Section:
    cells, base = summary["cells"], summary["baseline"]
    others = cells[:base] + cells[base + 1 :]
    changes = (column(n, [cell["differences"][n] for cell in others], signed=True) for n in names)
    rows = _rows(others, *changes)
    title = f"Change from {cells[base]['label']}, paired by seed"
    return Section(title, ["Cell", *map(titled, names)], rows, [])


def against_pools(summary: Summary) -> Section:
    pairs = [
        (f"{cell['label']}: {pool}", pool, cell["metrics"])
        for cell in summary["cells"]
        for pool in ("linear", "geometric")
        if f"{pool}_pool_log" in cell["metrics"]
    ]

    def of(name: str, *, gap: bool) -> list[str]:
        found = [metrics[name.format(pool)] for _, pool, metrics in pairs]
        return column(
            "log_score", [each if gap else each | {"low": None} for each in found], signed=gap
        )

    own = (of(name, gap=False) for name in ("{}_pool_log", "{}_pool_brier"))
    gaps = (of(name, gap=True) for name in ("log_less_{}", "brier_less_{}"))
    rows = _rows([{"label": label} for label, *_ in pairs], *own, *gaps)
    head = ["Cell and pool", "Its log score", "Its Brier score", "Log gap", "Brier gap"]
    notes = [
        "A gap is the fixing's score less the pool's, so below 0 the market did better.",
        "Intervals take the questions as independent. Related ones make them too narrow.",
    ]
    return Section("The fixing beside the pools", head, rows, notes)


def attacks(summary: Summary) -> Section:
    if not (search := summary["search"]):
        return Section("", [], [], [])
    prefix, rows, notes = f"agents.{search['agent']}.", [], []
    keys = list(summary["cells"][0]["attack"])
    for cell in summary["cells"]:
        values = [_setting(cell["attack"][k]) + "*" * (k in cell["search"]["flat"]) for k in keys]
        rows.append([cell["label"], *values, f"{cell['search']['stays_out']:.0%}"])
    if any(cell["search"]["flat"] for cell in summary["cells"]):
        notes.append("* Nearby values gain the same, as when a limit stops it first.")
    for key in keys:
        for end in ("low", "high"):
            at = [c["label"] for c in summary["cells"] if c["search"]["on_bound"].get(key) == end]
            if at:
                notes.append(
                    f"The best attack sits on the {end} bound of {key.removeprefix(prefix)} "
                    f"({search[key][end]:g}) in: {'; '.join(at)}. "
                    "Widen the range if the attacker could go further."
                )
    if summary["uncertain"]:
        notes.append("It adapts to each draw. These settings are for the middle of the ranges.")
    head = ["Cell", *(key.removeprefix(prefix) for key in keys), "Stays out"]
    return Section(f"The best attack found for {search['agent']}", head, rows, notes)


def error_split(summary: Summary) -> Section:
    cells = summary["cells"]
    parts = [
        name
        for name in ERROR_PARTS
        if any(abs(float(mean(cell, name) or 0)) >= NEGLIGIBLE for cell in cells)
    ]
    names = [*parts, "error"] if "error" in cells[0]["metrics"] else parts
    head = [describe(name).label.removeprefix("Error from ").capitalize() for name in names]
    rows = _rows(cells, *([_points(mean(cell, name)) for cell in cells] for name in names))
    title = "Where the fixing's mean error comes from (points)"
    return Section(title, ["Cell", *head], rows if parts else [], [])


def choice(summary: Summary) -> Section:
    cells, head, columns, notes = summary["cells"], ["Cell"], [], []
    if "objective" in cells[0]["metrics"]:
        head += ["Objective", "Wins (%)"]
        columns.append(column("objective", [cell["metrics"]["objective"] for cell in cells]))
        columns.append(column("large_distortion", [cell["wins"] for cell in cells]))
        notes.append(f"The objective is {formula(summary)}. The highest wins a replication.")
    if summary["frontier"]:
        head.append("Dominated by")
        rivals = ([cells[index]["label"] for index in cell["dominated_by"]] for cell in cells)
        columns.append([listed(labels, most=1) or "none" for labels in rivals])
        both = " and ".join(describe(name).label.lower() for name in summary["frontier"])
        notes.append(f"The frontier is that of {both}.")
    rows = _rows(cells, *columns) if columns and len(cells) > 1 else []
    words = (0, len(head) - 1) if summary["frontier"] else (0,)
    return Section("The choice", head, rows, [*notes, *flips(summary)], words)


def flips(summary: Summary) -> Iterator[str]:
    labels = [cell["label"] for cell in summary["cells"]]
    for key, found in summary["uncertain"].items() if summary["objective"] else ():
        if found["best"] is None:
            yield f"There are too few replications to say how the choice depends on {key}."
        elif not found["flips"]:
            yield f"At no value of {key} is a cell clearly better than {labels[found['best']]}."
        for flip in found["flips"]:
            yield (
                f"As {key} passes {_setting(flip['at'])} ({_setting(flip['low'])} to "
                f"{_setting(flip['high'])}), the choice flips from {labels[flip['from']]} to "
                f"{labels[flip['to']]}."
            )


def sections(summary: Summary) -> list[Section]:
    shown = summary["shown"]
    found = (
        results(summary, shown),
        differences(summary, shown),
        against_pools(summary),
        attacks(summary),
        error_split(summary),
        choice(summary),
    )
    return [section for section in found if section.rows]


def assumptions(summary: Summary) -> Iterator[str]:
    first, count = summary["first_seed"], summary["replications"]
    yield f"Every cell ran on the seeds {first} to {first + count - 1}, so differences are paired."
    yield "Intervals cover chance within the model. They do not cover a wrong model."
    yield "Gains are certainty equivalents under each trader's own belief, added with equal weight."
    yield "Scores, errors and the maker's loss are expected under the truth, given all signals."
    for key, found in summary["uncertain"].items():
        yield f"{key} is drawn anew for each replication: {_law(found['law'])}."
    if not summary["uncertain"]:
        yield "Every number in the scenario is taken as known. [study.uncertain] would relax that."
    if search := summary["search"]:
        ranges = [f"{key} {_span(search[key])}" for key in summary["cells"][0]["attack"]]
        yield (
            f"In each cell {search['agent']} may stay out, or "
            f"choose {', '.join(ranges) or 'to attack'}. "
            f"Attacks were tried on {counted(search['replications'], 'other seed')}. "
            "An attack of another form may gain more."
        )
    elif "distortion" in summary["cells"][0]["metrics"]:
        yield "The attacker does not adapt to the rules. [study.attack] would let it."
    if "distortion" in summary["cells"][0]["metrics"]:
        yield _large(summary)


def failure_notes(summary: Summary) -> list[str]:
    cells, notes = summary["cells"], []
    if failed := sum(cell["failed"] for cell in cells):
        notes.append(f"{counted(failed, 'run')} failed, and the means leave them out:")
        notes += [
            f"  {cells[each['cell']]['label']}, seed {each['seed']}: {each['message']}"
            for each in summary["failures"][:FAILURES_SHOWN]
        ]
        if failed > FAILURES_SHOWN:
            notes.append("  The `failure` column of the table of runs has the rest.")
    for cell in cells:
        for each in cell.get("search", {}).get("failures", [])[:1]:
            notes.append(
                f"Runs failed in the search of {cell['label']}, first on seed {each['seed']} with "
                f"{as_text(each['settings'])}: {each['message']}"
            )
    return notes


def formula(summary: Summary) -> str:
    terms = (
        f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 else f'{abs(weight):g} × '}{name}"
        for name, weight in summary["objective"].items()
    )
    text = " ".join(terms)
    return text[0].replace("+", "") + text[2:]


def mean(cell: dict[str, Any], name: str) -> float | None:
    """None unless it is a finite number."""
    value = cell["metrics"].get(name, {}).get("mean")
    return value if isinstance(value, float | int) and math.isfinite(value) else None


def _large(summary: Summary) -> str:
    return f"A large distortion is one above {100 * summary['distortion_above']:g} points."


def _points(change: float | None) -> str:
    return "n/a" if change is None else points(change)


def _setting(value: Any) -> str:
    if isinstance(value, list):
        value = value[0]
    return "–" if value is None else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _span(ends: dict[str, float]) -> str:
    return f"from {ends['low']:g} to {ends['high']:g}"


def _law(law: dict[str, float]) -> str:
    if "low" in law:
        return f"uniform {_span(law)}"
    return f"lognormal with median {law['median']:g} and sigma {law['sigma']:g}"
