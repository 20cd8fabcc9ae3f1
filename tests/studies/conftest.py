import pytest
import tomli_w

import msrlab
from tests.studies.making import everything


@pytest.fixture(scope="session")
def whole_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "every thing.toml"
    path.write_text(tomli_w.dumps(everything()))
    return path


@pytest.fixture(scope="session")
def whole(whole_file):
    """A study with every kind of table, run on one core and saved in `out` beside its file."""
    return msrlab.study(whole_file, 1, out=whole_file.parent / "out")
