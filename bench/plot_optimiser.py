#!/usr/bin/env python3
"""Runs the loop of docs/optimising.md, and draws that page's picture. Needs gprelm's package."""

import argparse
import doctest
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

PAGE = Path(__file__).resolve().parents[1] / "docs" / "optimising.md"
FIRST_POINTS = 8
MINIMUM = 0.39789


def variables_of_the_page() -> dict[str, Any]:
    text = PAGE.read_text(encoding="utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, PAGE.name, str(PAGE), 0)
    doctest.DebugRunner().run(examples, clear_globs=False)
    return examples.globs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    page = variables_of_the_page()
    x, y = page["X"], page["y"]
    across, up = np.meshgrid(*[np.linspace(0, 1, 120)] * 2)
    grid = np.column_stack([across.ravel(), up.ravel()])
    _, deviation = page["model"].predict(grid, return_std=True, kind="function")

    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
    maps = {"The function": page["branin"](grid), "The model's deviation": deviation}
    for axes, (title, values) in zip((left, middle), maps.items(), strict=True):
        image = axes.pcolormesh(across, up, values.reshape(up.shape), norm="log", cmap="Blues")
        figure.colorbar(image)
        axes.plot(*x[:FIRST_POINTS].T, "o", color="white", mec="black", label="random")
        axes.plot(*x[FIRST_POINTS:].T, "o", color="#e6550d", ms=4, clip_on=False, label="chosen")
        axes.set(title=title, xlim=(0, 1), ylim=(0, 1))
    right.legend(*left.get_legend_handles_labels(), loc="lower left", frameon=False)
    right.semilogy(
        np.arange(len(y)) + 1, np.minimum.accumulate(y) - MINIMUM, drawstyle="steps-post"
    )
    right.set(title="Best value less minimum", xlabel="Evaluations")
    right.spines[["top", "right"]].set_visible(False)
    figure.savefig(arguments.picture, dpi=90)


if __name__ == "__main__":
    main()
