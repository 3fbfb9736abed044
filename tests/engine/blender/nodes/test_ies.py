"""The IES Texture node, on a lamp."""

import math

import numpy as np
import pytest
from ies_files import TILTED, UNEVEN, A, B, C, as_text, write

bpy = pytest.importorskip("bpy")
from seidel.engine.blender import unsupported
from studio import build, render

DOWN, ALL_ROUND, BOTH_SIDES = [0, 15, 40, 90], [0, 30, 90, 120, 180], [-90, -20, 0, 45, 90]
FILES = {
    "one plane": write(C, [0], ALL_ROUND),
    "a quarter": write(C, [0, 30, 90], DOWN),
    "a half": write(C, [0, 60, 90, 180], ALL_ROUND),
    "the other half": write(C, [90, 150, 270], ALL_ROUND),
    "a whole turn": UNEVEN,
    "a step short of a turn": write(C, [0, 90, 180, 270], ALL_ROUND),
    "upwards only": write(C, [0, 90], [90, 130, 180]),
    "tilted": write(C, [0], DOWN, tilt=TILTED),
    "B": write(B, BOTH_SIDES, [-60, 0, 30, 90]),
    "symmetric B": write(B, DOWN, [0, 50, 90]),
    "A": write(A, BOTH_SIDES, [-90, -10, 60]),
    "symmetric A": write(A, DOWN, BOTH_SIDES),
}


def add_luminaire(at=(0, 0, 0), energy=1, **settings):
    lamp = build.light("POINT", energy, at, shadow_soft_size=0)
    node = build.add_node(lamp.data, "TexIES")
    for name, value in settings.items():
        setattr(node, name, value)
    build.set_inputs(lamp.data.node_tree.nodes["Emission"], Strength=node.outputs[0])
    return lamp


@pytest.fixture
def room(scene):
    """A camera that sees all of a ball from its centre."""
    build.place(build.sphere(build.diffuse(), 2))
    build.camera((0, 0, 0), (0, 1, 0), type="PANO", panorama_type="EQUIRECTANGULAR")
    return scene


@pytest.mark.parametrize("name", FILES)
def test_a_luminaire_matches_cycles(room, name):
    lamp = add_luminaire(ies=as_text(FILES[name]))
    lamp.rotation_euler, lamp.scale = (0.3, -0.2, 0.5), (1, 1.3, 0.8)
    render.assert_matches_cycles(16, max_depth=1)


def test_a_floor_gets_the_candelas_that_the_file_gives(scene):
    polar_deg = np.arange(0, 91, 5)
    candelas = 900 * np.cos(np.radians(polar_deg)) ** 4
    add_luminaire((0, 0, 1), ies=as_text(write(C, [0], polar_deg, candelas)))
    build.place(build.plane(build.diffuse((1, 1, 1))), scale=3)
    build.camera((0, 0, 3), type="ORTHO", ortho_scale=2)
    y, x = (np.mgrid[:48, :64] + 0.5 - [[[24]], [[32]]]) / 32
    lux = 900 * (1 + x**2 + y**2) ** -3.5
    pixels = render.render(samples=16, max_depth=1)[..., 1]
    assert pixels == pytest.approx(lux / 177.83 / math.pi, rel=0.01)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_a_file_on_disk_gives_what_the_same_text_gives(room, tmp_path, encoding):
    node = add_luminaire(ies=as_text(UNEVEN)).data.node_tree.nodes["IES Texture"]
    expected = render.render(samples=1, max_depth=1)
    content = UNEVEN[UNEVEN.index("TILT") :] if encoding == "utf-8-sig" else UNEVEN
    (tmp_path / "wäll.IES").write_text(content, encoding, newline="\r\n")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "room.blend"))
    node.mode, node.filepath, node.ies = "EXTERNAL", "//wäll.IES", None
    assert np.array_equal(render.render(samples=1, max_depth=1), expected)


def test_a_missing_or_damaged_file_is_an_error_that_names_it(room, tmp_path):
    path = tmp_path / "spot.ies"
    add_luminaire(mode="EXTERNAL", filepath=str(path))
    with pytest.raises(RuntimeError, match=r'spot\.ies": there is no such file.*"Point"'):
        render.render(samples=1)
    path.write_text(UNEVEN[:-30], "utf-8")
    with pytest.raises(RuntimeError, match=r'spot\.ies": line 13: the file ends'):
        render.render(samples=1)


def test_a_node_without_a_file_shines_as_in_cycles_and_is_named(room):
    add_luminaire()
    render.assert_matches_cycles(4, max_depth=1)
    assert "has no IES file" in unsupported.in_scene(room)[0]
