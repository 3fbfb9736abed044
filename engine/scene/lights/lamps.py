"""Turns Blender's lamps into light records. The units are those of Cycles."""

import math
from collections.abc import Sequence

import numpy as np

from ...errors import SeidelError
from ...kernels.geometry.tables import MAX_COORDINATE
from ...kernels.kinds import RayKind
from ...kernels.lights.tables import DISTANT, Light, LightKind
from ...kernels.lights.tree_build import Cluster
from ..description import Lamp, LampKind

_LEAST_HALF_SPREAD_RAD = 1e-3
_EVERYWHERE = 2.0  # The `Cluster.slack` of a light that shines in all directions.


def _versine(angle_rad: float) -> float:
    """1 - cos(angle), in a form that stays precise for small angles."""
    return 2 * math.sin(angle_rad / 2) ** 2


def _brightness(light: np.ndarray) -> float:
    return float(np.abs(light["strength"]).sum()) / 3


def _place(
    cluster: np.ndarray, centre: np.ndarray, reach: np.ndarray | float, radius: float
) -> None:
    cluster["lower"], cluster["upper"], cluster["radius"] = centre - reach, centre + reach, radius


def _describe_sun(lamp: Lamp, light: np.ndarray, cluster: np.ndarray) -> None:
    half_angle_rad = min(lamp.angle_rad, math.pi) / 2
    light["kind"], light["strength"] = LightKind.SUN, lamp.strength
    light["versine"] = _versine(half_angle_rad) if half_angle_rad > 1e-5 else 0
    radius = DISTANT * math.sin(half_angle_rad)
    _place(cluster, -DISTANT * light["forward"], radius, radius)
    cluster["peak_intensity"] = cluster["mean_intensity"] = _brightness(light) * DISTANT**2
    cluster["slack"] = _EVERYWHERE


def _describe_point(lamp: Lamp, light: np.ndarray, cluster: np.ndarray) -> None:
    light["kind"] = LightKind.FACING_DISC if lamp.soft_falloff else LightKind.SPHERE
    light["strength"] = np.divide(lamp.strength, 4 * math.pi)
    light["has_soft_falloff"] = lamp.soft_falloff
    light["radius"] = radius = lamp.radius if lamp.radius > 1e-9 else 0.0
    _place(cluster, light["position"], radius, radius)
    cluster["peak_intensity"] = cluster["mean_intensity"] = _brightness(light)
    cluster["slack"] = _EVERYWHERE
    axes = lamp.to_world[:3, :3]
    if lamp.kind == LampKind.POINT:
        return
    if abs(np.linalg.det(axes)) < 1e-30:
        cluster["peak_intensity"] = 0
        return

    scales = np.linalg.norm(axes, axis=0)
    half_angle_rad = min(lamp.spot_size_rad, math.pi) / 2
    widest_rad = math.atan2(
        scales[:2].max() * math.sin(half_angle_rad), scales[2] * math.cos(half_angle_rad)
    )
    cluster["axis"], cluster["slack"], cluster["cutoff"] = (
        light["forward"],
        0,
        min(math.cos(widest_rad), 0.9999),
    )
    # Among other lamps it counts at its full intensity: a spot is usually aimed at the subject.
    cluster["directed"] = light["forward"] * _brightness(light)
    cluster["mean_intensity"] /= 4
    light["side_x"], light["side_y"], light["forward"] = np.linalg.inv(axes) * [[1], [1], [-1]]
    light["is_spot"], light["has_linear_edge"] = True, lamp.linear_edge
    light["versine"] = _versine(half_angle_rad)
    light["edge_scale"] = 1 / max(_versine(half_angle_rad) * lamp.spot_blend, 1e-20)


def _describe_area(lamp: Lamp, light: np.ndarray, cluster: np.ndarray) -> None:
    is_rectangle = lamp.kind == LampKind.RECTANGLE
    side_x, side_y = (lamp.to_world[:3, :2] * lamp.size / 2).T
    normal = np.cross(side_x, side_y)
    area = float(np.linalg.norm(normal)) * (4 if is_rectangle else math.pi)
    if area < 1e-18:
        return
    light["kind"] = LightKind.RECTANGLE if is_rectangle else LightKind.ELLIPSE
    light["side_x"], light["side_y"], light["area"] = side_x, side_y, area
    light["forward"] = normal * math.copysign(1 / np.linalg.norm(normal), normal @ light["forward"])
    light["strength"] = np.divide(lamp.strength, math.pi * area)
    peak = _brightness(light) * area
    cluster["axis"], cluster["directed"] = light["forward"], light["forward"] * peak
    cluster["mean_intensity"] = peak / 4
    half_spread_rad = max(lamp.spread_rad / 2, _LEAST_HALF_SPREAD_RAD)
    if half_spread_rad < math.pi / 2 - 1e-4:
        tangent = math.tan(half_spread_rad)
        light["spread_tangent"], light["versine"] = tangent, _versine(half_spread_rad)
        light["edge_scale"] = 1 / (tangent - half_spread_rad)
        cluster["cutoff"] = min(math.cos(half_spread_rad), 0.9999)
        peak *= tangent / (tangent - half_spread_rad)
    cluster["peak_intensity"] = peak
    radius = max(np.linalg.norm(side_x + side_y), np.linalg.norm(side_x - side_y))
    _place(cluster, light["position"], np.abs(side_x) + np.abs(side_y), float(radius))


_DESCRIBERS = {
    LampKind.SUN: _describe_sun,
    LampKind.POINT: _describe_point,
    LampKind.SPOT: _describe_point,
    LampKind.RECTANGLE: _describe_area,
    LampKind.ELLIPSE: _describe_area,
}


def pack_lamps(lamps: Sequence[Lamp]) -> tuple[np.ndarray, np.ndarray]:
    """Arrays of `Light` and `Cluster`. A lamp that can give no light has no peak intensity."""
    lights, clusters = Light.zeros(len(lamps)), Cluster.zeros(len(lamps))
    for lamp, light, cluster in zip(lamps, lights, clusters, strict=True):
        numbers = [*lamp.to_world.ravel(), *lamp.strength, *lamp.size, lamp.radius]
        if not np.all(np.abs(numbers) < MAX_COORDINATE):
            raise SeidelError(
                f"Light {lamp.name!r} has a transform, power or size that is not a number or is "
                f"over {MAX_COORDINATE:g}. Reset it."
            )
        forward = -lamp.to_world[:3, 2]
        if not forward.any() and lamp.kind != LampKind.POINT:
            continue
        light["position"] = lamp.to_world[:3, 3]
        light["forward"] = forward / (np.linalg.norm(forward) or 1)
        light["visibility"], light["link_set"] = lamp.visibility & RayKind.ALL, lamp.link_set
        light["shadow_set"] = lamp.shadow_set
        light["casts_shadow"], cluster["has_lamp"] = lamp.casts_shadow, True
        _DESCRIBERS[lamp.kind](lamp, light, cluster)
    return lights, clusters
