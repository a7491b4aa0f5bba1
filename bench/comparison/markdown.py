"""Writes Markdown."""

from collections.abc import Mapping, Sequence


def section(title: str, legend: str, rows: Sequence[Mapping[str, str]], summary: str = "") -> str:
    """A table under a heading, or nothing if it has no rows. The keys name the columns."""
    if not rows:
        return ""
    header = list(rows[0])
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *(row.values() for row in rows)]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "".join(f"{part}\n\n" for part in (f"## {title}", legend, table, summary) if part)


def page(*parts: str) -> str:
    return "".join(parts).rstrip() + "\n"
