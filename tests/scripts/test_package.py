"""The zip, built from a copy of the checkout and installed as an artist would install it."""

import platform
import shutil
import subprocess
import sys
import tomllib
import zipfile

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from farm_rig import blender_command, succeed

from devtools.package import PLATFORMS
from studio import ROOT, render

SYSTEM = {"linux": "linux", "win32": "windows", "darwin": "macos"}[sys.platform]
PLATFORM = f"{SYSTEM}-{'arm64' if platform.machine() in ('arm64', 'aarch64') else 'x64'}"
PYTHON = "{}.{}".format(*sys.version_info)
RENDER = """
    import os, threading, addon_utils
    from concurrent.futures import ThreadPoolExecutor
    assert addon_utils.enable("bl_ext.user_default.seidel") and not bpy.app.online_access
    scene = bpy.context.scene
    scene.render.resolution_percentage = 2
    scene.seidel.samples = scene.cycles.samples = 4
    scene.cycles.use_denoising = False
    scene.cycles.shading_system = True  # OSL has an LLVM of its own, where Blender has OSL.
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.filepath = __file__ + ".exr"
    for engine in {engines}:
        scene.render.engine = engine
        # Blender renders on a thread, which on macOS has a small stack. Seidel gets a smaller one.
        threading.stack_size(256 << 10 if engine == "SEIDEL" else 0)
        with ThreadPoolExecutor(1) as thread:
            thread.submit(bpy.ops.render.render, write_still=True).result()
    for module in map(__import__, ("numba", "llvmlite")):
        assert module.__file__.startswith(os.environ["BLENDER_USER_RESOURCES"]), module
"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """For this platform and Python only. The first run downloads the wheels."""
    clone = tmp_path_factory.mktemp("clones") / "Seidel-main (é) 1.0"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "dist", "build", "docs"))
    (clone / "private notes.txt").write_text("Not for the zip")
    options = "--platform", PLATFORM, "--python", PYTHON
    succeed([sys.executable, clone / "scripts" / "dev.py", "package", *options])
    (path,) = (clone / "dist").iterdir()
    return path


def test_every_blender_has_its_python():
    official, distributions = ("3.11", "3.13"), ("3.14", "3.15")
    assert {name: each.pythons for name, each in PLATFORMS.items()} == {
        "linux-x64": official + distributions,
        "linux-arm64": official + distributions,
        "windows-x64": official,
        "windows-arm64": ("3.13",),
        "macos-arm64": official,
    }


def test_the_zip_holds_the_addon_and_its_wheels_and_no_more(archive):
    with zipfile.ZipFile(archive) as contents:
        names = set(contents.namelist())
        manifest = tomllib.loads(contents.read("blender_manifest.toml").decode())
    wheels = {name for name in names if name.endswith(".whl")}
    assert {f"./{name}" for name in wheels} == set(manifest["wheels"])
    assert {name.split("-")[0] for name in wheels} == {"wheels/numba", "wheels/llvmlite"}
    assert manifest["platforms"] == [PLATFORM]
    assert not [n for n in names if n.startswith(("tests", "scripts", "private")) or ".pyc" in n]
    tools = {"tests", "scripts", "examples", "benchmarks"}
    packages = {path.parent.name for path in ROOT.glob("*/__init__.py")} - tools
    assert packages | {"lens_presets", "LICENSE"} <= {name.split("/")[0] for name in names}


@pytest.mark.skipif(not bpy.app.binary_path, reason="Blender as a module has no command line")
def test_blender_validates_the_zip(archive):
    command = [bpy.app.binary_path, "--factory-startup", "--command", "extension", "validate"]
    assert "Success" in succeed([*command, archive])


def test_a_clean_offline_profile_installs_and_two_blenders_compile_at_once(
    archive, tmp_path, monkeypatch
):
    """A third then loads their kernels. All three do so, and render, with 256 KB of stack."""
    profile = tmp_path / "profile"
    monkeypatch.setenv("BLENDER_USER_RESOURCES", str(profile))
    for variable in ("SEIDEL_CACHE", "SEIDEL_CHECK_BOUNDS"):
        monkeypatch.delenv(variable, raising=False)
    install = f"""
        bpy.ops.extensions.package_install_files(filepath={str(archive)!a}, repo="user_default")
        assert "bl_ext.user_default.seidel" in bpy.context.preferences.addons
    """
    succeed(blender_command(tmp_path / "install.py", install))

    def command(name, *engines):
        return blender_command(tmp_path / name, RENDER.format(engines=engines))

    racers = [subprocess.Popen(command(name, "SEIDEL")) for name in "ab"]
    assert [racer.wait() for racer in racers] == [0, 0]
    compiled = {path: path.stat().st_ino for path in profile.rglob("*.code")}
    assert compiled

    succeed(command("c", "SEIDEL", "CYCLES", "SEIDEL"))
    assert {path: path.stat().st_ino for path in profile.rglob("*.code")} == compiled

    first, *others = (render.read_image(tmp_path / f"{name}.exr") for name in "abc")
    assert np.ptp(first[..., :3]) > 0.1
    assert all(np.array_equal(first, other) for other in others)
