"""Running programs, and installing packages into the user's cache folder."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "seidel"
REQUIREMENTS = ROOT / "scripts" / "requirements.txt"
WHEEL_PYTHON = "3.13"  # The version for which the latest `bpy` is published.

Command = Sequence["str | Path"]


def call(command: Command, cwd: "Path | None" = None, **variables: str) -> None:
    subprocess.run(command, check=True, cwd=cwd, env={**os.environ, **variables})


def output(command: Command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def as_root(command: Command) -> None:
    call(command if os.geteuid() == 0 else ["sudo", *command])


def apt_install(*packages: str) -> None:
    if not shutil.which("apt-get"):
        sys.exit(f"Install {', '.join(packages)}, or set $BLENDER to a Blender program.")
    print("Installing", *packages, flush=True)
    as_root(["apt-get", "update", "-qq"])
    as_root(["apt-get", "install", "-qq", "--no-install-recommends", *packages])


def pip_install(python: Command, folder: Path, requirements: Path | None, *arguments: str) -> None:
    """Install `requirements` with `python`, unless `folder` records that it has them."""
    requirements = requirements or Path(os.devnull)
    receipt = folder / "installed.txt"
    wanted = "\n".join([requirements.read_text(), *arguments])
    if receipt.exists() and receipt.read_text() == wanted:
        return
    print(f"Installing Python packages into {folder}", flush=True)
    call([*python, "-m", "pip", "install", "--quiet", "--requirement", requirements, *arguments])
    receipt.write_text(wanted)


def venv_python(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def environment(
    name: str, requirements: Path | None, *packages: str, base: str = sys.executable
) -> Path:
    """The interpreter of a virtual environment that holds `requirements` and `packages`."""
    folder = CACHE / name
    if not (folder / "installed.txt").exists():
        call([base, "-m", "venv", "--clear", folder])
    pip_install([venv_python(folder)], folder, requirements, *packages)
    return venv_python(folder)
