# The whole toolchain, as one conda-forge environment. ./qverify and ./dev create it in .env/.
channels:
  - conda-forge
dependencies:
  # Compiler and build system. With clang 21 or older, Highway silently drops SVE.
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  - lld=22.1.0
  - cmake=4.4.4
  - ninja=1.13.2
  # The product.
  - libhwy=1.4.0
  - libboost-devel=1.91.0
  - nlohmann_json=3.12.0
  - fmt=12.2.0
  - tomlplusplus=3.3.0
  - cli11=2.7.2
  - flatbuffers=25.12.19
  - miniz=3.1.1
  - pugixml=1.15
  - nanobind=2.12.0
  # Tests and benchmarks.
  - gtest=1.17.0
  - rapidcheck=2023.4.13
  - mpfr=4.2.2
  - onednn=3.13.4
  - python=3.11
  - pytest=9
  - numpy=2
  - ml_dtypes=0.5.4
  - distributed=2026.8.0
  - jsonschema=4.26.0
  - xmlschema=4.3.1
  # Linters, and the symbolizer that the sanitizers call.
  - clang-tools=22.1.0
  - llvm-tools=22.1.0
  - ruff=0.16.9
  - mypy=2.3.0
  - shellcheck=0.11.0
