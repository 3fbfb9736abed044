"""Imports run down the layers only, and each library stays in the layers that may use it."""

import ast
from importlib.util import resolve_name

import pytest

from studio import ROOT

LAYERS = (  # Top to bottom.
    "ui_panels",
    "operators",
    "properties",
    "engine.blender",
    "engine.render",
    "engine.scene",
    "engine.optics",
    "engine.device",
    "engine.kernels",
    "engine.compiler",
    "engine",
)
BLENDER_MODULES = {"bpy", "bpy_extras", "bl_ui", "bmesh", "mathutils", "gpu", "gpu_extras", "blf"}
SOURCES = sorted(
    path.relative_to(ROOT)
    for folder in ("engine", "properties", "operators", "ui_panels")
    for path in (ROOT / folder).rglob("*.py")
)


def depth(module):
    return next(i for i, layer in enumerate(LAYERS) if f"{module}.".startswith(f"seidel.{layer}."))


def imports(path):
    """Each name that a file imports, anywhere in it, and whether the import is relative."""
    package = ".".join(("seidel", *path.parent.parts))
    for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((f"{base}.{alias.name}", node.level > 0) for alias in node.names)


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.as_posix())
def test_imports_run_downwards(path):
    module = ".".join(("seidel", *path.with_suffix("").parts))
    for name, is_relative in imports(path):
        library = name.partition(".")[0]
        if library == "seidel":
            assert is_relative, f"{name}: the add-on's name depends on where it is installed"
            assert depth(name) >= depth(module), f"{name} is in a higher layer"
        elif library in BLENDER_MODULES:
            assert depth(module) <= LAYERS.index("engine.blender"), f"{name} needs Blender"
        elif library == "llvmlite" or name.startswith("numba.core"):
            assert module.startswith("seidel.engine.compiler"), f"{name} is for the backend"
