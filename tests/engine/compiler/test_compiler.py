"""The kernel language means what its Python spelling says, and its cache is safe."""

import enum
import math
import os
import pickle
import re
import time
from typing import Annotated, NamedTuple

import llvmlite.binding as llvm
import numpy as np
import pytest

from seidel.engine import compiler_packages
from seidel.engine.compiler import (
    Array,
    Float4,
    Float8,
    Float64,
    Int4,
    Int32,
    Spectrum,
    Struct,
    Triple,
    UInt8,
    Vec3,
    all_lanes,
    any_lane,
    atomic_add,
    cache,
    count_lanes,
    float_as_bits,
    fma,
    kernel,
    load_lanes,
    local,
    local_array,
    mask_bits,
    prefetch,
    reinterpret,
    reverse_bits,
    sqrt,
    store_lanes,
    view,
    where,
)
from seidel.engine.compiler.kernel import bitcode_of
from seidel.engine.compiler.targets import cpu
from seidel.engine.compiler.targets.object_files import imported_symbols
from seidel.engine.errors import SeidelError
from seidel.engine.kernels import vector_math
from seidel.engine.kernels.vector_math import cos_sin_turns, cross

SQUARES = np.arange(8, dtype=np.int32) ** 2
DIAGONAL = Vec3(1.0)


class Shape(enum.IntEnum):
    DISC = 3


class Pair(NamedTuple):
    weight: float
    colour: Vec3
    valid: bool


class Item(Struct):
    shape: Shape
    position: Vec3
    history: Annotated[Array[float], 3]
    pair: Pair


class Holder(Struct):
    first: Item
    items: Array[Item]
    bytes: Array[UInt8]
    total: Float64


def test_floats_never_widen():
    @kernel
    def lost(x: float, count: int) -> float:
        total = 0
        for _ in range(count):
            total += x * 0.5 * 2
        return (total + 1e-9 * count / 3) - max(total, 0)

    assert lost(1.0, 4) == 0.0


def test_scalar_arithmetic_follows_python():
    def mixed(x: float, i: int) -> tuple[float, int, bool]:
        real = x**2 + x**0.5 - -x % 0.7 + abs(-x) + math.atan2(x, 2.0) + math.acos(0.3) + math.pi
        whole = (
            -i // 3 + -i % 3 + (i << 2) + (i >> 1) + int(x) + SQUARES[i] + (x > 1) + (1, 2)[i & 1]
        )
        return real + math.tan(x) + math.floor(x), whole, not (x > 1 and i == Shape.DISC)

    assert kernel(mixed)(2.5, 7) == pytest.approx(mixed(2.5, 7), rel=1e-6)


def test_vectors_work_lane_by_lane():
    @kernel
    def lanes(v: Vec3, out: Array[float]) -> tuple[Vec3, int, int, bool, Int4]:
        wide = sqrt(load_lanes(Float8, out, 0))
        store_lanes(out, 0, where(wide > 1.5, wide, -1))
        mask = Float4(1, 5, 2, 7) > 3
        bits = (float_as_bits(Float4(-1.0)) >> 31) + reverse_bits(Int4(0, 1 << 31, 0, 0))
        both = all_lanes(v > 0) and not any_lane(v == 0)
        across = cross(v, DIAGONAL) * 2 + vector_math.ZERO
        return across, mask_bits(mask), count_lanes(~mask), both, bits

    out = SQUARES.astype(np.float32)
    vector, *rest, bits = lanes((1, 2, 4), out)
    assert list(vector) == [-4, 6, -2]
    assert rest == [0b1010, 2, True]
    assert list(bits) == [1, 2, 1, 1]
    assert list(out) == [-1, -1, 2, 3, 4, 5, 6, 7]


def test_one_kernel_serves_both_colours_and_directions():
    @kernel
    def doubled(v: Triple) -> Triple:
        return v * 2

    @kernel
    def both(colours: Array[Spectrum], direction: Vec3) -> tuple[Spectrum, Vec3]:
        colours[0] = doubled(colours[1]) + Spectrum(Float4(1, 2, 3, 4))
        return sqrt(colours[1]), doubled(direction)

    colours = np.array([[0, 0, 0], [1, 4, 9]], np.float32)
    roots, direction = both(colours, (1, 2, 3))
    assert (list(roots), list(direction)) == ([1, 2, 3], [2, 4, 6])
    assert colours.tolist() == [[3, 10, 21], [1, 4, 9]]


@kernel
def paired(item: Item) -> Pair:
    return Pair(weight=item.history[1], colour=item.position, valid=True)


@kernel
def rearrange(holder: Holder, points: Array[Vec3], doubles: Array[Float64]) -> Pair:
    scratch = local(Item)
    scratch.position = points[1]
    scratch.history[1] = doubles[0]
    scratch.pair = paired(scratch)
    reinterpret(Int32, scratch)[0] = Shape.DISC
    holder.items[1] = scratch
    numbers = local_array(Int32, 4)
    numbers[2] = len(view(holder.bytes, 1, 2))
    prefetch(holder, 64)
    points[0] = load_lanes(Vec3, holder.bytes, 0)
    holder.total += numbers[2] + holder.first.position.z + atomic_add(holder.bytes, 0, 1)
    return holder.items[1].pair


