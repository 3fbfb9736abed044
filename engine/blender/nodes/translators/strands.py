"""Nodes that describe a strand, a point of a cloud, or the particle that an instance stands for."""

from ....scene.attribute_keys import AttributeKind
from ....scene.materials.expressions import Expression, dot, normalize
from ..coordinates import (
    EDGE1,
    INTERCEPT,
    IS_CURVE,
    IS_SPHERE,
    OUTGOING,
    RADIUS,
    SPHERE_CENTRE,
    SPHERE_RANDOM,
    STRAND_LENGTH,
    STRAND_RANDOM,
    attribute,
    instance_attribute,
    to_world,
)
from ..table import translates
from ..tree import Node


@translates("HairInfo")
def curves_info(_node: Node) -> dict[str, Expression]:
    tangent = normalize(EDGE1)
    return {
        "Is Strand": IS_CURVE,
        "Intercept": attribute(*INTERCEPT).x,
        "Length": attribute(*STRAND_LENGTH).x,
        "Thickness": RADIUS * IS_CURVE * 2,
        "Tangent Normal": normalize(OUTGOING - tangent * dot(tangent, OUTGOING)) * IS_CURVE,
        "Random": attribute(*STRAND_RANDOM).x,
    }


@translates("PointInfo")
def point_info(_node: Node) -> dict[str, Expression]:
    return {
        "Position": to_world(attribute(*SPHERE_CENTRE)) * IS_SPHERE,
        "Radius": RADIUS * IS_SPHERE,
        "Random": attribute(*SPHERE_RANDOM).x,
    }


@translates("ParticleInfo")
def particle_info(node: Node) -> Expression:
    return instance_attribute(AttributeKind.PARTICLE, node.output.lower().replace(" ", "_"))
