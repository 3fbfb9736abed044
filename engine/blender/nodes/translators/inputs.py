"""Nodes that read the point being shaded, its object, the camera or the path."""

import numpy as np

from ....kernels.nodes.instruction_set import ObjectValue, Op, PointValue, Quantity
from ....scene.attribute_keys import AttributeKind
from ....scene.materials.expressions import (
    ONE,
    Expression,
    apply,
    clamp,
    combine,
    cross,
    dot,
    expression,
    length,
    maximum,
    minimum,
    normalize,
    point,
    power,
    select,
    transform,
    with_lane,
)
from ..coordinates import (
    EDGE1,
    EDGE2,
    GENERATED,
    GEOMETRIC_NORMAL,
    IS_BACKFACING,
    IS_CURVE,
    IS_SPHERE,
    NORMAL,
    OUTGOING,
    POSITION,
    WEIGHTS,
    along_surface,
    attribute,
    instance_attribute,
    radial_tangent,
    surface_axes,
    to_object,
    to_world,
)
from ..table import translates
from ..tree import Node, own_value
from .attributes import POINTINESS_VALUE, RANDOM_PER_ISLAND

Outputs = dict[str, Expression]


@translates("Value", "RGB")
def constant(node: Node) -> Expression:
    return own_value(node.settings.outputs[0])


@translates("FunctionNodeInputBool", "FunctionNodeInputInt", "FunctionNodeInputVector")
def typed_constant(node: Node) -> Expression:
    value = getattr(node.settings, node.output.lower())
    return expression((*value, 0)[:3] if node.output == "Vector" else value)


@translates("GeometryNodeInputSceneTime")
def scene_time(node: Node) -> Expression:
    node.translation.reads_time = True
    return expression(node.translation.time[node.output])


@translates("TexCoord")
def texture_coordinate(node: Node) -> Expression:
    is_world = node.translation.is_world
    if node.settings.from_instancer and node.output in ("Generated", "UV") and not is_world:
        return instance_attribute(AttributeKind.INSTANCER_COORDINATES, node.output)
    match node.output:
        case "Generated":
            return GENERATED
        case "Normal":
            return to_object(NORMAL, Quantity.NORMAL)
        case "UV":
            return attribute(AttributeKind.UV)
        case "Object" if node.settings.object:
            *axes, origin = np.array(node.settings.object.matrix_world.inverted_safe()).T[:, :3]
            return transform(POSITION, axes, origin)
        case "Object":
            return to_object(POSITION)
        case "Camera":
            return apply(
                Op.TO_CAMERA, POSITION, mode=Quantity.VECTOR if is_world else Quantity.POINT
            )
        case "Window":
            return apply(Op.TO_WINDOW, POSITION + (apply(Op.FROM_CAMERA, 0) if is_world else 0))
    return OUTGOING if is_world else NORMAL * (2 * dot(NORMAL, OUTGOING)) - OUTGOING


@translates("UVMap")
def uv_map(node: Node) -> Expression:
    if node.settings.from_instancer:
        return instance_attribute(AttributeKind.INSTANCER_COORDINATES, "UV")
    return attribute(AttributeKind.UV, node.settings.uv_map)


@translates("NewGeometry")
def geometry(_node: Node) -> Outputs:
    return {
        "Position": POSITION,
        "Normal": NORMAL,
        "Tangent": select(IS_CURVE + IS_SPHERE, normalize(EDGE1), radial_tangent("Z")),
        "True Normal": GEOMETRIC_NORMAL,
        "Incoming": OUTGOING,
        "Parametric": with_lane(WEIGHTS, 2, 0),
        "Backfacing": IS_BACKFACING,
        "Pointiness": POINTINESS_VALUE,
        "Random Per Island": RANDOM_PER_ISLAND,
    }


@translates("Tangent")
def tangent(node: Node) -> Expression:
    if node.settings.direction_type == "RADIAL":
        return radial_tangent(node.settings.axis)
    return along_surface(attribute(AttributeKind.TANGENT, node.settings.uv_map))


@translates("ObjectInfo")
def object_info(node: Node) -> Outputs:
    color = apply(Op.OBJECT, mode=ObjectValue.COLOR)
    return {
        "Location": to_world(0),
        "Color": color,
        "Alpha": color.w,
        "Object Index": apply(Op.OBJECT, mode=ObjectValue.PASS_INDEX),
        "Material Index": expression(getattr(node.translation.owner, "pass_index", 0)),
        "Random": apply(Op.OBJECT, mode=ObjectValue.RANDOM),
    }


@translates("CameraData")
def camera_data(_node: Node) -> Outputs:
    seen = apply(Op.TO_CAMERA, POSITION)
    return {"View Vector": normalize(seen), "View Z Depth": seen.z, "View Distance": length(seen)}


@translates("LightPath")
def light_path(_node: Node) -> Outputs:
    kinds, flags = point(PointValue.RAY_KINDS), point(PointValue.RAY_FLAGS)
    depths = point(PointValue.DEPTHS)
    return {
        "Is Camera Ray": kinds.x,
        "Is Diffuse Ray": kinds.y,
        "Is Glossy Ray": kinds.z,
        "Is Transmission Ray": kinds.w,
        "Is Shadow Ray": flags.x,
        "Is Singular Ray": flags.y,
        "Is Reflection Ray": flags.z,
        "Is Volume Scatter Ray": flags.w,
        "Ray Length": point(PointValue.RAY_LENGTH),
        "Ray Depth": point(PointValue.DEPTH),
        "Diffuse Depth": depths.x,
        "Glossy Depth": depths.y,
        "Transmission Depth": depths.z,
        "Transparent Depth": depths.w,
        "Portal Depth": point(PointValue.PORTAL_DEPTH),
    }


@translates("LightFalloff")
def light_falloff(node: Node) -> Outputs | Expression:
    if node.translation.is_world or getattr(node.translation.owner, "type", "") == "SUN":
        return node["Strength"]
    distance, smooth = point(PointValue.RAY_LENGTH), node["Smooth"]
    squared = distance * distance
    strength = node["Strength"] * select(smooth > 0, squared / (smooth + squared), 1)
    return {"Quadratic": strength, "Linear": strength * distance, "Constant": strength * squared}


def _cosine(node: Node) -> Expression:
    return dot(OUTGOING, node.linked("Normal", NORMAL))


@translates("Fresnel")
def fresnel(node: Node) -> Expression:
    ior = maximum(node["IOR"], 1e-5)
    return apply(Op.FRESNEL, _cosine(node), select(IS_BACKFACING, 1 / ior, ior))


@translates("LayerWeight")
def layer_weight(node: Node) -> Expression:
    if node.output == "Fresnel":
        ior = maximum(1 - node["Blend"], 1e-5)
        return apply(Op.FRESNEL, _cosine(node), select(IS_BACKFACING, ior, 1 / ior))
    blend = clamp(node["Blend"], 0, 1 - 1e-5)
    return 1 - power(abs(_cosine(node)), select(blend < 0.5, 2 * blend, 0.5 / (1 - blend)))


@translates("Wireframe")
def wireframe(node: Node) -> Expression:
    opposite_edges = combine(length(EDGE2 - EDGE1), length(EDGE2), length(EDGE1))
    distances = WEIGHTS * length(cross(EDGE1, EDGE2)) / opposite_edges
    unit = ONE
    if node.settings.use_pixel_size:
        across, up = (length(cross(axis, OUTGOING)) for axis in surface_axes())
        unit = point(PointValue.FOOTPRINT) * (across + up) / 2
    return minimum(minimum(distances.x, distances.y), distances.z) < unit * (node["Size"] / 2)
