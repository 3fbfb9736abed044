"""The export reads the depsgraph first, and hands plain records to its later steps."""

import ast

from studio import ROOT

BRIDGE = ROOT / "engine" / "blender"
MAY_NAME_A_DEPSGRAPH = {
    "export/exporter.py",
    "export/motion.py",
    "export/survey/instancers.py",
    "export/survey/walk.py",
}


def depsgraphs_named(tree):
    """Variables, parameters, attributes and functions. Comments and docstrings do not count."""
    names = (getattr(node, key, None) for node in ast.walk(tree) for key in ("id", "arg", "attr"))
    return [name for name in names if name and "depsgraph" in name.lower()]


def syntax(path):
    return ast.parse(path.read_text(encoding="utf-8"))


def test_only_the_survey_the_motion_sampler_and_the_entry_name_a_depsgraph():
    files = [*(BRIDGE / "export").rglob("*.py"), *(BRIDGE / "nodes").rglob("*.py")]
    naming = {
        path.relative_to(BRIDGE).as_posix() for path in files if depsgraphs_named(syntax(path))
    }
    assert naming == MAY_NAME_A_DEPSGRAPH


def test_the_survey_is_the_first_step_and_the_only_one_that_gets_the_depsgraph():
    nodes = ast.walk(syntax(BRIDGE / "export" / "exporter.py"))
    first, *later = next(node for node in nodes if getattr(node, "name", "") == "_export").body
    assert first.value.func.id == "survey"
    assert not any(map(depsgraphs_named, later))
