"""The processor that Blender runs on: its features, and optimising, linking and loading for it.

Numba would optimise and assemble each callee again inside every caller. Doing it once for a whole
program compiles several times faster, and leaves an object file that loads without Numba.
"""

import ctypes
import functools
import re
from collections.abc import Callable, Iterable

import llvmlite.binding as llvm

from ...errors import SeidelError
from .object_files import imported_symbols

ENTRY_SYMBOL = "seidel_entry"
_engines: list[llvm.ExecutionEngine] = []  # They own the loaded code, so they are never freed.


@functools.cache
def _features() -> str:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # Some virtual machines advertise SVE and then trap on it; fixed-width vectors do not need it.
    return re.sub(r"\+(sve|sme)", r"-\1", llvm.get_host_cpu_features().flatten())


def processor() -> str:
    """Everything about this processor that compiled code depends on, for cache keys."""
    return f"{llvm.get_process_triple()} {llvm.get_host_cpu_name()} {_features()}"


def byte_shuffle_intrinsic() -> str:
    """For `pick_bytes`. LLVM has no portable shuffle whose order is known only at run time."""
    is_x86 = llvm.get_process_triple().startswith("x86")
    return "llvm.x86.ssse3.pshuf.b.128" if is_x86 else "llvm.aarch64.neon.tbl1.v16i8"


def target_machine() -> llvm.TargetMachine:
    features = _features()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=features,
        opt=2,
        reloc="static" if target.name.startswith("x86") else "default",
        codemodel="jitdefault",
        jit=True,
    )


def optimise(module: llvm.ModuleRef, exported: str, speed_level: int) -> None:
    """Optimise in place, keeping only what the `exported` function needs."""
    for value in [*module.functions, *module.global_variables]:
        if value.name != exported and not value.is_declaration and "llvm." not in value.name:
            value.linkage = llvm.Linkage.internal
    options = llvm.create_pipeline_tuning_options(speed_level=speed_level)
    # Kernels say where they want SIMD; the vectorisers would only add compile time.
    options.loop_vectorization = options.slp_vectorization = options.loop_interleaving = False
    builder = llvm.create_pass_builder(target_machine(), options)
    builder.getModulePassManager().run(module, builder)


def link(entry: llvm.ModuleRef, bodies: Iterable[bytes]) -> bytes:
    """An object file of the entry module and the kernels whose bitcode is given."""
    for bitcode in bodies:
        entry.link_in(llvm.parse_bitcode(bitcode))
    optimise(entry, ENTRY_SYMBOL, speed_level=2)
    for function in entry.functions:
        if function.is_declaration and re.match(r"numba|NRT|_?Py|_ZN", function.name):
            raise TypeError(f"a kernel needs Numba's runtime ({function.name})")
    return bytes(target_machine().emit_object(entry))


def load(object_code: bytes) -> Callable[[int], None]:
    """The entry point, which takes a frame's address and runs without the GIL."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    # LLVM ends the process over a symbol that it cannot find. It searches the process's
    # libraries only once an engine exists, so this check cannot come earlier.
    if missing := [n for n in imported_symbols(object_code) if not llvm.address_of_symbol(n)]:
        raise SeidelError(
            f"Seidel's kernels call {', '.join(missing)}, which this system's C library lacks. "
            "Update the system, or use an official build of Blender."
        )
    engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
    engine.finalize_object()
    _engines.append(engine)
    return ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address(ENTRY_SYMBOL))
