"""The table of passes decides what each checkbox of the view layer delivers."""

import pytest

bpy = pytest.importorskip("bpy")

from seidel.engine.blender import passes
from seidel.engine.kernels.film.passes import SWITCHES, FilmPass
from studio import ROOT, every_pass, render


@pytest.mark.parametrize("switch", SWITCHES, ids=lambda switch: switch.name)
def test_a_switch_alone_delivers_its_passes_with_something_in_them(switch):
    scene = every_pass.scene((32, 24))
    view_layer = scene.view_layers[0]
    view_layer.pass_cryptomatte_depth = 2
    setattr(passes.holder_of(switch, view_layer), switch.name, True)
    outputs = passes.extra_outputs(scene, view_layer)
    assert [output.source.switch for output in outputs] == [switch] * max(len(outputs), 1)
    assert passes.missing(view_layer) == []

    render.render(samples=4)
    delivered = render.passes()
    assert delivered.keys() == {"Combined", *(output.name for output in outputs)}
    for output in outputs:
        assert delivered[output.name].shape[2] == len(output.channels)
        assert delivered[output.name].any()


def test_the_manual_lists_every_pass_with_its_switch():
    rows = (ROOT / "docs" / "passes.md").read_text(encoding="utf-8").splitlines()
    for each in (each for each in FilmPass if each.switch):
        assert any(each.label in row and each.switch.name in row for row in rows), each.label


def test_no_two_passes_share_a_number():
    assert len(FilmPass.__members__) == len(FilmPass)  # An enum would make the second an alias.
