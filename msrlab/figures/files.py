"""A figure as the bytes of a file. vl-convert draws it, with no browser and no network."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import vl_convert

from msrlab.exchange.errors import InputError
from msrlab.figures.colours import INK
from msrlab.figures.figure import Figure

FORMATS = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}


def render(figure: Figure, form: str) -> bytes:
    spec = figure.standalone()
    if form == "svg":
        return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()
    if form == "png":
        return vl_convert.vegalite_to_png(spec, scale=2, allowed_base_urls=[])
    return vl_convert.vegalite_to_pdf(spec, allowed_base_urls=[])


def inline(figure: Figure, width: int) -> str:
    """An SVG element for a page of HTML, in the colours of that page."""
    spec = figure.standalone(INK, "transparent", width)
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", svg, count=2)  # HTML needs no namespaces.


def write(figures: Iterable[Figure], folder: Path, form: str) -> Iterator[Path]:
    """Each file as it is written. Names that a file system might confuse get a number."""
    seen: Counter[str] = Counter()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for figure in figures:
            seen[stem := figure.stem.casefold()] += 1
            path = folder / f"{figure.stem}{f'.{seen[stem]}' if seen[stem] > 1 else ''}.{form}"
            path.write_bytes(render(figure, form))
            yield path
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror})") from None