def test_structs_share_memory_with_numpy_and_survive_pickling():
    holder = Holder(
        first=Item(position=(0, 0, 5)), items=Item.zeros(2), bytes=np.array([200, 2, 3], np.uint8)
    )
    holder = pickle.loads(pickle.dumps(holder))
    points = np.arange(6, dtype=np.float32).reshape(2, 3)
    pair = rearrange(holder, points, np.array([0.25], np.float64))
    assert (pair.weight, list(pair.colour), pair.valid) == (0.25, [3, 4, 5], True)
    assert points.tolist() == [[200, 2, 3], [3, 4, 5]]
    assert holder.items["shape"].tolist() == [0, Shape.DISC]
    assert (holder.total, holder.bytes[0]) == (207, 201)


def test_an_array_of_the_wrong_type_is_refused():
    with pytest.raises(TypeError, match="uint8"):
        Holder(bytes=np.zeros(3))


def test_fast_cosine_and_sine_match_libm():
    for turns in np.linspace(-2, 2, 161):
        expected = math.cos(math.tau * turns), math.sin(math.tau * turns)
        assert cos_sin_turns(turns) == pytest.approx(expected, abs=2e-6)


def caller_of(constant):
    @kernel
    def callee() -> int:
        return constant

    @kernel
    def caller() -> int:
        return callee()

    return caller


def test_the_cache_notices_a_change_in_a_callee(tmp_path, monkeypatch):
    monkeypatch.setenv("SEIDEL_CACHE", str(tmp_path))
    assert caller_of(1)() == 1
    assert caller_of(1).is_compiled()
    assert not caller_of(2).is_compiled()
    assert caller_of(2)() == 2


def test_a_damaged_cache_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("SEIDEL_CACHE", str(tmp_path))
    caller_of(1)()
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-7])
    assert caller_of(1)() == 1


def test_kernels_run_where_the_cache_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SEIDEL_CACHE", str(tmp_path / "file" / "kernels"))
    assert caller_of(3)() == 3


def test_the_cache_removes_its_own_unused_files_and_no_others(tmp_path, monkeypatch):
    monkeypatch.setenv("SEIDEL_CACHE", str(tmp_path / "earlier"))
    caller_of(1)()
    folder = (tmp_path / "earlier").rename(tmp_path / "later")
    recent, *unused = folder.iterdir()
    theirs = [folder / name for name in ("door.code", f"{'a' * 32}.code", "seidel-notes.code")]
    for path in (*theirs, *unused):
        path.touch()
        os.utime(path, (time.time() - 31 * 86400,) * 2)
    monkeypatch.setenv("SEIDEL_CACHE", str(folder))
    cache.find_or_make("another kernel", lambda: b"its code")
    assert all(path.exists() for path in (recent, *theirs))
    assert unused and not any(path.exists() for path in unused)


@pytest.mark.parametrize("package", compiler_packages.VERSIONS)
def test_another_compiler_does_not_find_the_cached_code(package, tmp_path, monkeypatch):
    monkeypatch.setenv("SEIDEL_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "_toolchain", cache._toolchain.__wrapped__)
    cache.find_or_make("a kernel", lambda: b"its code")
    assert cache.find("a kernel") == b"its code"
    monkeypatch.setitem(compiler_packages.VERSIONS, package, "9.9")
    assert cache.find("a kernel") is None


CALLS_A_MISSING_FUNCTION = """
    declare void @not_in_any_library(ptr)
    declare void @free(ptr)
    define void @seidel_entry(ptr %frame) {
        call void @not_in_any_library(ptr %frame)
        call void @free(ptr %frame)
        ret void
    }
"""


def test_a_symbol_that_the_system_lacks_is_an_error():
    code = cpu.link(llvm.parse_assembly(CALLS_A_MISSING_FUNCTION), [])
    with pytest.raises(SeidelError, match="call not_in_any_library, which"):
        cpu.load(code)


@pytest.mark.parametrize("system", ["unknown-linux-gnu", "apple-darwin", "pc-windows-msvc-elf"])
def test_imported_symbols_are_read_from_each_systems_object_files(system):
    architecture = cpu.processor().partition("-")[0]
    target = llvm.Target.from_triple(f"{architecture}-{system}")
    machine = target.create_target_machine(codemodel="small")  # The default is ELF on Windows.
    code = machine.emit_object(llvm.parse_assembly(CALLS_A_MISSING_FUNCTION))
    assert sorted(imported_symbols(code)) == ["free", "not_in_any_library"]


def test_wide_vectors_use_avx2_where_the_processor_has_it():
    if "+avx2" not in cpu.processor():
        pytest.skip("this processor has no AVX2")

    @kernel
    def multiply_and_add(out: Array[float], bytes: Array[UInt8]) -> int:
        result = fma(load_lanes(Float8, out, 0), load_lanes(Float8, bytes, 0), Float8(1.0))
        store_lanes(out, 0, result)
        return mask_bits(result > 20)

    out = np.arange(8, dtype=np.float32)
    assert multiply_and_add(out, np.arange(8, dtype=np.uint8)) == 0b11100000
    assert out.tolist() == (SQUARES + 1).tolist()
    module = llvm.parse_bitcode(bitcode_of(multiply_and_add))
    assembly = cpu.target_machine().emit_assembly(module)
    assert re.search(r"vpmovzxbd.*ymm", assembly) and re.search(r"vfmadd.*ymm", assembly)
