"""Nodes that do arithmetic. Outside its domain, a function gives what it does in Cycles."""

import math
from collections.abc import Callable

from ....scene.materials.expressions import (
    Expression,
    arctan2,
    by_lane,
    clamp,
    cos,
    cross,
    dot,
    exp,
    floor,
    fraction,
    length,
    log,
    maximum,
    minimum,
    multiply_add,
    normalize,
    power,
    select,
    sin,
    smoothstep,
    sqrt,
    truncate,
)
from ..table import translates
from ..tree import Node

FLOAT_EPSILON = 2.0**-23
Formulas = dict[str, Callable[..., Expression]]


def _smooth_minimum(a: Expression, b: Expression, width: Expression) -> Expression:
    overlap = maximum(width - abs(a - b), 0) / width
    return minimum(a, b) - overlap * overlap * overlap * width / 6


def _wrap(value: Expression, high: Expression, low: Expression) -> Expression:
    span = high - low
    return select(span, value - span * floor((value - low) / span), low)


def _arcsine(sine: Expression) -> Expression:
    return arctan2(sine, sqrt((1 - sine) * (1 + sine)))


def _refract(ray: Expression, normal: Expression, ratio: Expression) -> Expression:
    cosine = dot(normal, ray)
    squared = 1 - ratio * ratio * (1 - cosine * cosine)
    return select(squared < 0, 0, ratio * ray - (ratio * cosine + sqrt(squared)) * normal)


# Each formula's parameters say how many of the node's inputs it reads.
SCALAR_OR_VECTOR: Formulas = {
    "ADD": lambda a, b: a + b,
    "SUBTRACT": lambda a, b: a - b,
    "MULTIPLY": lambda a, b: a * b,
    "DIVIDE": lambda a, b: a / b,
    "MULTIPLY_ADD": lambda a, b, c: multiply_add(a, b, c),
    "ABSOLUTE": lambda a: abs(a),
    "SIGN": lambda a: (a > 0) - (a < 0),
    "MINIMUM": lambda a, b: minimum(a, b),
    "MAXIMUM": lambda a, b: maximum(a, b),
    "ROUND": lambda a: floor(a + 0.5),
    "FLOOR": lambda a: floor(a),
    "CEIL": lambda a: -floor(-a),
    "MODULO": lambda a, b: select(b, a - b * truncate(a / b), 0),
    "WRAP": _wrap,
    "SNAP": lambda a, b: floor(a / b) * b,
}
MATH: Formulas = SCALAR_OR_VECTOR | {
    "POWER": lambda a, b: power(a, b),
    "LOGARITHM": lambda a, b: log(a) / log(b),
    "SQRT": lambda a: sqrt(a),
    "INVERSE_SQRT": lambda a: 1 / sqrt(a),
    "EXPONENT": lambda a: exp(a),
    "LESS_THAN": lambda a, b: a < b,
    "GREATER_THAN": lambda a, b: a > b,
    "COMPARE": lambda a, b, c: 1 - (abs(a - b) > maximum(c, FLOAT_EPSILON)),
    "SMOOTH_MIN": _smooth_minimum,
    "SMOOTH_MAX": lambda a, b, c: -_smooth_minimum(-a, -b, c),
    "TRUNC": lambda a: truncate(a),
    "FRACT": fraction,
    "FLOORED_MODULO": lambda a, b: select(b, a - b * floor(a / b), 0),
    "PINGPONG": lambda a, b: abs(fraction((a - b) / (2 * b)) * (2 * b) - b),
    "SINE": lambda a: sin(a),
    "COSINE": lambda a: cos(a),
    "TANGENT": lambda a: sin(a) / cos(a),
    "ARCSINE": _arcsine,
    "ARCCOSINE": lambda a: math.pi / 2 - _arcsine(a),
    "ARCTANGENT": lambda a: arctan2(a, 1),
    "ARCTAN2": lambda a, b: arctan2(a, b),
    "SINH": lambda a: (exp(a) - exp(-a)) / 2,
    "COSH": lambda a: (exp(a) + exp(-a)) / 2,
    "TANH": lambda a: 1 - 2 / (exp(2 * a) + 1),
    "RADIANS": lambda a: a * (math.pi / 180),
    "DEGREES": lambda a: a * (180 / math.pi),
}
VECTOR_MATH: Formulas = SCALAR_OR_VECTOR | {
    "CROSS_PRODUCT": lambda a, b: cross(a, b),
    "PROJECT": lambda a, b: b * (dot(a, b) / dot(b, b)),
    "REFLECT": lambda a, b: a - b * (2 * dot(a, b) / dot(b, b)),
    "FACEFORWARD": lambda a, b, c: select(dot(b, c) < 0, a, -a),
    "DOT_PRODUCT": lambda a, b: dot(a, b),
    "DISTANCE": lambda a, b: length(a - b),
    "LENGTH": length,
    "NORMALIZE": lambda a: normalize(a),
    "FRACTION": fraction,
    "POWER": lambda a, b: by_lane(power, a, b),
    "SINE": lambda a: by_lane(sin, a),
    "COSINE": lambda a: by_lane(cos, a),
    "TANGENT": lambda a: by_lane(MATH["TANGENT"], a),
}


def _calculate(node: Node, formulas: Formulas) -> Expression:
    formula = formulas.get(node.settings.operation)
    sockets = [*node.inputs]
    if formula is None:
        node.note(f"cannot do {node.settings.operation}, and passes its first input on")
        return node[sockets[0]]
    return formula(*(node[socket] for socket in sockets[: formula.__code__.co_argcount]))


@translates("Math")
def scalar_math(node: Node) -> Expression:
    result = _calculate(node, MATH)
    return clamp(result) if node.settings.use_clamp else result


@translates("VectorMath")
def vector_math(node: Node) -> Expression:
    if node.settings.operation == "SCALE":
        return node["Vector"] * node["Scale"]
    if node.settings.operation == "REFRACT":
        return _refract(node["Vector"], normalize(node["Vector_001"]), node["Scale"])
    return _calculate(node, VECTOR_MATH)


def _clamp_between(value: Expression, a: Expression, b: Expression) -> Expression:
    return clamp(value, minimum(a, b), maximum(a, b))


@translates("Clamp")
def clamp_node(node: Node) -> Expression:
    limit = _clamp_between if node.settings.clamp_type == "RANGE" else clamp
    return limit(node["Value"], node["Min"], node["Max"])


@translates("MapRange")
def map_range(node: Node) -> Expression:
    settings = node.settings
    is_vector = settings.data_type == "FLOAT_VECTOR"

    def read(name: str) -> Expression:
        return node[f"{name.replace(' ', '_')}_FLOAT3" if is_vector else name]

    span, start, end = read("From Max") - read("From Min"), read("To Min"), read("To Max")
    t = (node["Vector" if is_vector else "Value"] - read("From Min")) / span
    if settings.interpolation_type == "STEPPED":
        steps = maximum(read("Steps"), 0)
        t = floor(t * (steps + 1)) / steps
    elif settings.interpolation_type == "SMOOTHSTEP":
        t = smoothstep(t)
    elif settings.interpolation_type == "SMOOTHERSTEP":
        t = clamp(t)
        t = t * t * t * multiply_add(t, multiply_add(t, 6, -15), 10)
    result = multiply_add(t, end - start, start)
    if not is_vector:
        result = select(span, result, 0)
    return _clamp_between(result, start, end) if settings.clamp else result
