"""Getting the depsgraph that F12 would render, without making a picture.

Render visibility and render subdivision exist only in the depsgraph of a render. So this starts
one, whose engine hands the depsgraph over and returns at once.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import bpy

from ..errors import SeidelError

Seen = TypeVar("Seen")
SPARE_SLOT = "Autofocus"
# The compositor could write files, and the rest would be wasted work.
_QUIET_RENDER = {
    "use_compositing": False,
    "use_sequencer": False,
    "use_freestyle": False,
    "use_multiview": False,
    "use_border": False,
    "use_stamp": False,
    "use_single_layer": True,
}

_waiting: list[Callable[[Any], None]] = []


def intercept(depsgraph: Any) -> bool:
    """The engine calls this first. True means that only the depsgraph was wanted, so it stops."""
    for receive in _waiting:
        receive(depsgraph)
    return bool(_waiting)


def with_render_depsgraph(context: Any, camera: Any, look: Callable[[Any], Seen]) -> Seen:
    """Returns `look(depsgraph)`. That must copy what it needs, as the depsgraph is then freed."""
    scene = context.scene
    if scene.render.engine != "SEIDEL":
        raise SeidelError("This needs Seidel as the render engine. Choose it in the Render tab.")
    if bpy.app.is_job_running("RENDER"):
        raise SeidelError("A render is running. Wait for it to finish, or cancel it.")
    seen: list[Seen] = []
    errors: list[Exception] = []

    def receive(depsgraph: Any) -> None:
        try:
            seen.append(look(depsgraph))
        except Exception as error:  # Blender's render loop would swallow it, so it is kept.
            errors.append(error)

    with ExitStack() as stack:
        for name, value in _QUIET_RENDER.items():
            stack.enter_context(_changed(scene.render, name, value))
        stack.enter_context(_changed(scene, "camera", scene.camera or camera))
        stack.enter_context(_render_result_kept())
        _waiting.append(receive)
        stack.callback(_waiting.clear)
        bpy.ops.render.render(scene=scene.name, layer=_rendered_layer(context).name)
    if errors:
        raise errors[0]
    if not seen:
        raise SeidelError("No view layer is set to render. Turn one on in the View Layer tab.")
    return seen[0]


def _rendered_layer(context: Any) -> Any:
    layers = context.view_layer, *context.scene.view_layers
    return next((layer for layer in layers if layer.use), context.view_layer)


@contextmanager
def _changed(owner: Any, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    if before == value:  # Any assignment would restart a rendered viewport.
        yield
        return
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


@contextmanager
def _render_result_kept() -> Iterator[None]:
    """A render wipes the Render Result's active slot, so a spare slot is made active meanwhile."""
    image = _render_result()
    if image is None:
        yield
        if made := _render_result():
            bpy.data.images.remove(made)
        return
    slots = image.render_slots
    if all(slot.name != SPARE_SLOT for slot in slots):
        slots.new(name=SPARE_SLOT)
    with _changed(slots, "active_index", [slot.name for slot in slots].index(SPARE_SLOT)):
        yield


def _render_result() -> Any:
    return next((image for image in bpy.data.images if image.type == "RENDER_RESULT"), None)
