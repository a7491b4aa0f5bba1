#!/usr/bin/env python3
"""Times gprelm's fit beside hpelm's and scikit-learn's, on the same rows, layer and threads.

Needs gprelm's Python package, those of requirements.txt, and hpelm. It first checks that hpelm and
GaussianProcessRegressor predict what gprelm does.
"""

import argparse
import sys
import time
from functools import partial
from itertools import product
from pathlib import Path

from peers import plot
from peers.on_cpu import POOLS, THREADS, fit_exact_gp, fit_gprelm, fit_hpelm, fit_nystroem
from peers.problem import INPUTS, TEST_X, DisagreementError, Problem, require_agreement
from peers.race import Time, Timer, fastest, race, timed

SIGMA = 2.0**-5
MOST_EXACT_ROWS = 10_000
PEERS = {
    "elm": "gprelm elm",
    "hpelm": "hpelm",
    "nystroem": "Nystroem and Ridge",
    "gp": "GaussianProcessRegressor",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = [1000, 3000, 10_000, 100_000, 1_000_000]
    parser.add_argument("--rows", type=int, nargs="+", default=sizes, help="(1000 to 1000000)")
    parser.add_argument("--hidden", type=int, default=200, help="(200)")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="(all)")
    parser.add_argument("--rounds", type=int, default=3, help="(3)")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="for time against rows")
    arguments = parser.parse_args()
    if min(arguments.rounds, arguments.hidden, *arguments.rows) < 1:
        parser.error("--rows, --hidden and --rounds must be at least 1")
    return arguments


def check_peers(hidden: int) -> str:
    problem = Problem.make(2000, hidden, SIGMA)
    mean, deviation = fit_gprelm(problem, "correlation").predict(
        TEST_X, return_std=True, kind="paper"
    )
    elm_mean = fit_gprelm(problem, "elm").predict(TEST_X)
    their_mean, their_deviation = fit_exact_gp(problem)(TEST_X)
    pairs = {
        "hpelm's mean": (fit_hpelm(problem, 500, THREADS)(TEST_X), elm_mean),
        "GaussianProcessRegressor's mean": (their_mean, mean),
        "GaussianProcessRegressor's deviation": (their_deviation, deviation),
    }
    return "\n".join(
        f"{what} is within {require_agreement(what, *pair):.0e} of gprelm's."
        for what, pair in pairs.items()
    )


def tune_hpelm(hidden: int) -> tuple[int, int]:
    """Its best batch size and threads. One thread may win, for NumPy and SciPy have a pool each."""
    problem = Problem.make(max(8192, 2**22 // hidden), hidden, SIGMA)
    settings = product([128, 256, 512, 1024, 2048, 8192], [1, THREADS])
    return fastest(settings, lambda setting: fit_hpelm(problem, *setting))


def after_a_pause(timer: Timer) -> float:
    """A BLAS's threads spin for a while after their work, which would slow the next contestant."""
    time.sleep(0.15)
    return timer()


def measure(
    problem: Problem, peers: list[str], best: tuple[int, int], rounds: int
) -> dict[str, Time]:
    timers: dict[str, Timer] = {
        "elm": timed(partial(fit_gprelm, problem, "elm")),
        "hpelm": timed(partial(fit_hpelm, problem, *best)),
        "nystroem": timed(partial(fit_nystroem, problem)),
    }
    if len(problem.y) <= MOST_EXACT_ROWS:
        timers["gp"] = timed(partial(fit_exact_gp, problem))
    chosen = {"gprelm": timed(partial(fit_gprelm, problem, "correlation"))}
    chosen |= {PEERS[key]: timers[key] for key in peers if key in timers}
    return race({name: partial(after_a_pause, timer) for name, timer in chosen.items()}, rounds)


def main(arguments: argparse.Namespace) -> None:
    hidden: int = arguments.hidden
    POOLS.limit(limits=THREADS)
    print(check_peers(hidden))
    best = tune_hpelm(hidden)
    print(f"hpelm is fastest with batches of {best[0]} rows on {best[1]} thread(s).\n")
    print(f"| Rows | Fit, L = {hidden} | Seconds | Over gprelm |\n| ---: | --- | ---: | ---: |")
    times = {}
    for rows in sorted(arguments.rows):
        problem = Problem.make(rows, hidden, SIGMA)
        times[rows] = measure(problem, arguments.peers, best, arguments.rounds)
        for name, its in times[rows].items():
            print(f"| {rows:,} | {name} | {its.seconds:.3g} | {its.over_first:.3g} |", flush=True)
    if arguments.plot:
        plot.save(times, f"D = {INPUTS}, L = {hidden}, {THREADS} threads", arguments.plot)


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except (DisagreementError, OSError) as error:
        sys.exit(f"cpu_peers.py: {error}")
