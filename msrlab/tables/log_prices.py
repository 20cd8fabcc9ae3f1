"""The prices in a market's log: in which unit they are, and whose they are."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from msrlab.exchange.arrays import Flags, Vector
from msrlab.exchange.errors import InputError
from msrlab.tables.labels import fold
from msrlab.tables.numbers import BLANKS
from msrlab.tables.sheet import Sheet

MONEY, CENTS = r"^[$€£][\s\p{Z}]*|[\s\p{Z}]*[$€£]$", r"[\s\p{Z}]*[¢c]$"
SIDE_HEADING = re.compile(r"(.*[ _])?side|(outcome|contract|answer)[ _]?(name|id|index)?")
MARKET_HEADING = re.compile(
    r"(market|question|condition)[ _]?(id|name|slug|ticker|title)?|(contract|answer)[ _]?id"
    r"|slug|ticker"
)
DIRECTION_FIRST = re.compile(r"^(buy|sell|bought|sold)[ _](?=yes$|no$)")
DIRECTIONS = {"buy", "sell", "b", "s", "bid", "ask"}  # A side of the trade, not of the market.


def read_prices(sheet: Sheet, column: str, cents: bool) -> Vector:
    """Nan where there is none. A cell's own sign, as in $0.60, 60¢ or 60%, outranks `cents`."""
    text, cells = sheet.text(column), list(sheet.cells)

    def has(sign: str) -> Flags:
        return np.asarray(pc.match_substring_regex(text, sign))

    bare = pc.replace_substring_regex(text, f"{MONEY}|{CENTS}", "")
    cells[sheet.find(column)] = pa.chunked_array([bare])
    prices, other = replace(sheet, cells=cells).numbers(column, small=True)
    sheet.refuse(other, column, "is not a price. Write it as 0.6, $0.60, 60¢ or 60%.")
    hundredths = has(CENTS) | ((cents or sheet.in_percent(column)) & ~has(f"{MONEY}|%$"))
    prices = np.where(hundredths, prices / 100, prices)
    problem = "is not a price. Give one from 0 to 1"
    sheet.refuse(prices > 1, column, problem + ("." if cents else ", or set `cents = true`."))
    sheet.refuse(prices < 0, column, problem + ".")
    return prices


def on_other_side(sheet: Sheet, column: str, sides: Sequence[str]) -> Flags:
    """Which rows give the price of the first outcome's not happening."""
    labels, meanings = sheet.labels(column), _meanings(sides)
    problem = (
        f"is not one of {', '.join(map(repr, meanings))}. Set `sides` to this column's texts for "
        "the first outcome and for the other, or keep one outcome's rows with `where`."
    )
    found = np.array([meanings.get(_side(name), np.nan) for name in labels.names])[labels.codes]
    sheet.refuse(np.isnan(found), column, problem)
    return np.asarray(found, dtype=bool)


def refuse_unsaid_side(
    sheet: Sheet, sides: Sequence[str], used: Collection[str], where: Collection[str]
) -> None:
    """Some markets log the price of what was bought, and others always the first outcome's."""
    meanings, taken = _meanings(sides), {fold(column) for column in used}
    others = {*map(fold, sides[1:]), *(text for text, other in meanings.items() if other)}
    for heading, cells in zip(sheet.columns, sheet.cells, strict=True):
        distinct = pc.unique(cells)
        named = SIDE_HEADING.fullmatch(fold(heading))
        if fold(heading) in taken or (len(distinct) > 20 and not named):
            continue
        texts = {_side(str(text)) for text in distinct.drop_null().to_pylist()} - set(BLANKS)
        if named:
            unclear = len(texts - DIRECTIONS) > 1 or bool(texts & others)
        else:  # One text in all rows, such as the result, says nothing unless it chose them.
            telling = len(texts) > 1 or fold(heading) in map(fold, where)
            unclear = telling and bool(texts & others) and texts <= {*meanings, *others}
            unclear &= not all(map(str.isdigit, texts))
        if unclear:
            raise InputError(
                f"{sheet.name}: column {heading!r} may say whose price each row gives. If it does, "
                f'set `side = "{heading}"`, or keep one outcome\'s rows with `where`. If every '
                "price is the first outcome's, set `side = false`."
            )


def refuse_several_markets(sheet: Sheet, on_other: Flags, used: Collection[str]) -> None:
    """An export of many markets in order of time would pass for one. Each side may have an id."""
    for heading in sheet.columns:
        if MARKET_HEADING.fullmatch(fold(heading)) and fold(heading) not in map(fold, used):
            labels = sheet.labels(heading)
            given = ~labels.among(BLANKS)
            for rows in (given & on_other, given & ~on_other):
                first = labels.codes[rows.argmax()]
                problem = (
                    f"is not {labels.names[first]!r}, so the file seems to hold several markets. "
                    "Pick one with `where`. If they are one, rename the column."
                )
                sheet.refuse(rows & (labels.codes != first), heading, problem)


def _side(text: str) -> str:
    return DIRECTION_FIRST.sub("", fold(text))


def _meanings(sides: Sequence[str]) -> dict[str, bool]:
    """For each text that can name a side, whether it is the other one."""
    names = [fold(side) for side in sides]
    own = dict(zip(names, (False, True) if len(names) == 2 else (False,), strict=False))
    return own if "no" in names or "yes" in names[1:] else own | {"yes": False, "no": True}
