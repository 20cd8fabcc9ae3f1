"""Small scenarios and commands for tests."""

import os
import subprocess
import sys
from pathlib import Path

import msrlab

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "tests" / "examples"


def scenario(agents, outcomes=2, liquidity=100, opening=None, duration=100, **tables):
    """One market called "main", on outcomes called "0", "1" and so on."""
    return {
        "duration": duration,
        "event": {"outcomes": [str(k) for k in range(outcomes)]},
        "markets": [{"name": "main", "liquidity": liquidity, "opening": opening}],
        "agents": [{"name": f"a{index}"} | agent for index, agent in enumerate(agents)],
        **tables,
    }


@msrlab.register
class SendsOrders:
    def __init__(self):
        self.sent = 0

    def decide(self, view):
        self.sent += 1
        return view.options["orders"][self.sent - 1]


def sender(*orders, **keys):
    """An agent that sends these orders, one after another, at time 1."""
    times = [1] * len(orders)
    return {"strategy": "SendsOrders", "times": times, "options": {"orders": orders}, **keys}


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def start(*arguments, env=None, **options):
    line = [sys.executable, *map(str, arguments)]
    variables = os.environ | {"PYTHONPATH": str(ROOT), "COLUMNS": "100"} | (env or {})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(line, env=variables, text=True, **pipes, **options)


def python(*arguments, **options):
    process = start(*arguments, **options)
    out, err = process.communicate()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)
