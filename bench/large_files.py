"""Time and peak resident memory of the command line on a file, and on one of ten times the rows.

It generates the files in FOLDER, unless they are there. With the defaults they take 5.3 GB.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

FIT = ["--layer", "random", "--hidden", "256", "--sigma", "1"]
COMPUTE = ["--device", "cpu", "--threads", "2"]


def measure(command: list[str]) -> tuple[float, float]:
    """The seconds that a command takes, and its peak in MiB."""
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            errors.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{errors.read()}")
    return seconds, usage.ru_maxrss / 1024


def measure_file(program: str, data: Path, rows: int, command: str) -> tuple[float, float]:
    """Generates the file unless it is there, and runs the command on it."""
    model = str(data.with_name("model.gprelm"))
    if not data.exists():
        size = ["--inputs", "16", "--rows", str(rows)]
        subprocess.run([program, "generate", "friedman", *size, "-o", data], check=True)
        os.sync()
    operands = [str(data), "-o", model, *FIT] if command == "fit" else [model, str(data)]
    return measure([program, command, *operands, *COMPUTE])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of gprelm")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=10**6, help="of the smaller file")
    parser.add_argument("--formats", nargs="+", default=["npy", "csv"])
    parser.add_argument("--then", nargs="*", choices=["predict", "score"], default=[])
    arguments = parser.parse_args()

    arguments.folder.mkdir(exist_ok=True)
    sizes = (arguments.rows, 10 * arguments.rows)
    print(f"| Command | File | {sizes[0]:,} rows | {sizes[1]:,} rows | Ratio of times |")
    print("| --- | --- | --- | --- | --- |")
    for extension in arguments.formats:
        for command in ["fit", *arguments.then]:
            small, large = (
                measure_file(arguments.program, arguments.folder / f"{n}.{extension}", n, command)
                for n in sizes
            )
            cells = " | ".join(f"{t:.2f} s, {peak:.0f} MiB" for t, peak in (small, large))
            ratio = large[0] / small[0]
            print(f"| `{command}` | .{extension} | {cells} | {ratio:.1f} |", flush=True)


if __name__ == "__main__":
    main()
