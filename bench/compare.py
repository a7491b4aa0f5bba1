#!/usr/bin/env python3
"""Compares gprelm's default fit with CatBoost's and LightGBM's, or with Ye et al. (2023).

Needs the packages of requirements.txt. DATA_DIR holds the folders mixed/ and bench/ or, for
--papers, papers/. Each has an index.csv with the columns `name` and `task`, and for each name a CSV
file, perhaps gzipped, with a last column `target`. An empty field is missing, and a text column
holds categories. papers/ also holds published_2023.csv.
"""

import argparse
import sys
from pathlib import Path

from comparison import held_out, held_out_plot, held_out_report, papers
from comparison.command import BUILT_PROGRAM, CommandError, Gprelm
from comparison.data import UnknownSetError


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", metavar="DATA_DIR", type=Path)
    parser.add_argument("outdir", metavar="OUTDIR", type=Path, help="for the table and the plot")
    parser.add_argument("--papers", action="store_true", help="compare with the published scores")
    parser.add_argument(
        "--repeats", type=int, default=5, help="of 2-fold cross-validation, for --papers (5)"
    )
    parser.add_argument("--sets", nargs="+", default=[], metavar="NAME", help="only these sets")
    parser.add_argument("--gprelm", type=Path, default=BUILT_PROGRAM, help="(build/bin/gprelm)")
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return arguments


def compare(arguments: argparse.Namespace) -> None:
    outdir: Path = arguments.outdir
    outdir.mkdir(parents=True, exist_ok=True)
    if arguments.papers:
        gprelm = Gprelm(arguments.gprelm, threads=1)
        scores = papers.run(
            gprelm, arguments.data_dir / "papers", arguments.sets, arguments.repeats
        )
        name, text = "papers.md", papers.report(scores, arguments.repeats)
    else:
        gprelm = Gprelm(arguments.gprelm, threads=2)
        results = held_out.run(gprelm, arguments.data_dir, arguments.sets)
        name, text = "comparison.md", held_out_report.report(results, gprelm)
        held_out_plot.save(results, outdir / "comparison.png")
    (outdir / name).write_text(text, encoding="utf-8")
    print(text, end="")


if __name__ == "__main__":
    try:
        compare(parse_arguments())
    except (CommandError, UnknownSetError, OSError) as error:
        sys.exit(f"compare.py: {error}")
