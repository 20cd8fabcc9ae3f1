"""What a study found, in sentences for the terminal, the page and the dashboard."""

from collections.abc import Iterator
from typing import Any

from msrlab.report import study_equilibrium
from msrlab.report.study_numbers import Summary, cells_named, setting
from msrlab.report.text import counted
from msrlab.scenario.overrides import as_text

FAILURES_SHOWN = 10


def overview(summary: Summary) -> str:
    cells, runs = counted(len(summary["cells"]), "cell"), counted(summary["replications"], "run")
    if panel := summary["panel"]:
        lost = panel["without_result"]
        return f"{cells} of {runs}, one for each question. {independence(summary)}" + (
            f" Left out (no result): {counted(lost, 'question')}." if lost else ""
        )
    guesses = " and the uncertain values" if summary["uncertain"] else ""
    return f"{cells} of {runs}, all on the same seeds. ± gives a 95% interval over seeds{guesses}."


def independence(summary: Summary) -> str:
    if clusters := summary.get("clusters"):
        return (
            f"± gives a 95% interval over {counted(clusters['count'], 'cluster')} of questions "
            f"that share their {' and '.join(clusters['by'])}."
        )
    return (
        "± gives a 95% interval that takes them as independent. If some are related, name what "
        "they share in study.panel.cluster."
    )


def gains(summary: Summary) -> str:
    """Format 1 has no `laws`."""
    laws = summary.get("laws")
    if laws is None:
        return (
            "These gains were saved by msrlab 0.1.0, and are by each trader's own final belief. "
            "They are not welfare: run the study again before you choose by them."
        )
    if "beliefs" in laws:
        where = "The scenario has" if len(laws) == 1 else "Some cells have"
        return (
            f"{where} no truth and no outcome, so gains are by traders' own beliefs, and a "
            "mistaken trader's losses count as gains. The maker, and agents with no belief, take "
            "the mean belief. Set event.truth to judge them."
        )
    fixed = " The outcome is fixed, so insurance has no worth." if "outcome" in laws else ""
    return f"Gains are certainty equivalents before any news, under the true law.{fixed}"


def scores(summary: Summary) -> Iterator[str]:
    if (count := summary.get("common_bands")) == 1:
        yield "The cells' markets ask different questions, so no score compares them."
    elif count:
        yield (
            f"The cells' markets have different bands, so all are scored on the {count} that they "
            "have in common. What a finer market says within these is not scored."
        )


def cautions(summary: Summary) -> Iterator[str]:
    if summary.get("several_attackers"):
        yield "The distortion is that of all attackers together, and their gains are summed."
    for cell in (cell for cell in summary["cells"] if cell["failed"]):
        yield (
            f"{counted(cell['failed'], 'run')} of {cell['label']} failed. Its means leave them "
            "out, and the choice leaves out their seeds in every cell."
        )


def rules_that_did_nothing(summary: Summary) -> Iterator[str]:
    for found in summary.get("rule_notes", ()):
        everywhere = len(found["cells"]) == len(summary["cells"])
        yield found["note"] + (
            "" if everywhere else f" (In {cells_named(summary, found['cells'])}.)"
        )
    for key in (idle := summary.get("idle_keys", ())):
        yield f"Varying {key} changed no run."
    for alike in () if idle else summary.get("alike", ()):
        yield f"Every run came out the same in {cells_named(summary, alike, most=4)}."


def flips(summary: Summary) -> Iterator[str]:
    labels = [cell["label"] for cell in summary["cells"]]
    for key, found in summary["uncertain"].items() if summary["objective"] else ():
        if found["best"] is None:
            yield f"There are too few replications to say how the choice depends on {key}."
        elif not found["flips"]:
            yield f"At no value of {key} is a cell clearly better than {labels[found['best']]}."
        for flip in found["flips"]:
            yield (
                f"As {key} passes {setting(flip['at'])} ({setting(flip['low'])} to "
                f"{setting(flip['high'])}), the choice flips from {labels[flip['from']]} to "
                f"{labels[flip['to']]}."
            )


def assumptions(summary: Summary) -> Iterator[str]:
    first, count = summary["first_seed"], summary["replications"]
    yield f"Every cell ran on the seeds {first} to {first + count - 1}, so differences are paired."
    yield "Intervals cover chance within the model. They do not cover a wrong model."
    yield f"{gains(summary)} They are added with equal weight."
    if (block := summary.get("block", 1)) > 1:
        yield (
            f"Each block of {block} replications shares its people and uncertain values, and gives "
            "one estimate of their gains."
        )
    yield "Scores, errors and the maker's loss are expected under the truth, given all signals."
    for key, found in summary["uncertain"].items():
        yield f"{key} is drawn anew for each block: {_law(found['law'])}."
    if not summary["uncertain"]:
        yield "Every number in the scenario is taken as known. [study.uncertain] would relax that."
    if search := summary["search"]:
        ranges = [f"{key} {_span(ends)}" for key, ends in search.items() if isinstance(ends, dict)]
        yield (
            f"In each cell {search['agent']} may stay out, or "
            f"choose {', '.join(ranges) or 'its aim, size and timing'}. "
            f"Attacks were tried on {counted(search['replications'], 'other seed')}. "
            "An attack of another form may gain more."
        )
    elif "distortion" in summary["cells"][0]["metrics"]:
        yield "The attacker does not adapt to the rules. [study.attack] would let it."
    yield from study_equilibrium.assumptions(summary)
    if "distortion" in summary["cells"][0]["metrics"]:
        yield large_distortion(summary)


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


def large_distortion(summary: Summary) -> str:
    return f"A large distortion is one above {100 * summary['distortion_above']:g} points."


def _span(ends: dict[str, float]) -> str:
    return f"from {ends['low']:g} to {ends['high']:g}"


def _law(law: dict[str, Any]) -> str:
    if values := law.get("values"):
        return (
            f"one of {len(values):,} joint draws of several keys, from {setting(values[0])} to "
            f"{setting(values[-1])}"
        )
    if "low" in law:
        return f"uniform {_span(law)}"
    return f"lognormal with median {law['median']:g} and sigma {law['sigma']:g}"
