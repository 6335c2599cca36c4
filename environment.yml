# What building the program takes. ./qverify and ./dev install it into .env/, and add the other
# parts of tools/env/ when a command first needs them.
channels:
  - conda-forge
dependencies:
  # With clang 21 or older, Highway silently drops SVE.
  - clangxx=22.1.0
  - libllvm22=22.1.0
  - lld=22.1.0
  - cmake=4.4.4
  - ninja=1.13.2
  - libhwy=1.4.0
  - libboost-devel=1.91.0
  - nlohmann_json=3.12.0
  - fmt=12.2.0
  - tomlplusplus=3.3.0
  - cli11=2.7.2
  - flatbuffers=25.12.19
  - miniz=3.1.1
  - pugixml=1.15
