"""The conditions under which a setting changes Cycles' picture. Only then does it get a note."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ....kernels.kinds import ClosureKind
from ....scene.description import SceneDescription
from ....scene.materials.description import Lookup, MaterialDescription
from ....scene.materials.estimates import summarise
from ....scene.materials.expressions import ZERO, Expression
from ..survey import Survey

MIRROR_ROUGHNESS = 0.004  # Below this, Cycles takes a lobe to be delta and samples no light.
_REFRACTING = {ClosureKind.GLASS, ClosureKind.REFRACTION}
_REFLECTING = {ClosureKind.GLOSSY, ClosureKind.METALLIC, ClosureKind.GLASS, ClosureKind.PRINCIPLED}

Inputs = Mapping[str, Expression]


@dataclass
class Contents:
    """What an export found. The summaries below are computed only when a condition asks."""

    found: Survey
    description: SceneDescription

    @property
    def scene(self) -> Any:
        return self.found.scene

    @cached_property
    def materials(self) -> list[MaterialDescription]:
        """The materials that are on an object."""
        used = {index for each in self.description.objects for index in each.materials}
        return [self.description.materials[index] for index in used]

    @cached_property
    def has_fog(self) -> bool:
        holders = [*self.materials, self.description.materials[self.description.world]]
        return any(each.volume and summarise(each.volume)["may_scatter"] for each in holders)

    @property
    def scatters_inside(self) -> bool:
        return self.has_fog or any("subsurface_radius" in inputs for _, inputs in self.closures)

    @cached_property
    def closures(self) -> list[tuple[ClosureKind, Inputs]]:
        return [closure for material in self.materials for closure in material.inputs]

    @cached_property
    def has_mirrors(self) -> bool:
        return any(_is_mirror(kind, inputs) for kind, inputs in self.closures)

    @cached_property
    def has_shadow_catcher(self) -> bool:
        return any(each.is_shadow_catcher for each in self.description.objects)

    def image_sides_px(self) -> Iterator[int]:
        for material in (*self.materials, self.description.materials[self.description.world]):
            for each in material.expressions:
                if isinstance(each.data, Lookup):
                    yield from (max(tile.pixels.shape[:2]) for tile in each.data.tiles)


class Setting(NamedTuple):
    """A property that is away from its default."""

    contents: Contents
    owner: Any  # The scene, object, light and so on.
    value: Any
    default: Any


Condition = Callable[[Setting], bool]


def _may_differ(inputs: Inputs, name: str, value: float) -> bool:
    given = inputs.get(name, ZERO)
    return not given.is_constant or any(lane != value for lane in given.data[:3])


def _refracts(kind: ClosureKind, inputs: Inputs) -> bool:
    return kind in _REFRACTING or _may_differ(inputs, "transmission_weight", 0)


def _is_mirror(kind: ClosureKind, inputs: Inputs) -> bool:
    def is_delta(name: str) -> bool:
        roughness = inputs.get(name, ZERO)
        return not roughness.is_constant or roughness.data[0] < MIRROR_ROUGHNESS

    is_mirror = kind in _REFLECTING | _REFRACTING and is_delta("roughness")
    return is_mirror or (_may_differ(inputs, "coat_weight", 0) and is_delta("coat_roughness"))


def is_not_zero(setting: Setting) -> bool:
    return setting.value != 0


def has_surfaces(setting: Setting) -> bool:
    return bool(setting.contents.description.objects)


def has_reflection(setting: Setting) -> bool:
    return any(kind in _REFLECTING for kind, _ in setting.contents.closures)


def has_refraction(setting: Setting) -> bool:
    return any(_refracts(*closure) for closure in setting.contents.closures)


def has_specular(setting: Setting) -> bool:
    return has_reflection(setting) or has_refraction(setting)


def has_transmission(setting: Setting) -> bool:
    kinds = (kind for kind, _ in setting.contents.closures)
    return has_refraction(setting) or ClosureKind.TRANSLUCENT in kinds


def has_scattering(setting: Setting) -> bool:
    return setting.contents.has_fog


def has_transparency(setting: Setting) -> bool:
    return any(
        kind is ClosureKind.TRANSPARENT or _may_differ(inputs, "alpha", 1)
        for kind, inputs in setting.contents.closures
    )


def has_shadow_catcher(setting: Setting) -> bool:
    return setting.contents.has_shadow_catcher


def has_bump(setting: Setting) -> bool:
    return any(
        _may_differ(inputs, "normal", 0)
        for material in setting.contents.materials
        if material.name == setting.owner.name
        for _, inputs in material.inputs
    )


def is_lowered(setting: Setting) -> bool:
    return setting.value < setting.default


def is_under_max_depth(setting: Setting) -> bool:
    return bool(setting.value + 1 < setting.contents.scene.seidel.max_depth)


def cuts_paths(setting: Setting) -> bool:
    """Whether a limit on bounces was lowered to end paths before Seidel's Max Depth does."""
    return is_lowered(setting) and is_under_max_depth(setting)


def cuts_a_lights_paths(setting: Setting) -> bool:
    return cuts_paths(setting) and setting.value < setting.contents.scene.cycles.max_bounces


def can_be_mirrored(setting: Setting) -> bool:
    light = setting.owner
    size = getattr(light, {"SUN": "angle", "AREA": "size"}.get(light.type, "shadow_soft_size"))
    return size > 0 and setting.contents.has_mirrors


def filters_differ(setting: Setting) -> bool:
    def pixel_filter(settings: Any) -> tuple[str, float]:
        kind = settings.pixel_filter_type
        return kind, 1.0 if kind == "BOX" else settings.filter_width

    scene = setting.contents.scene
    return pixel_filter(scene.cycles) != pixel_filter(scene.seidel)


def is_final(setting: Setting) -> bool:
    return setting.contents.found.space is None


def is_viewport(setting: Setting) -> bool:
    return not is_final(setting)


def is_simplified(setting: Setting) -> bool:
    return setting.contents.scene.render.use_simplify


def has_images(setting: Setting) -> bool:
    return any(setting.contents.image_sides_px())


def has_larger_images(setting: Setting) -> bool:
    return any(side > int(setting.value) for side in setting.contents.image_sides_px())


def has_voxels(setting: Setting) -> bool:
    return any(each.mesh.voxels for each in setting.contents.description.objects)
