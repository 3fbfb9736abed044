"""Style and type checks."""

import shutil
import subprocess
import sys

from .system import ROOT, environment

NOT_THE_ADDON = ("tests", "scripts", "examples", "benchmarks", "docs", "build", "dist", ".*")


def check(_arguments: list[str]) -> None:
    """check style with ruff and types with mypy"""
    python = environment("lint", ROOT / "scripts" / "requirements-lint.txt")
    # mypy names a package after its folder, and a checkout's folder can be called anything.
    copies = ROOT / "build" / "typing"
    shutil.rmtree(copies / "seidel", ignore_errors=True)
    shutil.copytree(ROOT, copies / "seidel", ignore=shutil.ignore_patterns(*NOT_THE_ADDON))
    mypy = ["mypy", "--config-file", str(ROOT / "pyproject.toml")]
    checks = (
        (ROOT, ["ruff", "check"]),
        (ROOT, ["ruff", "format", "--check"]),
        (copies, [*mypy, "--package", "seidel"]),
        (ROOT / "scripts", [*mypy, "--explicit-package-bases", "dev.py"]),
    )
    results = [subprocess.run([python, "-m", *tool], cwd=folder) for folder, tool in checks]
    sys.exit(any(result.returncode for result in results))
