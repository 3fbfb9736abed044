"""Focusing a camera on parts of its frame, with the renderer as its sensor."""

from .mounts import Mount, mount_of
from .zones import FocusError, FocusMethod, FocusMode, find_focus

__all__ = [
    "FocusError",
    "FocusMethod",
    "FocusMode",
    "Mount",
    "find_focus",
    "mount_of",
]
