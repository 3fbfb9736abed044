"""One walk over a depsgraph's instances, noting what is there without reading any geometry."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from ....kernels.kinds import RayKind
from ....scene.description import SceneObject
from ...arrays import read
from .instancers import read_instancers
from .name_hash import hash_names
from .records import GEOMETRY_TYPES, Look, Shape, Source, Survey

_SWITCHED_RAYS = ("camera", "diffuse", "glossy", "transmission", "shadow", "volume_scatter")
_slot_material = attrgetter("material")
_ray_switches = attrgetter(*(f"visible_{name}" for name in _SWITCHED_RAYS))


def survey(depsgraph: Any, space: Any = None) -> Survey:
    """`space` is the 3D viewport, if it is one that is rendered."""
    scene, view_layer = depsgraph.scene_eval, depsgraph.view_layer_eval
    sources, source_of = _walk(depsgraph)
    shown = {
        number: source
        for number, source in enumerate(sources)
        if space is None or source.parent.visible_in_viewport_get(space)
    }
    shapes = list(_shapes(shown, view_layer))
    return Survey(
        scene=scene,
        view_layer=view_layer,
        world=(view_layer.world_override or scene.world) if view_layer.use_sky else None,
        space=space,
        is_for_render=depsgraph.mode == "RENDER",
        sources=sources,
        shown=shown,
        shapes=shapes,
        source_of=source_of,
        to_world=instance_matrices(depsgraph, len(source_of)),
        random=_random_numbers(depsgraph, sources, source_of),
        instancers=read_instancers(depsgraph, shapes, sources, len(source_of)),
    )


def instance_matrices(depsgraph: Any, count: int) -> np.ndarray:
    columns = read(depsgraph.object_instances, "matrix_world", np.float32, 16, count)
    return np.ascontiguousarray(columns.reshape(-1, 4, 4).transpose(0, 2, 1))


def _walk(depsgraph: Any) -> tuple[list[Source], np.ndarray]:
    """The sources, and the number of each instance's."""
    view_layer = depsgraph.view_layer
    masking_layer = view_layer if _has_masks(view_layer.layer_collection) else None
    has_hair = depsgraph.view_layer_eval.use_strand
    numbers: dict[Any, int] = {}
    looks: dict[Look, Look] = {}  # Sharing equal ones halves the memory of many objects.
    sources: list[Source] = []
    source_of: list[int] = []
    # This loop is most of the export of a large scatter: each attribute read in it counts.
    for instance in depsgraph.object_instances:
        parent = instance.parent
        if parent is None:
            number = len(sources)
        else:
            key = (instance.instance_object, instance.object.data, parent)
            number = numbers.setdefault(key, len(sources))
        if number == len(sources):
            source = _source(depsgraph, instance, masking_layer, has_hair)
            source.look = looks.setdefault(source.look, source.look)
            sources.append(source)
        source_of.append(number)
    return sources, np.array(source_of, np.int32)


def _source(depsgraph: Any, instance: Any, masking_layer: Any, has_hair: bool) -> Source:
    obj = instance.object  # If it is instanced, this is a scratch copy that the next overwrites.
    kind, data, is_instanced = obj.type, obj.data, instance.is_instance
    owner, parent = (instance.instance_object, instance.parent) if is_instanced else (obj, obj)
    smoke = (
        _gas_domain(owner) if kind == "MESH" and owner.modifiers and data == owner.data else None
    )
    kind = "VOLUME" if smoke else kind
    # Hair grows on its owner's own mesh, and not on others that the owner's nodes instance.
    has_particles = has_hair and kind == "MESH" and owner.particle_systems and data == owner.data
    is_edited = kind == "MESH" and data.is_editmode
    return Source(
        name=owner.name,
        kind=kind,
        data=data,
        owner=owner,
        parent=parent,
        look=_look(obj, owner, parent, masking_layer),
        vertex_groups=tuple(obj.vertex_groups.keys()),
        hair_systems=hair_systems(owner) if has_particles else (),
        is_instanced=is_instanced,
        shows_self=instance.show_self,
        shows_particles=instance.show_particles,
        edit_mode_copy=partial(_edit_mode_copy, depsgraph, data) if is_edited else None,
        smoke=smoke,
    )


def _gas_domain(obj: Any) -> Any:
    for modifier in obj.modifiers:
        is_domain = modifier.type == "FLUID" and modifier.fluid_type == "DOMAIN"
        if is_domain and modifier.domain_settings.domain_type == "GAS":
            return modifier.domain_settings
    return None


