"""What a study found, as tables and sentences for the terminal, the page and the dashboard."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from msrlab.report.text import amount, counted, listed, percent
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


def number(name: str, value: float | str | None, *, signed: bool = False) -> str:
    unit = describe(name).unit
    if not isinstance(value, float | int) or unit == "amount":
        return amount(value, signed=signed)
    digits = 4 if unit == "score" else 1
    shown = round(value * scale(name), digits) + 0.0
    return f"{shown:{'+' if signed and shown else ''}.{digits}f}"


def estimate(name: str, found: dict[str, Any], *, signed: bool = False) -> str:
    """A mean and its interval."""
    mean = number(name, found["mean"], signed=signed)
    if found["low"] is None:
        return mean
    if describe(name).unit == "chance" and not signed:
        return f"{mean} ({100 * found['low']:.0f}–{100 * found['high']:.0f})"
    margin = (found["high"] - found["low"]) / 2 * scale(name)
    digits = len(mean.partition(".")[2]) if mean != "0" else 2
    return f"{mean} ±{margin:,.{digits}f}"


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
    rows = [
        [cell["label"], *(estimate(name, cell["metrics"][name]) for name in names)]
        for cell in summary["cells"]
    ]
    partial = [
        f"{describe(name).label} is defined in only {cell['metrics'][name]['runs']:,} runs of "
        f"{cell['label']}."
        for cell in summary["cells"]
        for name in names
        if 0 < cell["metrics"][name]["runs"] < cell["replications"]
    ]
    return Section("Results", ["Cell", *map(titled, names)], rows, partial)


def differences(summary: Summary, names: Sequence[str]) -> Section:
    cells, base = summary["cells"], summary["baseline"]
    rows = [
        [cell["label"], *(estimate(name, cell["differences"][name], signed=True) for name in names)]
        for index, cell in enumerate(cells)
        if index != base
    ]
    title = f"Change from {cells[base]['label']}, paired by seed"
    return Section(title, ["Cell", *map(titled, names)], rows, [])


def against_pools(summary: Summary) -> Section:
    rows = [
        [
            f"{cell['label']}: {pool}",
            *(
                number(name, found[name]["mean"])
                for name in (f"{pool}_pool_log", f"{pool}_pool_brier")
            ),
            *(
                estimate(name, found[name], signed=True)
                for name in (f"log_less_{pool}", f"brier_less_{pool}")
            ),
        ]
        for cell in summary["cells"]
        for pool in ("linear", "geometric")
        if f"{pool}_pool_log" in (found := cell["metrics"])
    ]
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
        values = [_setting(cell["attack"][key]) for key in keys]
        rows.append([cell["label"], *values, f"{cell['search']['stays_out']:.0%}"])
    for key in keys:
        for end in ("low", "high"):
            at = [c["label"] for c in summary["cells"] if c["search"]["on_bound"].get(key) == end]
            if at:
                notes.append(
                    f"The best attack sits on the {end} bound of {key.removeprefix(prefix)} "
                    f"({search[key][end]:g}) in: {'; '.join(at)}. "
                    "A wider range may find one that gains more."
                )
    if summary["uncertain"]:
        notes.append("These are for the middle of the uncertain ranges. It adapts to each draw.")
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
    rows = [[c["label"], *(number(n, mean(c, n), signed=True) for n in names)] for c in cells]
    title = "Where the fixing's mean error comes from (points)"
    return Section(title, ["Cell", *head], rows if parts else [], [])


def choice(summary: Summary) -> Section:
    cells, frontier = summary["cells"], summary["frontier"]
    if len(cells) < 2 or "objective" not in cells[0]["metrics"]:
        return Section("", [], [], [])
    rows = [
        [
            cell["label"],
            estimate("objective", cell["metrics"]["objective"]),
            estimate("large_distortion", cell["wins"]),
            listed([cells[index]["label"] for index in cell["dominated_by"]], most=1),
        ]
        for cell in cells
    ]
    notes = [f"The objective is {formula(summary)}. A cell wins a replication if it has the most."]
    if frontier:
        both = " and ".join(describe(name).label.lower() for name in frontier)
        notes.append(f"A cell is dominated if another does as well on {both}, and better on one.")
    head = ["Cell", "Objective", "Wins (%)", "Dominated by"]
    return Section("The choice", head, rows, [*notes, *flips(summary)], words=(0, 3))


def flips(summary: Summary) -> Iterator[str]:
    labels = [cell["label"] for cell in summary["cells"]]
    for key, found in summary["uncertain"].items():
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
        yield f"A large distortion is one above {percent(summary['distortion_above'])[:-1]} points."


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
    return " ".join(terms).removeprefix("+ ")


def mean(cell: dict[str, Any], name: str) -> float | None:
    """None unless it is a finite number."""
    value = cell["metrics"].get(name, {}).get("mean")
    return value if isinstance(value, float | int) and math.isfinite(value) else None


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
