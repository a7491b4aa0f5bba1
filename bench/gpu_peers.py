#!/usr/bin/env python3
"""Times gprelm's fit on the first GPU beside a plain PyTorch fit, or beside GPyTorch's exact GP.

It first checks that the peer predicts what gprelm does. gprelm's time comes from
gprelm_bench_cuda, which fits the same rows. The exit status is 77 if the peer is not installed.
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

import numpy as np

from peers.command import BUILT_PROGRAMS, our_mean, output_of
from peers.problem import LAMBDA2, TEST_X, DisagreementError, Problem, require_agreement
from peers.race import Timer, fastest, race, timed

NOT_INSTALLED = 77
CHECK_ROWS = 1000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["pytorch", "gpytorch"])
    parser.add_argument("--bin", type=Path, default=BUILT_PROGRAMS, help="(build/bin)")
    parser.add_argument(
        "--trial",
        action="store_true",
        help="try the script without a GPU: few rows, the peer on the CPU, gprelm on the test "
        "double, which LD_LIBRARY_PATH must name. The times mean nothing.",
    )
    return parser.parse_args()


class Contest:
    def __init__(self, programs: Path, trial: bool) -> None:
        self.programs = programs
        self.device = "cpu" if trial else "cuda:0"
        self.shrink = 10_000 if trial else 1
        self.benchmarks = programs / ("gprelm_bench_double" if trial else "gprelm_bench_cuda")

    def report(self, name: str, timers: dict[str, Timer]) -> None:
        """Prints the peers' medians beside that of gprelm's benchmark of this name."""
        times = race(timers, rounds=3)
        options = (f"--shrink={self.shrink}", f"--benchmark_filter=^{name}/")
        output = output_of(self.benchmarks, *options, "--benchmark_format=json")
        ours = json.loads(output)["benchmarks"][0]["seconds"]
        print(f"{name}: gprelm {ours:.3g} s")
        for peer, its in times.items():
            print(f"  {peer}: {its.seconds:.3g} s, {its.seconds / ours:.2f} times gprelm's")

    def pytorch(self) -> None:
        from peers.on_gpu import Placed, streamed_mean

        rows = 10_000_000 // self.shrink
        for hidden in (256, 1024):
            small = Problem.make(CHECK_ROWS, hidden, 1)
            theirs = streamed_mean(Placed(small, self.device), TEST_X, 300)
            difference = require_agreement("PyTorch's mean", theirs, our_mean(self.programs, small))
            print(f"PyTorch's mean is within {difference:.0e} of gprelm's.")
            fit = partial(streamed_mean, Placed(Problem.make(rows, hidden, 1), self.device), TEST_X)
            chunk = fastest([2**14, 2**16, 2**18], fit)
            self.report(
                f"primal/device/rows:{rows}/hidden:{hidden}/log2_sigma:0",
                {f"PyTorch, at its best chunk of {chunk} rows": timed(partial(fit, chunk))},
            )

    def gpytorch(self) -> None:
        from peers.on_gpu import Placed, exact_gp

        mean = exact_gp()
        small = Problem.make(CHECK_ROWS, 200, 2.0**-5)
        expected = our_mean(self.programs, small, "--method", "rbf", "--lambda2", LAMBDA2)
        direct, default = (mean(Placed(small, self.device), TEST_X, way) for way in (True, False))
        difference = require_agreement("GPyTorch's mean", direct, expected)
        print(f"GPyTorch's mean by Cholesky is within {difference:.0e} of gprelm's;")
        print(f"its default solver is off by up to {np.abs(default - expected).max():.0e}.")
        rows = 20_000 // self.shrink
        fit = partial(mean, Placed(Problem.make(rows, 200, small.sigma), self.device), TEST_X)
        self.report(
            f"rbf/host/rows:{rows}/hidden:200/log2_sigma:-5",
            {
                "GPyTorch by Cholesky": timed(partial(fit, True)),
                "GPyTorch by its default solver": timed(partial(fit, False)),
            },
        )


if __name__ == "__main__":
    arguments = parse_arguments()
    contest = Contest(arguments.bin, arguments.trial)
    try:
        contest.pytorch() if arguments.peer == "pytorch" else contest.gpytorch()
    except ModuleNotFoundError as error:
        print(f"gpu_peers.py: {error}", file=sys.stderr)
        sys.exit(NOT_INSTALLED)
    except (DisagreementError, OSError) as error:
        sys.exit(f"gpu_peers.py: {error}")
