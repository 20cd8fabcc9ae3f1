"""What a folder keeps when new results replace it: who may read it, and a file manager's notes."""

import os
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path

FILE_MANAGERS = re.compile(
    r"\.DS_Store|\._.+|\.localized|Icon\r|(eh)?thumbs(_vista)?\.db|desktop\.ini|\.directory",
    re.IGNORECASE,
)


def is_file_managers(path: Path) -> bool:
    return bool(FILE_MANAGERS.fullmatch(path.name)) and path.is_file()


def copy_access(earlier: Path, new: Path) -> None:
    """The mode, the group and any access list."""
    before, lost = earlier.stat(), 0
    if before.st_gid != new.stat().st_gid:
        try:
            shutil.chown(new, group=before.st_gid)
        except PermissionError:  # Another group must not come by that one's rights.
            lost = stat.S_IRWXG
    written = new.stat()
    with suppress(PermissionError):  # Some file systems have one mode for all their files.
        shutil.copystat(earlier, new)
        new.chmod(stat.S_IMODE(before.st_mode) & ~lost)
        os.utime(new, ns=(written.st_atime_ns, written.st_mtime_ns))


def carry_over(earlier: Path, new: Path) -> None:
    for path in earlier.rglob("*"):
        heir = new / path.relative_to(earlier)
        if is_file_managers(path):
            with suppress(OSError):  # Not worth failing for, and its folder may be gone.
                shutil.copy2(path, heir)
        elif heir.exists():
            copy_access(path, heir)
