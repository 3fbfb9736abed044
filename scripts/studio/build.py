"""Scene building in a line per object, from stock Blender data that any engine can render."""

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import bpy  # First: as a Python module, it is what provides bmesh and mathutils.

# isort: split
import bmesh
import numpy as np
from mathutils import Vector

from . import enable_addon

Triple = Sequence[float]


def new_scene(size: tuple[int, int] = (64, 48), world: Triple = (0, 0, 0)) -> Any:
    """Start an empty file with Seidel as its engine, under a world of one colour."""
    enable_addon()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    scene.world = bpy.data.worlds.new("World")
    set_inputs(node_tree(scene.world).nodes["Background"], Color=world)
    _prepare(scene, size)
    return scene


def open_scene(path: Path, size: tuple[int, int] = (64, 48)) -> Any:
    """Open a .blend file without running its scripts, and switch it to Seidel."""
    enable_addon()
    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
    _prepare(bpy.context.scene, size)
    return bpy.context.scene


def _prepare(scene: Any, size: tuple[int, int]) -> None:
    scene.render.engine = "SEIDEL"
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.resolution_percentage = 100


def node_tree(owner: Any) -> Any:
    """The node tree of a material, world or light, which older Blenders make only on request."""
    if bpy.app.version < (5, 0) or owner.node_tree is None:
        owner.use_nodes = True
    return owner.node_tree


def set_inputs(node: Any, **inputs: Any) -> None:
    """`Base_Color=` feeds the input "Base Color", with a value or with another node's output."""
    for name, value in inputs.items():
        socket = node.inputs[name.replace("_", " ")]
        if isinstance(value, bpy.types.NodeSocket):
            node.id_data.links.new(value, socket)
        elif socket.type == "RGBA" and len(value) == 3:
            socket.default_value = (*value, 1)
        else:
            socket.default_value = value


def add_node(owner: Any, kind: str, **inputs: Any) -> Any:
    """Add a `ShaderNode<kind>` to a material or a world."""
    node = node_tree(owner).nodes.new(f"ShaderNode{kind}")
    set_inputs(node, **inputs)
    return node


def material(shader: str = "BsdfDiffuse", **inputs: Any) -> Any:
    """A material of two nodes, named "Shader" and "Output"."""
    result = bpy.data.materials.new(shader)
    node_tree(result).nodes.clear()
    node = add_node(result, shader, **inputs)
    node.name = "Shader"
    add_node(result, "OutputMaterial", Surface=node.outputs[0]).name = "Output"
    return result


def make_volume(owner: Any) -> None:
    """Moves the shader of a `material` from its Surface output to its Volume output."""
    nodes = owner.node_tree.nodes
    owner.node_tree.links.clear()
    set_inputs(nodes["Output"], Volume=nodes["Shader"].outputs[0])


def diffuse(color: Triple = (0.8, 0.8, 0.8)) -> Any:
    return material("BsdfDiffuse", Color=color)


def glossy(color: Triple = (1, 1, 1), roughness: float = 0.0) -> Any:
    return material("BsdfAnisotropic", Color=color, Roughness=roughness)


def glass(ior: float = 1.5, color: Triple = (1, 1, 1), roughness: float = 0.0) -> Any:
    return material("BsdfGlass", Color=color, IOR=ior, Roughness=roughness)


def emission(color: Triple = (1, 1, 1), strength: float = 1.0) -> Any:
    return material("Emission", Color=color, Strength=strength)


def image(pixels: np.ndarray) -> Any:
    """A packed linear float image from (height, width, 3 or 4) values, bottom row first."""
    height, width, channels = pixels.shape
    rgba = np.ones((height, width, 4), np.float32)
    rgba[..., :channels] = pixels
    result = bpy.data.images.new("Image", width, height, alpha=True, float_buffer=True)
    result.pixels.foreach_set(rgba.ravel())
    result.pack()
    return result


