# For `./dev lint`. Without the pin of libclang13, a second LLVM would come too.
channels:
  - conda-forge
dependencies:
  - clang-tools=22.1.0
  - libclang13=22.1.0
  - ruff=0.16.9
  - mypy=2.3.0
  - shellcheck=0.11.0
