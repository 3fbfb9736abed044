"""The add-on as Blender installs it, each time in a process of its own."""

import shutil
import subprocess
import sys
import textwrap

import pytest

bpy = pytest.importorskip("bpy")
from devtools.package import CONTENTS, MANIFEST
from seidel.engine import compiler_packages
from seidel.engine.blender import precompile
from seidel.engine.compiler import cache
from seidel.engine.device import entry_points
from studio import ROOT, build

FIXTURE = ROOT / "tests" / "files" / "format_1.blend"
ENABLE = """
import addon_utils
bpy.context.preferences.extensions.repos.new(name="t", module="t", custom_directory=REPOSITORY)
def enable():
    assert addon_utils.enable("bl_ext.t.seidel", default_set=True)
def disable():
    addon_utils.disable("bl_ext.t.seidel", default_set=True)
"""


@pytest.fixture
def blender(tmp_path, monkeypatch):
    """Runs a script in a new Blender, where `enable()` turns the checkout on as an extension."""
    repository = tmp_path / "repository"
    # A copy, since Windows lets only administrators make links.
    others = {path.name for path in ROOT.iterdir()} - {MANIFEST, *CONTENTS}
    shutil.copytree(
        ROOT, repository / "seidel", ignore=lambda folder, _: others if folder == str(ROOT) else ()
    )
    monkeypatch.setenv("BLENDER_USER_RESOURCES", str(tmp_path / "profile"))
    monkeypatch.setenv("SEIDEL_CHECK_BOUNDS", "0")
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(cache.folder()))

    def run(source, *arguments):
        script = tmp_path / "script.py"
        preamble = f"import bpy, sys\nsys.path += {sys.path!r}\nREPOSITORY = {str(repository)!r}"
        script.write_text(preamble + ENABLE + textwrap.dedent(source), encoding="utf-8")
        options = ["--background", "--factory-startup", "--python-exit-code", "1", "--python"]
        program = [bpy.app.binary_path, *options] if bpy.app.binary_path else [sys.executable]
        return subprocess.run([*program, script, *arguments], capture_output=True, text=True)

    return run


def assert_succeeded(process):
    assert process.returncode == 0, process.stdout + process.stderr


def test_enabling_loads_no_compiler_and_disabling_leaves_nothing_behind(blender):
    process = blender("""
        import threading

        def traces():
            handlers = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
            owners = (bpy.types.Scene, bpy.types.Material, bpy.types.Light, bpy.types.Camera,
                      bpy.types.ViewLayer)
            return {
                "threads": threading.active_count(),
                "handlers": [len(h) for h in handlers if isinstance(h, list)],
                "classes": [name for name in dir(bpy.types) if "seidel" in name.lower()],
                "engines": [e for e in bpy.types.RenderEngine.__subclasses__() if e.is_registered],
                "properties": [owner for owner in owners if "seidel" in owner.bl_rna.properties],
                "panels": [p for p in bpy.types.Panel.__subclasses__()
                           if p.is_registered and "SEIDEL" in getattr(p, "COMPAT_ENGINES", ())],
            }

        def render(engine):
            scene = bpy.context.scene
            scene.render.engine = engine
            scene.render.resolution_percentage = 2
            scene.seidel.samples = scene.cycles.samples = 1
            scene.cycles.use_denoising = False
            assert bpy.ops.render.render() == {"FINISHED"}

        before = traces()
        enable()
        assert not {"numba", "llvmlite"} & sys.modules.keys()
        for _ in range(2):
            for engine in ("SEIDEL", "CYCLES", "SEIDEL"):
                render(engine)
            disable()
            assert traces() == before, traces()
            enable()
    """)
    assert_succeeded(process)
    assert "Traceback" not in process.stdout + process.stderr


@pytest.mark.skipif(not bpy.app.binary_path, reason="Blender as a module has no command line")
def test_an_error_makes_a_command_line_render_fail(blender, tmp_path):
    source = """
        enable()
        bpy.context.scene.render.engine = "SEIDEL"
        bpy.context.scene.camera.scale = (0, 0, 0)
    """
    process = blender(source, "--render-output", tmp_path / "frame#", "--render-frame", "1")
    assert process.returncode != 0
    assert "camera has a scale of zero" in process.stdout + process.stderr
    assert not list(tmp_path.glob("frame*"))


def test_the_compilers_versions_are_those_that_the_zips_hold():
    requirements = (ROOT / "scripts" / "requirements.txt").read_text().split()
    assert all(f"{name}=={v}" in requirements for name, v in compiler_packages.VERSIONS.items())


