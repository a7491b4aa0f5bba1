"""Data, and the programs that the tests run."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd

METHODS = ["correlation", "rbf", "polynomial", "elm", "multilayer"]
NOISE = 0.05


def truth(X):
    return np.sin(3 * X[:, 0]) + X[:, 1] ** 2


def smooth(rows, seed=0):
    """Three inputs, of which the last plays no part."""
    random = np.random.default_rng(seed)
    X = random.uniform(size=(rows, 3))
    return X, truth(X) + NOISE * random.normal(size=rows)


def bands(rows, seed=0):
    """Classes 0, 1 and 2."""
    X, _ = smooth(rows, seed)
    return X, np.digitize(X[:, 0] + X[:, 1], [0.8, 1.2])


def homes(rows, seed=0):
    """A column of each kind, with missing values, and a price that depends on them all."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "größe": random.uniform(30, 150, rows),
            "town": random.choice(["Ayr", "São Paulo", "a, b"], rows),
            "zone": pd.Categorical(random.choice([2, 10, 33], rows)),
            "garden": random.uniform(size=rows) < 0.5,
            "rooms": pd.array(random.integers(1, 6, rows), dtype="Int64"),
        }
    )
    price = (
        frame["größe"]
        + 50 * (frame["town"] == "Ayr")
        - 40 * (frame["zone"] == 10)
        + 30 * frame["garden"]
        + 5 * frame["rooms"].astype(float)
        + random.normal(size=rows)
    )
    for name in ("größe", "town", "zone", "rooms"):
        frame.loc[random.choice(rows, 2), name] = None
    return frame, price.rename("price")


def run(*command, timeout=300, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def gprelm_command(*arguments):
    return run(os.environ["GPRELM_COMMAND"], *map(str, arguments))


def python(code, **options):
    return run(sys.executable, "-W", "error", "-c", code, **options)
