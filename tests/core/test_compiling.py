"""The cache of machine code, and Ctrl-C while it is being made."""

import resource
import shutil
import signal

import pytest

from tests.making import ROOT, python


@pytest.fixture
def checkout(tmp_path):
    for folder in ("msrlab", "exchange", "agents"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, tmp_path / folder, symlinks=True, ignore=ignore)
    return tmp_path


def worth_and_cache_hits(checkout, **variables):
    script = (
        "from msrlab.agents.utility import exponential as e\n"
        "print(e.certainty_equivalent_from_python([0.0], [3.0], 1.0))\n"
        "print(len(e._certainty_equivalent.stats.cache_hits))"
    )
    done = python("-c", script, cwd=checkout, env={"PYTHONPATH": str(checkout), **variables})
    return done.stdout.split() or done.stderr


def test_cached_code_is_reused_until_a_kernel_in_another_file_changes(checkout):
    assert worth_and_cache_hits(checkout) == ["3.0", "0"]
    assert worth_and_cache_hits(checkout) == ["3.0", "1"]
    callee = checkout / "exchange/compiled/elementary.py"
    callee.write_text(callee.read_text().replace("math.log(whole)", "1 + math.log(whole)"))
    assert worth_and_cache_hits(checkout) == ["2.0", "0"]


def test_an_install_with_nowhere_to_keep_machine_code_still_runs(checkout):
    # Root can write to any folder, but nobody can make one where a file stands.
    (blocked := checkout / "exchange/compiled/__pycache__").touch()
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert worth_and_cache_hits(checkout, **places) == ["3.0", "0"]


def flip_a_bit(content):
    place = content.index(b"\x7fELF") + 100 if b"\x7fELF" in content else len(content) // 2
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


def test_a_damaged_cache_is_compiled_again_and_mended(checkout):
    assert worth_and_cache_hits(checkout) == ["3.0", "0"]
    for ending, harm in (("nbi", lambda _: b""), ("nbc", lambda c: c[:99]), ("nbc", flip_a_bit)):
        (path,) = checkout.glob(f"exchange/compiled/__pycache__/*.{ending}")
        path.write_bytes(harm(path.read_bytes()))
        assert worth_and_cache_hits(checkout) == ["3.0", "0"]
    assert worth_and_cache_hits(checkout) == ["3.0", "1"]


def test_a_full_disk_does_not_stop_a_first_run(tmp_path):
    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    script = (
        "from msrlab.agents.utility.exponential import certainty_equivalent_from_python as f\n"
        "print(f([0.], [3.], 1.))"
    )
    variables = {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    done = python("-c", script, env=variables, preexec_fn=fill)
    assert (done.stdout, done.stderr) == ("3.0\n", "")


def test_a_constant_is_followed_through_files_that_hold_no_kernel(checkout):
    (checkout / "msrlab/near.py").write_text("from msrlab import far\nTWICE = 2 * far.ONCE")
    (checkout / "msrlab/use.py").write_text(
        "from msrlab.exchange.compiled.kernel import entry\nfrom msrlab.near import TWICE\n"
        "print(entry(lambda x: x * TWICE)(1))"
    )
    variables = {"PYTHONPATH": str(checkout), "PYTHONDONTWRITEBYTECODE": "1"}
    for once in (1, 4):
        (checkout / "msrlab/far.py").write_text(f"ONCE = {once}")
        done = python("-c", "import msrlab.use", cwd=checkout, env=variables)
        assert done.stdout == f"{2 * once}\n", done.stderr


INTERRUPTED = """
import signal
from numba.core.codegen import JITCodeLibrary as Library
usual, signals = Library._object_compiled_hook, [signal.SIGINT]
def inside_llvm(*arguments):
    while signals:
        signal.raise_signal(signals.pop())
    return usual(*arguments)
Library._object_compiled_hook = inside_llvm
from msrlab.agents.utility.exponential import certainty_equivalent_from_python as worth
try:
    worth([0.0], [3.0], 1.0)
except KeyboardInterrupt:
    print("stopped")
print(worth([0.0], [3.0], 1.0))
print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""


def test_ctrl_c_inside_llvm_stops_the_call_and_the_next_call_works(tmp_path):
    heed = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    done = python("-c", heed + INTERRUPTED, env={"NUMBA_CACHE_DIR": str(tmp_path)})
    assert (done.stdout.split(), done.stderr) == (["stopped", "3.0", "True"], "")
