#!/usr/bin/env bash
# usage: gpu_pack_test.sh BUILD_TREE PYTHON
#
# Time on a GPU is scarce, so this shows beforehand that the archive is whole: its command runs, and
# its Python module can be compiled again from what it holds, as for a host with another Python.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
[[ -d $1/venv ]] || exit 77
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$here/gpu_pack.sh" "$scratch/archive.tar.xz" "$1"
tar -xf "$scratch/archive.tar.xz" -C "$scratch"
cd "$scratch/gprelm-gpu"
LD_LIBRARY_PATH=vendor bin/gprelm devices

rm lib/_core.*.so
PYTHONPATH=bench:$scratch/site "$2" - "$scratch/site" <<'PYTHON'
import importlib, pathlib, sys
import gpu_arrays

gpu_arrays.install(pathlib.Path.cwd(), pathlib.Path(sys.argv[1]))
sys.path_importer_cache.clear()
rows = [[x] for x in range(50)]
model = importlib.import_module("gprelm").GPRELMRegressor(device="cpu").fit(rows, range(50))
assert model.score(rows, range(50)) > 0.99
PYTHON
