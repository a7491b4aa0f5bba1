"""gprelm through its programs, which need no Python package on a GPU host."""

import io
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from peers.problem import TEST_X, Array, Problem

BUILT_PROGRAMS = Path(__file__).resolve().parents[2] / "build" / "bin"


def output_of(*command: object) -> str:
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise OSError(f"{' '.join(words)} gave status {done.returncode}\n{done.stderr}")
    return done.stdout


def our_mean(programs: Path, problem: Problem, *options: object) -> Array:
    """At the test rows."""
    program = programs / "gprelm"
    with TemporaryDirectory() as folder:
        train, layer, test, model = (
            Path(folder, name) for name in ("train.npy", "layer.npy", "test.npy", "model")
        )
        np.save(train, np.column_stack([problem.x, problem.y]))
        np.save(layer, problem.layer)
        np.save(test, TEST_X)
        as_given = ("--layer-file", layer, "--scale", "none", "--normalize", "off")
        output_of(program, "fit", train, "-o", model, "--sigma", problem.sigma, *as_given, *options)
        table = output_of(program, "predict", model, test)
    return np.loadtxt(io.StringIO(table), delimiter=",", skiprows=1, usecols=0)
