"""Fails if a source includes a folder that comes after its own. docs/architecture.md gives why.

usage: python3 .ci/include_order.py CHECKOUT
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ORDER = [
    *["base", "backend", "data", "features", "posterior", "layers", "model", "fit"],
    *["tables", "c", "python", "cli", "mpi", "parquet"],
]
# Where a folder may use less than all that comes before it. The programs and the table readers are
# no part of the library, so they cannot link its private parts.
ONLY = {
    "kernels": ["base", "backend"],
    "tables": ["base", "backend"],
    "python": ["base", "tables"],
    "cli": ["base", "backend", "tables"],
    "parquet": [],
    "include": [],
}
SOURCES = {".c", ".cpp", ".cu", ".cuh", ".h", ".hpp"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def folder_of(path: Path) -> str:
    """For a path from the checkout: its folder in src/, or else its first folder."""
    return path.parts[1] if path.parts[0] == "src" else path.parts[0]


def included_folder(root: Path, source: Path, name: str) -> str | None:
    """None for a header that is public, or not ours."""
    for start in (source.parent, root / "src", root / "kernels"):
        header = (start / name).resolve()
        if header.is_file() and header.is_relative_to(root):
            folder = folder_of(header.relative_to(root))
            return None if folder == "include" else folder
    return None


def faults(root: Path, source: Path) -> Iterator[str]:
    path = source.relative_to(root)
    own = folder_of(path)
    if own not in ORDER and own not in ONLY:
        yield f"{path}: a source in src/ must lie in one of {', '.join(ORDER)}"
        return
    allowed = ONLY[own] if own in ONLY else ORDER[: ORDER.index(own)]
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        found = INCLUDE.match(line)
        other = included_folder(root, source, found[1]) if found else None
        if other not in (None, own, *allowed):
            yield f"{path}:{number}: {own}/ may not include {other}/"


def main() -> None:
    root = Path(sys.argv[1]).resolve()
    paths = (path for top in ("include", "kernels", "src") for path in (root / top).rglob("*"))
    sources = sorted(path for path in paths if path.suffix in SOURCES)
    if not sources:
        sys.exit(f"{root} has no sources")
    sys.exit("\n".join(fault for source in sources for fault in faults(root, source)) or None)


if __name__ == "__main__":
    main()
