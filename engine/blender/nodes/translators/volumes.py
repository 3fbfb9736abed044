"""Volume shader nodes. Each gives coefficients per unit length, and a phase function."""

import math

from ....kernels.kinds import ClosureKind
from ....scene.attribute_keys import AttributeKind
from ....scene.materials.expressions import (
    ONE,
    ZERO,
    Expression,
    Operand,
    cos,
    exp,
    log,
    maximum,
    mix,
    power,
    select,
    sin,
    sqrt,
)
from ..closures import Mixture
from ..coordinates import attribute
from ..table import translates
from ..tree import Node
from .colors import blackbody_color

# The Stefan-Boltzmann constant over π, in Cycles' units of a million watts.
RADIANCE_PER_KELVIN4 = 5.670373e-8 * 1e-6 / math.pi


def _draine(scattering: Operand, g: Operand = 0, alpha: Operand = 0) -> Mixture:
    kind = ClosureKind.DRAINE_VOLUME
    return Mixture.of(kind, color=scattering, extinction=scattering, anisotropic=g, alpha=alpha)


def _absorbing(absorption: Operand) -> Mixture:
    return Mixture.of(ClosureKind.DRAINE_VOLUME, color=0, extinction=absorption)


def _emitting(radiance: Expression) -> Mixture:
    if radiance is ZERO:
        return Mixture()
    return Mixture.of(ClosureKind.EMISSION, emission_color=radiance, emission_strength=1)


def _mie_fit(diameter_um: Expression) -> list[Expression]:
    """Henyey-Greenstein's g, then Draine's g, α and share, for droplets of water.

    Jendersie and d'Eon 2023 fit four ranges of size: their supplement's equations 7 to 22.
    """
    d = maximum(diameter_um, 0)
    log_d = log(d)
    tiny = (13.8 * d * d, 1.1456 * d * sin(9.29044 * d), 250, 0.252977 - 312.983 * power(d, 4.3))
    swing = cos((log_d - 0.238604) * (log_d + 1.00667) / (0.507522 - 0.15677 * log_d))
    small = (
        0.862 - 0.143 * log_d * log_d,
        0.379685 * cos(1.19692 * swing + 1.37932 * log_d + 0.0625835) + 0.344213,
        250,
        0.146209 * cos(3.38707 * log_d + 2.11193) + 0.316072 + 0.0778917 * log_d,
    )
    middling = (
        0.0604931 * log(log_d) + 0.940256,
        0.500411 - 0.081287 / (sin(log_d) / cos(log_d) - 2 * log_d + 1.27551),
        7.30354 * log_d + 6.31675,
        0.026914 * (log_d - cos(5.68947 * (log(log_d) - 0.0292149))) + 0.3764,
    )
    large = (
        exp(-0.0990567 / (d - 1.67154)),
        exp(-2.20679 / (d + 3.91029) - 0.428934),
        exp(3.62489 - 8.29288 / (d + 5.52825)),
        exp(-0.599085 / (d - 0.641583) - 0.665888),
    )
    return [
        select(d > 0.1, select(d < 1.5, each[1], select(d < 5, each[2], each[3])), each[0])
        for each in zip(tiny, small, middling, large, strict=True)
    ]


def _scattering(node: Node, coefficient: Expression) -> Mixture:
    match getattr(node.settings, "phase", "HENYEY_GREENSTEIN"):
        case "RAYLEIGH":
            return _draine(coefficient, alpha=1)
        case "DRAINE":
            return _draine(coefficient, node["Anisotropy"], node["Alpha"])
        case "MIE":
            peak_g, g, alpha, share = _mie_fit(node["Diameter"])
            return _draine(coefficient * (1 - share), peak_g) + _draine(
                coefficient * share, g, alpha
            )
        case "FOURNIER_FORAND":
            return Mixture.of(
                ClosureKind.FOURNIER_FORAND_VOLUME,
                color=coefficient,
                extinction=coefficient,
                ior=node["IOR"],
                backscatter=node["Backscatter"],
            )
    return _draine(coefficient, node["Anisotropy"])


@translates("VolumeAbsorption")
def volume_absorption(node: Node) -> Mixture:
    return _absorbing(maximum(1 - node["Color"], 0) * maximum(node["Density"], 0))


@translates("VolumeScatter")
def volume_scatter(node: Node) -> Mixture:
    return _scattering(node, node["Color"] * maximum(node["Density"], 0))


@translates("VolumeCoefficients")
def volume_coefficients(node: Node) -> Mixture:
    matter = _scattering(node, node["Scatter Coefficients"])
    matter += _absorbing(node["Absorption Coefficients"])
    return matter + _emitting(node["Emission Coefficients"])


def _grid_factor(node: Node, socket: str) -> Expression:
    """The voxel grid that a socket names, or 1 where there is no such grid."""
    name, translation = node.inputs[socket].default_value, node.translation
    if not name or not translation.surroundings().is_on_voxels(translation.owner):
        return ONE
    value = attribute(AttributeKind.VOXELS, name)
    return select(value.w, value, 1)


def _fire(node: Node) -> Expression:
    intensity = maximum(node["Blackbody Intensity"], 0)
    if intensity is ZERO:
        return ZERO
    kelvin = maximum(node["Temperature"], 0) * maximum(
        _grid_factor(node, "Temperature Attribute").x, 0
    )
    radiance = RADIANCE_PER_KELVIN4 * mix(1, kelvin * kelvin * (kelvin * kelvin), intensity)
    colour = node["Blackbody Tint"] * blackbody_color(node, kelvin)
    return select(intensity, maximum(radiance, 0) * colour, 0)


@translates("VolumePrincipled")
def principled_volume(node: Node) -> Mixture:
    density = maximum(node["Density"], 0) * maximum(_grid_factor(node, "Density Attribute").x, 0)
    colour = node["Color"] * _grid_factor(node, "Color Attribute")
    absorbed = maximum(1 - colour, 0) * maximum(1 - sqrt(node["Absorption Color"]), 0)
    matter = Mixture.of(
        ClosureKind.DRAINE_VOLUME,
        color=colour * density,
        extinction=(colour + absorbed) * density,
        anisotropic=node["Anisotropy"],
        alpha=0,
    )
    strength = maximum(node["Emission Strength"], 0)
    glow = ZERO if strength is ZERO else node["Emission Color"] * strength
    return matter + _emitting(glow + _fire(node))
