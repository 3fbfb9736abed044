"""Stopping renders when the add-on is disabled.

Blender disables an add-on without waiting for its render threads, which would then read settings
and engines that have been freed.
"""

import threading
from typing import Any

import bpy

_LONGEST_WAIT_S = 120.0  # It is long because an export or a compile cannot be interrupted.

_is_disabled = False
_frame_thread: int | None = None  # The thread of the F12 or animation that Seidel is rendering.
_frame_ended = threading.Event()


def is_disabled() -> bool:
    return _is_disabled


def is_frame_open() -> bool:
    return _frame_thread is not None


def begin_frame() -> None:
    """For the engine to call, on the render's thread."""
    global _frame_thread
    _frame_ended.clear()
    _frame_thread = threading.get_ident()


def _end_frame(*_arguments: Any) -> None:
    global _frame_thread
    _frame_thread = None
    _frame_ended.set()


def _end_previews() -> None:
    """Blender has no call for this, but it ends material previews before it reloads an image."""
    image = bpy.data.images.new("Seidel", 1, 1)
    with bpy.context.temp_override(edit_image=image):
        bpy.ops.image.reload()
    bpy.data.images.remove(image)


classes = ()
handlers = {"render_complete": _end_frame, "render_cancel": _end_frame}


def register() -> None:
    global _is_disabled
    _is_disabled = False
    _end_frame()


def unregister() -> None:
    global _is_disabled
    _is_disabled = True
    if bpy.app.is_job_running("RENDER_PREVIEW"):
        _end_previews()
    # A script's handler may be disabling the add-on from within the render.
    if _frame_thread not in (None, threading.get_ident()):
        _frame_ended.wait(_LONGEST_WAIT_S)
