"""Building the extension: one zip for each platform, with the wheels that Blender lacks."""

import argparse
import json
import sys
import tomllib
import zipfile
from pathlib import Path
from typing import NamedTuple

from .system import CACHE, REQUIREMENTS, ROOT, call

MANIFEST = "blender_manifest.toml"
CONTENTS = (
    *("__init__.py", "LICENSE"),
    *("engine", "lens_presets", "operators", "properties", "ui_panels"),
)
BUNDLED = ("numba", "llvmlite")  # Blender has NumPy, and a second copy would clash.


class Platform(NamedTuple):
    wheel_tags: tuple[str, ...]
    pythons: tuple[str, ...] = ("3.11", "3.13")  # Blender 4.2 to 5.0, and 5.1 on.
    oldest_blender: str | None = None  # If it is later than the manifest's.


def _linux(processor: str) -> Platform:
    tags = f"manylinux_2_28_{processor}", f"manylinux2014_{processor}"
    return Platform(tags, ("3.11", "3.13", "3.14", "3.15"))  # Distributions use their own Python.


PLATFORMS = {
    "linux-x64": _linux("x86_64"),
    "linux-arm64": _linux("aarch64"),
    "windows-x64": Platform(("win_amd64",)),
    "windows-arm64": Platform(("win_arm64",), ("3.13",), "5.1.0"),  # Numba has none for 3.11.
    "macos-arm64": Platform(("macosx_12_0_arm64",)),
}


def package(arguments: list[str]) -> None:
    """build installable extension zips into dist/"""
    parser = argparse.ArgumentParser("dev.py package", description=package.__doc__)
    parser.add_argument("--platform", nargs="+", choices=PLATFORMS, default=list(PLATFORMS))
    parser.add_argument("--python", nargs="+", metavar="X.Y", help="in place of all supported")
    options = parser.parse_args(arguments)
    for name in options.platform:
        folders = [wheel_folder(name, each) for each in options.python or PLATFORMS[name].pythons]
        wheels = [wheel for folder in folders for wheel in sorted(folder.glob("*.whl"))]
        path = _build(name, wheels)
        print(f"{path} ({path.stat().st_size / 1e6:.0f} MB)", flush=True)


def wheel_folder(platform: str, python: str) -> Path:
    """A folder of the wheels that the zip bundles for one Python. They are downloaded once."""
    tags = PLATFORMS[platform].wheel_tags
    pins = [line for line in REQUIREMENTS.read_text().split() if line.startswith(BUNDLED)]
    folder = CACHE / "wheels" / "-".join([tags[0], python, *pins])
    if not folder.exists():
        partial = folder.with_name(f"{folder.name}.partial")
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", str(partial)]
        target = [f"--python-version={python}", *(f"--platform={tag}" for tag in tags)]
        call([*download, "--no-deps", "--only-binary=:all:", *target, *pins])
        partial.rename(folder)  # Only a whole set has the final name.
    return folder


def _sources() -> list[Path]:
    found = [path for name in CONTENTS for path in (ROOT / name, *(ROOT / name).rglob("*"))]
    names = [path.relative_to(ROOT) for path in found if path.is_file()]
    return sorted(n for n in names if not any(p.startswith((".", "__pycache__")) for p in n.parts))


def _build(platform: str, wheels: list[Path]) -> Path:
    manifest = (ROOT / MANIFEST).read_text(encoding="utf-8")
    facts = tomllib.loads(manifest)
    if oldest := PLATFORMS[platform].oldest_blender:
        manifest = manifest.replace(f'"{facts["blender_version_min"]}"', f'"{oldest}"')
    members = {f"wheels/{wheel.name}": wheel for wheel in wheels}
    # The checkout's own manifest names no wheels, so that a clone enables as it is.
    added = f'platforms = ["{platform}"]\nwheels = {json.dumps([f"./{m}" for m in members])}\n'
    path = ROOT / "dist" / f"{facts['id']}-{facts['version']}-{platform.replace('-', '_')}.zip"
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, added + manifest)
        for name in _sources():
            archive.write(ROOT / name, name)
        for member, wheel in members.items():
            archive.write(wheel, member, zipfile.ZIP_STORED)
    return path
