"""The Sky Texture.

Its sky is baked into a table, which is looked up as an image. Its sun becomes a lamp, which is far
easier to sample and to emit photons from.
"""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from mathutils import Vector

from ....kernels.kinds import RayKind
from ....kernels.nodes.instruction_set import Extension, Op, PointValue
from ....scene.description import Color, Lamp, LampKind
from ....scene.materials.description import Image, Lookup, MaterialDescription
from ....scene.materials.estimates import rgb_levels
from ....scene.materials.expressions import (
    ZERO,
    Expression,
    apply,
    expression,
    multiply_add,
    point,
    sqrt,
    substitute,
    transform,
    with_lane,
)
from ....scene.sky.fits import hosek_wilkie_sky, preetham_sky
from ....scene.sky.scattering import Atmosphere, scattering_sky
from ....scene.sky.table import Sky
from ..coordinates import GENERATED, POSITION
from ..table import translates
from ..tree import Node, Translation
from .vectors import AXES, own_mapping, texture_vector

LIMB_DARKENING = 0.8  # The mean radiance of Blender's sun disc, relative to that at its centre.
SMALLEST_SUN_RAD = 0.0005
RAY_KINDS = (RayKind.CAMERA, RayKind.DIFFUSE, RayKind.GLOSSY, RayKind.TRANSMISSION)  # By lane.


@functools.lru_cache(maxsize=4)
def _baked(from_xyz: bytes, model: Callable[..., Sky], *arguments: Any) -> tuple[Image, Sky]:
    sky = model(*arguments)
    rgba = np.ones((*sky.radiance.shape[:2], 4), np.float32)
    rgba[..., :3] = np.maximum(sky.radiance @ np.frombuffer(from_xyz).reshape(3, 3).T, 0)
    return Image(rgba), sky


def _sun_direction(settings: Any) -> Vector:
    if settings.sky_type in ("PREETHAM", "HOSEK_WILKIE"):
        return Vector(settings.sun_direction)
    level, turn = math.cos(settings.sun_elevation), settings.sun_rotation
    return Vector(
        (level * math.sin(turn), level * math.cos(turn), math.sin(settings.sun_elevation))
    )


def _model(settings: Any, elevation: float) -> tuple[Any, ...]:
    """A function that bakes the sky, and its arguments."""
    if settings.sky_type == "PREETHAM":
        return preetham_sky, elevation, settings.turbidity
    if settings.sky_type == "HOSEK_WILKIE":
        return hosek_wilkie_sky, elevation, settings.turbidity, settings.ground_albedo
    aerosol = getattr(settings, "aerosol_density", getattr(settings, "dust_density", 0))
    densities = settings.air_density, aerosol, settings.ozone_density
    atmosphere = Atmosphere(elevation, settings.altitude / 1000, *densities)
    return scattering_sky, atmosphere, settings.sky_type == "MULTIPLE_SCATTERING"


def _disc_irradiance(sky: Sky, elevation: float, size: float) -> np.ndarray:
    """Blender shades the disc evenly from its lowest point to its highest."""
    assert sky.sunlight is not None
    risen = min(max((elevation - sky.horizon_rad) / size + 0.5, 0), 1)
    low, high = (sky.sunlight(elevation + end * size) for end in (-0.5, 0.5))
    mean_cosine = (1 + math.cos(size / 2)) / 2
    return (high + (low - high) * risen / 2) * risen * LIMB_DARKENING * mean_cosine


@translates("TexSky")
def sky_texture(node: Node) -> Expression:
    settings, from_xyz = node.settings, node.translation.space.from_xyz
    sun = _sun_direction(settings)
    elevation, azimuth = math.atan2(sun.z, sun.xy.length), math.atan2(sun.y, sun.x)
    image, sky = _baked(from_xyz.tobytes(), *_model(settings, elevation))

    has_disc = settings.sun_disc and sky.sunlight is not None
    own = POSITION if node.translation.is_world else GENERATED
    direction = own_mapping(node, own) if has_disc else texture_vector(node, own)
    c, s = math.cos(azimuth), math.sin(azimuth)
    angles = apply(Op.EQUIRECTANGULAR, transform(direction, [(c, -s, 0), (s, c, 0), (0, 0, 1)]))
    angles = multiply_add(angles, 2, -1)
    # Rows go by the square root of elevation, so they are closest together at the horizon.
    row = multiply_add(angles / sqrt(abs(angles)), 0.5, 0.5).y
    lookup = Lookup((image,), extension=Extension.EXTEND)
    color = apply(Op.IMAGE, with_lane(abs(angles), 1, row), data=lookup)

    if has_disc and not node.translation.is_world:
        node.note("has no sun disc outside a world")
    elif has_disc:
        size = max(settings.sun_size, SMALLEST_SUN_RAD)
        strength = np.maximum(from_xyz @ _disc_irradiance(sky, elevation, size), 0)
        # Undoes any turn that the node's own mapping gives the sky.
        axes = [substitute(direction, {POSITION: axis}.get).data[:3] for axis in AXES.values()]
        towards = Vector(np.array(axes) @ np.array(sun))
        node.translation.suns[color] = Lamp(
            f"{node.translation.owner.name}: {settings.name}",
            LampKind.SUN,
            np.array(towards.to_track_quat("Z", "Y").to_matrix().to_4x4()),
            tuple((strength * settings.sun_intensity).tolist()),
            angle_rad=size,
        )
    return color


def _added_light(world: Expression, sky: Expression, sun: Lamp, kind: RayKind) -> Expression:
    """The irradiance that the sun disc adds to the world's output, for one kind of ray."""
    solid_angle = math.tau * (1 - math.cos(sun.angle_rad / 2))
    known = {
        POSITION: expression(sun.to_world[:3, 2].tolist()),
        point(PointValue.RAY_KINDS): expression([each == kind for each in RAY_KINDS]),
        point(PointValue.RAY_FLAGS): ZERO,
    }
    lit, unlit = (
        substitute(world, (known | {sky: radiance}).get)
        for radiance in (expression(sun.strength) / solid_angle, ZERO)
    )
    return (lit - unlit) * solid_angle


def suns_of(world: MaterialDescription, translation: Translation) -> tuple[Lamp, ...]:
    """A lamp for each disc, or several where a Light Path node treats rays differently."""
    if not translation.suns:
        return ()
    terms = [
        fields["weight"] * fields["emission_color"] * fields["emission_strength"]
        for _, fields in world.inputs
    ]
    lamps = []
    for sky, sun in translation.suns.items():
        if not any(sun.strength):  # The sun is below the horizon.
            continue
        seen_by: dict[Color, RayKind] = {}
        for kind in RAY_KINDS:
            light = _added_light(sum(terms, ZERO), sky, sun, kind)
            if not light.is_constant:
                translation.note("textures over the sun disc dim it by their average")
            strength = tuple(np.maximum(rgb_levels(light)[1], 0).tolist())
            seen_by[strength] = seen_by.get(strength, RayKind.SHADOW) | kind
        lamps += [
            dataclasses.replace(sun, strength=strength, visibility=visibility)
            for strength, visibility in seen_by.items()
            if any(strength)
        ]
    return tuple(lamps)
