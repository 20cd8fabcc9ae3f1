"""Each page's commands and examples run, in order, in an empty folder."""

import re
import shlex
import tomllib

import pytest

import msrlab
from tests.making import ROOT

PAGES = sorted([ROOT / "README.md", *(ROOT / "docs").glob("*.md")])
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
FILE_NAME = re.compile(r"# ([\w-]+\.\w+)\n")


def words(text):
    return " ".join(text.replace("─", " ").split())


def run_commands(text, command, folder):
    """Runs each command. Each line shown under it must be in its output, except `...`."""
    for entry in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        line, *shown = entry.splitlines()
        program, *arguments = shlex.split(line, comments=True)
        if program == "cat" and ">" in arguments:
            parts = ((folder / name).read_bytes() for name in arguments[:-2])
            (folder / arguments[-1]).write_bytes(b"".join(parts))
        # The dashboard never returns, and has tests of its own.
        if program != "msrlab" or arguments[0] == "dashboard":
            continue
        if ">" in arguments:
            (folder / arguments[-1]).write_text(command(*arguments[:-2]).stdout, encoding="utf-8")
            continue
        done = command(*arguments)
        refusal = bool(shown) and shown[0].startswith("Error:")
        assert done.returncode == (2 if refusal else 0), f"{line}\n{done.stderr}"
        printed = words(done.stderr if refusal else done.stdout)
        for expected in shown:
            assert expected.strip() == "..." or words(expected) in printed, f"{line}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if named := FILE_NAME.match(text):
            content = text[named.end() :] if language == "csv" else text
            (tmp_path / named[1]).write_text(content, encoding="utf-8")
        if language == "console":
            run_commands(text, command, tmp_path)
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "toml" and "event" in (tables := tomllib.loads(text)) and not named:
            assert msrlab.run(tables).audit() == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in LINK.findall(page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
