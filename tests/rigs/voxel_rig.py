"""Writing VDB files, and looking grids up as a material does."""

import numpy as np
import pytest
from plain_scenes import Stage, diffuse

from seidel.engine.compiler import Array, Float4, Vec3, entry, local
from seidel.engine.kernels.geometry.tables import Geometry, ShadingPoint
from seidel.engine.kernels.geometry.volume_attributes import volume_attribute
from seidel.engine.scene.attribute_keys import AttributeKey, AttributeKind
from seidel.engine.scene.geometry.tables import pack_geometry
from seidel.engine.scene.voxels import vdb


@entry
def _look_up(
    geometry: Geometry, positions: Array[Vec3], footprint: float, time: float, values: Array[Float4]
) -> None:
    point = local(ShadingPoint)
    point.instance, point.triangle, point.footprint, point.time = 0, -1, footprint, time
    for index in range(len(positions)):
        point.position = positions[index]
        values[index] = volume_attribute(geometry, point, 0)


def look_up(mesh, positions, name="density", footprint=0.0, time=0.5, **placement):
    """(positions, 4) values of a grid, on a mesh that is placed in the world."""
    description = Stage().add(mesh, diffuse(), **placement).description()
    tables = pack_geometry(description, [AttributeKey(AttributeKind.VOXELS, name)], flattens=False)
    values = np.empty((len(positions), 4), np.float32)
    _look_up(tables.geometry, np.array(positions, np.float32), footprint, time, values)
    return values


def openvdb():
    bpy = pytest.importorskip("bpy")
    if not bpy.app.build_options.openvdb:
        pytest.skip("this Blender was built without OpenVDB")
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
    return vdb.openvdb() or pytest.skip("this Blender has no OpenVDB module")


def vdb_grid(name, values, voxel_size=1.0, first=None):
    """Of (x, y, z) numbers or (x, y, z, 3) vectors, about the origin unless `first` is given."""
    module = openvdb()
    grid = module.FloatGrid() if values.ndim == 3 else module.Vec3SGrid()
    first = first or tuple(-size // 2 for size in values.shape[:3])
    grid.copyFromArray(np.ascontiguousarray(values, np.float32), first)
    grid.name, grid.transform = name, module.createLinearTransform(voxel_size)
    return grid


def write_vdb(path, *grids):
    openvdb().write(str(path), grids=list(grids))
    return str(path)


def puff(side=24):
    """A lopsided cloud, with values from 0 to about 1."""
    x, y, z = np.meshgrid(*[np.linspace(-1, 1, side)] * 3, indexing="ij")
    return (1 - x * x - 1.5 * y * y - z * z).clip(0) * (0.7 + 0.5 * np.sin(5 * x + 3 * z + y))


def volume_cube(material=None):
    """An object whose nodes fill the cube from -1 to 1 with noise."""
    import bpy

    from studio import build

    openvdb()
    tree = bpy.data.node_groups.new("Cloud", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    kinds = "ShaderNodeTexNoise", "GeometryNodeVolumeCube", "GeometryNodeSetMaterial"
    noise, cube, paint, output = map(tree.nodes.new, (*kinds, "NodeGroupOutput"))
    build.set_inputs(noise, Scale=2)
    build.set_inputs(cube, Density=noise.outputs[0], Resolution_X=20, Resolution_Y=12)
    tree.links.new(cube.outputs[0], paint.inputs[0])
    tree.links.new((paint if material else cube).outputs[0], output.inputs[0])
    paint.inputs["Material"].default_value = material
    obj = build.place(bpy.data.meshes.new("Cloud"))
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return obj
