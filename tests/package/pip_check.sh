#!/usr/bin/env bash
# usage: tests/package/pip_check.sh PYTHON PIP_ARGUMENT...
#
# Installs gprelm in a new virtual environment, and uses it there as the README does. If the
# arguments ask for the `cuda` extra, the GPU module must find its libraries in that environment.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

"$1" -m venv venv
venv/bin/pip install --no-compile "${@:2}"
PATH=$scratch/venv/bin:$PATH
unset LD_LIBRARY_PATH PYTHONPATH

grep -q '^>>>' "$root/README.md"
sed 's/^```$//' "$root/README.md" >example.txt
python -m doctest example.txt
gprelm generate friedman --rows 5000 -o train.csv
gprelm fit train.csv -o model.gprelm
gprelm score model.gprelm train.csv
gprelm devices

package=$(python -c 'import gprelm; print(gprelm.__path__[0])')
binaries=("$package"/{_core.*.so,bin/gprelm,lib/libgprelm.so.0})
[[ $* != *'[cuda]'* ]] || binaries+=("$package/lib/libgprelm_cuda.so")
! grep -F build-wheels/environment/lib: "${binaries[@]}" || fail "Their run paths name the builder"
ldd "${binaries[@]}" >libraries
! grep -F '=>' libraries | grep -vE "lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so|=> $scratch/venv/" ||
  fail "Those libraries are not from the virtual environment"
[[ $* != *'[cuda]'* ]] || python -c "import ctypes; ctypes.CDLL('${binaries[-1]}').gprelm_cuda_module"
echo "gprelm works with $(python --version)"
