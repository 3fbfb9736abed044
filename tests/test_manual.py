"""Every property, operator, command and file that the manual names exists."""

import re

import pytest

bpy = pytest.importorskip("bpy")

from seidel.engine.optics.formats import native
from seidel.engine.optics.formats.files import EXTENSIONS
from seidel.engine.optics.presets import PRESETS
from seidel.engine.render.farm.checkpoint import State
from seidel.operators.commands import COMMANDS
from studio import ROOT, build

PAGES = {path.stem: path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md")}
# The other pages are about development, or have tests of their own.
SETTINGS_PAGES = (
    *("autofocus", "cameras", "caustics", "lenses"),
    *("light", "long-renders", "materials", "scripting"),
)
MANUAL = "\n".join(text for name, text in PAGES.items() if name != "architecture")
OTHER_PROGRAMS_WORDS = {
    *("STANDARD", "EVENASPH", "XASPHERE", "TOROIDAL", "BICONICX", "ASP", "CYL", "ZOO"),
    *("cryptography", "distributed", "pip"),
}
STORED_NAMES = {*native._DEFAULTS, *State._fields, "format"}  # In .lens files and checkpoints.


def found(pattern, text=MANUAL):
    names = set(re.findall(pattern, text))
    assert names, f"nothing in the manual matches {pattern}"
    return names


def seidels_names(struct):
    """The identifiers of a struct's properties and their choices, and of those in its lists."""
    for each in struct.properties:
        yield each.identifier
        if each.type == "ENUM":
            yield from each.enum_items.keys()
        elif each.type == "COLLECTION":
            yield from seidels_names(each.fixed_type)


@pytest.fixture
def owners(scene):
    """By the names of the variables that hold them in the manual."""
    return {
        "scene": scene,
        "view_layer": scene.view_layers[0],
        "camera": build.camera((0, -1, 0)).data,
        "material": build.diffuse(),
        "light": bpy.data.lights.new("Spot", "SPOT"),
    }


def test_every_path_to_a_setting_resolves(owners):
    for owner, path in found(rf"\b({'|'.join(owners)})\.((?:seidel|dof)\.\w+)"):
        assert hasattr(getattr(owners[owner], path.split(".")[0]), path.split(".")[1]), path


def test_every_choice_that_a_script_makes_can_be_made(owners):
    for owner, name, choice in found(r'(\w+)\.seidel\.(\w+) = "(\w+)"'):
        settings = owners[owner].seidel
        if settings.bl_rna.properties[name].type == "ENUM":
            assert choice in settings.bl_rna.properties[name].enum_items


def test_every_operator_exists_and_takes_the_arguments_shown(scene):
    for name, arguments in found(r"(?:bpy\.ops\.|`)seidel\.(?!use_pass)(\w+)(\(.*\))?"):
        properties = getattr(bpy.ops.seidel, name).get_rna_type().properties
        assert set(re.findall(r"(\w+)=", arguments)) <= set(properties.keys()), name


@pytest.mark.parametrize("page", SETTINGS_PAGES)
def test_every_name_on_its_own_is_a_property_or_a_choice(owners, page):
    operators = [getattr(bpy.ops.seidel, name) for name in dir(bpy.ops.seidel)]
    structs = [owner.seidel.bl_rna for owner in owners.values()]
    structs += [operator.get_rna_type() for operator in (*operators, bpy.ops.render.render)]
    known = {name for struct in structs for name in seidels_names(struct)}
    known |= {each.identifier for owner in owners.values() for each in owner.bl_rna.properties}
    variables = set(re.findall(r"^(\w+) = ", PAGES[page], re.MULTILINE))
    names = found(r'`"?([a-z][a-z_]+|[A-Z][A-Z_0-9]+)"?(?: = "\w+")?`', PAGES[page])
    assert names - known - variables - STORED_NAMES - OTHER_PROGRAMS_WORDS == set()


def test_the_manual_names_every_command_preset_and_lens_format():
    assert found(r"(?:-c|--command) (seidel_\w+)") == set(COMMANDS)
    assert set(PRESETS) | set(EXTENSIONS) <= found(r"`([.\w]+)`", PAGES["lenses"])


def test_every_file_of_the_project_that_is_named_exists():
    paths = found(r"`((?:engine|scripts|examples|benchmarks|tests)/[\w./]*)[` ]")
    assert [path for path in paths if not (ROOT / path).exists()] == []
