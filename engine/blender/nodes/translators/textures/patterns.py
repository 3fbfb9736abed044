"""Procedural textures."""

import math

import bpy

from .....kernels.nodes.instruction_set import Feature, Fractal, Metric, Op
from .....scene.materials.expressions import (
    ZERO,
    Expression,
    Operand,
    apply,
    arctan2,
    average,
    clamp,
    combine,
    cos,
    dot,
    floor,
    fraction,
    length,
    maximum,
    mix,
    multiply_add,
    options,
    select,
    sin,
    smoothstep,
    sqrt,
    with_lane,
)
from ...coordinates import GENERATED
from ...table import translates
from ...tree import Node
from ..vectors import AXES, texture_vector

Outputs = dict[str, Expression]
# Each level of the Magic Texture's depth sets one channel to sign * function(weights . colour).
# A row holds the channel, the sign, the function and the weights.
MAGIC_LEVELS = (
    (1, -1, cos, (1, -1, 1)),
    (0, 1, cos, (1, -1, -1)),
    (2, 1, sin, (-1, -1, -1)),
    (0, -1, cos, (-1, 1, -1)),
    (1, -1, sin, (-1, 1, 1)),
    (1, -1, cos, (-1, 1, 1)),
    (0, 1, cos, (1, 1, 1)),
    (2, 1, sin, (1, 1, -1)),
    (0, -1, cos, (-1, -1, 1)),
    (1, -1, sin, (1, -1, 1)),
)


def _scaled_vector(node: Node) -> Expression:
    return texture_vector(node, GENERATED) * node["Scale"]


def _coordinates(node: Node, dimensions: int) -> Expression:
    """One dimension is W; two to four are X, Y, Z and W."""
    if dimensions == 1:
        return node["W"]
    is_white = node.settings.bl_idname == "ShaderNodeTexWhiteNoise"
    vector = node["Vector"] if is_white else texture_vector(node, GENERATED)
    return with_lane(vector, 3, node["W"]) if dimensions == 4 else vector


@translates("TexChecker")
def checker(node: Node) -> Expression:
    is_first = apply(Op.CHECKER, _scaled_vector(node))
    return is_first if node.output == "Fac" else select(is_first, node["Color1"], node["Color2"])


@translates("TexGradient")
def gradient(node: Node) -> Expression:
    p = texture_vector(node, GENERATED)
    inside = maximum(0.999999 - length(p), 0)
    values = {
        "LINEAR": p.x,
        "QUADRATIC": maximum(p.x, 0) * p.x,
        "EASING": smoothstep(p.x),
        "DIAGONAL": dot(p, (0.5, 0.5, 0)),
        "RADIAL": multiply_add(arctan2(p.y, p.x), 1 / math.tau, 0.5),
        "SPHERICAL": inside,
        "QUADRATIC_SPHERE": inside * inside,
    }
    return clamp(values[node.settings.gradient_type])


@translates("TexWhiteNoise")
def white_noise(node: Node) -> Outputs:
    dimensions = int(node.settings.noise_dimensions[0])
    color = apply(Op.HASH, _coordinates(node, dimensions), mode=dimensions)
    return {"Color": color, "Value": color.x}


def _noise_offset(seed: int, dimensions: int) -> Expression:
    """A far-off place, where the same noise looks unrelated."""
    keys = [(seed, axis) for axis in range(dimensions)]
    randoms = [apply(Op.HASH, key, mode=min(dimensions, 2)).x for key in keys]
    return combine(*randoms) * 100 + 100


@translates("TexNoise")
def noise(node: Node) -> Expression:
    settings, distortion = node.settings, node["Distortion"]
    dimensions = int(settings.noise_dimensions[0])
    position = _coordinates(node, dimensions) * node["Scale"]
    if distortion is not ZERO:
        places = [position + _noise_offset(axis, dimensions) for axis in range(dimensions)]
        position += combine(*(apply(Op.NOISE, p, mode=dimensions) for p in places)) * distortion
    fractal = Fractal[settings.noise_type]
    if fractal == Fractal.FBM and settings.normalize:
        fractal = Fractal.NORMALIZED_FBM
    octaves = combine(node["Detail"], node["Roughness"], node["Lacunarity"])
    shape = combine(node["Offset"], node["Gain"])

    def channel(offset: Operand) -> Expression:
        return apply(Op.NOISE, position + offset, octaves, shape, mode=options(dimensions, fractal))

    if node.output == "Fac":
        return channel(0)
    green, blue = (channel(_noise_offset(dimensions + i, dimensions)) for i in range(2))
    return combine(channel(0), green, blue)


