"""What Eq. 44 is for: weights drawn from a range that saturates the sigmoids."""

from itertools import product

from comparison.markdown import section
from reproduction.inner import METHODS
from reproduction.lab import Lab, Table, run_all
from reproduction.studies import Method
from reproduction.summary import figure

SETS = ("iris", "dee")
RANGES = ("0,1", "0,100", "-100,0")


def report(lab: Lab) -> str:
    cases = list(product([lab.table(lab.read(name)) for name in SETS], RANGES))

    def best_score(method: Method, table: Table, span: str) -> float:
        trials = table.cv((*method.options, f"--range={span}"), method.grid, folds=2, repeats=2)
        return table.best(trials, "test").test

    def line(method: Method) -> dict[str, str]:
        return {"Method": method.name} | {
            f"{table.data.name} [{span}]": figure(best_score(method, table, span))
            for table, span in cases
        }

    methods = [method for method in METHODS if method.name != "multilayer"]
    legend = (
        "The best test score on each method's grid, by 2 times 2-fold cross-validation: accuracy "
        "on iris, and RMSE over the target's range on dee."
    )
    return section("The range of the weights", legend, run_all("Ranges", line, methods))
