"""A figure as the bytes of a file. vl-convert draws it, with no browser and no network."""

import vl_convert

from msrlab.figures.figure import Figure

FORMATS = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}


def render(figure: Figure, form: str) -> bytes:
    spec = figure.standalone()
    if form == "svg":
        return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()
    if form == "png":
        return vl_convert.vegalite_to_png(spec, scale=2, allowed_base_urls=[])
    return vl_convert.vegalite_to_pdf(spec, allowed_base_urls=[])
