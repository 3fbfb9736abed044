"""The two shader nodes for hair."""

from ....kernels.kinds import ClosureKind
from ....scene.attribute_keys import AttributeKind
from ....scene.materials.expressions import (
    ONE,
    ZERO,
    Expression,
    by_lane,
    clamp,
    combine,
    exp,
    log,
    maximum,
    mix,
    select,
    sqrt,
)
from ..closures import Mixture
from ..coordinates import IS_CURVE, STRAND_RANDOM, attribute
from ..table import translates
from ..tree import Node

# What each pigment absorbs across one radius (d'Eon et al. 2011), with Cycles' RGB values.
EUMELANIN, PHEOMELANIN = (0.506, 0.841, 1.653), (0.343, 0.733, 1.924)
# A mass of hair has the colour exp(-k sqrt(absorption)). These give k from the radial roughness,
# the highest power first (Chiang et al. 2016, eq. 9).
COLOR_FIT = (0.245, 5.574, -10.73, 2.532, -0.215, 5.969)
DARKEST_COLOR = 1e-30


def _variation(node: Node, amount: Expression) -> Expression:
    """A factor from 1 - `amount` to 1 + `amount`, which differs from strand to strand."""
    if amount is ZERO:
        return ONE
    random = node.linked("Random", select(IS_CURVE, attribute(*STRAND_RANDOM).x, node["Random"]))
    return 1 + (2 * random - 1) * amount


def _color_exponent(radial_roughness: Expression) -> Expression:
    total = ZERO
    for coefficient in COLOR_FIT:
        total = total * radial_roughness + coefficient
    return total


def _absorption_for(color: Expression, exponent: Expression) -> Expression:
    root = by_lane(log, maximum(color, DARKEST_COLOR)) / exponent
    return root * root


def _absorption(node: Node, exponent: Expression) -> Expression:
    if node.settings.parametrization == "ABSORPTION":
        return node["Absorption Coefficient"]
    if node.settings.parametrization == "COLOR":
        return _absorption_for(node["Color"], exponent)
    melanin = node["Melanin"] * _variation(node, clamp(node["Random Color"]))
    concentration = -log(maximum(1 - melanin, 1e-4))
    pigment = mix(EUMELANIN, PHEOMELANIN, node["Melanin Redness"])
    return concentration * pigment + _absorption_for(node["Tint"], exponent)


@translates("BsdfHairPrincipled")
def principled_hair(node: Node) -> Mixture:
    is_chiang = node.settings.model == "CHIANG"
    variation = _variation(node, node["Random Roughness"])
    roughness = node["Roughness"] * variation
    radial_roughness = node["Radial Roughness"] * variation if is_chiang else roughness
    exponent = _color_exponent(radial_roughness)
    absorption = _absorption(node, exponent)
    fields = {
        "extinction": absorption,
        "color": by_lane(exp, -exponent * sqrt(absorption)),
        "roughness": roughness,
        "ior": node["IOR"],
        "tilt_rad": node["Offset"],
    }
    if is_chiang:
        fields |= {"radial_roughness": radial_roughness, "coat_weight": node["Coat"]}
        return Mixture.of(ClosureKind.CHIANG_HAIR, **fields)
    aspect_ratio = node["Aspect Ratio"]
    return Mixture.of(
        ClosureKind.HUANG_HAIR,
        **fields,
        aspect_ratio=aspect_ratio,
        tangent=ZERO if aspect_ratio is ONE else attribute(AttributeKind.NAMED, "N"),
        specular_tint=combine(node["R lobe"], node["TT lobe"], node["TRT lobe"]),
    )


@translates("BsdfHair")
def simple_hair(node: Node) -> Mixture:
    reflects = node.settings.component == "Reflection"
    return Mixture.of(
        ClosureKind.HAIR_REFLECTION if reflects else ClosureKind.HAIR_TRANSMISSION,
        color=node["Color"],
        tilt_rad=node["Offset"],
        roughness=node["RoughnessU"],
        radial_roughness=node["RoughnessV"],
        tangent=node.linked("Tangent", ZERO),
    )
