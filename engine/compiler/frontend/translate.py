"""Runs Numba over one kernel, and wraps the outcome in a plain LLVM function."""

import enum
from types import ModuleType
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numba.core import codegen, compiler, typed_passes, untyped_passes
from numba.core import ir as numba_ir
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass

from ..definition import KernelDefinition
from ..layout import is_struct
from ..targets import cpu
from .contexts import contexts
from .kernel_types import ADDRESS, call_symbol, load, load_as, offset_address, register_type, store


def _narrowed(value: Any) -> Any:
    if isinstance(value, enum.IntEnum | enum.IntFlag | np.integer):
        return int(value)
    if type(value) is tuple:
        return tuple(map(_narrowed, value))
    return np.float32(value) if isinstance(value, float) else value


class _FoldConstants(FunctionPass):
    """Makes floats 32 bits wide, and replaces `module.name` and `Enum.MEMBER` by their values."""

    # Numba never unregisters a pass, so each load of the add-on needs a different name.
    _name = f"seidel_fold_constants_{id(_narrowed)}"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        namespaces: dict[str, Any] = {}
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(numba_ir.Assign):
                node, target = assignment.value, assignment.target.name
                if getattr(node, "op", None) == "getattr" and node.value.name in namespaces:
                    value = getattr(namespaces[node.value.name], node.attr)
                    node = assignment.value = numba_ir.Global(node.attr, value, node.loc)
                if isinstance(node, numba_ir.Const | numba_ir.Global | numba_ir.FreeVar):
                    node.value = _narrowed(node.value)
                    if isinstance(node.value, ModuleType | enum.EnumType):
                        namespaces[target] = node.value
                        assignment.value = numba_ir.Const(None, node.loc)
        return True


register_pass(mutates_CFG=False, analysis_only=False)(_FoldConstants)


class _Pipeline(compiler.CompilerBase):
    """Numba's pipeline without the passes for features that kernels lack."""

    def define_pipelines(self) -> list[PassManager]:
        manager = PassManager("seidel")
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            _FoldConstants,
            untyped_passes.IRProcessing,
            untyped_passes.GenericRewrites,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            typed_passes.IRLegalization,
            typed_passes.NativeLowering,
        ):
            manager.add_pass(step, step.__name__)
        manager.finalize()
        return [manager]


class _Collector(codegen.JITCodeLibrary):
    """Keeps the LLVM modules that Numba produces, and neither optimises nor assembles them."""

    def add_llvm_module(self, module: llvm.ModuleRef) -> None:
        self._final_module.link_in(module)

    def linked_module(self) -> llvm.ModuleRef:
        for library in dict.fromkeys(self._linking_libraries):
            self._final_module.link_in(library._get_module_for_linking(), preserve=True)
        return self._final_module


def _flags() -> compiler.Flags:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = True
    flags.nrt = False
    flags.error_model = "numpy"
    return flags


@global_compiler_lock
def translate(kernel: KernelDefinition) -> bytes:
    """Bitcode that defines `kernel.symbol`, and leaves the kernels that it calls undefined."""
    typing_context, target = contexts()
    parameters = tuple(register_type(layout) for layout in kernel.parameters.values())
    result = register_type(kernel.result)
    library = _Collector(target.codegen(), kernel.symbol)
    lowered = compiler.compile_extra(
        typing_context,
        target,
        kernel.function,
        parameters,
        result,
        _flags(),
        {},
        library,
        _Pipeline,
    )

    # Numba's functions return a status and leave their result in memory; ours just return it.
    module = library.create_ir_module("wrapper")
    llvm_types = [target.get_value_type(numba_type) for numba_type in (result, *parameters)]
    function = ir.Function(module, ir.FunctionType(llvm_types[0], llvm_types[1:]), kernel.symbol)
    function.attributes.add("nounwind")
    if kernel.inlining:
        function.attributes.add(kernel.inlining)
    builder = ir.IRBuilder(function.append_basic_block())
    signature = result(*parameters)
    builder.ret(
        target.call_internal_no_propagate(builder, lowered.fndesc, signature, function.args)[1]
    )
    library.add_ir_module(module)

    linked = library.linked_module()
    cpu.optimise(linked, kernel.symbol, speed_level=1)
    return bytes(linked.as_bitcode())


@global_compiler_lock
def entry_module(kernel: KernelDefinition) -> llvm.ModuleRef:
    """The function that Python calls: it unpacks `kernel.frame` and calls the kernel."""
    target, frame = contexts()[1], kernel.frame
    module = target.create_module("entry")
    function_type = ir.FunctionType(ir.VoidType(), [ADDRESS])
    function = ir.Function(module, function_type, cpu.ENTRY_SYMBOL)
    builder = ir.IRBuilder(function.append_basic_block())
    slots = {
        name: offset_address(builder, function.args[0], frame.offset(name)) for name in frame.fields
    }
    arguments = [
        load_as(builder, slots[name], ADDRESS)
        if is_struct(layout)
        else load(target, builder, layout, slots[name])
        for name, layout in kernel.parameters.items()
    ]
    result_type = target.get_value_type(register_type(kernel.result))
    result = call_symbol(builder, kernel.symbol, result_type, arguments)
    if kernel.result is not None:
        store(builder, kernel.result, slots["return"], result)
    builder.ret_void()
    return llvm.parse_assembly(str(module))
