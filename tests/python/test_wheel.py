"""The wheel's files, as CMake installs them, and its metadata."""

import os
import re
from email import message_from_string
from pathlib import Path

from scikit_build_core.build import prepare_metadata_for_build_wheel

import gprelm
from support import run

PACKAGE = Path(gprelm.__file__).parent
ROOT = Path(__file__).parents[2]
EVERY_LINUX_HAS = r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so.*"


def test_it_holds_the_library_once_and_none_of_nvidias():
    assert [path.name for path in PACKAGE.parent.iterdir()] == ["gprelm"]
    assert not any(path.is_symlink() for path in PACKAGE.rglob("*"))
    names = sorted(path.name for path in (PACKAGE / "lib").iterdir())
    module = ["libgprelm_cuda.so"] if os.environ["GPRELM_HAS_CUDA"] == "1" else []
    assert [name for name in names if "gprelm" in name] == ["libgprelm.so.0", *module]
    assert not [name for name in names if re.match("lib(cu|nv)", name)]
    assert (PACKAGE / "py.typed").exists()


def test_it_takes_only_the_c_and_cpp_run_times_from_the_system():
    (extension,) = PACKAGE.glob("_core.*.so")
    found = dict(re.findall(r"(\S+) => (\S+)", run("ldd", extension)))
    own = {name for name in found if not re.fullmatch(EVERY_LINUX_HAS, name)}
    assert {"libgprelm.so.0", "libhwy.so.1"} <= own
    assert {Path(found[name]).parent for name in own} == {PACKAGE / "lib"}


def test_the_metadata_has_the_librarys_version(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    folder = tmp_path / prepare_metadata_for_build_wheel(str(tmp_path))
    metadata = message_from_string((folder / "METADATA").read_text(encoding="utf-8"))
    assert (metadata["Name"], metadata["Version"]) == ("gprelm", gprelm.__version__)
