"""Digests are in users' files, so they stay the same while the code's records change."""

import dataclasses
import enum
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

from seidel.engine.kernels import kinds
from seidel.engine.kernels.closure import Closure
from seidel.engine.kernels.film.passes import FilmPass
from seidel.engine.kernels.kinds import AttributeDomain, ClosureKind, RayKind
from seidel.engine.kernels.nodes import instruction_set
from seidel.engine.kernels.nodes.instruction_set import Op, PointValue
from seidel.engine.optics.glass import Glass
from seidel.engine.optics.prescription import Prescription, Surface
from seidel.engine.render.farm import stored_names
from seidel.engine.render.farm.digest import digest, scene_digest
from seidel.engine.render.settings import Region, RenderSettings
from seidel.engine.scene import description as records
from seidel.engine.scene.attribute_keys import AttributeKey, AttributeKind
from seidel.engine.scene.camera.description import CameraDescription, RealLens
from seidel.engine.scene.materials import description
from seidel.engine.scene.materials.description import Image, Lookup, MaterialDescription
from seidel.engine.scene.materials.expressions import apply, point, ramp


def scene_of_every_record():
    key = AttributeKey(AttributeKind.UV, "Map")
    lookup = Lookup(
        (Image(np.ones((2, 2, 4), np.float32), 1001),), instruction_set.Interpolation.CUBIC
    )
    color = apply(Op.IMAGE, apply(Op.ATTRIBUTE, 0, data=key), data=lookup)
    roughness = ramp(point(PointValue.POSITION).x, [0, 0.5, 1])
    closures = [(ClosureKind.GLOSSY, {"color": color, "roughness": roughness, "anisotropic": 0})]
    mesh = records.Mesh(
        "Mesh",
        np.eye(3, dtype=np.float32),
        np.array([[0, 1, 2]], np.int32),
        attributes={key: records.Attribute(AttributeDomain.VERTEX, np.ones((3, 2), np.float32))},
    )
    singlet = Surface(50.0, 4.0, 20.0, Glass(1.5, 60.0), is_stop=True), Surface(-50.0, 48.0, 20.0)
    return records.SceneDescription(
        camera=CameraDescription(
            projection=kinds.Projection.LENS, lens=RealLens(Prescription(singlet), 48.0)
        ),
        materials=[MaterialDescription("World", []), MaterialDescription("Metal", closures)],
        world=0,
        objects=[records.SceneObject("Object", mesh, (1,), RayKind(0))],
        instances=records.Instances(np.zeros(1, np.int32), np.eye(4, dtype=np.float32)[None]),
        lamps=[records.Lamp("Lamp", records.LampKind.SPOT, np.eye(4), (1.0, 2.0, 3.0))],
    )


def test_digests_are_those_of_the_first_release():
    settings = RenderSettings(
        8, 6, Region(1, 2, 3, 4), passes=frozenset({FilmPass.UV, FilmPass.DEPTH})
    )
    assert scene_digest(scene_of_every_record()) == "404e22b88e555265a40f83b4b7e8768e"
    assert digest(settings) == "e747fc014b0e92a711b5d7fab5c7f2b1"


def test_every_stored_name_stands_for_something_in_the_code():
    for kind, names in stored_names.MEMBERS.items():
        assert set(names) <= set(kind.__members__)
    assert set(stored_names.CLOSURE_INPUTS) <= set(Closure.__annotations__)


def test_a_renamed_record_keeps_its_digest(monkeypatch):
    class Rectangle(NamedTuple):
        height_px: int
        width: int
        y: int
        x: int

    @dataclasses.dataclass
    class Medium:
        name: str
        n_d: float
        abbe_number: float

    Shape = enum.Enum("Shape", "CONE")
    names = stored_names._names
    monkeypatch.setitem(stored_names.BY_POSITION, Rectangle, names("x y width height=height_px"))
    monkeypatch.setitem(stored_names.BY_NAME, Medium, names("index=n_d abbe_number name"))
    monkeypatch.setitem(stored_names.MEMBERS, Shape, names("SPOT=CONE"))
    renamed = Rectangle(4, 3, 2, 1), Medium("", 1.5, 60.0), Shape.CONE
    assert digest(renamed) == digest((Region(1, 2, 3, 4), Glass(1.5, 60.0), records.LampKind.SPOT))


@pytest.mark.parametrize("change", [{"tint": (1, 0.5)}, {"scatters": True}, {"curve": np.ones(2)}])
def test_an_added_field_counts_only_where_it_is_set(monkeypatch, change):
    @dataclasses.dataclass(frozen=True)
    class LaterGlass(Glass):
        tint: tuple = (1, 1)
        scatters: bool = False
        curve: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(2))

    monkeypatch.setitem(stored_names.BY_NAME, LaterGlass, stored_names.BY_NAME[Glass])
    ordinary = LaterGlass(1.5, tint=(1.0, 1.0))
    assert digest(ordinary) == digest(Glass(1.5))
    assert digest(replace(ordinary, **change)) != digest(Glass(1.5))


def test_an_added_closure_input_counts_only_where_it_is_set(monkeypatch):
    def of_diffuse(**inputs):
        return digest(MaterialDescription("", [(ClosureKind.DIFFUSE, inputs)]))

    before = of_diffuse()
    monkeypatch.setitem(description.DEFAULTS, "fuzz_ior", 1.5)
    assert of_diffuse() == of_diffuse(fuzz_ior=1.5, fuzz=0) == before
    assert before not in (of_diffuse(fuzz_ior=0), of_diffuse(fuzz=1))
