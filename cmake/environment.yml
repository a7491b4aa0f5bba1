# All that builds and tests gprelm, on x86-64 Linux with glibc 2.28 or later, without root:
#
#   micromamba create -f cmake/environment.yml && micromamba activate gprelm
#
# conda and mamba take it too, with `env create`.
name: gprelm
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The tools
  - gxx_linux-64
  - sysroot_linux-64 =2.28
  - cmake >=3.25
  - ninja
  - ccache
  - patchelf
  # The library and the programs
  - openblas =*=pthreads*
  - libhwy
  - fmt
  - nlohmann_json
  - cli11
  - zlib
  - openmpi
  - libparquet >=21
  # The GPU module. Without these four, the build is for the CPU alone.
  - cuda-version =13.0
  - cuda-nvcc
  - libcublas-dev
  - libcusolver-dev
  # The tests
  - python >=3.11,<3.15
  - gtest
  - rapidcheck
  - benchmark
  - libboost-devel
  - pkg-config
  - xz
