"""The tables that materials are stored in, and the loop that runs their programs."""

from typing import Annotated

from ...compiler import (
    Array,
    Float4,
    Int16,
    Int32,
    Struct,
    Vec3,
    inline,
    noinline,
    reinterpret,
    store_lanes,
    view,
    where,
)
from ..cameras import Camera
from ..closure import Closure
from ..geometry.tables import Geometry, ShadingPoint
from ..spectrum import Spectrum
from .arithmetic import compute
from .ies import ies_intensity
from .images import Texture, look_up
from .instruction_set import (
    LARGEST_INPUT,
    MAX_CLOSURES,
    MAX_LAMP_PROPERTIES,
    MAX_REGISTERS,
    LampValue,
    Op,
)
from .noise import noise
from .patterns import brick, gabor
from .surface import attribute_value, camera_value, generated, object_value, point_value
from .voronoi import voronoi


class Instruction(Struct):
    op: Int16
    target: Int16  # The register for the result.
    mode: Int32
    a: Int32  # A register, or the complement of a constant's index.
    b: Int32
    c: Int32


class Material(Struct):
    first_closure: Int32
    closure_count: Int32
    first_instruction: Int32
    instruction_count: Int32
    absorption: Spectrum  # Per unit length, of an even volume that does nothing else.
    emission_estimate: Spectrum  # Exact if constant, else a positive guess; zero if it cannot emit.
    volume: Int32  # The material of any other volume inside it, or -1.
    aovs: Int32  # The material that holds its AOV Output nodes, or -1.
    pass_index: Int32
    largest_image_width: Int32  # 0 if it has no image.
    lowest_roughness: float  # Of any glossy, coat or refracting lobe; 1 if there is none.
    has_constant_emission: bool
    may_be_transparent: bool
    may_refract: bool
    holds_volume: bool  # Of either kind.
    is_bare_boundary: bool  # It holds a volume, and has no surface.
    may_scatter: bool  # These two are for a volume's own material.
    may_emit: bool
    has_subsurface: bool
    has_subsurface_bump: bool
    is_shiny_metal: bool  # All of it reflects, in a lobe narrow enough to cast a caustic.
    is_dispersive: bool
    traces_side_rays: bool
    hides_from_shadows: bool  # Its transparency depends on more of the path than Is Camera Ray.
    reads_light_path: bool  # Some input depends on the ray that arrives.
    reads_history: bool  # It depends on more than Is Camera Ray and Is Shadow Ray.


class Shading(Struct):
    materials: Array[Material]
    closures: Array[Closure]
    instructions: Array[Instruction]
    constants: Array[Float4]
    textures: Array[Texture]


class ShadingScratch(Struct):
    """Working space for one evaluation at a time. It needs no initialising."""

    registers: Annotated[Array[Float4], MAX_REGISTERS]
    closures: Annotated[Array[Closure], MAX_CLOSURES]
    lamp: Annotated[Array[Float4], LampValue.PROPERTIES + MAX_LAMP_PROPERTIES]  # Set by the caller.


@inline
def operand(registers: Array[Float4], constants: Array[Float4], index: int) -> Float4:
    return (constants if index < 0 else registers)[max(index, ~index)]


@inline
def _finite(value: Float4) -> Float4:
    return where(abs(value) < LARGEST_INPUT, value, 0.0)


@noinline
def run_program(
    shading: Shading,
    geometry: Geometry,
    camera: Camera,
    point: ShadingPoint,
    scratch: ShadingScratch,
    index: int,
    count: int,
    pauses_for_rays: bool,
) -> tuple[int, int]:
    """Runs from instruction `index`, with `count` of `scratch.closures` filled so far.

    Returns the same two numbers where it stops: at the end, or at an instruction that needs rays.
    """
    material = shading.materials[point.material]
    instructions, registers, constants = shading.instructions, scratch.registers, shading.constants
    end = material.first_instruction + material.instruction_count
    while index < end:
        instruction = instructions[index]
        index += 1
        op, mode, target = instruction.op, instruction.mode, instruction.target
        a = operand(registers, constants, instruction.a)
        if op == Op.BEGIN_CLOSURE:
            if 0 < a.x < LARGEST_INPUT:
                scratch.closures[count] = shading.closures[mode]
                scratch.closures[count].weight = a.x
                count += 1
            else:
                index += target
        elif op == Op.STORE_NUMBER:
            reinterpret(float, scratch.closures[count - 1])[mode] = _finite(a).x
        elif op == Op.STORE_VECTOR:
            # All four lanes, so that reading the field back need not wait for two stores.
            store_lanes(reinterpret(float, scratch.closures[count - 1]), mode, _finite(a))
        elif op == Op.POINT:
            registers[target] = point_value(point, mode)
        elif op == Op.ATTRIBUTE:
            registers[target] = attribute_value(geometry, point, mode, a)
        elif op == Op.IMAGE:
            registers[target] = look_up(shading.textures, mode, a)
        elif op >= Op.TO_CAMERA:
            registers[target] = Float4(camera_value(camera, op, mode, Vec3(a)))
        elif op >= Op.MESH_NORMAL:
            registers[target] = object_value(geometry, point, op, mode, a)
        else:
            b = operand(registers, constants, instruction.b)
            c = operand(registers, constants, instruction.c)
            if op == Op.GENERATED:
                registers[target] = Float4(generated(geometry, point, mode, a, Vec3(b)))
            elif op == Op.LAMP:
                registers[target] = scratch.lamp[mode]
            elif op == Op.NOISE:
                registers[target] = Float4(noise(mode, a, b, c))
            elif op == Op.VORONOI:
                registers[target] = voronoi(mode, a, b, c)
            elif op == Op.GABOR:
                registers[target] = gabor(mode, a, b)
            elif op == Op.IES:
                registers[target] = Float4(ies_intensity(constants, mode, a.x, a.y))
            elif op == Op.BRICK:
                registers[target] = brick(a, b, c)
            elif op == Op.OCCLUSION or op == Op.BEVEL or op == Op.RAYCAST:
                if pauses_for_rays:
                    return index - 1, count
                registers[target] = Float4(0.0)
            else:
                registers[target] = compute(op, mode, a, b, c, constants)
    return index, count


@inline
def evaluate_material(
    shading: Shading,
    geometry: Geometry,
    camera: Camera,
    point: ShadingPoint,
    scratch: ShadingScratch,
) -> Array[Closure]:
    """The closures of `point.material`: read-only, finite, and valid until `scratch` is reused."""
    material = shading.materials[point.material]
    if material.instruction_count == 0:
        return view(shading.closures, material.first_closure, material.closure_count)
    first = material.first_instruction
    _, count = run_program(shading, geometry, camera, point, scratch, first, 0, False)
    return view(scratch.closures, 0, count)
