"""The render engine that Blender sees. The modules that do its work load on first use."""

import sys
import traceback
from typing import TYPE_CHECKING, Any

import bpy

from ..errors import SeidelError
from . import render_depsgraph, shutdown
from .farm import finished_layers

if TYPE_CHECKING:
    from .final_render import Session

# Blender makes a new engine for every frame, so what frames share has to live outside it.
_session: "Session | None" = None
_POLL_S = 0.1


class SeidelRenderEngine(bpy.types.RenderEngine):
    bl_idname = "SEIDEL"
    bl_label = "Seidel"
    bl_use_preview = True
    bl_use_spherical_stereo = True
    bl_use_eevee_viewport = True  # Material Preview shading stays EEVEE's, as under Cycles.
    bl_use_shading_nodes_custom = False

    def render(self, depsgraph: Any) -> None:  # type: ignore[override]
        if not shutdown.is_disabled():
            if not self.is_preview:
                shutdown.begin_frame()
            self._render_or_report(depsgraph)
        if shutdown.is_disabled() and not self.is_preview:
            # Only an error keeps Blender from saving the picture and starting the next frame.
            self._fail("Seidel was disabled, so the render has stopped.")

    def should_stop(self) -> bool:
        return shutdown.is_disabled() or self.test_break()

    def _render_or_report(self, depsgraph: Any) -> None:
        # Blender would print an exception, save a black picture and exit as if all were well.
        try:
            if not self.is_preview and render_depsgraph.intercept(depsgraph):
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
        from .viewport import display

        if not shutdown.is_disabled():
            display.of(self).update(context, depsgraph)

    def view_draw(self, context: Any, depsgraph: Any) -> None:
        from .viewport import display

        if not shutdown.is_disabled():
            display.of(self).draw(self, context, depsgraph)

    def update_render_passes(self, scene: Any = None, renderlayer: Any = None) -> None:
        from . import passes

        if shutdown.is_disabled():
            return
        for output in passes.COMBINED, *passes.extra_outputs(scene, renderlayer):
            name, channels = output.name, output.channels
            self.register_pass(scene, renderlayer, name, len(channels), channels, output.socket)

    def _fail(self, message: str) -> None:
        if not self.is_preview:
            finished_layers.keep()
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


def _remove_engine() -> float | None:
    """Unregisters the engine, or as a timer returns the seconds until its next attempt.

    It waits for renders to end, because Blender frees the engines of all of them, even Cycles'.
    """
    if bpy.app.is_job_running("RENDER"):
        return _POLL_S
    bpy.utils.unregister_class(SeidelRenderEngine)
    return None


classes = ()
handlers = {"render_complete": _end_render, "render_cancel": _end_render, "load_post": _end_session}


def register() -> None:
    if bpy.app.timers.is_registered(_remove_engine):
        bpy.app.timers.unregister(_remove_engine)
    else:
        bpy.utils.register_class(SeidelRenderEngine)


def unregister() -> None:
    _end_session()
    if display := sys.modules.get(f"{__package__}.viewport.display"):
        display.close_all()
    if shutdown.is_frame_open() or _remove_engine() is not None:
        bpy.app.timers.register(_remove_engine, persistent=True)
