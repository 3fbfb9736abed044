"""What tests, examples and benchmarks share: loading the add-on, building scenes, rendering.

Importing this package makes the checkout importable as `seidel`, whatever its folder is called.
`studio.build` and `studio.render` need Blender; this module does not.
"""

import importlib.util
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"  # Third-party test files, which are not ours to distribute.


def _import_checkout() -> None:
    spec = importlib.util.spec_from_file_location("seidel", ROOT / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules["seidel"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


def enable_addon() -> None:
    """Register the add-on and its preferences with this Blender, once."""
    import bpy

    addons = bpy.context.preferences.addons
    if "seidel" not in addons:
        addons.new().module = "seidel"
        sys.modules["seidel"].register()


def resources() -> tuple[float, int]:
    """This process's resident megabytes and its threads, native ones included."""
    import psutil

    process = psutil.Process()
    return process.memory_info().rss / 1e6, process.num_threads()


_import_checkout()
