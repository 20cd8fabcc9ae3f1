"""`msrlab plot`."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from msrlab.cli.options import PluginOption, SetOption, load_plugins, overrides_from
from msrlab.exchange.errors import InputError

if TYPE_CHECKING:
    from msrlab.figures.gallery import Gallery

SUBJECT_HELP = "A scenario file, a name that `msrlab examples` lists, or a saved folder."


def plot(
    subject: Annotated[str, typer.Argument(metavar="SCENARIO or DIR", help=SUBJECT_HELP)],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Write the figures here.")],
    form: Annotated[Literal["svg", "png", "pdf"], typer.Option("--format")] = "svg",
    seed: Annotated[int | None, typer.Option(metavar="N", help="In place of the file's.")] = None,
    settings: SetOption = None,
    plugins: PluginOption = None,
) -> None:
    """Write every figure of a run, or of a saved study or fit.

    A scenario is run once. For the figures of its study, give the folder that `msrlab study
    --out` wrote.

    Try: msrlab plot hedger --out figures
    """
    from msrlab.cli.waiting import compilation_notice
    from msrlab.figures.files import write
    from msrlab.figures.gallery import every_figure
    from msrlab.report.text import printable

    with redirect_stdout(sys.stderr), compilation_notice():
        load_plugins(plugins)
        figures = list(every_figure(_gallery(subject, seed, overrides_from(settings))))
    if not figures:
        raise InputError(f"{subject}: has nothing to draw")
    for path in write(figures, out, form):
        print(printable(str(path)))


def _gallery(subject: str, seed: int | None, overrides: dict[str, Any]) -> "Gallery":
    from msrlab.figures.fit import of_fit
    from msrlab.figures.gallery import of_run, of_study
    from msrlab.fitting.result import Fit
    from msrlab.loading import load
    from msrlab.runs import Run, run
    from msrlab.scenario.shipped import shipped_scenarios
    from msrlab.storage.folders import kind_of

    # A folder of figures may well bear the name of the example that they are of.
    example = subject in shipped_scenarios() and kind_of(Path(subject)) is None
    if example or not os.path.isdir(subject):  # noqa: PTH112 (Path.is_dir raises on overlong names)
        return of_run(run(subject, seed, overrides))
    if seed is not None or overrides:
        raise InputError(f"{subject}: is already run: give --seed and --set with a scenario")
    if isinstance(saved := load(subject), Fit):
        return of_fit(saved.summary)
    return of_run(saved) if isinstance(saved, Run) else of_study(saved.summary)
