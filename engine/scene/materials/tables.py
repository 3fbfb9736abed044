"""Lays a scene's materials out as the tables that the node interpreter reads."""

import weakref
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import SeidelError
from ...kernels.closure import Closure
from ...kernels.nodes.images import Texture
from ...kernels.nodes.instruction_set import LARGEST_INPUT, MAX_CLOSURES, Op
from ...kernels.nodes.interpreter import Instruction, Material, Shading
from ..attribute_keys import AttributeKey
from .description import Image, Lookup, MaterialDescription
from .estimates import finite_rgb, summarise
from .expressions import ZERO, rows_of
from .programs import Step, assemble, too_large


class _Prepared(NamedTuple):
    """The part of a material's tables that does not depend on the other materials."""

    record: np.ndarray
    closures: np.ndarray
    steps: list[Step]


_prepared: weakref.WeakKeyDictionary[MaterialDescription, _Prepared] = weakref.WeakKeyDictionary()


def _prepare(material: MaterialDescription) -> _Prepared:
    if len(material.inputs) > MAX_CLOSURES:
        raise too_large(material.name, f"{len(material.inputs)} shaders, and {MAX_CLOSURES} fit")
    steps = assemble(material)
    closures = Closure.zeros(len(material.inputs))
    for closure, (kind, fields) in zip(closures, material.inputs, strict=True):
        closure["kind"] = kind
        for name, value in fields.items():
            if value.is_constant:
                lanes = finite_rgb(value)
                closure[name] = lanes if closures.dtype[name].shape else lanes[0]
    record = Material.zeros(1)
    summary = summarise(material) | {
        "closure_count": len(closures),
        "instruction_count": len(steps),
    }
    for name, fact in summary.items():
        record[name] = np.clip(fact, -LARGEST_INPUT, LARGEST_INPUT) if np.ndim(fact) else fact
    return _Prepared(record, closures, steps)


def _texture(image: Image, lookup: Lookup) -> Texture:
    height, width, channels = image.pixels.shape
    is_bytes = image.pixels.dtype == np.uint8
    if not image.pixels.size or channels not in ((1, 4) if is_bytes else (4,)):
        raise SeidelError(f"An image of shape {image.pixels.shape} cannot be used: give RGBA.")
    return Texture(
        **{"bytes" if is_bytes else "floats": image.pixels},
        size=(width, width, height, height),
        width=width,
        is_grey=channels == 1,
        interpolation=lookup.interpolation,
        extension=lookup.extension,
        tile=image.tile,
        tile_count=len(lookup.tiles),
    )


class _Pool:
    """A growing table, in which each key's rows are entered once."""

    def __init__(self) -> None:
        self.rows: list[Any] = []
        self._starts: dict[Hashable, int] = {}

    def find(self, key: Hashable, rows: Any) -> int:
        if key not in self._starts:
            self._starts[key] = len(self.rows)
            self.rows.extend(rows)
        return self._starts[key]


def build_shading(materials: Sequence[MaterialDescription]) -> tuple[Shading, list[AttributeKey]]:
    """Images are shared, not copied. Meshes must list their attributes in the order of the keys."""
    constants, textures, keys = _Pool(), _Pool(), _Pool()
    # Each volume, and each set of AOVs, follows as a material of its own.
    parts = [
        (field, holder, part)
        for field in ("volume", "aovs")
        for holder, material in enumerate(materials)
        if (part := getattr(material, field))
    ]
    materials = [*materials, *(part for _, _, part in parts)]

    def encode(step: Step, first_closure: int) -> tuple[int, ...]:
        mode, data = step.mode, step.data
        if step.op == Op.BEGIN_CLOSURE:
            mode += first_closure
        elif isinstance(data, AttributeKey):
            mode = keys.find(data, [data])
        elif step.op == Op.IMAGE:
            mode = textures.find(data, (_texture(image, data) for image in data.tiles))
        elif data is not None:
            mode = constants.find(data, rows_of(data))
        operands = [
            operand if isinstance(operand, int) else ~constants.find(operand, [operand.data])
            for operand in (*step.operands, ZERO, ZERO, ZERO)[:3]
        ]
        return step.op, step.target, mode, *operands

    records = Material.zeros(len(materials))
    closures: list[np.void] = []
    instructions: list[tuple[int, ...]] = []
    for index, material in enumerate(materials):
        if material not in _prepared:
            _prepared[material] = _prepare(material)
        records[index : index + 1], own_closures, steps = _prepared[material]
        records["first_closure"][index] = len(closures)
        records["first_instruction"][index] = len(instructions)
        instructions += [encode(step, len(closures)) for step in steps]
        closures.extend(own_closures)

    records["volume"] = records["aovs"] = -1
    for number, (field, holder, _) in enumerate(parts, len(materials) - len(parts)):
        records[field][holder] = number

    with np.errstate(over="ignore"):
        lanes = np.array(constants.rows, np.float32)
    shading = Shading(
        materials=records,
        closures=_records(Closure, closures),
        instructions=_records(Instruction, instructions),
        constants=lanes,
        textures=textures.rows,
    )
    return shading, keys.rows


def _records(cls: Any, rows: list[Any]) -> np.ndarray:
    records: np.ndarray = cls.zeros(len(rows))
    records[:] = np.array(rows, records.dtype)
    return records
