"""From a scene's description to the tables that kernels read, redoing only what has changed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..device.thread_pool import ThreadPool
from ..errors import SeidelError
from ..kernels.lights.tables import Lights
from ..kernels.scene import Scene
from .attribute_keys import SHIFT_KEYS, AttributeKey, AttributeKind
from .camera.description import CameraDescription
from .description import SceneDescription
from .displacement.displacer import Displacer
from .geometry.bounds import Bounds, bounds_of, mark_touching_media
from .geometry.bvh import Bvh, BvhBuilder
from .geometry.tables import GeometryTables, pack_geometry
from .lights.nodes import lamp_materials
from .lights.tables import pack_lights, with_world_sampled
from .lights.world import WorldSurvey, survey
from .materials.tables import build_shading
from .observer import build_observer
from .passes import PassTables, build_pass_tables
from .volumes import build_volumes

Made = TypeVar("Made")
_RENDER_UV = AttributeKey(AttributeKind.UV)


@dataclass(frozen=True, eq=False)
class BuiltScene:
    """Plain, picklable data: all that a render needs besides its settings."""

    tables: Scene  # Complete but for the camera, which depends on the settings.
    camera: CameraDescription
    lights: Lights  # Without a map for sampling the world, which the prepass may choose.
    world: WorldSurvey
    instance_bounds: Bounds
    uv_key: int  # The number of the attribute that holds the UV map for rendering.
    passes: PassTables

    @property
    def has_moving_geometry(self) -> bool:
        geometry = self.tables.geometry
        return len(geometry.motion) > 0 or any(mesh.pose_count for mesh in geometry.meshes)

    @property
    def is_in_motion(self) -> bool:
        """Whether anything but the camera moves."""
        return self.has_moving_geometry or bool((self.lights.lights["step_count"] > 1).any())


def _is_same(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if isinstance(old, np.ndarray) or isinstance(new, np.ndarray):
        return np.array_equal(old, new)
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return len(old) == len(new) and all(map(_is_same, old, new))
    return bool(old == new)


class SceneBuilder:
    """Keep one for a whole animation or viewport session.

    `interactive` leaves every object an instance, so that moving one rebuilds only the top tree.
    """

    def __init__(self, interactive: bool = False) -> None:
        self._interactive = interactive
        self.bvh_builder = BvhBuilder()
        self._displacer = Displacer()
        self._made: dict[str, tuple[Any, Any]] = {}

    def _reusing(self, name: str, inputs: tuple[Any, ...], make: Callable[[], Made]) -> Made:
        """The result of `make`, which is called again only when its inputs have changed."""
        if name not in self._made or not _is_same(self._made[name][0], inputs):
            self._made.pop(name, None)
            self._made[name] = inputs, make()
        return self._made[name][1]  # type: ignore[no-any-return]

    def build(self, description: SceneDescription, threads: int = 1) -> BuiltScene:
        _validate(description)
        with ThreadPool(threads) as pool:
            return self._build(self._displacer.apply(description, pool), pool)

    def _build(self, description: SceneDescription, pool: ThreadPool) -> BuiltScene:
        materials = [*description.materials, *lamp_materials(description.lamps)]
        shading, keys = self._reusing("shading", (materials,), lambda: build_shading(materials))
        keys = keys if _RENDER_UV in keys else [*keys, _RENDER_UV]
        keys = keys if description.instances.neighbours is None else [*keys, *SHIFT_KEYS]
        records = np.asarray(shading.materials)
        placement = list(description.objects), list(vars(description.instances).values())

        def pack() -> tuple[GeometryTables, Bvh, Bounds]:
            tables = pack_geometry(description, keys, flattens=not self._interactive)
            return tables, self.bvh_builder.build(tables, pool), bounds_of(tables)

        traced = [number for number, each in enumerate(materials) if each.traces_own_surface]
        tables, bvh, bounds = self._reusing("geometry", (placement, keys, traced), pack)

        def light() -> tuple[Any, Any]:
            # Earlier renders may still be reading the instances, so a copy is marked.
            own = tables.with_own_instances()
            mark_touching_media(own, bounds, records)
            return own.geometry, pack_lights(description, own, bounds, records, pool)

        lamps = [list(vars(lamp).values()) for lamp in description.lamps]
        lighting = tables, shading, lamps, description.world, description.world_visibility
        geometry, lights = self._reusing(
            "lights", (*lighting, description.world_light_group), light
        )
        to_working = description.rec709_to_working
        scene = Scene(
            geometry=geometry,
            bvh=bvh.cache_lines,
            shading=shading,
            lights=lights,
            observer=self._reusing("observer", (to_working,), lambda: build_observer(to_working)),
            lower=bvh.lower,
            upper=bvh.upper,
            has_transparency=shading.materials["may_be_transparent"].any(),
        )
        scene.volumes = self._reusing(
            "volumes",
            (tables, shading, description.world),
            lambda: build_volumes(scene, description.world, pool),
        )
        world = self._reusing(
            "world",
            (materials[description.world],),
            lambda: survey(scene, records[description.world], pool),
        )
        scene.lights = self._reusing(
            "sampled",
            (lights, world),
            lambda: with_world_sampled(lights, world, world.highlights()),
        )
        uv_key, passes = keys.index(_RENDER_UV), build_pass_tables(description, keys)
        return BuiltScene(scene, description.camera, lights, world, bounds, uv_key, passes)


def _validate(description: SceneDescription) -> None:
    materials = range(len(description.materials))
    for owner in description.objects:
        if not owner.materials or not all(number in materials for number in owner.materials):
            raise SeidelError(f"Object {owner.name!r} names a material that the scene lacks.")
    owners = description.instances.objects
    if (
        description.world not in materials
        or not ((owners >= 0) & (owners < len(description.objects))).all()
    ):
        raise SeidelError("The scene names a world or an object that it lacks.")
