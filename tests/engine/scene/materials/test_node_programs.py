"""Formulas survive the trip through the assembler and the interpreter, whatever they hold."""

import math
import pickle

import ies_files
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seidel.engine.compiler import Array, entry, local
from seidel.engine.errors import SeidelError
from seidel.engine.kernels.cameras import Camera
from seidel.engine.kernels.closure import Closure
from seidel.engine.kernels.geometry.tables import Geometry, ShadingPoint
from seidel.engine.kernels.kinds import ClosureKind
from seidel.engine.kernels.nodes import Shading, ShadingScratch, evaluate_material
from seidel.engine.kernels.nodes.instruction_set import (
    MAX_CLOSURES,
    MAX_REGISTERS,
    Extension,
    Feature,
    Fractal,
    Interpolation,
    Metric,
    Op,
    PointValue,
)
from seidel.engine.scene.lights.ies_file import parse_ies
from seidel.engine.scene.lights.photometry import intensity_table
from seidel.engine.scene.materials import expressions as ex
from seidel.engine.scene.materials.description import Image, Lookup, MaterialDescription
from seidel.engine.scene.materials.tables import build_shading

POSITION = ex.point(PointValue.POSITION)
IS_SHADOW_RAY = ex.point(PointValue.RAY_FLAGS).x
GRID = np.random.default_rng(0).random((3, 5, 4), np.float32)


@entry
def evaluate(
    shading: Shading, geometry: Geometry, camera: Camera, point: ShadingPoint, out: Array[Closure]
) -> int:
    closures = evaluate_material(shading, geometry, camera, point, local(ShadingScratch))
    for index in range(len(closures)):
        out[index] = closures[index]
    return len(closures)


def shade(material, position=(0, 0, 0)):
    out, point = Closure.zeros(MAX_CLOSURES), ShadingPoint(instance=-1, position=position)
    return out[: evaluate(build_shading([material])[0], Geometry(), Camera(), point, out)]


def diffuse(color):
    return MaterialDescription("Paint", [(ClosureKind.DIFFUSE, {"color": color})])


def value_of(formula, position):
    return shade(diffuse(formula), position)["color"][0]


def image(pixels, uv=POSITION, **options):
    return ex.apply(Op.IMAGE, uv, data=Lookup((Image(pixels),), **options))


def summary(*closures):
    return build_shading([MaterialDescription("Paint", closures)])[0].materials[0]


def test_a_material_of_constants_has_no_program():
    material = diffuse(ex.mix((1, 0, 0), (0, 0, 1), ex.sin(math.pi / 6)))
    assert len(build_shading([material])[0].instructions) == 0
    assert shade(material)["color"][0] == pytest.approx([0.5, 0, 0.5])


def test_a_shader_of_no_weight_is_skipped_and_what_it_shares_is_not():
    shared = POSITION * 2
    material = MaterialDescription(
        "Paint",
        [
            (ClosureKind.GLASS, {"weight": POSITION.x, "color": shared + 1, "ior": POSITION.y}),
            (ClosureKind.DIFFUSE, {"weight": 1 - POSITION.x, "color": shared, "roughness": 0.25}),
        ],
    )
    (only,) = shade(material, (0, 2, 3))
    assert (only["kind"], list(only["color"]), only["roughness"]) == (0, [0, 4, 6], 0.25)
    first, second = shade(material, (0.25, 2, 3))
    assert (first["weight"], first["ior"], list(first["color"])) == (0.25, 2, [1.5, 5, 7])
    assert (second["weight"], list(second["color"])) == (0.75, [0.5, 4, 6])


def test_the_fast_arctangent_and_srgb_curve_match_their_definitions():
    angles = np.linspace(-3.14, 3.14, 200)
    found = [ex.arctan2(3 * math.sin(a), 3 * math.cos(a)).data[0] for a in angles]
    assert found == pytest.approx(angles, abs=6e-7)
    codes = np.arange(256) / 255
    linear = np.where(codes < 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4)
    assert [ex.apply(Op.DECODE_SRGB, c).data[0] for c in codes] == pytest.approx(linear, rel=2e-4)


@pytest.mark.parametrize(
    ("extension", "padding"),
    [("REPEAT", "wrap"), ("EXTEND", "edge"), ("CLIP", "constant"), ("MIRROR", "symmetric")],
)
def test_images_extend_as_numpy_pads(extension, padding):
    padded = np.pad(GRID, ((6, 6), (10, 10), (0, 0)), padding)
    lookup = image(GRID, extension=Extension[extension])
    for row, column in np.random.default_rng(1).integers(0, (14, 24), (20, 2)):
        between_four = (column + 1 - 10) / 5, (row + 1 - 6) / 3, 0
        expected = padded[row : row + 2, column : column + 2, :3].mean(axis=(0, 1))
        assert value_of(lookup, between_four) == pytest.approx(expected, abs=1e-5)


def test_images_are_shared_and_bytes_stay_bytes():
    pixels = np.full((2, 2, 4), 51, np.uint8)
    material = diffuse(image(pixels))
    (texture,) = build_shading([material, material])[0].textures
    assert texture.bytes is pixels
    assert value_of(image(pixels), (0.3, 0.4, 0)) == pytest.approx([0.2] * 3)


