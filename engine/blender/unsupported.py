"""What the last render of each scene approximated or left out, for the Render tab to list."""

from collections.abc import Iterable
from typing import Any

from . import denoise, passes

MAX_NAMES = 3

_by_scene: dict[int, dict[str, list[str]]] = {}


class Notes:
    """Collects remarks during an export, grouping the objects that one remark is about."""

    def __init__(self) -> None:
        self._objects: dict[str, dict[str, None]] = {}

    def add(self, remark: str, object_names: Iterable[str] = ()) -> None:
        self._objects.setdefault(remark, {}).update(dict.fromkeys(object_names))

    def lines(self) -> list[str]:
        return [f"{_subject(list(names))}{remark}" for remark, names in self._objects.items()]


def _subject(names: list[str]) -> str:
    if not names:
        return ""
    listed = ", ".join(f'"{name}"' for name in names[:MAX_NAMES])
    more = f" and {len(names) - MAX_NAMES} more" if len(names) > MAX_NAMES else ""
    return f"Object{'s' * (len(names) > 1)} {listed}{more}: "


def report(engine: Any, depsgraph: Any, export_notes: list[str]) -> None:
    """Tells the log and the Render tab what a final render approximates or leaves out."""
    notes = list(export_notes)
    if depsgraph.scene_eval.seidel.use_denoising and not denoise.is_available():
        notes.append(denoise.UNAVAILABLE)
    if missing := passes.missing(depsgraph.view_layer_eval):
        notes.append(f"These passes are not rendered: {', '.join(missing)}")
    remember(depsgraph, notes)
    for note in notes:
        print(f"Seidel: {note}")
    if notes:
        engine.report({"WARNING"}, "Seidel approximated or left out something: see the Render tab")


def remember(depsgraph: Any, lines: list[str]) -> None:
    _by_scene.setdefault(depsgraph.scene.session_uid, {})[depsgraph.view_layer.name] = lines


def in_scene(scene: Any) -> list[str]:
    by_layer = _by_scene.get(scene.session_uid, {})
    lines = (line for layer in scene.view_layers for line in by_layer.get(layer.name, ()))
    return list(dict.fromkeys(lines))
