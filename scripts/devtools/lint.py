"""Style and type checks."""

import os
import shutil
import subprocess
import sys

from .system import CACHE, ROOT, environment, pip_install

NOT_THE_ADDON = ("tests", "scripts", "examples", "benchmarks", "docs", "build", "dist", ".*")


def check(_arguments: list[str]) -> None:
    """check style with ruff and types with mypy"""
    python = environment("lint", ROOT / "scripts" / "requirements-lint.txt")
    # The stubs are read and never run, so they can be for an older Python than the one at hand.
    stubs = CACHE / "stubs"
    options = "--upgrade", "--target", str(stubs), "--python-version=3.11", "--only-binary=:all:"
    pip_install([python], stubs, ROOT / "scripts" / "requirements-stubs.txt", *options)
    variables = {**os.environ, "PYTHONPATH": str(stubs)}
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
    results = [
        subprocess.run([python, "-m", *tool], cwd=folder, env=variables) for folder, tool in checks
    ]
    sys.exit(any(result.returncode for result in results))
