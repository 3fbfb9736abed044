"""Refusing a scene that would not fit, before the system kills Blender for it."""

import ctypes
import os
import shutil
import sys
from pathlib import Path

from ..errors import SeidelError
from ..render.settings import RenderSettings

# What export, building and rendering need at their peak, Blender's share included.
BYTES_PER_TRIANGLE = 270
BYTES_PER_INSTANCE = 1000
BYTES_PER_PIXEL = 96
BYTES_PER_SUM, BYTES_PER_CHANNEL = 8, 4  # Of each pixel of a further pass.
GIGABYTE = 1e9
# Windows grows its page file on demand, up to three times the memory. macOS swaps likewise.
SWAP_BYTES_PER_MEMORY_BYTE = 3


def check_fits(triangles: int, instances: int, settings: RenderSettings | None) -> None:
    pixels = settings.region.width * settings.region.height if settings else 0
    pass_bytes = sum(
        items * (each.sum_count * BYTES_PER_SUM + len(each.channels) * BYTES_PER_CHANNEL)
        for each, items in (settings.pass_items if settings else {}).items()
    )
    needed = triangles * BYTES_PER_TRIANGLE + instances * BYTES_PER_INSTANCE
    needed += pixels * (BYTES_PER_PIXEL + pass_bytes)
    require(
        needed,
        f"{triangles:,} new triangles, {instances:,} instances and {pixels:,} pixels",
        "Lower subdivision or resolution, or instance repeated meshes.",
    )


def require(needed_bytes: int, purpose: str, remedy: str) -> None:
    available = available_bytes()
    if needed_bytes > available:
        raise refusal(needed_bytes, available, purpose, remedy)


def refusal(needed_bytes: int, room_bytes: int, purpose: str, remedy: str) -> SeidelError:
    return SeidelError(
        f"The render needs about {needed_bytes / GIGABYTE:.1f} GB for {purpose}, "
        f"but {room_bytes / GIGABYTE:.1f} GB is available. {remedy}"
    )


def available_bytes() -> int:
    """Memory and swap that this process could still take."""
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX, which starts with its own size.
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        # Windows' "page file" figures are of the memory and today's page file together.
        _, total_memory, _, total_page_file, available_page_file, *_ = map(int, status)
        system_drive = os.environ.get("SYSTEMDRIVE", "C:") + os.sep
        swap = total_page_file - total_memory
        return available_page_file + _swap_growth(total_memory, swap, system_drive)
    if sys.platform == "linux":
        free_kb = _numbers(Path("/proc/meminfo"))
        return min(1024 * (free_kb["MemAvailable:"] + free_kb["SwapFree:"]), _container_room())
    total_memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return total_memory + _swap_growth(total_memory, 0, "/")  # macOS swaps other programs out.


def _swap_growth(memory_bytes: int, swap_bytes: int, disk: str) -> int:
    """The bytes that the system can still add to its swap, which is a file on that disk."""
    allowed = max(SWAP_BYTES_PER_MEMORY_BYTE * memory_bytes - swap_bytes, 0)
    return min(allowed, shutil.disk_usage(disk).free)


def _container_room() -> int:
    """On a render farm, the control group's limit is far below the machine's memory."""
    group = Path("/sys/fs/cgroup")
    try:
        return int((group / "memory.max").read_text()) - _numbers(group / "memory.stat")["anon"]
    except (OSError, ValueError):  # No such group, or a limit of "max".
        return sys.maxsize


def _numbers(table: Path) -> dict[str, int]:
    return {row[0]: int(row[1]) for row in map(str.split, table.read_text().splitlines())}