def test_constant_emission_is_exact_and_driven_emission_is_a_fair_guess():
    lamp = {"emission_color": (1, 0.5, 0), "emission_strength": 8, "weight": 0.5}
    exact = summary((ClosureKind.EMISSION, lamp), (ClosureKind.PRINCIPLED, lamp | {"alpha": 0.5}))
    assert exact["has_constant_emission"]
    assert list(exact["emission_estimate"]) == [6, 3, 0]

    screen = summary((ClosureKind.EMISSION, {"emission_color": image(GRID)}))
    assert not screen["has_constant_emission"]
    assert screen["emission_estimate"] == pytest.approx(GRID[..., :3].mean(axis=(0, 1)))
    assert screen["largest_image_width"] == 5

    rarely = summary((ClosureKind.EMISSION, {"emission_color": POSITION > 100}))
    assert all(rarely["emission_estimate"] > 0)
    assert not summary((ClosureKind.PRINCIPLED, {"color": POSITION}))["emission_estimate"].any()


def test_the_summary_knows_glass_that_hides_from_shadows():
    glass = {"weight": 1 - IS_SHADOW_RAY, "abbe_number": 30, "roughness": POSITION.x * 0.5 + 0.25}
    trick = summary(
        (ClosureKind.GLASS, glass), (ClosureKind.TRANSPARENT, {"weight": IS_SHADOW_RAY})
    )
    flags = ["may_refract", "may_be_transparent", "is_dispersive", "hides_from_shadows"]
    assert all(trick[flags].item())
    assert trick["lowest_roughness"] == 0.25
    matte = summary((ClosureKind.DIFFUSE, {}))
    assert not any(matte[flags].item())
    assert matte["lowest_roughness"] == 1


def chain(length):
    total = POSITION
    for step in range(length):
        total = POSITION * (step + 2) + total
    return total


def test_a_long_chain_needs_few_registers_and_can_be_pickled():
    material = pickle.loads(pickle.dumps(diffuse(chain(2000))))
    assert shade(material, (1, 0, 0))["color"][0, 0] == sum(range(2002))


def too_many_values():
    terms = [POSITION * (step + 2) for step in range(MAX_REGISTERS + 1)]
    total = sum(terms, ex.ZERO)
    return diffuse(sum((term * total for term in terms), ex.ZERO))


@pytest.mark.parametrize(
    "make",
    [
        lambda: diffuse(chain(15_001)),
        lambda: MaterialDescription("Paint", [(ClosureKind.DIFFUSE, {})] * (MAX_CLOSURES + 1)),
        too_many_values,
    ],
)
def test_an_oversize_tree_is_refused_by_name(make):
    with pytest.raises(SeidelError, match=r'"Paint" is too large.*Simplify'):
        build_shading([make()])


NUMBERS = st.floats(width=32) | st.floats(-20, 20, width=32)
DIMENSIONS = st.integers(1, 4)
FLAG = st.booleans()
PICTURES = [
    (Image(GRID),),
    (Image(np.zeros((1, 1, 1), np.uint8)),),
    (Image(GRID, 1001), Image(np.zeros((2, 1, 4), np.uint8), 1012)),
]
DOWNLIGHT = ex.table_of(intensity_table(parse_ies(ies_files.write(1, [0], [0, 45, 90]))))
MODES = {
    Op.LANE: st.integers(0, 3),
    Op.WITH_LANE: st.integers(0, 3),
    Op.HASH: DIMENSIONS,
    Op.GABOR: st.integers(2, 3),
    Op.NOISE: st.builds(ex.options, DIMENSIONS, st.sampled_from(Fractal)),
    Op.VORONOI: st.builds(
        ex.options, DIMENSIONS, st.sampled_from(Feature), st.sampled_from(Metric), FLAG, FLAG, FLAG
    ),
    Op.POINT: st.sampled_from(PointValue),
}
LOOKUPS = st.builds(
    Lookup, st.sampled_from(PICTURES), st.sampled_from(Interpolation), st.sampled_from(Extension)
)


@st.composite
def formulas(draw):
    made = [POSITION, *map(ex.expression, draw(st.lists(st.tuples(*[NUMBERS] * 4), max_size=3)))]
    for op in draw(
        st.lists(st.sampled_from([op for op in Op if op < Op.BEGIN_CLOSURE]), min_size=4)
    ):
        a, b, c = (draw(st.sampled_from(made)) for _ in range(3))
        if op == Op.RAMP:
            made.append(ex.ramp(a, GRID[0]))
        elif op == Op.TRANSFORM:
            made.append(ex.transform(a, GRID[0, :3]))
        elif op == Op.IES:
            made.append(ex.apply(op, a, data=DOWNLIGHT))
        else:
            mode, data = draw(MODES.get(op, st.just(0))), draw(LOOKUPS) if op == Op.IMAGE else None
            made.append(ex.apply(op, a, b, c, mode=mode, data=data))
    return made[-MAX_CLOSURES:]


@settings(max_examples=200)
@given(formulas(), st.tuples(NUMBERS, NUMBERS, NUMBERS))
def test_any_formula_gives_finite_shaders(made, position):
    closures = [
        (
            ClosureKind.PRINCIPLED,
            {"emission_color": f, "roughness": f.w, "weight": f.x if i % 2 else 1},
        )
        for i, f in enumerate(made)
    ]
    material = MaterialDescription("Paint", closures)
    shaded, record = shade(material, position), build_shading([material])[0].materials
    assert len(shaded) >= len(made) / 2
    for records in (shaded, record):
        assert all(np.isfinite(records[name]).all() for name in records.dtype.names)