def place(
    data: Any,
    at: Triple = (0, 0, 0),
    scale: float | Triple = 1.0,
    rotation: Triple = (0, 0, 0),
    aim: Triple | None = None,
) -> Any:
    """Put a mesh, curve, light or camera in the scene (None makes an empty). `aim` turns its -Z."""
    obj = bpy.data.objects.new(data.name if data else "Empty", data)
    bpy.context.scene.collection.objects.link(obj)
    obj.location = at
    obj.scale = np.broadcast_to(scale, 3)
    obj.rotation_euler = rotation
    if aim is not None:
        obj.rotation_euler = (Vector(aim) - Vector(at)).to_track_quat("-Z", "Y").to_euler()
    return obj


def mesh(material: Any, vertices: Any, faces: Any) -> Any:
    """A mesh from lists of points and of vertex indices."""
    data = bpy.data.meshes.new("Mesh")
    data.from_pydata(vertices, [], faces)
    data.materials.append(material)
    return data


def _modelled(name: str, material: Any, model: Callable[[Any], object]) -> Any:
    data = bpy.data.meshes.new(name)
    data.materials.append(material)
    builder = bmesh.new()
    builder.loops.layers.uv.new("UVMap")
    model(builder)
    builder.to_mesh(data)
    builder.free()
    return data


def plane(material: Any, segments: int = 1) -> Any:
    """The square from -1 to 1, facing +Z."""
    grid = {"x_segments": segments, "y_segments": segments, "size": 1, "calc_uvs": True}
    return _modelled("Plane", material, lambda bm: bmesh.ops.create_grid(bm, **grid))


def cube(material: Any) -> Any:
    """The cube from -1 to 1."""
    return _modelled("Cube", material, lambda bm: bmesh.ops.create_cube(bm, size=2, calc_uvs=True))


def sphere(material: Any, subdivisions: int = 4, smooth: bool = True) -> Any:
    """An icosphere of radius 1, with 5 * 4**subdivisions triangles."""
    shape = {"subdivisions": subdivisions, "radius": 1, "calc_uvs": True}
    data = _modelled("Sphere", material, lambda bm: bmesh.ops.create_icosphere(bm, **shape))
    if smooth:
        data.shade_smooth()
    return data


def convex_hull(material: Any, points: Iterable[Triple]) -> Any:
    """The flat-shaded solid around some points: a prism, a wedge, a gem."""

    def model(bm: Any) -> None:
        bmesh.ops.convex_hull(bm, input=[bm.verts.new(point) for point in points])
        bmesh.ops.recalc_face_normals(bm, faces=bm.faces)

    return _modelled("Hull", material, model)


def brilliant(material: Any) -> Any:
    """A round brilliant of radius 1, table up: 53% table, 34.5° crown, 40.75° pavilion."""
    crown_slope = math.tan(math.radians(34.5))
    pavilion_slope = math.tan(math.radians(40.75))
    half_girdle = 0.02
    points = []
    for step in range(16):
        angle = step * math.tau / 16
        # The sixteen main facets are planes through the even steps of the girdle. Star and lower
        # girdle facets end on the ridges between them, at the odd steps.
        along_main = math.cos(math.tau / 16) if step % 2 else 1.0
        upper, lower = (0.75, 0.25) if step % 2 else (0.53, 0.0)
        for radius, height in (
            (upper, half_girdle + (1 - upper * along_main) * crown_slope),
            (1.0, half_girdle),
            (1.0, -half_girdle),
            (lower, -half_girdle - (1 - lower * along_main) * pavilion_slope),
        ):
            points.append((radius * math.cos(angle) + 0.0, radius * math.sin(angle) + 0.0, height))
    return convex_hull(material, dict.fromkeys(points))


def light(kind: str, energy: float, at: Triple, aim: Triple | None = None, **settings: Any) -> Any:
    """A POINT, SPOT, AREA or SUN lamp, pointing down unless aimed. `settings` go to its data."""
    data = bpy.data.lights.new(kind.title(), kind)
    data.energy = energy
    for name, value in settings.items():
        setattr(data, name, value)
    return place(data, at, aim=aim)


def camera(at: Triple, aim: Triple = (0, 0, 0), **settings: Any) -> Any:
    """The scene's camera, focused on `aim` should it get depth of field."""
    data = bpy.data.cameras.new("Camera")
    data.clip_start = 0.001
    data.dof.focus_distance = math.dist(at, aim)
    for name, value in settings.items():
        setattr(data, name, value)
    bpy.context.scene.camera = place(data, at, aim=aim)
    return bpy.context.scene.camera
