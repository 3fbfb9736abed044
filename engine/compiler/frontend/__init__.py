"""Teaches Numba the kernel language, and turns one kernel at a time into LLVM bitcode."""
