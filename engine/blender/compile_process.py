"""The program that `precompile` runs, in plain Python: it fills the kernel cache and exits."""

import contextlib
import importlib.util
import sys
from pathlib import Path


def main() -> None:
    spec = importlib.util.spec_from_file_location(
        "seidel", Path(__file__).parents[2] / "__init__.py"
    )
    assert spec is not None
    sys.modules["seidel"] = importlib.util.module_from_spec(spec)
    errors = importlib.import_module("seidel.engine.errors")
    # Blender compiles what is left, so it meets the same error and can show it to the user.
    with contextlib.suppress(errors.SeidelError):
        importlib.import_module("seidel.engine.device.entry_points").compile_all()


if __name__ == "__main__":
    main()
