"""One walk over a depsgraph's instances, noting what is there without reading any geometry."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ...kernels.kinds import RayKind
from ...scene.description import SceneObject
from ..arrays import read

# Curves, text and metaballs are absent: Blender presents their surfaces as mesh instances.
GEOMETRY_TYPES = {"MESH", "CURVES", "POINTCLOUD"}
_SWITCHED_RAYS = ("camera", "diffuse", "glossy", "transmission", "shadow")
_ray_switches = attrgetter(*(f"visible_{name}" for name in _SWITCHED_RAYS))
_UINT32_MAX = 0xFFFFFFFF


class Look(NamedTuple):
    """All that makes two objects with the same geometry render differently."""

    materials: tuple[Any, ...]
    visibility: RayKind
    is_holdout: bool
    is_shadow_catcher: bool
    pass_index: int
    color: tuple[float, float, float, float]
    receivers: Any  # The light linking collection, if any.
    terminator_geometry_offset: float
    terminator_shading_offset: float


@dataclass(slots=True)
class Source:
    """What a group of instances shows. Its Blender data lasts until the depsgraph next updates."""

    name: str
    kind: str  # Blender's object type.
    data: Any
    owner: Any  # The evaluated object whose data this is, or whose node tree made it.
    parent: Any  # The object that instances it; otherwise the owner again.
    look: Look
    vertex_groups: list[str]
    is_instance: bool
    shows_self: bool
    shows_particles: bool


class Survey(NamedTuple):
    sources: list[Source]
    source_of: np.ndarray  # For each instance.
    to_world: np.ndarray
    random: np.ndarray


def survey(depsgraph: Any) -> Survey:
    masking_layer = (
        depsgraph.view_layer if _has_masks(depsgraph.view_layer.layer_collection) else None
    )
    numbers: dict[Any, int] = {}
    sources: list[Source] = []
    source_of: list[int] = []
    real: list[int] = []
    # This loop is most of the export of a large scatter: each attribute read in it counts.
    for instance in depsgraph.object_instances:
        parent = instance.parent
        if parent is None:
            real.append(len(source_of))
            number = len(sources)
        else:
            key = (instance.instance_object, instance.object.data, parent)
            number = numbers.setdefault(key, len(sources))
        if number == len(sources):
            sources.append(_source(instance, masking_layer))
        source_of.append(number)

    count = len(source_of)
    random_ids = np.empty(count, np.uint32)
    if len(real) < count:
        random_ids = read(depsgraph.object_instances, "random_id", np.uint32, count=count).ravel()
    random_ids[real] = _hash_names([sources[source_of[index]].name for index in real])
    return Survey(
        sources=sources,
        source_of=np.array(source_of, np.int32),
        to_world=instance_matrices(depsgraph, count),
        random=(random_ids / _UINT32_MAX).astype(np.float32),
    )


def instance_matrices(depsgraph: Any, count: int) -> np.ndarray:
    columns = read(depsgraph.object_instances, "matrix_world", np.float32, 16, count)
    return np.ascontiguousarray(columns.reshape(-1, 4, 4).transpose(0, 2, 1))


def _source(instance: Any, masking_layer: Any) -> Source:
    obj = instance.object  # For an instance this is a scratch copy, overwritten by the next.
    owner = instance.instance_object or obj
    parent = instance.parent or obj
    visibility = _visibility(obj) & _visibility(parent)
    is_holdout = parent.is_holdout
    if masking_layer is not None:
        is_holdout |= parent.original.holdout_get(view_layer=masking_layer)
        if not is_holdout and parent.original.indirect_only_get(view_layer=masking_layer):
            visibility &= ~RayKind.CAMERA
    geometry_offset, shading_offset = _terminator_offsets(owner)
    # As in Cycles, an instance has its outermost instancer's colour and holdout, but its own index.
    look = Look(
        materials=tuple(slot.material for slot in obj.material_slots) or (None,),
        visibility=visibility,
        is_holdout=is_holdout,
        is_shadow_catcher=obj.is_shadow_catcher or parent.is_shadow_catcher,
        pass_index=owner.pass_index,
        color=parent.color[:],
        receivers=owner.light_linking.receiver_collection
        or parent.light_linking.receiver_collection,
        terminator_geometry_offset=geometry_offset,
        terminator_shading_offset=shading_offset,
    )
    shows_particles = instance.show_particles and not instance.is_instance
    return Source(
        owner.name,
        obj.type,
        obj.data,
        owner,
        parent,
        look,
        obj.vertex_groups.keys(),
        instance.is_instance,
        instance.show_self,
        shows_particles,
    )


def _terminator_offsets(obj: Any) -> tuple[float, float]:
    """Of geometry and shading. Early in Blender 4 they belong to the Cycles add-on, if it is on."""
    if hasattr(obj, "shadow_terminator_shading_offset"):
        offsets = obj.shadow_terminator_geometry_offset, obj.shadow_terminator_shading_offset
    elif hasattr(obj, "cycles"):
        offsets = obj.cycles.shadow_terminator_geometry_offset, obj.cycles.shadow_terminator_offset
    else:
        offsets = SceneObject.terminator_geometry_offset, SceneObject.terminator_shading_offset
    # Blender's 0.1 is single precision, and must equal our default.
    return round(offsets[0], 6), round(offsets[1], 6)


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


def _hash_names(names: list[str]) -> np.ndarray:
    """Object Info's Random is the same as in Cycles: Jenkins' lookup3 of a hash of the name."""
    start = np.full(len(names), 0xDEADBEEF + (2 << 2) + 13, np.uint32)
    state = [start + np.array([*map(_hash_string, names)], np.uint32), start.copy(), start.copy()]
    for step, rotation in enumerate((14, 11, 25, 16, 4, 14, 24)):
        target, other = state[(step + 2) % 3], state[(step + 1) % 3]
        target ^= other
        target -= (other << np.uint32(rotation)) | (other >> np.uint32(32 - rotation))
    return state[2]


def _hash_string(name: str) -> int:
    value = 0
    for byte in name.encode():
        value = (value * 37 + byte) & _UINT32_MAX
    return value
