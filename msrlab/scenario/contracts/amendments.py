"""Applying amendments. A contract is bound by those made up to the moment its talks open."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import ValidationError

from msrlab.scenario.contracts.tables import Amendment, Contract
from msrlab.scenario.event import position_of, require_distinct
from msrlab.scenario.model import Scenario
from msrlab.scenario.problems import KeyProblem, at_key, explain, require_within_run

# A new rule or form takes the old one's settings away with it.
SETTINGS_OF = {"rule": ("weights", "distances"), "form": ("strike", "principal")}


class Revision(NamedTuple):
    """What one amendment does to one term of one contract."""

    time: float
    amendment: str
    reason: str
    contract: str
    term: str
    old: str
    new: str
    applied: bool
    """False if the contract's talks had opened already, so that it keeps the old text."""


def amend(
    scenario: Scenario, written: Sequence[dict[str, Any]]
) -> tuple[list[Contract], list[Revision]]:
    """The contracts as their parties will find them, and every change in order of time."""
    contracts = {contract.name: contract for contract in scenario.contracts}
    texts, revisions = dict(zip(contracts, written, strict=True)), list[Revision]()
    with at_key("amendments"):
        require_distinct(amendment.name for amendment in scenario.amendments)
    for amendment in sorted(scenario.amendments, key=lambda amendment: amendment.at):
        key = f"amendments.{amendment.name}"
        require_within_run(f"{key}.at", [amendment.at], scenario.duration)
        with at_key(f"{key}.contracts"):
            names = _subjects(amendment, list(contracts))
        for name in names:
            text = _amended(texts[name], amendment.changes)
            try:
                contract = Contract.model_validate(text)
            except ValidationError as error:
                raise KeyProblem(f"{key}.changes, in {name!r}: {explain(error, text)}") from None
            applied = amendment.at <= contract.at
            revisions += _revisions(amendment, name, texts[name], text, applied)
            if applied:
                contracts[name], texts[name] = contract, text
    return list(contracts.values()), revisions


def _subjects(amendment: Amendment, names: list[str]) -> list[str]:
    wanted = amendment.contracts or names
    if not wanted:
        raise ValueError("there is no contract to amend: add one under [[contracts]]")
    return [names[position_of(name, names, "contract")] for name in dict.fromkeys(wanted)]


def _amended(text: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    replaced = [term for term in SETTINGS_OF if changes.get(term, text.get(term)) != text.get(term)]
    dropped = {setting for term in replaced for setting in SETTINGS_OF[term]}
    return {term: value for term, value in text.items() if term not in dropped} | changes


def _revisions(
    amendment: Amendment, name: str, old: dict[str, Any], new: dict[str, Any], applied: bool
) -> Iterator[Revision]:
    for term in [*amendment.changes, *sorted(old.keys() - new.keys())]:
        default = Contract.model_fields[term].default
        before, after = (_as_text(text.get(term, default)) for text in (old, new))
        yield Revision(
            amendment.at, amendment.name, amendment.reason, name, term, before, after, applied
        )


def _as_text(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "none" if value is None else str(value)
