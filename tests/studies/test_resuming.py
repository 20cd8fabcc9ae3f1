"""A resumed study never mixes the results of two versions of a plug-in."""

import pytest

import msrlab
from msrlab.storage.checkpoint import Checkpoint
from tests.studies.making import HONEST, LIMITS, study_of

PLUGIN = """
from pathlib import Path

class Reader:
    def decide(self, view):
        return [float(Path(view.options["file_of_size"]).read_text()), 0]
"""


@pytest.fixture
def stopped(tmp_path, monkeypatch):
    """The tables of a study that was stopped after a few batches."""
    (tmp_path / "reader.py").write_text(PLUGIN)
    (tmp_path / "size.txt").write_text("10")
    msrlab.load_plugin(tmp_path / "reader.py")
    reader = {"strategy": "Reader", "options": {"file_of_size": str(tmp_path / "size.txt")}}
    tables, keep = study_of([HONEST, reader], replications=16, vary=LIMITS), Checkpoint.keep

    def keep_three(self, name, stage, result):
        if self.count("Running") == 3:
            raise KeyboardInterrupt
        keep(self, name, stage, result)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "keep", keep_three)
        msrlab.study(tables, 1, out=tmp_path / "out")
    return tables


def test_it_refuses_until_what_the_plugin_reads_is_put_back(stopped, tmp_path):
    (tmp_path / "size.txt").write_text("11")
    with pytest.raises(msrlab.InputError, match="no longer come out the same"):
        msrlab.study(stopped, 1, out=tmp_path / "out")
    (tmp_path / "size.txt").write_text("10")
    assert msrlab.study(stopped, 1, out=tmp_path / "out").runs.equals(msrlab.study(stopped, 1).runs)
