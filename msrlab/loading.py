"""Opening whatever was saved."""

import os
from pathlib import Path

from msrlab.runs import Run, load_run
from msrlab.storage.folders import kind_of
from msrlab.studies.result import STUDY, Study, load_study


def load(folder: str | os.PathLike[str]) -> Run | Study:
    """Open a run or a study that `save` or `--out` wrote."""
    return load_study(Path(folder)) if kind_of(Path(folder)) == STUDY else load_run(folder)
