# For the Python package, and so for `qverify campaign`.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - nanobind=2.12.0
  - numpy=2
  - ml_dtypes=0.5.4
  - distributed=2026.8.0
