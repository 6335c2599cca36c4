# For the Rust example, which ./dev builds and lints.
channels:
  - conda-forge
dependencies:
  - rust=1.96.0
