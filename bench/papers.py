#!/usr/bin/env python3
"""Redraws the tables and plots of Ye et al. (2023) and Zhou et al. (2017).

Needs the packages of requirements.txt. docs/papers.md says what DATA_DIR holds. The exit status is
1 if cGPRELM is further from its published scores than the check allows.
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from comparison.command import BUILT_PROGRAM, CommandError, Gprelm
from comparison.data import UnknownSetError, read_tasks
from comparison.markdown import page
from reproduction import check, inner, matrix_times, plots, ranges, sinc, tables, tables_report
from reproduction.lab import Lab
from reproduction.studies import YE_2023, ZHOU_2017

PARTS = ("2023", "2017", "inner", "ranges", "sinc", "plots")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", metavar="DATA_DIR", type=Path)
    parser.add_argument("outdir", metavar="OUTDIR", type=Path, help="for papers.md and the plots")
    parser.add_argument(
        "--search",
        action="store_true",
        help="search the papers' full grids, not just the published settings (slow)",
    )
    parser.add_argument(
        "--sets", nargs="+", default=[], metavar="NAME", help="only these in 2023, 2017 and inner"
    )
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS, help="only these parts")
    parser.add_argument(
        "--gprelm",
        type=Path,
        default=BUILT_PROGRAM,
        help="with gprelm_bench beside it (build/bin/gprelm)",
    )
    return parser.parse_args()


def reproduce(arguments: argparse.Namespace, lab: Lab) -> bool:
    """Writes each part as it ends, and returns whether no target was missed."""
    start = time.perf_counter()
    outdir: Path = arguments.outdir
    outdir.mkdir(parents=True, exist_ok=True)
    sections: list[str] = []
    targets: list[check.Target] = []

    def write(*texts: str) -> None:
        sections.extend(texts)
        (outdir / "papers.md").write_text(page(*sections), encoding="utf-8")
        print(*texts, sep="", end="", flush=True)

    if "2023" in arguments.parts:
        results = tables.run(lab, YE_2023, arguments.sets, arguments.search)
        write(tables_report.report_2023(results))
        if not arguments.search:
            write(check.report(results, lab.folder))
            targets = check.targets(results)
    if "2017" in arguments.parts:
        results = tables.run(lab, ZHOU_2017, arguments.sets, arguments.search)
        write(tables_report.report_2017(results))
    if "inner" in arguments.parts:
        write(inner.report(inner.run(lab, arguments.sets)))
    if "ranges" in arguments.parts:
        write(ranges.report(lab))
    if "sinc" in arguments.parts:
        write(sinc.report(lab, outdir / "sinc.png"))
    if "plots" in arguments.parts:
        plots.save_nodes(lab, outdir / "nodes.png")
        plots.save_ranks(lab, outdir / "ranks.png")
        plots.save_maps(lab, outdir / "maps.png")
        bench = arguments.gprelm.with_name("gprelm_bench")
        write(matrix_times.report(bench, outdir / "matrix_times.png"))
    write(
        "## This run\n\n",
        *(f"- {target.verdict}\n" for target in targets),
        f"- It took {time.perf_counter() - start:.0f} s on {lab.gprelm.describe_cpu()}.\n",
    )
    return not any(target.missed for target in targets)


def main() -> int:
    arguments = parse_arguments()
    folder = arguments.data_dir / "papers"
    if not folder.is_dir():
        folder = arguments.data_dir
    with TemporaryDirectory() as scratch:
        lab = Lab(Gprelm(arguments.gprelm, threads=1), folder, read_tasks(folder), Path(scratch))
        lab.require(arguments.sets)
        return 0 if reproduce(arguments, lab) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (CommandError, UnknownSetError, OSError) as error:
        sys.exit(f"papers.py: {error}")
