"""Opening whatever was saved."""

import os
from pathlib import Path

from msrlab.fitting.result import FIT, Fit, load_fit
from msrlab.runs import Run, load_run
from msrlab.storage.folders import kind_of
from msrlab.studies.result import STUDY, Study, load_study


def load(folder: str | os.PathLike[str]) -> Run | Study | Fit:
    """Open a run, a study or a fit that `save` or `--out` wrote."""
    if kind_of(Path(folder)) == FIT:
        return load_fit(Path(folder))
    return load_study(Path(folder)) if kind_of(Path(folder)) == STUDY else load_run(folder)
