"""A material or world as plain data: a weighted sum of closures, with formulas as inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...kernels.kinds import ClosureKind
from ...kernels.nodes.instruction_set import Extension, Interpolation, Op
from ..attribute_keys import AttributeKey
from .expressions import ZERO, Expression, Operand, expression, in_order

# For fields of `Closure` that a description leaves out. The others are zero.
DEFAULTS: Mapping[str, float] = {
    "weight": 1.0,
    "color": 0.8,
    "ior": 1.5,
    "alpha": 1.0,
    "emission_color": 0.0,
    "emission_strength": 1.0,
    "specular_ior_level": 0.5,
    "specular_tint": 1.0,
    "coat_ior": 1.5,
    "coat_tint": 1.0,
    "sheen_roughness": 0.5,
    "sheen_tint": 1.0,
    "thin_film_ior": 1.33,
}


@dataclass(frozen=True, eq=False)
class Image:
    pixels: np.ndarray  # (height, width, 4) float32 or uint8, or (.., 1) uint8; bottom row first.
    tile: int = 0  # Its UDIM number, if it has one.


class Lookup(NamedTuple):
    """The data of an IMAGE instruction."""

    tiles: tuple[Image, ...]
    interpolation: Interpolation = Interpolation.LINEAR
    extension: Extension = Extension.REPEAT


@dataclass(frozen=True, eq=False)
class MaterialDescription:
    """For example `MaterialDescription("Red", [(ClosureKind.DIFFUSE, {"color": (1, 0, 0)})])`."""

    name: str
    closures: Sequence[tuple[ClosureKind, Mapping[str, Operand]]]  # By the fields of `Closure`.
    absorption: tuple[float, float, float] = (0.0, 0.0, 0.0)  # Per unit length.
    pass_index: int = 0
    volume: "MaterialDescription | None" = None  # Its closures fill what the surface encloses.
    displacement: "MaterialDescription | None" = None  # See `describe_displacement`.
    is_bumped_too: bool = False  # The closures show the displacement as bump, so normals stay.
    aovs: "MaterialDescription | None" = None  # Its closures are what AOV Output nodes write.

    def with_volume(self, volume: "MaterialDescription") -> "MaterialDescription":
        """A volume that only absorbs, and evenly, needs no closures."""
        inputs = [fields for _, fields in volume.inputs]
        is_even = all(each.is_constant for each in volume.expressions)
        is_emitting = any(kind == ClosureKind.EMISSION for kind, _ in volume.inputs)
        if not is_even or is_emitting or any(any(each["color"].data[:3]) for each in inputs):
            return replace(self, volume=volume)
        total = sum((each["weight"] * each["extinction"] for each in inputs), ZERO)
        red, green, blue = (max(lane, 0.0) for lane in total.data[:3])
        return replace(self, absorption=(red, green, blue))

    @cached_property
    def inputs(self) -> list[tuple[ClosureKind, dict[str, Expression]]]:
        """The closures that have any weight, with their defaults filled in."""
        closures = [
            (kind, {name: expression(value) for name, value in {**DEFAULTS, **fields}.items()})
            for kind, fields in self.closures
        ]
        return [s for s in closures if not s[1]["weight"].is_constant or s[1]["weight"].data[0] > 0]

    @cached_property
    def expressions(self) -> list[Expression]:
        return in_order(value for _, fields in self.inputs for value in fields.values())

    @cached_property
    def attribute_keys(self) -> tuple[AttributeKey, ...]:
        """The data that it reads from meshes and instances."""
        keys = (each.data for each in self.expressions if isinstance(each.data, AttributeKey))
        inner_keys = (key for part in self._parts() if part for key in part.attribute_keys)
        return tuple(dict.fromkeys([*keys, *inner_keys]))

    @cached_property
    def traces_own_surface(self) -> bool:
        """Whether it sends rays that meet only its own object, which then needs its own tree."""
        has_subsurface = any("subsurface_radius" in fields for _, fields in self.inputs)
        is_for_aovs = self.aovs is not None and self.aovs.traces_own_surface
        return has_subsurface or is_for_aovs or any(map(_is_local_ray, self.expressions))

    def is_same_as(self, other: "MaterialDescription") -> bool:
        own, others = ([part and part._contents() for part in m._parts()] for m in (self, other))
        is_same_method = self.is_bumped_too == other.is_bumped_too
        return self._contents() == other._contents() and own == others and is_same_method

    def _parts(self) -> "tuple[MaterialDescription | None, ...]":
        return self.volume, self.displacement, self.aovs

    def _contents(self) -> tuple[Any, ...]:
        return self.name, self.inputs, self.absorption, self.pass_index

    def __reduce__(self) -> tuple[Any, ...]:
        # With inputs ahead of their users, pickling a long chain of nodes does not recurse.
        rest = self.volume, self.displacement, self.is_bumped_too, self.aovs
        return _unpickled, (self.expressions, *self._contents(), *rest)


def _is_local_ray(each: Expression) -> bool:
    if each.op == Op.OCCLUSION:
        return each.inputs[1].z is not ZERO
    return each.op == Op.BEVEL or (each.op == Op.RAYCAST and each.inputs[2].y is not ZERO)


def _unpickled(_expressions: list[Expression], *fields: Any) -> MaterialDescription:
    return MaterialDescription(*fields)
