"""Builds the wheel, installs it in a folder of its own, and uses it."""

import os
import re
import sys
from importlib.metadata import Distribution
from pathlib import Path

import pytest

import gprelm
from support import python, run

ROOT = Path(__file__).parents[2]
EVERY_LINUX_HAS = r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so.*"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """The installed package's folder. CMAKE_ARGS and SKBUILD_BUILD_DIR come from ctest."""
    folder = tmp_path_factory.mktemp("wheel")
    pip = [sys.executable, "-m", "pip"]
    offline = ["--no-deps", "--no-index"]
    run(*pip, "wheel", *offline, "--no-build-isolation", "-w", folder, ROOT, timeout=3000)
    (wheel,) = folder.glob("*.whl")
    run(*pip, "install", *offline, "--no-compile", "--target", folder / "site", wheel)
    return folder / "site" / "gprelm"


def test_it_fits_and_predicts(package):
    code = (
        "import gprelm, support; X, y = support.smooth(300);"
        "print(gprelm.__file__, gprelm.GPRELMRegressor().fit(X, y).score(*support.smooth(99, 1)))"
    )
    file, score = python(code, env={**os.environ, "PYTHONPATH": str(package.parent)}).split()
    assert Path(file).parent == package
    assert float(score) > 0.95


def test_it_holds_the_library_once_and_none_of_nvidias(package):
    assert sorted(path.name for path in package.parent.iterdir()) == [
        "gprelm",
        f"gprelm-{gprelm.__version__}.dist-info",
    ]
    names = sorted(path.name for path in (package / "lib").iterdir())
    module = ["libgprelm_cuda.so"] if os.environ["GPRELM_HAS_CUDA"] == "1" else []
    assert [name for name in names if "gprelm" in name] == ["libgprelm.so.0", *module]
    assert not [name for name in names if re.match("lib(cu|nv)", name)]
    assert (package / "py.typed").exists()
    assert (package / "_core.pyi").exists()


def test_it_takes_only_the_c_and_cpp_run_times_from_the_system(package):
    (extension,) = package.glob("_core.*.so")
    found = dict(re.findall(r"(\S+) => (\S+)", run("ldd", extension)))
    own = {name for name in found if not re.fullmatch(EVERY_LINUX_HAS, name)}
    assert {"libgprelm.so.0", "libhwy.so.1", "libcsv.so.3"} <= own
    assert {Path(found[name]).parent for name in own} == {package / "lib"}


def test_the_metadata_has_the_librarys_version(package):
    (found,) = Distribution.discover(path=[str(package.parent)])
    assert (found.name, found.version) == ("gprelm", gprelm.__version__)
