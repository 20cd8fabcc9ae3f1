"""Options in messages. One is written bare, as --time, and users' text is always in quotes."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msrlab.exchange.errors import InputError

QUOTED_OR_OPTION = re.compile(
    r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|(?<![^\s(])--([a-z]+(?:-[a-z]+)*)(?!\.?\w)"""
)


def rename_options(message: str, rename: Callable[[str], str]) -> str:
    """`message` with `rename("time")` in place of each option such as --time."""
    return QUOTED_OR_OPTION.sub(lambda found: rename(found[1]) if found[1] else found[0], message)


@contextmanager
def options_as_keys(**otherwise: str) -> Iterator[None]:
    """Words a reader's refusal for the author of a scenario, in which options are keys.

    A key has its option's name, unless it is given `otherwise`.
    """

    def as_key(option: str) -> str:
        name = option.replace("-", "_")
        return f"`{otherwise.get(name, name)}`"

    try:
        yield
    except InputError as error:
        raise InputError(rename_options(str(error), as_key)) from None
