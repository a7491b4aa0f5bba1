"""Megabytes a second at which two threads read numeric CSV, beside pyarrow's reader.

gprelm's time is all that a fit does with the text: it also writes the rows to its temporary files.
pyarrow's is for `read_csv`, which leaves them in memory. The files go in FOLDER.
"""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import csv

RUNS = 7
# Rows, columns, and decimal places; None for all the digits of a double.
TABLES = [(1_000_000, 17, None), (2_000_000, 17, 4), (20_000, 1000, 4), (4_000_000, 17, 0)]


def write_table(path: Path, rows: int, columns: int, places: int | None) -> None:
    random = np.random.default_rng(0)
    values = random.uniform(-1, 1, (columns, rows)) * (1000 if places == 0 else 1)
    values = values if places is None else values.round(places)
    csv.write_csv(pyarrow.table({f"x{at}": column for at, column in enumerate(values)}), path)


def arrow_seconds(path: Path) -> float:
    start = time.perf_counter()
    csv.read_csv(path)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of gprelm_bench_tables")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()

    arguments.folder.mkdir(exist_ok=True)
    pyarrow.set_cpu_count(2)
    print("| Rows | Columns | Decimals | MB | gprelm, MB/s | pyarrow, MB/s | Ratio of times |")
    print("| ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
    for rows, columns, places in TABLES:
        path = arguments.folder / f"{rows}x{columns}.csv"
        if not path.exists():
            write_table(path, rows, columns, places)
        runs = [
            (float(subprocess.check_output([arguments.program, path])), arrow_seconds(path))
            for _ in range(RUNS)
        ]
        ours, theirs = (statistics.median(times) for times in zip(*runs, strict=True))
        size = path.stat().st_size / 1e6
        print(
            f"| {rows:,} | {columns:,} | {'All' if places is None else places} | {size:.0f} | "
            f"{size / ours:.0f} | {size / theirs:.0f} | {ours / theirs:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
