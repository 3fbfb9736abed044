"""Refusing a scene that would not fit, before the system kills Blender for it."""

import ctypes
import os
import sys
from pathlib import Path

from ..errors import SeidelError
from ..render.settings import RenderSettings

# What export, building and rendering need at their peak, Blender's share included.
BYTES_PER_TRIANGLE = 270
BYTES_PER_INSTANCE = 1000
BYTES_PER_PIXEL_AND_PASS = 96
GIGABYTE = 1e9


def check_fits(triangles: int, instances: int, settings: RenderSettings | None) -> None:
    pixels = settings.region.width * settings.region.height if settings else 0
    passes = 1 + len(settings.passes) if settings else 1
    needed = triangles * BYTES_PER_TRIANGLE + instances * BYTES_PER_INSTANCE
    needed += pixels * passes * BYTES_PER_PIXEL_AND_PASS
    require(
        needed,
        f"{triangles:,} new triangles, {instances:,} instances and {pixels:,} pixels",
        "Lower subdivision or resolution, or instance repeated meshes.",
    )


def require(needed_bytes: int, purpose: str, remedy: str) -> None:
    available = available_bytes()
    if needed_bytes > available:
        raise SeidelError(
            f"The render needs about {needed_bytes / GIGABYTE:.1f} GB for {purpose}, "
            f"but {available / GIGABYTE:.1f} GB is available. {remedy}"
        )


def available_bytes() -> int:
    """Memory and swap that this process could still take."""
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX, which starts with its own size.
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[4])  # ullAvailPageFile
    if sys.platform == "linux":
        free_kb = _numbers(Path("/proc/meminfo"))
        return min(1024 * (free_kb["MemAvailable:"] + free_kb["SwapFree:"]), _container_room())
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")  # macOS swaps others out.


def _container_room() -> int:
    """On a render farm, the control group's limit is far below the machine's memory."""
    group = Path("/sys/fs/cgroup")
    try:
        return int((group / "memory.max").read_text()) - _numbers(group / "memory.stat")["anon"]
    except (OSError, ValueError):  # No such group, or a limit of "max".
        return sys.maxsize


def _numbers(table: Path) -> dict[str, int]:
    return {row[0]: int(row[1]) for row in map(str.split, table.read_text().splitlines())}
