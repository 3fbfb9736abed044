"""Inside Blender, run the script or `-m MODULE` that follows `--`, as Python itself would."""

import os
import runpy
import sys
from pathlib import Path


def main() -> None:
    sys.path.insert(0, str(Path(__file__).parent))
    if packages := os.environ.get("SEIDEL_PACKAGES"):
        sys.path.append(packages)  # Last, so that Blender's own NumPy is the one imported.
    import studio  # noqa: F401  (makes `seidel` importable)

    sys.argv = sys.argv[sys.argv.index("--") + 1 :]
    if sys.argv[0] == "-m":
        del sys.argv[0]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.path.insert(0, str(Path(sys.argv[0]).resolve().parent))
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
