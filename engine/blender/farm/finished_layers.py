"""What becomes of the checkpoints of a frame's finished view layers and views.

They are deleted once the picture is saved. If the frame is finished but not saved, they become
spares (see `render/farm/checkpoint.py`). After Esc or an error they stay as they are.
"""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import saved_picture


@dataclass
class _Frame:
    scene_uid: int
    began_at: float = field(default_factory=time.time)
    checkpoints: set[Path] = field(default_factory=set)
    is_animation: bool = False
    has_failed: bool = False


_frame: _Frame | None = None


def add(checkpoint_path: Path, is_animation: bool) -> None:
    if _frame is not None:
        _frame.checkpoints.add(checkpoint_path)
        _frame.is_animation |= is_animation


def keep() -> None:
    """Call this after an error. If a secondary scene failed, Blender still saves the frame."""
    if _frame is not None:
        _frame.has_failed = True


def _take_frame(scene: Any) -> _Frame | None:
    """Ends the scene's frame, and returns it if its checkpoints are to be dealt with.

    A sequencer's scene strips have events of their own, within the frame that they are part of.
    """
    global _frame
    if _frame is None or _frame.scene_uid != scene.session_uid:
        return None
    frame, _frame = _frame, None
    return frame if frame.checkpoints and not frame.has_failed else None


def _begin(scene: Any, *_arguments: Any) -> None:
    global _frame
    _complete(scene)  # This ends an animation's previous frame, if that wrote no picture.
    _frame = _frame or _Frame(scene.session_uid)


def _written(scene: Any, *_arguments: Any) -> None:
    """Blender sends this event even when it failed to save a still, so the file is checked."""
    if _frame is None or not _frame.checkpoints or _frame.scene_uid != scene.session_uid:
        return
    is_saved = _frame.is_animation or saved_picture.is_saved(scene.render, _frame.began_at)
    if is_saved and (frame := _take_frame(scene)):
        from ...render.farm import checkpoint

        for path in frame.checkpoints:
            checkpoint.remove(path)


def _complete(scene: Any, *_arguments: Any) -> None:
    if frame := _take_frame(scene):
        from ...render.farm import checkpoint

        checkpoint.keep_as_spares(frame.checkpoints)


def _cancel(scene: Any, *_arguments: Any) -> None:
    _take_frame(scene)


classes = ()
handlers = {
    "render_pre": _begin,
    "render_write": _written,
    "render_complete": _complete,
    "render_cancel": _cancel,
}


def register() -> None:
    global _frame
    _frame = None
