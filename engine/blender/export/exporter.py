"""A depsgraph as a `SceneDescription`."""

from collections.abc import Collection
from dataclasses import fields, replace
from typing import Any

import numpy as np

from ...kernels.film.passes import FilmPass
from ...kernels.kinds import RayKind
from ...render.settings import RenderSettings
from ...scene.attribute_keys import AttributeKey, AttributeKind
from ...scene.camera.description import CameraDescription
from ...scene.description import Instances, Lamp, SceneDescription
from .. import memory
from ..nodes import MaterialExporter, rec709_to_working
from ..unsupported import Notes
from . import motion, motion_limits
from .cameras import export_camera, export_eye
from .cycles_settings import Contents, note_ignored_settings
from .meshes.library import MeshLibrary
from .objects import ObjectExport
from .survey import survey


class SceneExporter:
    """Keep one for as long as a scene is rendered: whatever has not changed since its last export
    comes back as the very same object, which tells the builder to keep its work too."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._meshes = MeshLibrary()
        self._materials = MaterialExporter()
        self._reshaped: set[int] = set()
        self._last: SceneDescription | None = None

    def export_frame(
        self, engine: Any, depsgraph: Any, settings: RenderSettings
    ) -> SceneDescription:
        """For a final render."""
        camera_object = engine.camera_override
        moves, focal_lengths_mm = None, set()

        def frame_set(frame: int, subframe: float) -> None:
            engine.frame_set(frame, subframe)
            data = camera_object.evaluated_get(depsgraph).data
            if camera_object.type == "CAMERA" and data.type == "PERSP":
                focal_lengths_mm.add(data.lens)

        if camera_object is not None and motion.is_blurred(depsgraph):
            moves = motion.sample(depsgraph, camera_object, frame_set)
        evaluated = camera_object and camera_object.evaluated_get(depsgraph)
        camera = export_camera(evaluated, depsgraph.scene_eval, settings.width, settings.height)
        if moves is not None and not motion.is_frozen(evaluated):
            camera = replace(camera, motion=moves.camera)
        if depsgraph.scene_eval.render.use_multiview and evaluated.type == "CAMERA":
            camera = export_eye(engine, evaluated, camera)
        self._materials.forget()
        description = self._export(depsgraph, camera, settings=settings, moves=moves)
        if len(focal_lengths_mm) > 1:
            self.notes.append(motion_limits.ZOOM)
        return description

    def export_still(self, depsgraph: Any, camera: CameraDescription) -> SceneDescription:
        """One instant of a final render, through a given camera."""
        self._materials.forget()
        return self._export(depsgraph, camera)

    def update(self, depsgraph: Any, space: Any) -> SceneDescription:
        """For a viewport, which has its own camera."""
        for update in depsgraph.updates:
            self._materials.forget(update.id)
            if update.is_updated_geometry:
                self._reshaped.add(update.id.original.session_uid)
        result = self._export(depsgraph, CameraDescription(), space=space, reshaped=self._reshaped)
        self._reshaped.clear()  # Only now: Blender will not repeat them after an error.
        return result

    def forget_materials(self) -> None:
        """Between renders, an image can be painted or reloaded without our being told."""
        self._materials = MaterialExporter()

    def _export(
        self,
        depsgraph: Any,
        camera: CameraDescription,
        settings: RenderSettings | None = None,
        moves: motion.Motion | None = None,
        space: Any = None,
        reshaped: Collection[int] | None = None,
    ) -> SceneDescription:
        materials, notes = self._materials, Notes()
        materials.set_time(depsgraph.scene_eval)
        found = survey(depsgraph)
        contents = ObjectExport(depsgraph, found, space, materials, notes)
        has_uv_pass = settings is not None and FilmPass.UV in settings.passes
        requests = contents.requests([AttributeKey(AttributeKind.UV)] if has_uv_pass else [])
        geometry = list(requests.values())
        memory.check_fits(self._meshes.new_triangles(geometry), len(found.source_of), settings)
        meshes = dict(zip(requests, self._meshes.fetch(geometry, reshaped), strict=True))
        objects, instances = contents.objects_and_instances(meshes, moves)

        layer = depsgraph.view_layer_eval
        world = (layer.world_override or depsgraph.scene_eval.world) if layer.use_sky else None
        world_index = materials.world_index(world)
        for notice in materials.notices[world_index]:
            notes.add(f'World "{world.name if world else ""}": {notice}')
        world_visibility = _world_visibility(world)
        is_transparent = depsgraph.scene_eval.render.film_transparent
        sun_visibility = world_visibility & ~RayKind.CAMERA if is_transparent else world_visibility
        suns = [
            replace(sun, visibility=sun.visibility & sun_visibility)
            for sun in materials.suns(world_index)
        ]
        description = SceneDescription(
            camera=camera,
            lamps=[*contents.lamps(), *suns],
            materials=materials.descriptions,
            world=world_index,
            objects=objects,
            instances=instances,
            world_visibility=world_visibility,
            rec709_to_working=rec709_to_working(),
        )
        shown = [
            source
            for source in found.sources
            if space is None or source.parent.visible_in_viewport_get(space)
        ]
        note_ignored_settings(Contents(depsgraph, shown, description, world, space), notes)
        if moves is not None:
            motion_limits.note_unblurred(found, moves, notes)
        self.notes = notes.lines()
        self._last = _keeping_unchanged(self._last, description) if self._last else description
        return self._last


def _world_visibility(world: Any) -> RayKind:
    if not hasattr(world, "cycles_visibility"):  # The switches belong to the Cycles add-on.
        return RayKind.ALL
    switched = (RayKind.CAMERA, RayKind.DIFFUSE, RayKind.GLOSSY, RayKind.TRANSMISSION)
    shown = (kind for kind in switched if getattr(world.cycles_visibility, str(kind.name).lower()))
    return RayKind.SHADOW | sum(shown)


def _keeping_unchanged(old: SceneDescription, new: SceneDescription) -> SceneDescription:
    """`new`, made of `old`'s parts wherever they are equal; or `old` itself if all are."""
    kept = {
        field.name: getattr(old, field.name)
        for field in fields(new)
        if _is_equal(getattr(old, field.name), getattr(new, field.name))
    }
    return old if len(kept) == len(fields(new)) else replace(new, **kept)


def _is_equal(old: Any, new: Any) -> bool:
    if isinstance(old, np.ndarray) or isinstance(new, np.ndarray):
        return np.array_equal(old, new)
    if isinstance(old, list):
        return len(old) == len(new) and all(map(_is_equal, old, new))
    if isinstance(old, Instances | Lamp):
        return all(map(_is_equal, vars(old).values(), vars(new).values()))
    return old == new
