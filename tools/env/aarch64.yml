# What clang needs to build for 64-bit Arm, and an emulator. `./dev cross` installs it.
channels:
  - conda-forge
dependencies:
  - sysroot_linux-aarch64=2.28
  - libgcc-devel_linux-aarch64=14
  - libstdcxx-devel_linux-aarch64=14
  - qemu-execve-aarch64=10.2.2
