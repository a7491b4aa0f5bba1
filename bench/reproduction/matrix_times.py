"""The 2023 paper's Figure 3: the time to form a kernel matrix and a correlation matrix from H."""

import json
from pathlib import Path

from matplotlib.figure import Figure

from comparison.command import Gprelm
from comparison.markdown import section
from reproduction.plots import save

KERNELS = ("rbf", "correlation")
MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1, "s": 1e3}
ROWS, HIDDEN = 2000, 200  # Each is held while the other varies.


def measure(bench: Path) -> dict[tuple[int, int], dict[str, float]]:
    """Milliseconds, by N and L, then by kernel."""
    output = Gprelm(bench, threads=0).run("--benchmark_filter=^matrix/", "--benchmark_format=json")
    times: dict[tuple[int, int], dict[str, float]] = {}
    for case in json.loads(output)["benchmarks"]:
        _, kernel, rows, hidden, *_ = case["name"].split("/")
        shape = times.setdefault((int(rows), int(hidden)), {})
        shape[kernel] = case["real_time"] * MILLISECONDS[case["time_unit"]]
    return dict(sorted(times.items()))


def report(bench: Path, path: Path) -> str:
    times = measure(bench)
    drawing = Figure(figsize=(7, 3), layout="constrained")
    by_rows, by_hidden = drawing.subplots(1, 2)
    for kernel in KERNELS:
        for axes, curve in (
            (by_rows, {n: its[kernel] for (n, nodes), its in times.items() if nodes == HIDDEN}),
            (by_hidden, {nodes: its[kernel] for (n, nodes), its in times.items() if n == ROWS}),
        ):
            axes.plot(list(curve), list(curve.values()), "o-", label=kernel, markersize=4)
    by_rows.set(title=f"L = {HIDDEN}", xlabel="N", ylabel="Milliseconds", ylim=0)
    by_hidden.set(title=f"N = {ROWS}", xlabel="L", ylim=0)
    by_rows.legend(frameon=False)
    save(drawing, path)
    lines = [
        {"N": str(rows), "L": str(hidden)}
        | {kernel: f"{its[kernel]:.2f}" for kernel in KERNELS}
        | {"Ratio": f"{its['rbf'] / its['correlation']:.2f}"}
        for (rows, hidden), its in times.items()
    ]
    return section("Forming the N x N matrix", "Milliseconds, from gprelm_bench.", lines)
