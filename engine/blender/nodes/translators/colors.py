"""Nodes that mix, adjust and look up colours."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....kernels.nodes.instruction_set import Op
from ....scene.black_body import planck
from ....scene.materials.expressions import (
    ONE,
    ZERO,
    Expression,
    apply,
    by_lane,
    clamp,
    combine,
    dot,
    fraction,
    maximum,
    minimum,
    mix,
    multiply_add,
    power,
    ramp,
    select,
    with_lane,
)
from ....scene.observer import observer_xyz
from ..table import translates
from ..tree import Node

TABLE_ROWS = 257  # Ramps and curves are sampled as finely as Cycles samples them.
WAVELENGTHS_NM = np.linspace(380, 780, 81)
WAVELENGTH_SCALE = 1 / 2.52  # Blender's factor, which keeps the brightest colour near 1.
COLDEST_KELVIN, HOTTEST_KELVIN = 800, 12000  # Blender's Blackbody is constant outside these.


def _hsv(rgb: Expression) -> Expression:
    return apply(Op.RGB_TO_HSV, rgb)


def _rgb(hsv: Expression) -> Expression:
    return apply(Op.HSV_TO_RGB, hsv)


def _dodge(a: Expression, b: Expression, t: Expression) -> Expression:
    room = 1 - t * b
    return select(a, select(room > 0, minimum(a / room, 1), 1), 0)


def _burn(a: Expression, b: Expression, t: Expression) -> Expression:
    room = mix(1, b, t)
    return select(room > 0, clamp(1 - (1 - a) / room), 0)


def _overlay(a: Expression, b: Expression, t: Expression) -> Expression:
    return mix(a, select(a < 0.5, 2 * a * b, 1 - 2 * (1 - a) * (1 - b)), t)


def _take_hue(a: Expression, b: Expression, t: Expression, lanes: tuple[int, ...]) -> Expression:
    return select(_hsv(b).y, mix(a, _rgb(select(lanes, _hsv(b), _hsv(a))), t), a)


def _blend_lane(a: Expression, b: Expression, t: Expression, lane: int) -> Expression:
    return _rgb(with_lane(_hsv(a), lane, mix(_hsv(a), _hsv(b), t).lane(lane)))


BLENDS: dict[str, Callable[[Expression, Expression, Expression], Expression]] = {
    "MIX": mix,
    "DARKEN": lambda a, b, t: mix(a, minimum(a, b), t),
    "MULTIPLY": lambda a, b, t: mix(a, a * b, t),
    "BURN": _burn,
    "LIGHTEN": lambda a, b, t: mix(a, maximum(a, b), t),
    "SCREEN": lambda a, b, t: 1 - (1 - t * b) * (1 - a),
    "DODGE": _dodge,
    "ADD": lambda a, b, t: a + t * b,
    "OVERLAY": _overlay,
    "SOFT_LIGHT": lambda a, b, t: mix(a, a * (a + 2 * b * (1 - a)), t),
    "LINEAR_LIGHT": lambda a, b, t: a + t * multiply_add(b, 2, -1),
    "DIFFERENCE": lambda a, b, t: mix(a, abs(a - b), t),
    "EXCLUSION": lambda a, b, t: maximum(mix(a, a + b - 2 * a * b, t), 0),
    "SUBTRACT": lambda a, b, t: a - t * b,
    "DIVIDE": lambda a, b, t: select(b, mix(a, a / b, t), a),
    "HUE": lambda a, b, t: _take_hue(a, b, t, (1, 0, 0)),
    "SATURATION": lambda a, b, t: select(_hsv(a).y, _blend_lane(a, b, t, 1), a),
    "COLOR": lambda a, b, t: _take_hue(a, b, t, (1, 1, 0)),
    "VALUE": lambda a, b, t: _blend_lane(a, b, t, 2),
}


def _blend(node: Node, kind: str, first: str, second: str, factor: Expression) -> Expression:
    """An input that a constant factor hides is not translated, so its images are not loaded."""
    a = ZERO if kind == "MIX" and factor is ONE else node[first]
    return BLENDS[kind](a, ZERO if factor is ZERO else node[second], factor)


@translates("Mix")
def mix_node(node: Node) -> Expression:
    settings = node.settings
    suffix = node.output.removeprefix("Result")
    is_color = settings.data_type == "RGBA"
    by_axis = settings.data_type == "VECTOR" and settings.factor_mode == "NON_UNIFORM"
    factor = node["Factor_Vector" if by_axis else "Factor_Float"]
    factor = clamp(factor) if settings.clamp_factor else factor
    kind = settings.blend_type if is_color else "MIX"
    result = _blend(node, kind, f"A{suffix}", f"B{suffix}", factor)
    return clamp(result) if is_color and settings.clamp_result else result


@translates("MixRGB")
def mix_rgb(node: Node) -> Expression:
    result = _blend(node, node.settings.blend_type, "Color1", "Color2", clamp(node["Fac"]))
    return clamp(result) if node.settings.use_clamp else result


@translates("HueSaturation")
def hue_saturation(node: Node) -> Expression:
    color = node["Color"]
    hsv = _hsv(color)
    hue, saturation = fraction(hsv.x + (node["Hue"] + 0.5)), clamp(hsv.y * node["Saturation"])
    adjusted = _rgb(with_lane(with_lane(hsv * node["Value"], 0, hue), 1, saturation))
    return maximum(mix(color, adjusted, node["Fac"]), 0)


@translates("Invert")
def invert(node: Node) -> Expression:
    return mix(node["Color"], 1 - node["Color"], node["Fac"])


@translates("Gamma")
def gamma(node: Node) -> Expression:
    color, exponent = node["Color"], node["Gamma"]
    if exponent is ONE:
        return color
    return select(exponent, select(color > 0, by_lane(power, color, exponent), color), 1)


@translates("BrightContrast")
def brightness_contrast(node: Node) -> Expression:
    contrast = node["Contrast"]
    return maximum(multiply_add(node["Color"], 1 + contrast, node["Bright"] - contrast / 2), 0)


@translates("RGBToBW")
def luminance(node: Node) -> Expression:
    return dot(node["Color"], node.translation.space.luminance)


def _model(settings: Any) -> str:
    """RGB, HSV or HSL. In Blender 4, nodes such as Separate HSV have it in their name."""
    return getattr(settings, "mode", settings.bl_idname[-3:])


@translates("SeparateColor", "SeparateRGB", "SeparateHSV")
def separate_color(node: Node) -> Expression:
    color, model = node[next(iter(node.inputs))], _model(node.settings)
    if model != "RGB":
        color = _hsv(color)
    if model == "HSL":
        lightness = color.z * (1 - color.y / 2)
        saturation = (color.z - lightness) / minimum(lightness, 1 - lightness)
        color = combine(color.x, saturation, minimum(lightness, 1))
    return color.lane([socket.identifier for socket in node.settings.outputs].index(node.output))


@translates("CombineColor", "CombineRGB", "CombineHSV")
def combine_color(node: Node) -> Expression:
    a, b, c = (node[socket] for socket in node.inputs)
    model = _model(node.settings)
    if model == "HSL":
        hue = _rgb(combine(clamp(a), 1, 1))
        return (hue - 0.5) * (2 * minimum(c, 1 - c) * b) + c
    return _rgb(combine(a, b, c)) if model == "HSV" else combine(a, b, c)


@translates("ValToRGB")
def color_ramp(node: Node) -> dict[str, Expression]:
    stops = node.settings.color_ramp
    rows = [stops.evaluate(position)[:] for position in np.linspace(0, 1, TABLE_ROWS)]
    color = ramp(node["Fac"], rows, interpolate=stops.interpolation != "CONSTANT")
    return {"Color": color, "Alpha": color.w}


def _curve_table(mapping: Any) -> tuple[np.ndarray, float, float]:
    """A column for each channel, and the inputs of the first and last rows."""
    mapping.initialize()
    curves = mapping.curves[:]
    knots = [curve.points[end].location.x for curve in curves for end in (0, -1)]
    low, high = min(knots), max(knots)
    inputs = np.linspace(low, high, TABLE_ROWS).tolist()
    if len(curves) == 4:  # The combined curve comes before each channel's own.
        inputs = [mapping.evaluate(curves[3], x) for x in inputs]
    rows = [[mapping.evaluate(curve, x) for curve in curves[:3]] for x in inputs]
    return np.array(rows), low, high


@translates("RGBCurve", "VectorCurve", "FloatCurve")
def curves(node: Node) -> Expression:
    factor, value = (node[socket] for socket in node.inputs)
    rows, low, high = _curve_table(node.settings.mapping)
    position = (value - low) / (high - low)
    if rows.shape[1] == 1:
        result = ramp(position, rows)
    else:
        result = combine(*(ramp(position.lane(lane), rows).lane(lane) for lane in range(3)))
    if node.settings.mapping.extend == "EXTRAPOLATED":
        first, last = np.resize(np.diff(rows, axis=0)[[0, -1]].T, (3, 2)).T * (TABLE_ROWS - 1)
        result += minimum(position, 0) * first + maximum(position - 1, 0) * last
    return mix(value, result, factor)


@translates("Wavelength")
def wavelength(node: Node) -> Expression:
    rows = observer_xyz(WAVELENGTHS_NM) @ node.translation.space.from_xyz.T * WAVELENGTH_SCALE
    shortest, longest = WAVELENGTHS_NM[[0, -1]].tolist()
    position = (node["Wavelength"] - shortest) / (longest - shortest)
    return select(abs(position - 0.5) > 0.5, 0, maximum(ramp(position, rows), 0))


def blackbody_color(node: Node, temperature_kelvin: Expression) -> Expression:
    """Planck's law at unit luminance. Colour changes evenly with the reciprocal of temperature."""
    hottest, coldest = 1 / HOTTEST_KELVIN, 1 / COLDEST_KELVIN
    kelvin = 1 / np.linspace(hottest, coldest, TABLE_ROWS)[:, None]
    xyz = planck(WAVELENGTHS_NM, kelvin) @ observer_xyz(WAVELENGTHS_NM)
    rows = (xyz / xyz[:, 1:2]) @ node.translation.space.from_xyz.T
    position = (1 / maximum(temperature_kelvin, 1) - hottest) / (coldest - hottest)
    return maximum(ramp(position, rows), 0)


@translates("Blackbody")
def blackbody(node: Node) -> Expression:
    return blackbody_color(node, node["Temperature"])
