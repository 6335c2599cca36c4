"""Installs conda packages on a machine that has Python but no conda client.

Usage: create_environment.py ENVIRONMENT_YML PREFIX CACHE
"""

import asyncio
import sys
from pathlib import Path

import yaml
from rattler import VirtualPackage, install, solve


async def create(specification: Path, prefix: Path, cache: Path) -> None:
    environment = yaml.safe_load(specification.read_text(encoding="utf-8"))
    packages = await solve(
        environment["channels"],
        environment["dependencies"],
        virtual_packages=VirtualPackage.detect(),
    )
    await install(packages, prefix, cache_dir=cache, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(create(*map(Path, sys.argv[1:])))