@pytest.mark.parametrize(
    ("package", "source", "fault"),
    [
        ("llvmlite", "raise ModuleNotFoundError(name='llvmlite')", "has no llvmlite"),
        ("numba", "__version__ = '0.99.0'", "has numba 0.99.0"),
        ("numba", "raise ImportError('Numba needs NumPy 2.5')", "(Numba needs NumPy 2.5)"),
    ],
    ids=["absent", "another version", "broken"],
)
def test_without_its_compiler_each_command_says_what_to_install(
    blender, tmp_path, package, source, fault
):
    stand_in = tmp_path / "packages" / package
    stand_in.mkdir(parents=True)
    (stand_in / "__init__.py").write_text(source)
    process = blender(f"""
        sys.path.insert(0, {str(stand_in.parent)!r})
        enable()
        bpy.context.scene.render.engine = "SEIDEL"
        bpy.context.scene.camera.data.seidel.model = "LENS"
        ours = bpy.ops.seidel
        for command in bpy.ops.render.render, ours.autofocus, ours.bake_autofocus:
            try:
                command()
            except RuntimeError as error:
                print("Refused:", error)
    """)
    assert_succeeded(process)
    refusals = [line for line in process.stdout.splitlines() if line.startswith("Refused:")]
    assert len(refusals) == 3
    assert all(fault in line and "pip install --no-deps numba==" in line for line in refusals)
    assert "Traceback" not in process.stdout + process.stderr


def test_blender_compiles_by_itself_if_it_may_not_start_a_process(tmp_path, monkeypatch):
    compiled = []
    monkeypatch.setattr(sys, "executable", str(tmp_path / "forbidden"))
    monkeypatch.setattr(entry_points, "is_compiled", lambda: False)
    monkeypatch.setattr(entry_points, "compile_all", lambda: compiled.append(True))
    monkeypatch.setattr(precompile, "_is_ready", False)
    try:
        precompile._start()
        assert not precompile.status()
        assert precompile.wait(print, is_cancelled=lambda: False) and compiled
    finally:
        precompile.unregister()


# What tests/files/format_1.blend holds. Every later release must read the same from it.
SAVED = {
    "scenes['Scene'].render.engine": "SEIDEL",
    "scenes['Scene'].seidel.samples": 77,
    "scenes['Scene'].seidel.max_depth": 100,
    "scenes['Scene'].seidel.integrator": "PHOTON",
    "scenes['Scene'].seidel.pixel_filter_type": "GAUSSIAN",
    "scenes['Scene'].seidel.time_limit": 2.5,
    "scenes['Scene'].view_layers[0].seidel.use_pass_rays": True,
    "materials['BsdfGlass'].seidel.medium": "SAPPHIRE",
    "materials['BsdfGlass'].seidel.abbe_number": 32.0,
    "lights['Spot'].seidel.falloff": "LINEAR",
    "cameras['Camera'].seidel.model": "LENS",
    "cameras['Camera'].seidel.surfaces[2].thickness": 5.25,
    "cameras['Camera'].seidel.focus_mode": "FILM",
    "cameras['Camera'].seidel.film_distance": 14.5,
    "cameras['Camera'].seidel.af_mode": "FARTHEST",
}


def saved_values(path):
    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False)
    return {name: bpy.data.path_resolve(name.replace("'", '"')) for name in SAVED}


def test_the_first_file_format_still_opens(scene):
    assert saved_values(FIXTURE) == SAVED
    assert len(bpy.data.cameras["Camera"].seidel.surfaces) == 13


def test_settings_survive_a_blender_without_the_addon(scene, blender, tmp_path):
    ours, theirs = tmp_path / "ours.blend", tmp_path / "theirs.blend"
    saved_values(FIXTURE)
    bpy.ops.wm.save_as_mainfile(filepath=str(ours))
    process = blender(f"""
        bpy.ops.wm.open_mainfile(filepath={str(ours)!r})
        assert not hasattr(bpy.context.scene, "seidel")
        bpy.ops.wm.save_as_mainfile(filepath={str(theirs)!r})
    """)
    assert_succeeded(process)
    assert saved_values(theirs) == SAVED


def test_the_scheduler_is_a_preference_and_never_enters_a_file(scene, tmp_path):
    scene.seidel.scheduler = "tcp://127.0.0.1:18786"
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), compress=False)
        assert build.new_scene().seidel.scheduler == "tcp://127.0.0.1:18786"
    finally:
        bpy.context.scene.seidel.scheduler = ""
    assert b"18786" not in (tmp_path / "a.blend").read_bytes()


def test_quality_presets_set_and_follow_the_sampling_settings(scene):
    assert scene.seidel.quality == "GOOD"
    scene.seidel.quality = "FINAL"
    assert (scene.seidel.quality, scene.seidel.samples) == ("FINAL", 2048)
    scene.seidel.samples = 100
    assert scene.seidel.quality == "CUSTOM"


def lacks_tooltip(prop):
    is_a_list = prop.type == "COLLECTION" or prop.identifier.endswith("_index")
    if prop.description or prop.is_hidden or is_a_list:
        return False
    return prop.type != "ENUM" or not all(item.description for item in prop.enum_items)


def test_every_setting_has_a_tooltip(scene):
    groups = bpy.types.PropertyGroup.__subclasses__()
    ours = [group for group in groups if group.__module__.startswith("seidel")]
    assert len(ours) >= 5
    settings = [group.bl_rna.properties[name] for group in ours for name in group.__annotations__]
    assert not [prop.identifier for prop in settings if lacks_tooltip(prop)]
