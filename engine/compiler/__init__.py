"""The language that kernels are written in. All LLVM and private Numba API stays in here.

A kernel is an annotated Python function that Numba types and lowers. It differs from plain Numba:

- `float` is 32 bits wide and so is every literal; arithmetic with an `int` never widens it.
- `int` is 64 bits wide. `Int32`, `UInt8` and the like only say how it is stored.
- The annotations are the signature: arguments and results are converted to them.
- Data lives in `Struct`s and `Array`s, which are references; `NamedTuple`s and vectors are values.
- Module-level numbers, `IntEnum`s, vectors and NumPy arrays are constants.
- Nothing allocates or raises. `local` and `local_array` give scratch space on the stack.

Calling a kernel from Python compiles it, or loads it from the cache, and runs it without the GIL.
`definition` reads its signature and finds its callees, `frontend` translates each of them to LLVM
bitcode, and a file in `targets` links that into machine code. `kernel` drives the three.
"""

from .kernel import Kernel, entry, inline, kernel, noinline
from .memory import (
    Array,
    Float64,
    Int16,
    Int32,
    Struct,
    UInt8,
    UInt32,
    aligned_zeros,
)
from .primitives import (
    all_lanes,
    any_lane,
    atomic_add,
    bits_as_float,
    copysign,
    cos,
    count_lanes,
    exp,
    float_as_bits,
    floor,
    fma,
    load_lanes,
    local,
    local_array,
    log,
    mask_bits,
    maximum,
    minimum,
    pick_bytes,
    prefetch,
    reinterpret,
    reverse_bits,
    shuffle,
    sin,
    sqrt,
    store_lanes,
    sum_lanes,
    trailing_zeros,
    unfused_cross,
    view,
    where,
    with_lane,
)
from .vectors import Float4, Float8, Int4, Mask, Spectrum, Triple, Vec3

__all__ = [
    "Array", "Float4", "Float8", "Float64", "Int4", "Int16", "Int32", "Kernel", "Mask", "Spectrum",
    "Struct", "Triple", "UInt8", "UInt32", "Vec3", "aligned_zeros", "all_lanes", "any_lane",
    "atomic_add", "bits_as_float", "copysign", "cos", "count_lanes", "entry", "exp",
    "float_as_bits", "floor", "fma", "inline", "kernel", "load_lanes", "local", "local_array",
    "log", "mask_bits", "maximum", "minimum", "noinline", "pick_bytes", "prefetch", "reinterpret",
    "reverse_bits", "shuffle", "sin", "sqrt", "store_lanes", "sum_lanes", "trailing_zeros",
    "unfused_cross", "view", "where", "with_lane",
]  # fmt: skip
