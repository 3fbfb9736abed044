"""The render engine that Blender sees. The modules that do its work load on first use."""

import sys
import traceback
from typing import TYPE_CHECKING, Any

import bpy

from ..errors import SeidelError
from . import probe

if TYPE_CHECKING:
    from .final_render import Session

# Blender makes a new engine for every frame, so what frames share has to live outside it.
_session: "Session | None" = None


class SeidelRenderEngine(bpy.types.RenderEngine):
    bl_idname = "SEIDEL"
    bl_label = "Seidel"
    bl_use_preview = True
    bl_use_eevee_viewport = True  # Material Preview shading stays EEVEE's, as under Cycles.
    bl_use_shading_nodes_custom = False

    def render(self, depsgraph: Any) -> None:  # type: ignore[override]
        # Blender would print an exception, save a black picture and exit as if all were well.
        try:
            if not self.is_preview and probe.intercept(depsgraph):
                return
            from . import final_render

            session = final_render.Session() if self.is_preview else shared_session()
            final_render.render(self, depsgraph, session)
        except SeidelError as error:
            self._fail(str(error))
        except MemoryError:
            self._fail("Out of memory. Lower subdivision, texture sizes or resolution.")
        except Exception as error:
            traceback.print_exc()
            self._fail(f"Internal error in Seidel, with details in the console: {error!r}")

    def view_update(self, context: Any, depsgraph: Any) -> None:
        from . import viewport

        viewport.of(self).update(context, depsgraph)

    def view_draw(self, context: Any, depsgraph: Any) -> None:
        from . import viewport

        viewport.of(self).draw(self, context, depsgraph)

    def update_render_passes(self, scene: Any = None, renderlayer: Any = None) -> None:
        from . import passes

        for name, channels, socket, _ in (
            passes.COMBINED,
            *passes.extra_outputs(scene, renderlayer),
        ):
            self.register_pass(scene, renderlayer, name, len(channels), channels, socket)

    def _fail(self, message: str) -> None:
        self.error_set(message)
        self.report({"ERROR"}, message)


def shared_session() -> "Session":
    from .final_render import Session

    global _session
    _session = _session or Session()
    return _session


def _end_session(*_arguments: Any) -> None:
    global _session
    _session = None


def _end_render(scene: Any, *_arguments: Any) -> None:
    if not scene.render.use_persistent_data:
        _end_session()
    elif _session is not None:
        _session.exporter.forget_materials()


classes = (SeidelRenderEngine,)
handlers = {"render_complete": _end_render, "render_cancel": _end_render, "load_post": _end_session}


def unregister() -> None:
    _end_session()
    if viewport := sys.modules.get(f"{__package__}.viewport"):
        viewport.close_all()
