"""What a study found, in sentences for the terminal, the page and the dashboard."""

from collections.abc import Iterator

from msrlab.report.study_numbers import Summary, setting
from msrlab.report.text import counted
from msrlab.scenario.overrides import as_text

FAILURES_SHOWN = 10


def overview(summary: Summary) -> str:
    cells, runs = counted(len(summary["cells"]), "cell"), counted(summary["replications"], "run")
    if panel := summary["panel"]:
        lost = panel["without_result"]
        return f"{cells} of {runs}, one for each question. ± gives a 95% interval over them." + (
            f" Left out (no result): {counted(lost, 'question')}." if lost else ""
        )
    guesses = " and the uncertain values" if summary["uncertain"] else ""
    return f"{cells} of {runs}, all on the same seeds. ± gives a 95% interval over seeds{guesses}."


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


def _law(law: dict[str, float]) -> str:
    if "low" in law:
        return f"uniform {_span(law)}"
    return f"lognormal with median {law['median']:g} and sigma {law['sigma']:g}"
