# For `./dev test`.
channels:
  - conda-forge
dependencies:
  - gtest=1.17.0
  - rapidcheck=2023.4.13
  - mpfr=4.2.2
  - pytest=9
  - jsonschema=4.26.0
  - xmlschema=4.3.1
