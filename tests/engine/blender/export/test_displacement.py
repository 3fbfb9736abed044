"""True displacement moves vertices as Cycles does, and only when something has changed."""

import math

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from node_rig import render_pinpoint
from surface_rig import displace, noise_of, share_that_differs, showing_geometry

from seidel.engine.blender.export.exporter import SceneExporter
from seidel.engine.device.thread_pool import ThreadPool
from seidel.engine.scene.camera.description import CameraDescription
from seidel.engine.scene.displacement.displacer import Displacer
from studio import build, render

needs_blender_5 = pytest.mark.skipif(
    bpy.app.version < (5, 1), reason="older Cycles has no corner normals to displace"
)


class Session:
    """Exports and displaces, as a viewport or an animation does."""

    def __init__(self):
        self.exporter, self.displacer = SceneExporter(), Displacer()

    def meshes(self):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        description = self.exporter.export_still(depsgraph, CameraDescription())
        return [each.mesh for each in self.displacer.apply(description, ThreadPool(1)).objects]


def test_an_even_height_swells_a_ball_in_its_own_space(scene):
    material = build.diffuse()
    displace(material, Height=0.75, Scale=2)
    build.place(build.sphere(material), (1, 2, 3), (1, 2, 0.5), (0.3, 0.2, 1))
    (mesh,) = Session().meshes()
    assert np.allclose(np.linalg.norm(mesh.positions, axis=1), 1.5, atol=1e-3)


def test_equal_meshes_each_follow_the_world_but_linked_duplicates_share(scene):
    material = build.diffuse()
    position = build.add_node(material, "NewGeometry").outputs["Position"]
    x = build.add_node(material, "SeparateXYZ", Vector=position).outputs[0]
    displace(material, Height=x, Scale=1)
    first = build.place(build.plane(material, 4))
    build.place(first.data.copy(), (2, 0, 0))
    build.place(first.data, (9, 0, 0))
    for mesh, offset in zip(Session().meshes(), (0, 2), strict=True):
        assert np.allclose(mesh.positions[:, 2], mesh.positions[:, 0] + offset - 0.5, atol=1e-5)
        assert mesh.normals is None


def test_no_crack_opens_at_a_seam_or_between_materials(scene):
    material = build.diffuse()
    displace(material, Height=noise_of(material, "UV"))
    ball = build.sphere(material, 3)
    ball.materials.append(build.diffuse())
    ball.polygons.foreach_set("material_index", [face.center.z < 0 for face in ball.polygons])
    build.place(ball)
    (mesh,) = Session().meshes()
    sides = np.sort([mesh.triangles, np.roll(mesh.triangles, 1, axis=1)], axis=0).reshape(2, -1)
    assert (np.unique(sides, axis=1, return_counts=True)[1] == 2).all()
    has_moved = abs(np.linalg.norm(mesh.positions, axis=1) - 1) > 1e-5
    heights = np.array([vertex.co.z for vertex in ball.vertices])
    assert has_moved[heights > 0.2].mean() > 0.95 and not has_moved[heights < -0.2].any()


@pytest.mark.parametrize(
    ("coordinates", "space", "follows_object"),
    [
        ("UV", "OBJECT", True),
        ("Generated", "OBJECT", True),
        ("Object", "OBJECT", True),
        ("Object", "WORLD", False),
    ],
)
def test_a_mesh_is_displaced_again_only_if_it_could_differ(
    scene, coordinates, space, follows_object
):
    material = build.diffuse()
    node = displace(material, Height=noise_of(material, coordinates))
    node.space = space
    ball, session = build.place(build.sphere(material, 2)), Session()
    first = session.meshes()
    build.set_inputs(material.node_tree.nodes["Shader"], Color=(1, 0, 0))
    assert session.meshes() == first
    ball.location, ball.scale = (1, 0, 0), (2, 2, 2)
    assert (session.meshes() == first) is follows_object
    build.set_inputs(node, Scale=0.1)
    assert session.meshes() != first


def sharp_ball(material):
    ball = build.sphere(material, 3)
    ball.set_sharp_from_angle(angle=math.radians(9))
    return ball


SHAPES = {
    "smooth": lambda material: build.sphere(material, 3),
    "flat": lambda material: build.sphere(material, 3, smooth=False),
    "cube": build.cube,
    "sharp edges": sharp_ball,
}


@needs_blender_5
@pytest.mark.parametrize("method", ["DISPLACEMENT", "BOTH"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("coordinates", ["Object", "Generated"])
@pytest.mark.parametrize("scale", [1, (1.5, 1.2, 0.9)])
def test_positions_normals_and_coordinates_match_cycles(scene, method, shape, coordinates, scale):
    build.camera((3, -4, 2.5))
    material, show = showing_geometry()
    displace(material, method, Height=noise_of(material, coordinates), Scale=0.6)
    build.place(SHAPES[shape](material), scale=scale, rotation=(0.3, 0.2, 1))
    for output in ("Position", "Normal", "Generated"):
        show(output)
        assert share_that_differs(0.02) < 0.02, output


@pytest.mark.parametrize("space", ["TANGENT", "OBJECT", "WORLD"])
def test_vector_displacement_matches_cycles(scene, space):
    build.camera((3, -4, 2.5))
    material, show = showing_geometry()
    show("Position")
    vector = noise_of(material, "UV").node.outputs["Color"]
    displace(material, kind="VectorDisplacement", Vector=vector, Scale=0.5).space = space
    build.place(build.sphere(material, 3), scale=(-1.2, 1, 0.8), rotation=(0.3, 0.2, 1))
    assert share_that_differs(0.01) < 0.02


@needs_blender_5
@pytest.mark.parametrize("base", ["ORIGINAL", "DISPLACED"])
def test_a_normal_map_bends_the_surface_that_it_names(scene, base):
    build.camera((1, -2, 3))
    material, show = showing_geometry()
    displace(material, Height=noise_of(material, "UV"), Scale=0.4)
    normal_map = build.add_node(material, "NormalMap", Color=(0.7, 0.4, 0.9), Strength=0.8)
    normal_map.base = base
    show(normal_map.outputs[0])
    build.place(build.plane(material, 40)).data.shade_smooth()
    assert share_that_differs(0.02) < 0.02


def lit_rock(method):
    build.camera((3, -4, 2.5), aim=(0, 0, 0.3))
    build.light("SUN", 3, (2, 1, 3), aim=(0, 0, 0), angle=0.2)
    material = build.material("BsdfPrincipled", Base_Color=(0.6, 0.4, 0.3))
    displace(material, method, Height=noise_of(material, "Generated"), Scale=0.8)
    build.place(build.sphere(material, 5), (0, 0, 0.5))
    build.place(build.plane(build.diffuse()), (0, 0, -0.5), scale=5)


@pytest.mark.parametrize("method", ["DISPLACEMENT", "BOTH"])
def test_a_displaced_rock_and_its_shadow_match_cycles(method):
    build.new_scene((48, 32), world=(0.2, 0.2, 0.3))
    lit_rock(method)
    render.assert_matches_cycles(128)


def test_it_matches_cycles_with_default_settings():
    build.new_scene((48, 32), world=(0.2, 0.2, 0.3))
    lit_rock("BOTH")
    render.assert_defaults_match_cycles(128)


def test_a_wild_height_moves_nothing(scene):
    build.camera((0, 0, 4))
    material = build.emission()
    displace(material, Height=1e30, Scale=1e30)
    build.place(build.plane(material))
    assert render_pinpoint("SEIDEL")[24, 32, 0] == pytest.approx(1)
