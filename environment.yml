# The compiler, libraries and tools. `make` creates this environment in .toolchain.
channels:
  - conda-forge
dependencies:
  # Toolchain. The old sysroot lets the binaries run on any glibc from 2.28.
  - gcc_linux-64=15.2
  - gxx_linux-64=15.2
  - sysroot_linux-64=2.28
  - cmake=4.2
  - ninja=1.13
  - ccache=4.12
  - clang-format=22.1
  - clang-tools=22.1
  - gtest=1.17
  # The engine, and wasm2c, which turns the TypeScript stripper into C.
  - quickjs=2025.09.13
  - wabt=1.0
  # Libraries
  - libsodium=1.0
  - cli11=2.6
  - yaml-cpp-static=0.8
  - pcre2-static=10.47
  - libutf8proc=2.11
  # The Node package
  - nodejs=24
  # The server
  - libboost-headers=1.91
  # HTTP clients. The Makefile adds OpenSSL, SQLite, libpq and zstd.
  - cpp-httplib=0.43
  - zlib=1.3
  # The Python package, and the installer of the PyPI packages that it is tested with.
  - nanobind=2.12
  - uv=0.12
  # Python sandboxes: the driver's one dependency, a runtime to test them with, and their checks.
  - cloudpickle=3.1
  - python=3.13
  - numpy=2.5
  - pandas=3.0
  - matplotlib-base=3.11
  - openpyxl=3.1
  - pytest=9.1
  - ruff=0.16
  - mypy=1.20
