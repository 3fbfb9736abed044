"""The entry to the export, and the order of its steps."""

from collections.abc import Collection, Hashable
from dataclasses import fields, replace
from typing import Any

import numpy as np

from ...kernels.film.passes import FilmPass
from ...render.settings import RenderSettings
from ...scene.attribute_keys import AttributeKey, AttributeKind
from ...scene.camera.description import CameraDescription
from ...scene.description import Instances, Lamp, Mesh, SceneDescription
from .. import memory
from ..nodes import MaterialExporter, rec709_to_working
from .cameras import export_camera, export_eye, over_shutter_time
from .deformation import deform
from .instances.attributes import instance_attributes
from .lamps import export_lamps, world_visibility
from .light_linking import Linking
from .materials import Materials, export_materials
from .meshes.library import MeshLibrary
from .meshes.requests import Request, list_geometry, request_mesh
from .motion import Motion, sample_motion, sample_neighbours
from .notes import write_notes
from .objects import export_instances, export_objects
from .passes import Labels, camera_changes, with_shifts
from .subdivision import Subdivisions
from .survey import Shape, Survey, survey
from .volumes.requests import request_volume


class SceneExporter:
    """Keep one for as long as a scene is rendered.

    Whatever has not changed since the last export comes back as the very same object, which tells
    the `SceneBuilder` that it can keep its own work on it too.
    """

    def __init__(self) -> None:
        self.notes: list[str] = []  # What the last export approximated or left out.
        self._meshes = MeshLibrary()
        self._materials = MaterialExporter()
        self._reshaped: set[int] = set()  # The `session_uid`s of objects with new geometry.
        self._last: SceneDescription | None = None

    def export_frame(
        self, engine: Any, depsgraph: Any, settings: RenderSettings
    ) -> SceneDescription:
        """For a final render."""
        camera_object = engine.camera_override
        motion = camera_object and sample_motion(depsgraph, camera_object, engine.frame_set)
        neighbours = None
        if camera_object and FilmPass.VECTOR in settings.passes:
            neighbours = sample_neighbours(depsgraph, camera_object, engine.frame_set)
        evaluated = camera_object and camera_object.evaluated_get(depsgraph)
        camera = export_camera(evaluated, depsgraph.scene_eval, settings.width, settings.height)
        if motion is not None:
            camera = over_shutter_time(camera, evaluated, depsgraph.scene_eval, motion)
        if depsgraph.scene_eval.render.use_multiview and evaluated.type == "CAMERA":
            camera = export_eye(engine, evaluated, camera)
        self._materials.forget()
        return self._export(depsgraph, camera, settings, motion, neighbours)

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
        self._reshaped.clear()  # Not before: Blender would not report them again after an error.
        return result

    def forget_materials(self) -> None:
        """Between renders, an image can be painted or reloaded without Blender reporting it."""
        self._materials = MaterialExporter()

    def _export(
        self,
        depsgraph: Any,
        camera: CameraDescription,
        settings: RenderSettings | None = None,
        motion: Motion | None = None,
        neighbours: Motion | None = None,
        space: Any = None,
        reshaped: Collection[int] | None = None,
    ) -> SceneDescription:
        found = survey(depsgraph, space)
        materials = export_materials(found, self._materials)
        meshes = self._export_meshes(found, materials, settings, motion, reshaped)
        meshes, unshifted = with_shifts(found, meshes, neighbours) if neighbours else (meshes, [])
        meshes, unblurred = deform(found, meshes, motion)
        unblurred += unshifted
        links, labels = Linking(found.shown.values()), Labels(found, settings)
        objects, object_of_shape = export_objects(found, materials, meshes, links, labels)
        attributes = instance_attributes(found, materials)
        instances = export_instances(found, object_of_shape, attributes, motion, neighbours)
        lamps = export_lamps(found, materials, attributes, links, labels, motion)
        description = SceneDescription(
            camera=camera,
            lamps=lamps,
            materials=materials.descriptions,
            world=materials.world,
            objects=objects,
            instances=instances,
            world_visibility=world_visibility(found.world),
            rec709_to_working=rec709_to_working(),
            world_light_group=labels.world_group,
            camera_changes=camera_changes(camera, neighbours) if neighbours else None,
        )
        self.notes = write_notes(found, materials, attributes, unblurred, description)
        self._last = _keeping_unchanged(self._last, description) if self._last else description
        return self._last

    def _export_meshes(
        self,
        found: Survey,
        materials: Materials,
        settings: RenderSettings | None,
        motion: Motion | None,
        reshaped: Collection[int] | None,
    ) -> dict[Hashable, Mesh]:
        """By `Shape.geometry`. A scene too large for memory is refused before any is read."""
        has_uv_pass = settings is not None and FilmPass.UV in settings.passes
        for_passes = [AttributeKey(AttributeKind.UV)] if has_uv_pass else []
        for_materials = (materials.attribute_keys[slots] for slots in materials.slots)
        subdivisions = Subdivisions(found, motion)

        def request(shape: Shape, keys: Collection[AttributeKey]) -> Request:
            if shape.source.kind == "VOLUME":
                return request_volume(found, shape, keys)
            adaptive = None if shape.hair else subdivisions.request(shape.source, keys)
            return adaptive or request_mesh(found, shape, keys)

        listed = list_geometry(found, for_materials, for_passes)
        requests = {geometry: request(*needs) for geometry, needs in listed.items()}
        triangles = self._meshes.new_triangles(requests.values())
        memory.check_fits(triangles, len(found.source_of), settings)
        return self._meshes.fetch(requests, reshaped)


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
