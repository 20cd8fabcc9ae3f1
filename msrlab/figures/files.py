"""A figure outside the dashboard. vl-convert draws it, with no browser and no network."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import altair as alt
import vl_convert

from msrlab.exchange.errors import InputError
from msrlab.figures.colours import INK
from msrlab.figures.figure import Figure
from msrlab.figures.ranges import Spec

FORMATS = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}


class Plot(alt.LayerChart):
    """An Altair chart that a notebook shows offline, unless another renderer has been enabled."""

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> Any:
        if alt.renderers.active != "default":  # The default fetches its scripts.
            return super()._repr_mimebundle_(*args, **kwargs)
        return {"image/svg+xml": _svg(self.to_dict(validate=False))}


def as_plot(figure: Figure) -> Plot:
    spec = figure.standalone()
    tables = spec.pop("datasets")
    parts = alt.LayerChart.from_dict(spec, validate=False)
    return Plot(**{key: parts[key] for key in spec if key != "$schema"}, datasets=tables)


def _svg(spec: Spec) -> str:
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def render(figure: Figure, form: str) -> bytes:
    spec = figure.standalone()
    if form == "svg":
        return _svg(spec).encode()
    if form == "png":
        return vl_convert.vegalite_to_png(spec, scale=2, allowed_base_urls=[])
    return vl_convert.vegalite_to_pdf(spec, allowed_base_urls=[])


def inline(figure: Figure, width: int) -> str:
    """An SVG element for a page of HTML, in the colours of that page."""
    svg = _svg(figure.standalone(INK, "transparent", width))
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
