"""Compiling the kernels as soon as Seidel is chosen.

The compiler is Python and holds the GIL, so on a thread it would stall every panel. It runs in
another process instead, which leaves the machine code in the kernel cache.
"""

import contextlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from .. import compiler_packages

COMPILING = "Compiling kernels (once, for up to a minute)"
CACHE_VARIABLE = "SEIDEL_CACHE"
POLL_S = 0.5
QUIET_S = 1.5  # A process that finds everything compiled ends sooner, so no status is shown.

_lock = threading.Lock()
_process: "subprocess.Popen[bytes] | None" = None
_was_started = False
_started_s = 0.0
_is_ready = False


def status() -> str:
    seconds = time.monotonic() - _started_s
    return f"{COMPILING}: {seconds:.0f} s" if _is_running() and seconds > QUIET_S else ""


def wait(report: Callable[[str], None], is_cancelled: Callable[[], bool]) -> bool:
    """Return True once the kernels are ready, or False if cancelled first."""
    from ..device import entry_points

    global _is_ready
    _is_ready = _is_ready or entry_points.is_compiled()
    if _is_ready:
        return True
    report(COMPILING)
    if bpy.app.background:
        print(f"Seidel: {COMPILING}", flush=True)
    else:
        _start()
    while _is_running():
        if is_cancelled():
            return False
        report(status() or COMPILING)
        time.sleep(0.1)
    entry_points.compile_all()  # This loads the cache, and compiles whatever is missing from it.
    return True


def _is_running() -> bool:
    return _process is not None and _process.poll() is None


def _start() -> None:
    """Starts the process, once. If a policy or a virus scanner forbids it, `wait` compiles."""
    global _process, _was_started, _started_s
    with _lock:
        if _was_started:
            return
        _was_started, _started_s = True, time.monotonic()
        if compiler_packages.problem():
            return
        with contextlib.suppress(OSError):
            _process = subprocess.Popen(
                [sys.executable or "", "-P", Path(__file__).with_name("compile_process.py")],
                stdin=subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )


def _watch() -> float | None:
    """A timer: starts the process when a scene uses Seidel, and keeps its status on screen."""
    blender: Any = bpy.data
    if any(scene.render.engine == "SEIDEL" for scene in blender.scenes):
        _start()
    if not _was_started:
        return POLL_S
    for window in (window for manager in blender.window_managers for window in manager.windows):
        for area in window.screen.areas:
            if area.type == "PROPERTIES":
                area.tag_redraw()
    return POLL_S if _is_running() else None


classes = ()


def register() -> None:
    if (package := str(__package__)).startswith("bl_ext."):
        extension = package.removesuffix(".engine.blender")
        os.environ.setdefault(
            CACHE_VARIABLE, bpy.utils.extension_path_user(extension, path="cache")
        )
    if not bpy.app.background:
        bpy.app.timers.register(_watch, first_interval=POLL_S, persistent=True)


def unregister() -> None:
    global _process, _was_started
    if bpy.app.timers.is_registered(_watch):
        bpy.app.timers.unregister(_watch)
    with _lock:
        if _process is not None:
            _process.kill()
            _process.wait()
        _process, _was_started = None, False
