"""A program: `conda_python.py VERSION FOLDER` unpacks conda-forge's Python for Windows x86-64.

PyPI has no Python itself. This runs in an environment that has rattler, conda's own library.
"""

import asyncio
import sys

import rattler


async def install(version: str, folder: str) -> None:
    windows = rattler.Subdir("win-64")
    wanted = [f"python={version}", "pip"]
    packages = await rattler.solve(["conda-forge"], wanted, platforms=[windows, "noarch"])
    await rattler.install(packages, folder, platform=windows, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
