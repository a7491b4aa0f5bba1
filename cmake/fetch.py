"""Installs conda-forge's packages in a folder, with no need for conda or root.

usage: python cmake/fetch.py FOLDER SPECIFICATION...
"""

import asyncio
import os
import sys

import rattler


async def fetch(folder: str, specifications: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"], specifications, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1], sys.argv[2:]))
    # rattler's threads can crash the interpreter as it shuts down.
    os._exit(0)
