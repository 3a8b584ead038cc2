"""How much memory this process and its siblings may use together."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def memory_limit(stated: int | None = None, root: Path = Path("/")) -> int:
    """Return the smallest of `stated`, the machine's memory and the limits of the process's cgroups."""
    limits = [stated or sys.maxsize]
    if hasattr(os, "sysconf"):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _limit_files(root):
        with suppress(OSError, ValueError):  # no such group is mounted, or its limit is "max"
            limits.append(int(path.read_text()))
    return min(limits)


def _limit_files(root: Path) -> Iterator[Path]:
    """Yield the memory limit files of the process's cgroup and of its ancestors, in cgroup v1 or v2."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in ("", "memory"):
                name = "memory.limit_in_bytes" if controllers else "memory.max"
                own = Path(group.lstrip("/"))
                yield from (root / "sys/fs/cgroup" / controllers / folder / name for folder in (own, *own.parents))
