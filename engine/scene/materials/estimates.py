"""What can be said of a material before it is rendered: how bright, how rough, how clear."""

import functools
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from ...kernels.kinds import VOLUME_KINDS, ClosureKind
from ...kernels.nodes.ies import MEAN_LANE
from ...kernels.nodes.instruction_set import LARGEST_INPUT, SIDE_RAY_OPS, LampValue, Op, PointValue
from .description import Lookup, MaterialDescription
from .expressions import ONE, ZERO, Expression, expression, in_order, point, rows_of, substitute

Fields = Mapping[str, Expression]
SAMPLED_TEXELS_ACROSS = 128
DIMMEST_GUESS = 0.01
SHINY_ROUGHNESS = 0.45
TYPICAL_LAMP_DISTANCE = 3.0
GLOSSY_KINDS = {
    ClosureKind.GLOSSY,
    ClosureKind.GLASS,
    ClosureKind.REFRACTION,
    ClosureKind.METALLIC,
    ClosureKind.PRINCIPLED,
}


def _image_levels(lookup: Lookup) -> np.ndarray:
    """The least, the mean and the greatest RGBA of a grid of an image's texels."""
    pixels = lookup.tiles[0].pixels
    rows, columns = (max(size // SAMPLED_TEXELS_ACROSS, 1) for size in pixels.shape[:2])
    texels = pixels[::rows, ::columns].astype(float) / (255 if pixels.dtype == np.uint8 else 1)
    levels = np.stack([level(texels, axis=(0, 1)) for level in (np.min, np.mean, np.max)])
    return levels if levels.shape[1] == 4 else np.column_stack([levels, levels, levels, np.ones(3)])


def finite_rgb(constant: Expression) -> list[float]:
    """A constant's RGB, with 0 for anything too large or NaN, as the interpreter stores it."""
    return [lane if abs(lane) < LARGEST_INPUT else 0.0 for lane in constant.data[:3]]


def rgb_levels(value: Expression) -> np.ndarray:
    """Three rows of RGB: the value when all that it reads is low, middling and high."""
    if value.is_constant:
        return np.array([finite_rgb(value)] * 3)
    image_levels = functools.cache(_image_levels)

    def stand_in(level: int, each: Any) -> Expression | None:
        if each.op == Op.IMAGE:
            return expression(image_levels(each.data)[level].tolist())
        if each.op == Op.IES:
            return expression(float(rows_of(each.data)[0, MEAN_LANE]) * level)
        if each.op == Op.LAMP and each.mode == LampValue.DISTANCE:
            return expression(TYPICAL_LAMP_DISTANCE * level)
        return expression(level / 2) if each.op >= Op.NOISE else None

    results = [substitute(value, functools.partial(stand_in, level)) for level in range(3)]
    return np.array([finite_rgb(result) for result in results])


def typical(value: Expression) -> np.ndarray:
    """The RGB of a constant, and otherwise a positive guess."""
    levels = rgb_levels(value)
    if value.is_constant:
        return levels[1]
    guess = abs(levels[1]) if levels[1].any() else abs(levels).mean(axis=0)
    return np.maximum(guess, DIMMEST_GUESS * (guess.max() or 1))


def _has(fields: Fields, name: str) -> bool:
    """Whether an input may be above 0."""
    value = fields.get(name, ZERO)
    return not value.is_constant or value.data[0] > 0


def _may_be_partial(fields: Fields, name: str) -> bool:
    """Whether an input may be below 1."""
    value = fields.get(name, ZERO)
    return not value.is_constant or value.data[0] < 1


def _emission(kind: ClosureKind, fields: Fields) -> tuple[np.ndarray, bool]:
    factors = [fields["weight"], fields["emission_color"], fields["emission_strength"]]
    is_layered = False
    if kind == ClosureKind.PRINCIPLED:
        factors.append(fields["alpha"] if _may_be_partial(fields, "alpha") else ONE)
        is_layered = _has(fields, "coat_weight") or _has(fields, "sheen_weight")
    is_black = any(factor.is_constant and not any(factor.data[:3]) for factor in factors)
    if is_black or kind not in (ClosureKind.EMISSION, ClosureKind.PRINCIPLED):
        return np.zeros(3), True
    is_constant = not is_layered and all(factor.is_constant for factor in factors)
    return np.prod([typical(factor) for factor in factors], axis=0), is_constant


def emission_of(material: MaterialDescription) -> tuple[np.ndarray, bool]:
    """Its radiance or a guess at it, and whether that is exact."""
    emissions = [_emission(*closure) for closure in material.inputs]
    return sum((rgb for rgb, _ in emissions), np.zeros(3)), all(exact for _, exact in emissions)


def _refracts(kind: ClosureKind, fields: Fields) -> bool:
    if kind == ClosureKind.PRINCIPLED:
        return _has(fields, "transmission_weight") and _may_be_partial(fields, "metallic")
    return kind in (ClosureKind.GLASS, ClosureKind.REFRACTION)


def _lowest_roughness(kind: ClosureKind, fields: Fields) -> float:
    names = ["roughness"] if kind in GLOSSY_KINDS else []
    if kind == ClosureKind.PRINCIPLED:
        shiny = ("specular_ior_level", "metallic", "transmission_weight", "thin_film_thickness")
        names = names if any(_has(fields, name) for name in shiny) else []
        names += ["coat_roughness"] if _has(fields, "coat_weight") else []
    return max(min([1.0, *(rgb_levels(fields.get(name, ZERO)).min() for name in names)]), 0.0)


def _is_shiny_metal(kind: ClosureKind, fields: Fields) -> bool:
    is_metal = kind in (ClosureKind.GLOSSY, ClosureKind.METALLIC)
    if kind == ClosureKind.PRINCIPLED:
        is_metal = _has(fields, "metallic") and not _may_be_partial(fields, "metallic")
    return is_metal and _lowest_roughness(kind, fields) < SHINY_ROUGHNESS


def _transparency(kind: ClosureKind, fields: Fields) -> list[Expression]:
    """The inputs that decide how much passes straight through."""
    if kind == ClosureKind.TRANSPARENT:
        return [fields["weight"], fields["color"]]
    if kind == ClosureKind.PRINCIPLED and _may_be_partial(fields, "alpha"):
        return [fields["weight"], fields["alpha"]]
    is_pane = _has(fields, "thin_wall") and _refracts(kind, fields)  # Shadow rays pass through.
    return [fields["weight"]] if is_pane else []


def _reads_path(values: Iterable[Expression], besides: Collection[Expression] = ()) -> bool:
    """Whether any value depends on the ray that arrives, other than by way of `besides`."""
    parts = in_order(values, is_leaf=lambda each: each in besides)
    return any(each.op == Op.POINT and each.mode >= PointValue.RAY_KINDS for each in parts)


def _has_color(fields: Fields) -> bool:
    return not fields["color"].is_constant or max(fields["color"].data[:3]) > 0


def _is_invisible(material: MaterialDescription) -> bool:
    kinds = [kind for kind, _ in material.inputs]
    passing = [fields["weight"] * fields["color"] for _, fields in material.inputs]
    is_even = kinds == [ClosureKind.TRANSPARENT] and passing[0].is_constant
    return is_even and finite_rgb(passing[0]) == [1, 1, 1]


def summarise(material: MaterialDescription) -> dict[str, Any]:
    """Fields of the kernels' `Material`."""
    closures = [each for each in material.inputs if each[0] != ClosureKind.SURFACE_NORMAL]
    emission, is_exact = emission_of(material)
    transparency = [value for closure in closures for value in _transparency(*closure)]
    refracting = [fields for kind, fields in closures if _refracts(kind, fields)]
    inputs = [value for _, fields in closures for value in fields.values()]
    is_camera_ray, is_shadow_ray = point(PointValue.RAY_KINDS).x, point(PointValue.RAY_FLAGS).x
    holds_volume = material.volume is not None or max(material.absorption) > 0
    subsurfaces = [fields for _, fields in closures if "subsurface_radius" in fields]
    images = [tile for e in material.expressions if e.op == Op.IMAGE for tile in e.data.tiles]
    return {
        "largest_image_width": max((image.pixels.shape[1] for image in images), default=0),
        "pass_index": material.pass_index,
        "absorption": material.absorption,
        "holds_volume": holds_volume,
        "is_bare_boundary": holds_volume and _is_invisible(material),
        "may_scatter": any(
            kind in VOLUME_KINDS and _has_color(fields) for kind, fields in closures
        ),
        "may_emit": emission.any(),
        "has_subsurface": bool(subsurfaces),
        "has_subsurface_bump": any(each.get("normal", ZERO) is not ZERO for each in subsurfaces),
        "emission_estimate": emission,
        "has_constant_emission": is_exact,
        "may_be_transparent": bool(transparency),
        "is_shiny_metal": bool(closures) and all(_is_shiny_metal(*closure) for closure in closures),
        "may_refract": bool(refracting),
        "lowest_roughness": min((_lowest_roughness(*closure) for closure in closures), default=1.0),
        "is_dispersive": any(_has(f, "abbe_number") or _has(f, "medium") for f in refracting),
        "traces_side_rays": any(each.op in SIDE_RAY_OPS for each in material.expressions),
        "hides_from_shadows": _reads_path(transparency, besides={is_camera_ray}),
        "reads_light_path": _reads_path(inputs),
        "reads_history": _reads_path(inputs, besides={is_camera_ray, is_shadow_ray}),
    }
