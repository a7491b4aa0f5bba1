#!/usr/bin/env python3
"""Runs the Python package's tests of one library's real GPU arrays, with this host's Python.

That Python need not be the one that gprelm was built for: the package's module is then compiled
again here. The exit status is 77, after a line that says why, if the tests cannot run on this host.
"""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from typing import Any

CANNOT_RUN = 77
SOURCES = Path(__file__).resolve().parents[1]
TESTS = SOURCES / "tests" / "python" / "test_array_libraries.py"
MODULE = "_core" + sysconfig.get_config_var("EXT_SUFFIX")
# The host's own come first, since its array libraries may need later ones than ours.
CXX_RUNTIME = ("libstdc++", "libgcc_s")


class CannotRunError(Exception):
    """The host lacks something."""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=["torch", "cupy", "jax"])
    parser.add_argument("--tree", type=Path, required=True, help="a build tree, or the archive's")
    parser.add_argument("--site", type=Path, required=True, help="a folder to put the package in")
    return parser.parse_args()


def our_package(tree: Path, name: str) -> Path:
    """The folder of a package that came with the archive, or that the build tree has."""
    for folder in (tree / "vendor" / "python", *tree.glob("venv/lib/python*/site-packages")):
        if (folder / name).is_dir():
            return folder / name
    raise CannotRunError(f"{name} is not in {tree}")


def compile_module(tree: Path, package: Path) -> None:
    """By the recipe in nanobind's nb_combined.cpp, without optimisation to save time."""
    compiler = shutil.which(os.environ.get("CXX", "c++")) or shutil.which("g++")
    headers = Path(sysconfig.get_path("include"))
    if compiler is None or not (headers / "Python.h").is_file():
        raise CannotRunError(f"{MODULE} was not built, and there is no c++ and Python.h to do it")
    nanobind = our_package(tree, "nanobind")
    folders = [headers, SOURCES / "include", SOURCES / "src"]
    folders += [nanobind / "include", nanobind / "ext" / "robin_map" / "include"]
    flags = ["-std=c++20", "-fPIC", "-fvisibility=hidden", "-fno-strict-aliasing", "-DNDEBUG"]
    flags += ["-DNB_DOMAIN=gprelm", *(f"-I{path}" for path in folders)]
    # The table readers need libraries that the host may lack, and no test of arrays uses them.
    flags.append("-DGPRELM_WITHOUT_TABLES")
    ours = [
        SOURCES / "src" / "python" / name for name in ("core.cpp", "interpreter.cpp", "options.cpp")
    ]
    sources = [nanobind / "src" / "nb_combined.cpp", *ours]
    objects = [str(package.parent / f"{source.stem}.o") for source in sources]
    jobs = [
        subprocess.Popen([compiler, *flags, "-c", str(source), "-o", target])
        for source, target in zip(sources, objects, strict=True)
    ]
    statuses = [job.wait() for job in jobs]
    if any(statuses):
        sys.exit(f"gpu_arrays.py: {MODULE} does not compile here")
    # An RPATH, unlike a RUNPATH, also serves the libraries that the library loads.
    run_path = "-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib"
    library = str(package / "lib" / "libgprelm.so.0")
    link = [compiler, "-shared", *objects, library, run_path, "-o", str(package / MODULE)]
    subprocess.run(link, check=True)


def install(tree: Path, site: Path) -> None:
    """Lays the package out as its wheel does, unless an earlier run has."""
    package = site / "gprelm"
    if (package / MODULE).is_file():
        return
    shutil.rmtree(package, ignore_errors=True)
    shutil.copytree(SOURCES / "src" / "python" / "gprelm", package)
    (package / "lib").mkdir()
    for library in (*tree.glob("lib/libgprelm*"), *tree.glob("vendor/lib*")):
        if not library.name.startswith(CXX_RUNTIME):
            (package / "lib" / library.name).symlink_to(library)
    if find_spec("array_api_compat") is None:
        name = "array_api_compat"
        shutil.copytree(our_package(tree, name), site / name, dirs_exist_ok=True)
    if (tree / "lib" / MODULE).is_file():
        shutil.copy(tree / "lib" / MODULE, package)
    else:
        compile_module(tree, package)


class Tally:
    """A pytest plugin, which tells tests that passed from tests that were all skipped."""

    passed = 0

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.passed += report.when == "call" and report.passed


def run_tests(library: str, tree: Path, site: Path) -> int:
    if sys.version_info < (3, 10):  # noqa: UP036
        raise CannotRunError("the package needs Python 3.10 or later")
    for name in (library, "numpy", "pytest", "sklearn"):
        if find_spec(name) is None:
            raise CannotRunError(f"{name} is not installed")
    install(tree, site)

    import pytest

    sys.path.insert(0, str(site))
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    # Our own settings take warnings as errors, which suits only the versions that we have tried.
    settings = ["-c", os.devnull, "--rootdir", str(TESTS.parent), "-p", "no:cacheprovider"]
    tally = Tally()
    status = int(pytest.main([*settings, "-q", "-ra", "-k", library, str(TESTS)], [tally]))
    if status == 0 and tally.passed == 0:
        raise CannotRunError(f"every test of {library} was skipped; it may lack CUDA")
    return status


if __name__ == "__main__":
    arguments = parse_arguments()
    try:
        sys.exit(run_tests(arguments.library, arguments.tree.resolve(), arguments.site.resolve()))
    except CannotRunError as error:
        print(error)
        sys.exit(CANNOT_RUN)
