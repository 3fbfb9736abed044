"""Finding or installing a Blender, and running Python inside it."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from . import debian, wine
from .system import (
    CACHE,
    REQUIREMENTS,
    ROOT,
    WHEEL_PYTHON,
    Command,
    apt_install,
    call,
    environment,
    output,
    pip_install,
)

LAUNCHER = ROOT / "scripts" / "launch.py"
WHEEL_PYTHONS = (WHEEL_PYTHON, "3.11")  # The versions for which some `bpy` is published.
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


def run_python(*arguments: str | Path, cwd: Path | None = None, on_windows: bool = False) -> None:
    """As `python SCRIPT ...` or `python -m MODULE ...`, but with a real `bpy`."""
    cwd = cwd or Path.cwd()
    launch = [LAUNCHER, "--", *arguments]

    def run_program(prefix: Command, program: str) -> None:
        command = [*prefix, program, *BACKGROUND, "--python", *launch]
        call(command, cwd, SEIDEL_PACKAGES=str(_packages_for(prefix, program)))

    if on_windows and sys.platform != "win32":
        if sys.platform != "linux":
            sys.exit("--platform windows needs Windows or Linux.")
        wine.run_python(launch, cwd)
    elif program := os.environ.get("BLENDER"):
        run_program([], program)
    elif python := _wheel_python():
        call([python, *launch], cwd)
    else:
        run_program(debian.enter(debian.blender_root(), cwd), "blender")


def _packages_for(prefix: Command, program: str) -> Path:
    """A folder of our requirements that suits this Blender's Python and NumPy."""
    if not prefix and not shutil.which(program):
        sys.exit(f"$BLENDER is {program!r}, which is not a program.")
    report = output([*prefix, program, *BACKGROUND, "--python-expr", DESCRIBE_PYTHON])
    python, tag, numpy_version = json.loads(report.partition("python:")[2].splitlines()[0])
    # pip cannot cleanly replace a package in a plain folder, so other requirements get a new one.
    digest = hashlib.sha256(REQUIREMENTS.read_bytes()).hexdigest()[:8]
    folder = CACHE / f"packages-{tag}-numpy-{numpy_version}-{digest}"
    target = ("--upgrade", "--root-user-action=ignore", "--target", str(folder))
    pip_install([*prefix, python], folder, REQUIREMENTS, *target, f"numpy=={numpy_version}")
    return folder


def _wheel_python() -> Path | None:
    """The interpreter of an environment that has Blender as a module; None to use Debian's."""
    is_linux = sys.platform == "linux"
    if is_linux and (platform.machine() != "x86_64" or "SEIDEL_DEBIAN" in os.environ):
        return None
    version, base = "{}.{}".format(*sys.version_info), sys.executable
    if version not in WHEEL_PYTHONS:
        try:
            version, base = WHEEL_PYTHON, _python_from_uv()
        except subprocess.CalledProcessError:
            if not is_linux:
                raise
            print(f"uv cannot download Python {WHEEL_PYTHON}, so Debian's Blender is used")
            return None
    python = environment(f"bpy-{version}", REQUIREMENTS, "bpy", base=base)
    if is_linux:
        attempt = subprocess.run([python, "-c", "import bpy"], capture_output=True, text=True)
        if "cannot open shared object file" in attempt.stderr:
            apt_install(*WHEEL_LIBRARIES)
    return python


def _python_from_uv() -> str:
    uv: Command = [environment("uv", None, "uv"), "-m", "uv", "python"]
    call([*uv, "install", "--no-bin", WHEEL_PYTHON])
    return output([*uv, "find", "--no-project", WHEEL_PYTHON]).strip()
