"""The Image and Environment Texture nodes."""

import math

from .....kernels.nodes.instruction_set import Extension, Interpolation, Op, Quantity
from .....scene.attribute_keys import AttributeKind
from .....scene.materials.description import Lookup
from .....scene.materials.expressions import (
    Expression,
    apply,
    arctan2,
    clamp,
    combine,
    dot,
    expression,
    length,
    multiply_add,
    normalize,
    select,
    sqrt,
    transform,
    with_lane,
)
from ...coordinates import NORMAL, POSITION, attribute, to_object
from ...table import translates
from ...tree import Node
from ..vectors import texture_vector

MISSING = expression((1, 0, 1, 1))  # Blender's magenta.


def _look_up(node: Node, uv: Expression) -> Expression:
    """RGBA in the working space."""
    settings = node.settings
    if settings.image is None:
        node.note("has no image")
        return MISSING
    image = node.translation.images.load(settings.image, settings.image_user)
    for problem in image.problems:
        node.translation.note(f'the image "{settings.image.name}" {problem}')
    if not image.tiles:
        return MISSING
    interpolation = Interpolation[settings.interpolation.replace("Smart", "Cubic").upper()]
    extension = Extension[getattr(settings, "extension", "REPEAT")]
    color = apply(Op.IMAGE, uv, data=Lookup(image.tiles, interpolation, extension))
    # As in Cycles, colour is premultiplied unless the node's alpha is put to use.
    if image.is_premultiplied and any(socket.is_linked for socket in settings.outputs[1:]):
        color /= with_lane(select(color.w, color.w, 1), 3, 1)
    if image.encoding == "sRGB":
        color = apply(Op.DECODE_SRGB, color)
    converted = (
        transform(color, node.translation.space.from_rec709.T.tolist()) if image.encoding else color
    )
    return color if converted is color else with_lane(converted, 3, color.w)


def _box_weights(normal: Expression, blend: float) -> list[Expression]:
    """How much of the image each axis projects: one face, an edge between two, or a corner."""
    n = abs(normal) / dot(abs(normal), 1)
    limit = (1 + blend) / 2
    after, before = combine(n.y, n.z, n.x), combine(n.z, n.x, n.y)
    share, other_share = n / (n + after), n / (n + before)
    faces = (share > limit) * (other_share > limit)
    weights = expression((1, 0, 0))
    if blend > 0:
        weights = multiply_add(n, 2 - limit, limit - 1) / blend
        with_after, with_before = (clamp((s - (1 - limit)) / blend) for s in (share, other_share))
        is_absent = n < (after + before) * (1 - limit)
        weights = select(is_absent.y, combine(with_before.x, 0, with_after.z), weights)
        weights = select(is_absent.x, combine(0, with_after.y, with_before.z), weights)
        weights = select(is_absent.z, combine(with_after.x, with_before.y, 0), weights)
    weights = select(dot(faces, 1), faces, weights)
    return [weights.lane(axis) for axis in range(3)]


def _box(node: Node, p: Expression) -> Expression:
    normal = to_object(NORMAL, Quantity.NORMAL)
    sides = (
        combine(select(normal.x < 0, 1 - p.y, p.y), p.z),
        combine(select(normal.y > 0, 1 - p.x, p.x), p.z),
        combine(select(normal.z > 0, 1 - p.y, p.y), p.x),
    )
    x, y, z = _box_weights(normal, node.settings.projection_blend)
    if node.settings.projection_blend == 0:
        return _look_up(node, select(x, sides[0], select(y, sides[1], sides[2])))
    return (
        x * _look_up(node, sides[0]) + y * _look_up(node, sides[1]) + z * _look_up(node, sides[2])
    )


@translates("TexImage")
def image_texture(node: Node) -> dict[str, Expression]:
    vector, projection = texture_vector(node, attribute(AttributeKind.UV)), node.settings.projection
    if projection in ("SPHERE", "TUBE"):
        p = multiply_add(vector, 2, -1)
        u = multiply_add(arctan2(p.x, p.y), -1 / math.tau, 0.5)
        latitude = multiply_add(arctan2(p.z, length(p * (1, 1, 0))), 1 / math.pi, 0.5)
        vector = combine(u, latitude if projection == "SPHERE" else vector.z)
    color = _box(node, vector) if projection == "BOX" else _look_up(node, vector)
    return {"Color": color, "Alpha": color.w}


@translates("TexEnvironment")
def environment_texture(node: Node) -> Expression:
    direction = texture_vector(node, POSITION)
    if node.settings.projection == "EQUIRECTANGULAR":
        return _look_up(node, apply(Op.EQUIRECTANGULAR, direction))
    d = normalize(direction)
    return _look_up(node, multiply_add(combine(d.x, d.z) / sqrt(2 - 2 * d.y), 0.5, 0.5))
