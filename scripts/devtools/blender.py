"""Finding or installing a Blender, and running Python inside it."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from . import debian
from .system import CACHE, ROOT, Command, apt_install, call, environment, output, pip_install

LAUNCHER = ROOT / "scripts" / "launch.py"
REQUIREMENTS = ROOT / "scripts" / "requirements.txt"
WHEEL_PYTHONS = ("3.13", "3.11")  # The versions for which `bpy` is published, best first.
WHEEL_LIBRARIES = (
    *("libx11-6", "libxext6", "libxfixes3", "libxi6", "libxrender1", "libxxf86vm1"),
    *("libxkbcommon0", "libsm6", "libgl1"),
)
BACKGROUND = ("--background", "--factory-startup", "--python-exit-code", "1")
DESCRIBE_PYTHON = (
    "import json, numpy, sys;"
    "facts = [sys.executable, sys.implementation.cache_tag, numpy.__version__];"
    "print('python:', json.dumps(facts))"
)


def run_python(*arguments: "str | Path", cwd: "Path | None" = None) -> None:
    """As `python SCRIPT ...` or `python -m MODULE ...`, but with a real `bpy`."""
    if program := os.environ.get("BLENDER"):
        prefix = []
    elif sys.platform == "linux" and platform.machine() != "x86_64":
        prefix = debian.enter(os.environ.get("SEIDEL_DEBIAN", "sid"), cwd or Path.cwd())
        program = "blender"
    else:
        call([_wheel_python(), LAUNCHER, "--", *arguments], cwd)
        return
    command = [*prefix, program, *BACKGROUND, "--python", LAUNCHER, "--", *arguments]
    call(command, cwd, SEIDEL_PACKAGES=str(_packages_for(prefix, program)))


def _packages_for(prefix: Command, program: str) -> Path:
    """A folder of our requirements that suits this Blender's Python and NumPy."""
    if not prefix and not shutil.which(program):
        sys.exit(f"$BLENDER is {program!r}, which is not a program.")
    report = output([*prefix, program, *BACKGROUND, "--python-expr", DESCRIBE_PYTHON])
    python, tag, numpy_version = json.loads(report.partition("python:")[2].splitlines()[0])
    folder = CACHE / f"packages-{tag}-numpy-{numpy_version}"
    target = ("--upgrade", "--root-user-action=ignore", "--target", str(folder))
    pip_install([*prefix, python], folder, REQUIREMENTS, *target, f"numpy=={numpy_version}")
    return folder


def _wheel_python() -> Path:
    """The interpreter of an environment that has Blender as a module."""
    version, base = _python_for_wheel()
    python = environment(f"bpy-{version}", REQUIREMENTS, "bpy", base=base)
    if sys.platform == "linux":
        attempt = subprocess.run([python, "-c", "import bpy"], capture_output=True, text=True)
        if "cannot open shared object file" in attempt.stderr:
            apt_install(*WHEEL_LIBRARIES)
    return python


def _python_for_wheel() -> tuple[str, str]:
    running = "{}.{}".format(*sys.version_info)
    if running in WHEEL_PYTHONS:
        return running, sys.executable
    version = WHEEL_PYTHONS[0]
    uv: Command = [environment("uv", Path(os.devnull), "uv"), "-m", "uv", "python"]
    call([*uv, "install", "--no-bin", version])
    return version, output([*uv, "find", "--no-project", version]).strip()