@translates("TexVoronoi")
def voronoi(node: Node) -> Expression:
    settings = node.settings
    dimensions, feature = int(settings.voronoi_dimensions[0]), Feature[settings.feature]
    has_metric = dimensions > 1 and feature < Feature.DISTANCE_TO_EDGE
    is_radius = feature == Feature.N_SPHERE_RADIUS
    wants_position = node.output in ("Position", "W")
    mode = options(
        dimensions,
        feature,
        Metric[settings.distance] if has_metric else Metric.EUCLIDEAN,
        settings.normalize and not is_radius,
        dimensions > 1 and bpy.app.version >= (5, 0),
        wants_position,
    )
    octaves = ZERO if is_radius else combine(node["Detail"], node["Roughness"], node["Lacunarity"])
    shape = combine(node["Smoothness"], node["Exponent"], node["Randomness"])
    position = _coordinates(node, dimensions) * node["Scale"]
    result = apply(Op.VORONOI, position, octaves, shape, mode=mode)
    if wants_position:
        result /= node["Scale"]
    if node.output in ("Color", "Position"):
        return result
    return result.x if wants_position and dimensions == 1 else result.w


@translates("TexWave")
def wave(node: Node) -> Expression:
    settings, distortion = node.settings, node["Distortion"]
    p = (_scaled_vector(node) + 0.000001) * 0.999999  # Cycles' nudge away from whole numbers.
    if settings.wave_type == "BANDS":
        distance = dot(p, AXES.get(settings.bands_direction, 0.5))
    else:
        distance = length(p * (1 - AXES.get(settings.rings_direction, ZERO)))
    phase = multiply_add(distance, 20, node["Phase Offset"])
    if distortion is not ZERO:
        octaves = combine(node["Detail"], node["Detail Roughness"], 2)
        mode = options(3, Fractal.NORMALIZED_FBM)
        ripple = apply(Op.NOISE, p * node["Detail Scale"], octaves, mode=mode)
        phase += distortion * multiply_add(ripple, 2, -1)
    if settings.wave_profile == "SIN":
        return multiply_add(cos(phase), -0.5, 0.5)
    turns = phase / math.tau
    return (
        fraction(turns) if settings.wave_profile == "SAW" else 2 * abs(turns - floor(turns + 0.5))
    )


@translates("TexMagic")
def magic(node: Node) -> Outputs:
    p, distortion = _scaled_vector(node), node["Distortion"]
    v = combine(sin(dot(p, 5)), cos(dot(p, (-5, 5, -5))), -cos(dot(p, (-5, -5, 5))))
    depth = node.settings.turbulence_depth
    if depth:
        v *= distortion
    for lane, sign, function, weights in MAGIC_LEVELS[:depth]:
        v = with_lane(v, lane, function(dot(v, weights)) * (distortion * sign))
    color = 0.5 - v / select(distortion, 2 * distortion, 1)
    return {"Color": color, "Fac": average(color)}


@translates("TexBrick")
def brick(node: Node) -> Expression:
    settings = node.settings
    frequencies = settings.offset_frequency, settings.squash_frequency
    mortar = combine(node["Mortar Size"], node["Mortar Smooth"], *frequencies)
    shape = combine(node["Brick Width"], node["Row Height"], settings.offset, settings.squash)
    result = apply(Op.BRICK, _scaled_vector(node), mortar, shape)
    if node.output == "Fac":
        return result.y
    color = mix(node["Color1"], node["Color2"], clamp(result.x + node["Bias"]))
    return mix(color, node["Mortar"], result.y)


@translates("TexGabor")
def gabor(node: Node) -> Outputs:
    dimensions = int(node.settings.gabor_type[0])
    if dimensions == 2:
        angles, variance = (ZERO, node["Orientation 2D"]), 1.0
    else:
        axis = node["Orientation 3D"]
        angles = arctan2(length(axis * (1, 1, 0)), axis.z), arctan2(axis.y, axis.x)
        variance = math.sqrt(0.5)
    waves = combine(node["Frequency"], node["Anisotropy"], *angles)
    phasor = apply(Op.GABOR, _scaled_vector(node), waves, mode=dimensions) / (6 * sqrt(variance))
    return {
        "Value": multiply_add(phasor.y, 0.5, 0.5),
        "Phase": multiply_add(arctan2(phasor.y, phasor.x), 1 / math.tau, 0.5),
        "Intensity": length(phasor),
    }