def _look(obj: Any, owner: Any, parent: Any, masking_layer: Any) -> Look:
    """As in Cycles, colour and holdout come from the outermost instancer, but not the pass index.

    `masking_layer` is the view layer, if any of its collections is a holdout or indirect only.
    """
    visibility, is_shadow_catcher = _visibility(obj), obj.is_shadow_catcher
    linking, is_holdout = owner.light_linking, parent.is_holdout
    receivers, blockers = linking.receiver_collection, linking.blocker_collection
    if parent is not obj:
        visibility &= _visibility(parent)
        is_shadow_catcher |= parent.is_shadow_catcher
        receivers = receivers or parent.light_linking.receiver_collection
        blockers = blockers or parent.light_linking.blocker_collection
    if masking_layer is not None:
        is_holdout |= parent.original.holdout_get(view_layer=masking_layer)
        if not is_holdout and parent.original.indirect_only_get(view_layer=masking_layer):
            visibility &= ~RayKind.CAMERA
    geometry_offset, shading_offset = _terminator_offsets(owner)
    return Look(
        materials=tuple(map(_slot_material, obj.material_slots.values())) or (None,),
        visibility=visibility,
        is_holdout=is_holdout,
        is_shadow_catcher=is_shadow_catcher,
        pass_index=owner.pass_index,
        color=parent.color[:],
        receivers=receivers,
        blockers=blockers,
        terminator_geometry_offset=geometry_offset,
        terminator_shading_offset=shading_offset,
    )


def hair_systems(obj: Any) -> tuple[Any, ...]:
    return tuple(
        system
        for system in obj.particle_systems
        if (system.settings.type, system.settings.render_type) == ("HAIR", "PATH")
    )


@contextmanager
def _edit_mode_copy(depsgraph: Any, mesh: Any) -> Iterator[Any]:
    """Only an object can make the copy, and the mesh's may be an instance's scratch object.

    That exists only while a walk is at it, so this one read has to walk the depsgraph again.
    """
    for instance in depsgraph.object_instances:
        if instance.object.data == mesh:
            try:
                yield instance.object.to_mesh()
            finally:
                instance.object.to_mesh_clear()
            return


def _shapes(shown: Mapping[int, Source], view_layer: Any) -> Iterator[Shape]:
    override = view_layer.material_override
    is_in_layer = dict.fromkeys(GEOMETRY_TYPES, view_layer.use_solid)
    is_in_layer |= {"CURVES": view_layer.use_strand, "VOLUME": view_layer.use_volumes}
    for number, source in shown.items():
        if source.kind not in is_in_layer:
            continue
        slots = source.look.materials
        materials = (override,) * len(slots) if override else slots
        if source.shows_self and is_in_layer[source.kind]:
            yield Shape(number, source, materials)
        for system in source.hair_systems if source.shows_particles else ():
            slot = min(system.settings.material, len(materials)) - 1  # Blender counts from 1.
            yield Shape(number, source, (materials[slot],), system)


def _random_numbers(depsgraph: Any, sources: list[Source], source_of: np.ndarray) -> np.ndarray:
    """As in Cycles: Blender's number for what is instanced, and the name's hash for the rest."""
    count = len(source_of)
    plain = np.flatnonzero(np.array([not each.is_instanced for each in sources], bool)[source_of])
    ids = np.empty(count, np.uint32)
    if len(plain) < count:
        ids = read(depsgraph.object_instances, "random_id", np.uint32, count=count).ravel()
    ids[plain] = hash_names([each.name for each in sources if not each.is_instanced])
    return (ids / np.iinfo(np.uint32).max).astype(np.float32)


def _terminator_offsets(obj: Any) -> tuple[float, float]:
    """The geometry and shading offsets. Early in Blender 4, the Cycles add-on holds them."""
    if hasattr(obj, "shadow_terminator_shading_offset"):
        return obj.shadow_terminator_geometry_offset, obj.shadow_terminator_shading_offset
    if hasattr(obj, "cycles"):
        return obj.cycles.shadow_terminator_geometry_offset, obj.cycles.shadow_terminator_offset
    return SceneObject.terminator_geometry_offset, SceneObject.terminator_shading_offset


def _visibility(obj: Any) -> RayKind:
    switches = _ray_switches(obj)
    if all(switches):
        return RayKind.ALL
    shown = (name for name, is_on in zip(_SWITCHED_RAYS, switches, strict=True) if is_on)
    return RayKind(sum(RayKind[name.upper()] for name in shown))


def _has_masks(collection: Any) -> bool:
    return (
        collection.holdout or collection.indirect_only or any(map(_has_masks, collection.children))
    )
