"""Imports run down the layers with no circle, and each library stays where it may be used."""

import ast
import graphlib
import importlib
from collections import Counter, defaultdict
from importlib.util import resolve_name

import pytest

from seidel.engine.compiler import Kernel
from seidel.engine.device.entry_points import ENTRY_POINTS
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
MOST_FILES_IN_A_FOLDER = 16
FILES = sorted(
    path.relative_to(ROOT)
    for folder in ("engine", "properties", "operators", "ui_panels")
    for path in (ROOT / folder).rglob("[!.]*.*")
    if "__pycache__" not in path.parts
)
SOURCES = {
    ".".join(("seidel", *path.with_suffix("").parts)): ROOT / path
    for path in FILES
    if path.suffix == ".py"
}


def depth(module):
    return next(i for i, layer in enumerate(LAYERS) if f"{module}.".startswith(f"seidel.{layer}."))


def syntax(module):
    return ast.walk(ast.parse(SOURCES[module].read_text(encoding="utf-8")))


def imports(module):
    """Each name that a file imports, anywhere in it, and whether the import is relative."""
    for node in syntax(module):
        if isinstance(node, ast.Import):
            yield from ((alias.name, False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            yield from ((f"{base}.{alias.name}", node.level > 0) for alias in node.names)


def file_that_holds(name):
    parent = name.rpartition(".")[0]
    candidates = name, f"{name}.__init__", parent, f"{parent}.__init__"
    return next(candidate for candidate in candidates if candidate in SOURCES)


@pytest.mark.parametrize("module", SOURCES)
def test_imports_run_downwards(module):
    for name, is_relative in imports(module):
        library = name.partition(".")[0]
        if library == "seidel":
            assert is_relative, f"{name}: the add-on's name depends on where it is installed"
            assert depth(name) >= depth(module), f"{name} is in a higher layer"
        elif library in BLENDER_MODULES:
            assert depth(module) <= LAYERS.index("engine.blender"), f"{name} needs Blender"
        elif library == "llvmlite" or name.startswith("numba.core"):
            assert module.startswith("seidel.engine.compiler"), f"{name} is for the compiler"


def test_no_files_or_folders_import_each_other_in_a_circle():
    """Within each folder, a subfolder counts as one. Imports in functions and for types count."""
    needs = defaultdict(set)
    for module in SOURCES:
        for name in (name for name, is_relative in imports(module) if is_relative):
            ours, theirs = module.split("."), file_that_holds(name).split(".")
            parting = next(i for i, part in enumerate(ours) if part != theirs[i]) + 1
            needs[".".join(ours[:parting])].add(".".join(theirs[:parting]))
    assert "seidel.engine.kernels" in needs["seidel.engine.render"]
    graphlib.TopologicalSorter(needs).prepare()  # Its error lists the circle.


def test_no_folder_is_a_long_list():
    counts = Counter(path.parent.as_posix() for path in FILES)
    assert [folder for folder, count in counts.items() if count > MOST_FILES_IN_A_FOLDER] == []


def test_every_entry_point_is_listed_so_that_none_compiles_in_mid_render():
    declared = {
        getattr(importlib.import_module(module), node.name)
        for module in SOURCES
        for node in syntax(module)
        if isinstance(node, ast.FunctionDef) and "entry" in map(ast.unparse, node.decorator_list)
    }
    assert all(isinstance(each, Kernel) for each in declared)
    assert declared == set(ENTRY_POINTS)
