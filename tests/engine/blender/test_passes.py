"""The table of passes decides what each checkbox of the view layer delivers."""

import pytest

bpy = pytest.importorskip("bpy")

from seidel.engine.blender import passes
from seidel.engine.kernels.film.passes import SWITCHES, FilmPass
from studio import ROOT, build, render


@pytest.mark.parametrize("switch", SWITCHES, ids=lambda switch: switch.name)
def test_a_switch_alone_delivers_its_passes_with_something_in_them(scene, switch):
    floor = build.place(build.plane(build.diffuse()), scale=3)
    floor.data.uv_layers.new()
    floor.pass_index = floor.data.materials[0].pass_index = 1
    build.place(build.sphere(build.glass()), (0, 0, 0.6), 0.5)
    build.light("POINT", 100, (0, 1, 3))
    build.camera((0, -4, 3))
    view_layer = scene.view_layers[0]
    setattr(passes.holder_of(switch, view_layer), switch.name, True)
    outputs = passes.extra_outputs(scene, view_layer)
    assert [output.source.switch for output in outputs] == [switch] * max(len(outputs), 1)

    render.render(samples=4)
    delivered = render.passes()
    assert delivered.keys() == {"Combined", *(output.name for output in outputs)}
    for output in outputs:
        assert delivered[output.name].shape[2] == len(output.channels)
        assert delivered[output.name].any()


def test_the_manual_lists_every_pass_with_its_switch():
    rows = (ROOT / "docs" / "scripting.md").read_text(encoding="utf-8").splitlines()
    for each in (each for each in FilmPass if each.switch):
        assert any(each.label in row and each.switch.name in row for row in rows), each.label


def test_no_two_passes_share_a_number():
    assert len(FilmPass.__members__) == len(FilmPass)  # An enum would make the second an alias.
