"""Builds a wheel from the libraries that pip would fetch, installs it apart, and uses it."""

import os
import re
import sys
from importlib.metadata import Distribution
from pathlib import Path

import pytest

import gprelm
from support import python, run

ROOT = Path(__file__).parents[2]
EVERY_LINUX_HAS = r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so.*"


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
        "_gprelm_command.py",
        "_gprelm_parquet.py",
        "bin",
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
    assert "libgprelm.so.0" in own
    assert {Path(found[name]).parent for name in own} == {package / "lib"}


def test_its_command_runs_and_takes_any_name_for_a_column(package, tmp_path):
    def command(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(package.parent)}
        return run(package.parent / "bin" / "gprelm", *arguments, env=environment, cwd=tmp_path)

    rows = "".join(f"{x * x},{x}\n" for x in range(50))
    (tmp_path / "salts.csv").write_text(f"[Na],x\n{rows}")
    command("fit", "salts.csv", "--target", "[Na]", "-o", "model")
    assert "[Na]" in command("info", "model")
    assert "OpenBLAS 0.3.34" in command("devices")


def test_it_holds_the_licences_of_what_it_bundles_and_claims_none(package):
    (found,) = Distribution.discover(path=[str(package.parent)])
    for text in (ROOT / "third-party-licenses").iterdir():
        assert found.read_text(f"licenses/third-party-licenses/{text.name}") == text.read_text()
    assert not {"License", "License-Expression"} & set(found.metadata)


def test_the_metadata_has_the_librarys_version(package):
    (found,) = Distribution.discover(path=[str(package.parent)])
    assert (found.name, found.version) == ("gprelm", gprelm.__version__)
