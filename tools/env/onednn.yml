# The one peer of `bench` that is linked.
channels:
  - conda-forge
dependencies:
  - onednn=3.13.4
