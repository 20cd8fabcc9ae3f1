"""A fitted crowd, and the way to get one."""

import itertools
import json
import os
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msrlab.analysis.strict_json import strict
from msrlab.exchange.errors import InputError
from msrlab.scenario.fields import LARGEST_AMOUNT
from msrlab.scenario.source import SCENARIO
from msrlab.storage import folders

if TYPE_CHECKING:
    from msrlab.figures.files import Plot
    from msrlab.fitting.reading import Table

FIT = "fit"
SUMMARY, REPORT = "summary.json", "report.html"
LIQUIDITIES = (1e-6, LARGEST_AMOUNT / 1e3)  # Which leave risk tolerances room on both sides.


@dataclass(frozen=True, repr=False)
class Fit:
    summary: dict[str, Any]
    toml: str
    """The text of the scenario file."""

    def __repr__(self) -> str:
        log = self.summary["log"]
        return f"<Fit to {log['file']}: {log['trades']:,} trades in {log['markets']:,} markets>"

    def _repr_html_(self) -> str:
        from msrlab.report.fit import render
        from msrlab.report.notebook import as_cell

        return as_cell(render(self.summary))

    @property
    def scenario(self) -> dict[str, Any]:
        """Its tables, for `msrlab.run` and `msrlab.study`. Each use gives a new copy."""
        return tomllib.loads(self.toml)

    def plot(self, name: str | None = None) -> "Plot":
        """The figure of this name, or the main one, as an Altair chart."""
        from msrlab.figures.fit import of_fit
        from msrlab.figures.gallery import plot

        return plot(of_fit(self.summary), name)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the fit to a new or empty folder, or over an earlier fit. All or nothing."""
        from msrlab.fitting.page import page

        with folders.writing(Path(folder), FIT) as draft:
            (draft / SCENARIO).write_text(self.toml, encoding="utf-8")
            (draft / SUMMARY).write_text(json.dumps(self.summary, indent=2), encoding="utf-8")
            (draft / REPORT).write_text(page(self.summary, self.toml), encoding="utf-8")


def load_fit(folder: Path) -> Fit:
    """Its scenario is there to be edited, and is taken as it stands."""
    manifest = folders.read_manifest(folder, FIT)
    folders.require_unaltered(folder, {"files": {SUMMARY: manifest["files"][SUMMARY]}})
    toml = (folder / SCENARIO).read_text("utf-8-sig", errors="replace")
    return Fit(json.loads((folder / SUMMARY).read_bytes()), toml)


def fit(
    file: "Table",
    *,
    trader: str,
    time: str,
    price: str,
    liquidity: float,
    market: str | None = None,
    where: Mapping[str, Any] | None = None,
    opening: float = 0.5,
    beliefs: "Table | None" = None,
    belief: str | None = None,
    cents: bool = False,
    side: str | Literal[False] | None = None,
    sides: Sequence[str] = ("yes", "no"),
    order: Literal["oldest_first", "newest_first"] | None = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    any_case: bool = False,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Fit:
    """Fit a crowd to a log of two-outcome markets at a logarithmic maker of this `liquidity`.

    `beliefs` is a table with the log's `market` and `trader` columns, and a probability in the
    column `belief`. `progress` is told the share of the work that is done.
    """
    from msrlab.fitting import draws, search
    from msrlab.fitting.crowd import Venue
    from msrlab.fitting.reading import read_markets, with_beliefs
    from msrlab.fitting.summary import fit_and_judge

    _check(liquidity, opening, sides, order)
    if (beliefs is None) != (belief is None):
        raise InputError("give both `beliefs`, the file, and `belief`, its column of probabilities")
    if out is not None:
        folders.require_replaceable(Path(out), FIT)
    chosen = {column: str(text) for column, text in (where or {}).items()}
    real = read_markets(
        file, market, where=chosen, trader=trader, time=time, price=price, cents=cents, side=side,
        sides=sides, order=order, day_first=day_first, decimal=decimal, any_case=any_case,
    )  # fmt: skip
    if beliefs is not None and belief is not None:
        real = with_beliefs(real, beliefs, (market, trader, belief), chosen, decimal)
    venue = Venue(float(liquidity), float(opening), float(f"{real.duration:.3g}"))
    done, stages = itertools.count(1), 3 * search.STAGES + draws.STAGES

    def advance() -> None:
        progress(next(done) / stages)

    summary, toml = fit_and_judge(real, chosen, venue, seed, advance)
    made = Fit(strict(summary), toml)
    if out is not None:
        made.save(out)
    return made


def _check(liquidity: float, opening: float, sides: Sequence[str], order: str | None) -> None:
    if not (isinstance(liquidity, Real) and LIQUIDITIES[0] <= liquidity <= LIQUIDITIES[1]):
        raise InputError(
            f"`liquidity` is {liquidity!r}: give the maker's b, from 1e-6 to 1e12. "
            "If it is not known, give 100: only ratios to it matter"
        )
    if not (isinstance(opening, Real) and 1e-6 <= opening <= 1 - 1e-6):
        raise InputError(f"`opening` is {opening!r}: give a price between 0 and 1, such as 0.5")
    if len(sides) != 2:
        raise InputError("`sides` needs two texts: the first outcome's, and the other's")
    if order not in (None, "oldest_first", "newest_first"):
        raise InputError(f'`order` is {order!r}: give "oldest_first" or "newest_first"')
