"""A survey's sources as the objects, instances and lamps of a scene description."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...scene.attribute_keys import AttributeKey
from ...scene.description import Color, Instances, Lamp, Mesh, SceneObject
from ..nodes import MaterialExporter
from ..nodes.surroundings import Surroundings
from ..unsupported import Notes
from . import motion
from .instances.attributes import InstanceAttributes
from .lamps import export_lamp, is_portal
from .light_linking import LinkSets
from .meshes.evaluated import UNDEFORMING
from .meshes.library import Request, request_data, request_hair
from .survey import GEOMETRY_TYPES, Source, Survey

HAIR_NOTE = "hair is rendered as thin tubes, without its attributes"
KIND_NOTES = {
    "CURVES": HAIR_NOTE,
    "POINTCLOUD": "points are rendered as small polyhedra, without their attributes",
    "VOLUME": "volume objects are not rendered",
}


class Shape(NamedTuple):
    """Geometry to be rendered: a source's own, or that of one of its hair systems."""

    source_number: int
    materials: tuple[int, ...]
    hair: Any = None


class ObjectExport:
    """Ask for `requests`, fetch those meshes, and pass them to `objects_and_instances`."""

    def __init__(
        self, depsgraph: Any, found: Survey, space: Any, materials: MaterialExporter, notes: Notes
    ) -> None:
        self._depsgraph, self._found = depsgraph, found
        self._materials, self._notes = materials, notes
        self._shown = {
            number: source
            for number, source in enumerate(found.sources)
            if space is None or source.parent.visible_in_viewport_get(space)
        }
        self._links = LinkSets()
        for source in self._shown.values():
            self._links.link_set(source.look.receivers)
            self._note_limits(source)
        meshes = (source.data for source in self._shown.values() if source.kind == "MESH")
        materials.set_surroundings(Surroundings(depsgraph, meshes))
        self._shapes = list(self._find_shapes())
        self._note_materials()

    def requests(self, for_passes: Collection[AttributeKey]) -> dict[Hashable, Request]:
        """One for each piece of geometry, however many objects show it."""
        wanted: defaultdict[Hashable, set[AttributeKey]] = defaultdict(lambda: {*for_passes})
        first_users: dict[Hashable, Shape] = {}
        for shape in self._shapes:
            geometry = self._geometry(shape)
            first_users.setdefault(geometry, shape)
            wanted[geometry].update(
                key for key in self._keys(shape) if not key.kind.is_per_instance
            )
        requests = {}
        for geometry, shape in first_users.items():
            source = self._shown[shape.source_number]
            if shape.hair is None:
                if UNDEFORMING in wanted[geometry] and not self._is_deformed(source):
                    wanted[geometry].remove(UNDEFORMING)  # It is slow to read, and would be zero.
                requests[geometry] = request_data(self._depsgraph, source, wanted[geometry])
            else:
                is_render = self._depsgraph.mode == "RENDER"
                requests[geometry] = request_hair(source.owner, shape.hair, is_render)
        return requests

    def objects_and_instances(
        self, meshes: Mapping[Hashable, Mesh], moves: motion.Motion | None
    ) -> tuple[list[SceneObject], Instances]:
        found = self._found
        numbers: dict[Hashable, int] = {}
        objects: list[SceneObject] = []
        object_of_source = np.full(len(found.sources), -1, np.int32)
        hair = []
        for shape in self._shapes:
            source, mesh = self._shown[shape.source_number], meshes[self._geometry(shape)]
            lit_by = self._links.lit_by(source.owner, source.parent)
            # Linked duplicates share one record, as instances do.
            number = numbers.setdefault((mesh, shape.materials, source.look, lit_by), len(objects))
            if number == len(objects):
                objects.append(self._scene_object(source, mesh, shape.materials, lit_by))
            if shape.hair is None:
                object_of_source[shape.source_number] = number
            else:
                hair.append((number, np.argmax(found.source_of == shape.source_number)))

        object_of = object_of_source[found.source_of]
        kept = np.flatnonzero(object_of >= 0)
        hair_objects, emitters = np.array(hair, np.int32).reshape(-1, 2).T
        chosen = np.concatenate([kept, emitters])
        to_world = found.to_world[chosen]
        to_world[len(kept) :] = np.eye(4)  # Particle hair is in world space already.
        moving = None if moves is None else self._moving(moves, kept)
        attribute_keys, attributes = self._instance_attributes()
        return objects, Instances(
            objects=np.concatenate([object_of[kept], hair_objects]),
            to_world=to_world,
            random=found.random[chosen],
            moving=moving,
            motion=None if moves is None or moving is None else moves.instances[kept[moving]],
            attribute_keys=attribute_keys,
            attributes=np.stack(attributes, axis=1)[chosen] if attributes else None,
        )

    def lamps(self) -> list[Lamp]:
        found = self._found
        lights = {
            number: (source, self._tint(source))
            for number, source in self._shown.items()
            if source.kind == "LIGHT" and source.shows_self and not is_portal(source.data)
        }
        lamps = []
        for instance in np.flatnonzero(np.isin(found.source_of, list(lights))):
            source, tint = lights[found.source_of[instance]]
            link_set = self._links.link_set(source.look.receivers)
            to_world, visibility = found.to_world[instance].copy(), source.look.visibility
            lamps.append(
                export_lamp(source.name, source.data, to_world, tint, visibility, link_set)
            )
        return lamps

    def _find_shapes(self) -> Iterator[Shape]:
        layer = self._depsgraph.view_layer_eval
        override, has_surfaces, has_hair = (
            layer.material_override,
            layer.use_solid,
            layer.use_strand,
        )
        indices: dict[tuple[Any, ...], tuple[int, ...]] = {}

        def indexed(slots: tuple[Any, ...]) -> tuple[int, ...]:
            if slots not in indices:
                indices[slots] = tuple(self._materials.index_of(override or slot) for slot in slots)
            return indices[slots]

        for number, source in self._shown.items():
            if source.kind not in GEOMETRY_TYPES:
                continue
            slots = source.look.materials
            if source.shows_self and (has_hair if source.kind == "CURVES" else has_surfaces):
                yield Shape(number, indexed(slots))
            for system in source.owner.particle_systems if has_hair else ():
                settings = system.settings
                if (settings.type, settings.render_type) != ("HAIR", "PATH"):
                    continue
                if source.shows_particles:
                    self._notes.add(HAIR_NOTE, [source.name])
                    slot = slots[min(settings.material, len(slots)) - 1]
                    yield Shape(number, indexed((slot,)), system)
                elif source.owner != source.parent:
                    self._notes.add("particle hair is left out of instances", [source.name])

    def _keys(self, shape: Shape) -> Iterator[AttributeKey]:
        for material in shape.materials:
            yield from self._materials.attribute_keys(material)

    def _instance_attributes(self) -> tuple[tuple[AttributeKey, ...], list[np.ndarray]]:
        """Those that any material reads, and their values for all of the survey's instances."""
        readers: defaultdict[AttributeKey, set[int]] = defaultdict(set)
        for shape in self._shapes:
            for key in self._keys(shape):
                if key.kind.is_per_instance:
                    readers[key].add(shape.source_number)
        attributes = InstanceAttributes(self._depsgraph, self._found, self._notes)
        return tuple(readers), [attributes.values(*each) for each in readers.items()]

    def _geometry(self, shape: Shape) -> Hashable:
        return shape.hair or self._shown[shape.source_number].data

    def _scene_object(
        self, source: Source, mesh: Mesh, materials: tuple[int, ...], lit_by: int
    ) -> SceneObject:
        look = source.look
        return SceneObject(
            name=source.name,
            mesh=mesh,
            materials=materials,
            visibility=look.visibility,
            is_holdout=look.is_holdout,
            is_shadow_catcher=look.is_shadow_catcher,
            pass_index=look.pass_index,
            color=look.color,
            link_set=self._links.link_set(look.receivers),
            lit_by=lit_by,
            terminator_geometry_offset=look.terminator_geometry_offset,
            terminator_shading_offset=look.terminator_shading_offset,
        )

    def _moving(self, moves: motion.Motion, kept: np.ndarray) -> np.ndarray | None:
        """Which of the kept instances are blurred."""
        found = self._found
        is_blurred = np.zeros(len(found.sources), bool)
        for number, source in self._shown.items():
            is_blurred[number] = not motion.is_frozen(source.parent)
            if motion.blurs_deformation(source.parent) and self._is_deformed(source):
                self._notes.add("motion blur leaves out deformation", [source.name])
        is_moving = (moves.instances != found.to_world[:, None]).any(axis=(1, 2, 3))
        moving = np.flatnonzero((is_moving & is_blurred[found.source_of])[kept])
        return moving.astype(np.int32) if len(moving) else None

    def _is_deformed(self, source: Source) -> bool:
        mode = "RENDER" if self._depsgraph.mode == "RENDER" else "PREVIEW"
        original, scene = source.owner.original, self._depsgraph.scene
        return source.kind == "MESH" and original.is_deform_modified(scene, mode)

    def _tint(self, lamp: Source) -> Color:
        tint, notices = self._materials.lamp(lamp.data)
        for notice in notices:
            self._notes.add(notice, [lamp.name])
        return tint

    def _note_materials(self) -> None:
        descriptions, notices = self._materials.descriptions, self._materials.notices
        for shape in self._shapes:
            for index in shape.materials:
                for notice in notices[index]:
                    remark = f'material "{descriptions[index].name}": {notice}'
                    self._notes.add(remark, [self._shown[shape.source_number].name])

    def _note_limits(self, source: Source) -> None:
        is_empty = source.kind in ("CURVES", "POINTCLOUD") and not source.data.points
        if source.kind in KIND_NOTES and not is_empty:
            self._notes.add(KIND_NOTES[source.kind], [source.name])
        if source.owner.light_linking.blocker_collection is not None:
            self._notes.add("shadow linking is ignored", [source.name])
