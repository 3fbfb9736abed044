"""Nodes that trace rays of their own."""

from typing import Any

from ....kernels.nodes.instruction_set import HitValue, Op
from ....scene.materials.expressions import (
    ZERO,
    Expression,
    apply,
    average,
    combine,
    normalize,
    select,
    substitute,
)
from ..coordinates import NORMAL, POSITION
from ..table import translates
from ..tree import Node
from .attributes import geometry_attribute


@translates("AmbientOcclusion")
def ambient_occlusion(node: Node) -> Expression:
    settings, distance = node.settings, node["Distance"]
    if distance is ZERO and not node.is_linked("Distance"):
        distance += node.translation.surroundings().occlusion_distance
    normal = normalize(node.linked("Normal", NORMAL))
    rays = combine(distance, settings.samples, settings.only_local)
    exposure = 1 - apply(Op.OCCLUSION, -normal if settings.inside else normal, rays)
    return exposure if node.output == "AO" else exposure * node["Color"]


@translates("Bevel")
def bevel(node: Node) -> Expression:
    rounding = apply(Op.BEVEL, node["Radius"], mode=node.settings.samples)
    return normalize(node.linked("Normal", NORMAL) + rounding)


@translates("Raycast")
def raycast(node: Node) -> Expression | dict[str, Expression]:
    origin, direction = node.linked("Position", POSITION), node.linked("Direction", NORMAL)

    def at_hit(wanted: HitValue, key: Any = None) -> Expression:
        settings = combine(node["Length"], node.settings.only_local, wanted)
        return apply(Op.RAYCAST, origin, direction, settings, data=key)

    def read_there(each: Expression) -> Expression | None:
        wanted = {Op.ATTRIBUTE: HitValue.ATTRIBUTE, Op.GENERATED: HitValue.GENERATED}
        return at_hit(wanted[each.op], each.data) if each.op in wanted else None

    summary = at_hit(HitValue.SUMMARY)
    is_hit, distance = summary.x, summary.z
    outputs = {
        "Is Hit": is_hit,
        "Self Hit": summary.y,
        "Hit Distance": select(is_hit, distance, node["Length"]),
        "Hit Position": is_hit * (origin + direction * distance),
        "Hit Normal": at_hit(HitValue.NORMAL),
    }
    if not node.output.startswith("Attribute_"):
        return outputs
    # Each attribute has the sockets Value_0 and Attribute_0, and a colour has Attribute_0_Alpha.
    _, number, *alpha = node.output.split("_")
    name = node.text(f"Value_{number}")
    socket = next(each for each in node.settings.outputs if each.identifier == node.output)
    is_number = socket.type == "VALUE" and not alpha
    value = substitute(geometry_attribute(node, name, is_number) if name else ZERO, read_there)
    return is_hit * (value.w if alpha else average(value) if is_number else value)
