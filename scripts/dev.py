"""Seidel's development commands. Each one sets up whatever it needs.

Blender is the program named by $BLENDER, else PyPI's `bpy` wheel, else (on Linux, where that wheel
or its Python cannot be had) Debian's build in a root of its own. $SEIDEL_DEBIAN asks for Debian's
and picks its suite: sid, or trixie for Blender 4.3.

`test` and `run` take `--platform windows` as their first argument. On Linux they then use the `bpy`
wheel for Windows, under Wine.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from devtools import blender, lint, package
from devtools.system import ROOT


def run_all(folder: str, names: list[str]) -> None:
    """Run the named scripts of a folder, or all whose names start with no underscore."""
    scripts = [ROOT / folder / f"{Path(name).stem}.py" for name in names]
    for script in scripts or sorted((ROOT / folder).glob("[!_]*.py")):
        print(f"== {script.relative_to(ROOT)}", flush=True)
        blender.run_python(script)


def split_platform(arguments: list[str]) -> tuple[bool, list[str]]:
    """Whether the arguments start with `--platform windows`, and the rest of them."""
    parser = argparse.ArgumentParser("dev.py")
    parser.add_argument("--platform", choices=["windows"])
    if not arguments or arguments[0].partition("=")[0] != "--platform":
        return False, arguments
    count = 1 if "=" in arguments[0] else 2
    parser.parse_args(arguments[:count])
    return True, arguments[count:]


def demo(arguments: list[str]) -> None:
    """render the demo scene and print the image's path"""
    blender.run_python(ROOT / "examples" / "demo.py", *arguments)


def test(arguments: list[str]) -> None:
    """run the tests in a real Blender; arguments go to pytest"""
    on_windows, arguments = split_platform(arguments)
    blender.run_python("-m", "pytest", *arguments, cwd=ROOT, on_windows=on_windows)


def bench(names: list[str]) -> None:
    """run the named benchmarks, or all"""
    run_all("benchmarks", names)


def gallery(names: list[str]) -> None:
    """render the manual's pictures from the named examples, or all"""
    run_all("examples", names)


def run(arguments: list[str]) -> None:
    """run SCRIPT [ARGUMENT ...] in Blender, with `seidel` and `studio` importable"""
    on_windows, arguments = split_platform(arguments)
    if not arguments:
        sys.exit("Name the script to run.")
    blender.run_python(*arguments, on_windows=on_windows)


COMMANDS = {
    "demo": demo,
    "test": test,
    "bench": bench,
    "gallery": gallery,
    "lint": lint.check,
    "package": package.package,
    "run": run,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"  {name:9}{command.__doc__}" for name, command in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS)
    command = COMMANDS[parser.parse_args(sys.argv[1:2]).command]
    try:
        command(sys.argv[2:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)  # The program has already said why.


if __name__ == "__main__":
    main()
