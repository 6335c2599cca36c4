"""Creates the conda environment on a machine that has Python but no conda client.

Usage: create_environment.py ENVIRONMENT_YML PREFIX
"""

import asyncio
import sys
from pathlib import Path

import yaml
from rattler import VirtualPackage, install, solve


async def create(specification: Path, prefix: Path) -> None:
    environment = yaml.safe_load(specification.read_text(encoding="utf-8"))
    packages = await solve(
        environment["channels"],
        environment["dependencies"],
        virtual_packages=VirtualPackage.detect(),
    )
    await install(packages, target_prefix=prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2])))
