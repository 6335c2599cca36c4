# With it, the sanitizers' reports name functions and lines.
channels:
  - conda-forge
dependencies:
  - llvm-tools=22.1.0
