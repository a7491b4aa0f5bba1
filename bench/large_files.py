"""Time and peak resident memory of the command line on a file, and on one of ten times the rows.

It generates the files in FOLDER, unless they are there. With the defaults they take 6.8 GB.
Parquet needs pyarrow, and its peak is that of gprelm and of its decoder together.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

FIT = ["--layer", "random", "--hidden", "256", "--sigma", "1"]
COMPUTE = ["--device", "cpu", "--threads", "2"]
# A virtual machine may hand free memory back to its host within seconds, and be slow to get it
# again. Without this pause, a run would gain from the memory that the one before has just freed.
PAUSE = 6


# It runs apart, since a process that is started from a large one inherits its peak.
TO_PARQUET = """
import sys, numpy, pyarrow.parquet
rows = numpy.load(sys.argv[1], mmap_mode="r")
columns = {f"x{at}": numpy.ascontiguousarray(column) for at, column in enumerate(rows.T)}
pyarrow.parquet.write_table(pyarrow.table(columns), sys.argv[2])
"""


def resident(process: int) -> int:
    """The bytes of a process and its children now."""
    total = 0
    with contextlib.suppress(OSError):
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
        total += pages * os.sysconf("SC_PAGE_SIZE")
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            total += sum(resident(int(child)) for child in children.read_text().split())
    return total


def measure(command: list[str]) -> tuple[float, float]:
    """The seconds that a command takes, and its peak in MiB."""
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        together = 0
        while (ended := os.wait4(process.pid, os.WNOHANG))[0] == 0:
            together = max(together, resident(process.pid))
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        _, status, usage = ended
        if status != 0:
            errors.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{errors.read()}")
    return seconds, max(usage.ru_maxrss / 1024, together / 2**20)


def generate(program: str, data: Path, rows: int) -> None:
    if data.exists():
        return
    if data.suffix == ".parquet":
        generate(program, data.with_suffix(".npy"), rows)
        subprocess.run(
            [sys.executable, "-c", TO_PARQUET, data.with_suffix(".npy"), data], check=True
        )
    else:
        size = ["--inputs", "16", "--rows", str(rows)]
        subprocess.run([program, "generate", "friedman", *size, "-o", data], check=True)
    os.sync()


def bring_into_cache(data: Path) -> None:
    """The system may have dropped part of an idle file, and the disk is not what is measured."""
    with data.open("rb", buffering=0) as file:
        buffer = bytearray(2**24)
        while file.readinto(buffer):
            pass


def measure_file(program: str, data: Path, rows: int, command: str) -> tuple[float, float]:
    """Generates the file unless it is there, and runs the command on it."""
    generate(program, data, rows)
    model = str(data.with_name("model.gprelm"))
    operands = [str(data), "-o", model, *FIT] if command == "fit" else [model, str(data)]
    bring_into_cache(data)
    time.sleep(PAUSE)
    return measure([program, command, *operands, *COMPUTE])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of gprelm")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=10**6, help="of the smaller file")
    parser.add_argument("--formats", nargs="+", default=["npy", "csv", "parquet"])
    parser.add_argument("--then", nargs="*", choices=["predict", "score"], default=[])
    parser.add_argument("--runs", type=int, default=5, help="in turn; times are their medians")
    arguments = parser.parse_args()

    arguments.folder.mkdir(exist_ok=True)
    sizes = (arguments.rows, 10 * arguments.rows)
    cases = list(product(arguments.formats, ["fit", *arguments.then], sizes))
    runs: dict[tuple[str, str, int], list[tuple[float, float]]] = {case: [] for case in cases}
    for _ in range(arguments.runs):
        for extension, command, rows in cases:
            data = arguments.folder / f"{rows}.{extension}"
            runs[extension, command, rows].append(
                measure_file(arguments.program, data, rows, command)
            )
    seconds = {case: statistics.median(run[0] for run in runs[case]) for case in cases}
    peaks = {case: max(run[1] for run in runs[case]) for case in cases}

    first = arguments.formats[0]
    print(f"| Command | File | {sizes[0]:,} rows | {sizes[1]:,} rows | Ratio | Over .{first} |")
    print("| --- | --- | --- | --- | ---: | ---: |")
    for small, large in zip(cases[::2], cases[1::2], strict=True):
        extension, command, rows = large
        cells = " | ".join(f"{seconds[c]:.2f} s, {peaks[c]:.0f} MiB" for c in (small, large))
        ratios = [seconds[large] / seconds[other] for other in (small, (first, command, rows))]
        print(f"| `{command}` | .{extension} | {cells} | {ratios[0]:.1f} | {ratios[1]:.2f} |")


if __name__ == "__main__":
    main()
