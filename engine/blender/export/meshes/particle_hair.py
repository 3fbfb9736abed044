"""A particle system's hair, with the radii and the emitter's attributes that Cycles gives it."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from mathutils import Color

from ....kernels.kinds import AttributeDomain
from ....scene.attribute_keys import AttributeKey, AttributeKind
from ....scene.description import Attribute
from ..survey import Source
from .attributes import find_stored
from .evaluated import UNDEFORMING
from .hair_paths import modifier_of, read_paths, shown_strands
from .strands import Finished, StrandShape, measure_strands, strand_attributes, without_faces


def particle_hair(
    source: Source,
    system: Any,
    is_for_render: bool,
    wanted: Collection[AttributeKey],
    shape: StrandShape,
) -> Finished:
    paths = read_paths(source.owner, system, is_for_render)
    count, points, _ = paths.shape
    positions, starts = paths.reshape(-1, 3), np.arange(count + 1, dtype=np.int32) * points
    mesh = without_faces(
        system.name,
        positions,
        radii_along(paths, system.settings),
        strand_starts=starts,
        texture_centre=source.data.texspace_location[:],
        texture_half_size=source.data.texspace_size[:],
        **shape._asdict(),
    )
    # Cycles numbers the strands of all of an object's systems together.
    earlier = source.hair_systems[: source.hair_systems.index(system)]
    first_number = sum(len(shown_strands(each, is_for_render)[0]) for each in earlier)
    attributes = strand_attributes(mesh, wanted, first_number)
    numbers = shown_strands(system, is_for_render)[0][:count]
    for key in sorted(wanted, key=repr) if count else ():
        values = (
            paths[:, 0].copy() if key == UNDEFORMING else _at_roots(source, system, numbers, key)
        )
        if values is not None:
            attributes[key] = Attribute(AttributeDomain.TRIANGLE, values)
    return Finished(replace(mesh, attributes=attributes))


def radii_along(paths: np.ndarray, settings: Any) -> np.ndarray:
    """Blender's "radius" settings are diameters."""
    root, tip = (
        each * settings.radius_scale / 2 for each in (settings.root_radius, settings.tip_radius)
    )
    exponent = 1 + settings.shape if settings.shape < 0 else 1 / max(1 - settings.shape, 1e-6)
    radii, points = np.empty(paths.shape[:2], np.float32), paths.shape[1]
    for start in range(0, len(paths), 4096):  # A block at a time, to save memory.
        block = paths[start : start + 4096]
        intercepts, _ = measure_strands(block.reshape(-1, 3), np.arange(len(block) + 1) * points)
        remaining = 1 - intercepts.reshape(-1, points)
        radii[start : start + 4096] = remaining**exponent * (root - tip) + tip
    if settings.use_close_tip:
        radii[:, -1] = 0
    return radii.ravel()


def _at_roots(source: Source, system: Any, numbers: range, key: AttributeKey) -> np.ndarray | None:
    """Hair inherits only UV maps, and colours that are bytes on face corners."""
    mesh, stored = source.data, find_stored(source.data, key)
    if stored is None or stored.domain != "CORNER" or key.kind is AttributeKind.TANGENT:
        return None
    modifier = modifier_of(system)
    layers = [
        each.name
        for each in mesh.attributes
        if (each.domain, each.data_type) == ("CORNER", stored.data_type)
    ]
    layer = layers.index(stored.name)
    # For a child, Blender ignores the particle that it is given.
    parents = system.particles[:] if not numbers.start else [system.particles[0]] * len(numbers)
    strands = zip(parents, numbers, strict=False)
    if stored.data_type == "FLOAT2":
        ask = system.uv_on_emitter
        uvs = (ask(modifier, particle=p, particle_no=n, uv_no=layer)[:] for p, n in strands)
        return np.fromiter(uvs, "2f4", len(numbers))
    if stored.data_type == "BYTE_COLOR" and key.name:
        ask = system.mcol_on_emitter
        colors = (Color(ask(modifier, p, particle_no=n, vcol_no=layer)) for p, n in strands)
        linear = (color.from_srgb_to_scene_linear()[:] for color in colors)
        return np.fromiter(linear, "3f4", len(numbers))
    return None
