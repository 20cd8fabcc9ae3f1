"""What a study found, as tables for the terminal, the page and the dashboard."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msrlab.report import study_equilibrium as equilibrium
from msrlab.report.study_numbers import Summary, column, mean, setting, titled
from msrlab.report.study_verdict import verdict
from msrlab.report.study_words import (
    cautions,
    flips,
    formula,
    gains,
    large_distortion,
    rules_that_did_nothing,
    scores,
)
from msrlab.report.text import counted, listed, points
from msrlab.scenario.metrics import ERROR_PARTS, describe, is_welfare

NEGLIGIBLE = 5e-4  # A part of the error that rounds to 0.0 points.


class Section(NamedTuple):
    title: str
    head: list[str]
    rows: list[list[str]]  # Each starts with a cell's label.
    notes: list[str]
    words: tuple[int, ...] = (0,)  # The columns that hold text.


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
    large = [large_distortion(summary)] if "large_distortion" in names else []
    notes = [gains(summary)] * any(map(is_welfare, [*names, *summary["objective"]]))
    notes += [
        *scores(summary),
        *cautions(summary),
        *large,
        *partial,
        *absent,
        *rules_that_did_nothing(summary),
    ]
    return Section("Results", ["Cell", *map(titled, names)], rows, notes)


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
    notes = ["A gap is the fixing's score less the pool's, so below 0 the market did better."]
    return Section("The fixing beside the pools", head, rows, notes)


def attacks(summary: Summary) -> Section:
    if not (search := summary["search"]):
        return Section("", [], [], [])
    prefix, rows, notes = f"agents.{search['agent']}.", [], []
    attacks = [cell["attack"] for cell in summary["cells"]]
    keys = [key for key in attacks[0] if key in search or any(a[key] is not None for a in attacks)]
    for cell in summary["cells"]:
        values = [setting(cell["attack"][k]) + "*" * (k in cell["search"]["flat"]) for k in keys]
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


def adapted(summary: Summary) -> Section:
    if "adapt" not in summary:
        return Section("", [], [], [])
    head = ["Cell", "Party", "Settings", "Taking part", "Regret"]
    rows, notes = [*equilibrium.choice_rows(summary)], [*equilibrium.choice_notes(summary)]
    return Section("What each party chose", head, rows, notes, (0, 1, 2))


def attacker_only(summary: Summary) -> Section:
    if "attacker_only" not in summary:
        return Section("", [], [], [])
    cells, names = (
        summary["attacker_only"]["cells"],
        [n for n in summary["shown"] if n != "objective"],
    )
    head = ["Cell", *map(titled, names)]
    columns = [column(name, [cell["metrics"][name] for cell in cells]) for name in names]
    if "objective" in cells[0]["metrics"]:
        head += ["Objective", "Objective if all adapt"]
        for each in (cells, summary["cells"]):
            columns.append(column("objective", [cell["metrics"]["objective"] for cell in each]))
    title = f"Results if {equilibrium.without_adapting(summary)}"
    failed = sum(cell["failed"] for cell in cells)
    notes = [f"{counted(failed, 'run')} failed, and these means leave them out."] * bool(failed)
    return Section(title, head, _rows(summary["cells"], *columns), notes)


def error_split(summary: Summary) -> Section:
    cells = summary["cells"]
    parts = [
        name
        for name in ERROR_PARTS
        if any(abs(mean(cell, name) or 0.0) >= NEGLIGIBLE for cell in cells)
    ]
    names = [*parts, "error"] if "error" in cells[0]["metrics"] else parts
    head = [describe(name).label.removeprefix("Error from ").capitalize() for name in names]
    rows = _rows(cells, *([_points(mean(cell, name)) for cell in cells] for name in names))
    title = "Where the fixing's mean error comes from (points)"
    return Section(title, ["Cell", *head], rows if parts else [], [])


def choice(summary: Summary) -> Section:
    cells, head, columns = summary["cells"], ["Cell"], []
    notes: list[str] = []
    if "objective" in cells[0]["metrics"]:
        head += ["Objective", "Wins (%)"]
        columns.append(column("objective", [cell["metrics"]["objective"] for cell in cells]))
        columns.append(column("large_distortion", [cell["wins"] for cell in cells]))
        contest = "block of replications" if summary.get("block", 1) > 1 else "replication"
        notes += verdict(summary)
        notes.append(f"The objective is {formula(summary)}. The highest wins a {contest}.")
    if summary["frontier"]:
        head.append("Dominated by")
        rivals = ([cells[index]["label"] for index in cell["dominated_by"]] for cell in cells)
        columns.append([listed(labels, most=1) or "none" for labels in rivals])
        own = summary.get("own_metrics", {})
        both = " and ".join(
            f"{name} ({own[name]['better']} is better)"
            if name in own
            else describe(name).label.lower().replace("brier", "Brier")
            for name in summary["frontier"]
        )
        notes.append(f"The frontier is that of {both}.")
    rows = _rows(cells, *columns) if columns and len(cells) > 1 else []
    words = (0, len(head) - 1) if summary["frontier"] else (0,)
    return Section("The choice", head, rows, [*notes, *flips(summary)], words)


def sections(summary: Summary) -> list[Section]:
    shown = summary["shown"]
    found = (
        results(summary, shown),
        differences(summary, shown),
        against_pools(summary),
        attacks(summary),
        adapted(summary),
        error_split(summary),
        attacker_only(summary),
        choice(summary),
    )
    return [section for section in found if section.rows]


def _rows(cells: Sequence[dict[str, Any]], *columns: Sequence[str]) -> list[list[str]]:
    return [[cell["label"], *texts] for cell, *texts in zip(cells, *columns, strict=True)]


def _points(change: float | None) -> str:
    return "n/a" if change is None else points(change)
