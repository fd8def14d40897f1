"""Size limits, and the memory that is left, checked before any is taken."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MAX_NODES = 20_000_000
MAX_EDGES = 100_000_000
MAX_DENSE_CELLS = 250_000_000
MAX_TABLE_CELLS = 120_000_000
MAX_FILE_BYTES = 1_000_000_000
MAX_TABLE_BYTES = 500_000_000
# Workbooks, GraphML, GML and Pajek are parsed in Python, at many times their size in memory.
MAX_DOCUMENT_BYTES = 250_000_000

# By version: the files of a control group's limit and use, and the line that counts its file cache.
_CGROUP_FILES = {
    "cgroup2": ("memory.max", "memory.current", "{}active_file"),
    "cgroup": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_{}active_file"),
}
_PROCESS = Path("/proc/self")


def check_size(size: int, limit: int, what: str) -> None:
    """Refuse `size` of `what` when it is past `limit`."""
    if size > limit:
        raise ValueError(f"Too large: {size:,} {what}; the limit is {limit:,}.")


def available_memory() -> int:
    """Return how many more bytes this process can take.

    That is the least that the machine, its container or job, and ``ulimit`` leave.
    """
    import psutil

    room = [psutil.virtual_memory().available]
    if sys.platform == "linux":  # other systems have no control groups, and enforce no ulimit
        process = psutil.Process()
        used = process.memory_info()
        for resource, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                room.append(limit - taken)
        with suppress(OSError):
            room += _room_in_control_groups()
    return max(min(room), 0)


def _room_in_control_groups() -> Iterator[int]:
    for folder, version in _control_groups():
        limit, usage, cache = _CGROUP_FILES[version]
        with suppress(OSError, ValueError):  # no limit is a missing file, or the word "max"
            room = int((folder / limit).read_text()) - int((folder / usage).read_text())
            lines = map(str.split, (folder / "memory.stat").read_text().splitlines())
            # Cached files count as used, but give way when memory is wanted.
            cached = cache.format(""), cache.format("in")
            yield room + sum(int(size) for name, size in lines if name in cached)


def _control_groups() -> Iterator[tuple[Path, str]]:
    """Yield the folder of this process's memory group, and of each above it, with the version."""
    groups = {}
    for line in (_PROCESS / "cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = Path(group)
    for line in (_PROCESS / "mountinfo").read_text().splitlines():
        fields = line.split()
        root, mount, version = fields[3], fields[4], fields[fields.index("-") + 1]
        if version in groups:
            # A container sees its own group as the root of the mount.
            inside = groups[version].is_relative_to(root)
            group_path = groups[version].relative_to(root) if inside else Path()
            yield from ((mount / level, version) for level in (group_path, *group_path.parents))
