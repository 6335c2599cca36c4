"""Builds the kernels for Arm and RISC-V, and runs the gate on them under qemu.

Usage: cross.py QVERIFY [--all] [--cases N]
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ENV = Path(".env").resolve()
ARM = ENV / "extras/aarch64"
BUILD = Path("build/cross").resolve()
HEADERS = ["fmt", "hwy", "nlohmann", "toml++"]
CI_PROFILES = ["tflite", "xnnpack", "onnxruntime", "pytorch-fbgemm", "tensorflow", "torchao-floor"]
OLDEST_QEMU = 10  # 7.2 aborts on the truncating conversions of RVV.
DEBIAN_PACKAGES = "g++-aarch64-linux-gnu g++-riscv64-linux-gnu qemu-user"


@dataclass(frozen=True)
class Toolchain:
    name: str
    compiler: str
    flags: str
    emulator: str


def clang_flags(target: str, sysroot: object, gcc: object) -> str:
    paths = [f"--sysroot={sysroot}", f"--gcc-toolchain={gcc}"]
    return shlex.join(["--no-default-config", f"--target={target}", *paths])


CLANG = str(ENV / "bin/clang++")
ARM_CLANG = Toolchain(
    "aarch64-clang",
    CLANG,
    clang_flags("aarch64-conda-linux-gnu", ARM / "aarch64-conda-linux-gnu/sysroot", ARM),
    str(ARM / "bin/qemu-execve-aarch64"),
)
# These two need Debian's packages.
ARM_GCC = Toolchain("aarch64-gcc", "aarch64-linux-gnu-g++", "-Wno-psabi", ARM_CLANG.emulator)
RISCV = Toolchain(
    "riscv64-clang", CLANG, clang_flags("riscv64-linux-gnu", "/", "/usr"), "qemu-riscv64"
)


@dataclass(frozen=True)
class Machine:
    toolchain: Toolchain
    march: str
    target: str  # Highway's name.
    bits: int
    cpu: str  # qemu's.
    in_ci: bool = False

    def implementation(self) -> str:
        program = BUILD / self.toolchain.name / f"bin/serve-{self.march}"
        lanes = min(self.bits // 32, 16)  # The kernels use no more.
        command = [self.toolchain.emulator, "-cpu", self.cpu, str(program), self.target, str(lanes)]
        return "cmd:" + shlex.join(command)


def sve(toolchain: Toolchain, target: str, bits: int, in_ci: bool = False) -> Machine:
    march = "armv8.2-a+sve" if target == "sve" else "armv9-a+sve2-aes"
    return Machine(
        toolchain, march, target, bits, f"max,sve-default-vector-length={bits // 8}", in_ci
    )


def rvv(bits: int) -> Machine:
    return Machine(RISCV, "rv64gcv", "rvv", bits, f"rv64,v=true,vext_spec=v1.0,vlen={bits}")


DOT_PRODUCTS = "armv8.2-a+crypto+dotprod"
MACHINES = [
    Machine(ARM_CLANG, "armv8-a", "neon_without_aes", 128, "cortex-a53", in_ci=True),
    Machine(ARM_CLANG, DOT_PRODUCTS, "neon", 128, "cortex-a76"),
    sve(ARM_CLANG, "sve", 256),
    sve(ARM_CLANG, "sve", 512, in_ci=True),
    sve(ARM_CLANG, "sve2", 128),
    sve(ARM_CLANG, "sve2", 2048),
    Machine(ARM_GCC, DOT_PRODUCTS, "neon", 128, "cortex-a76"),
    sve(ARM_GCC, "sve2", 256),
    rvv(128),
    rvv(512),
]


def link_headers() -> Path:
    """The environment's other headers are for the host, and must stay out of sight."""
    folder = BUILD / "include"
    folder.mkdir(parents=True, exist_ok=True)
    for name in HEADERS:
        (folder / name).unlink(missing_ok=True)
        (folder / name).symlink_to(ENV / "include" / name)
    return folder


def major_version(emulator: str) -> int:
    said = subprocess.check_output([emulator, "--version"], text=True)
    return int(said.split(" version ")[1].split(".")[0])


def build(toolchain: Toolchain, machines: list[Machine]) -> None:
    if not (shutil.which(toolchain.compiler) and shutil.which(toolchain.emulator)):
        sys.exit(f"{toolchain.name} needs these packages of Debian: {DEBIAN_PACKAGES}")
    if major_version(toolchain.emulator) < OLDEST_QEMU:
        sys.exit(
            f"{toolchain.name} needs qemu {OLDEST_QEMU}; Debian 12 has it in bookworm-backports"
        )
    is_clang = toolchain.compiler == CLANG
    variables = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_CXX_COMPILER": toolchain.compiler,
        "CMAKE_CXX_FLAGS": toolchain.flags,
        "CMAKE_CXX_FLAGS_RELEASE": "-O2",
        "CMAKE_EXE_LINKER_FLAGS": "-fuse-ld=lld" if is_clang else "",
        "CMAKE_TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
        "CMAKE_UNITY_BUILD": True,
        "QVERIFY_PRECOMPILE_HEADERS": is_clang,
        "QVERIFY_CROSS_HEADERS": link_headers(),
        "QVERIFY_CROSS_VARIANTS": ";".join(sorted({machine.march for machine in machines})),
    }
    folder = str(BUILD / toolchain.name)
    definitions = [f"-D{name}={value}" for name, value in variables.items()]
    subprocess.run(
        ["cmake", "-B", folder, "-GNinja", "--log-level=WARNING", *definitions], check=True
    )
    subprocess.run(["cmake", "--build", folder], check=True)


def report_of(qverify: str, *arguments: str) -> Any:
    command = [qverify, *arguments, "--json", "-"]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def declaration(qverify: str, profile: str) -> str:
    """The operators that the kernels mostly take, as tables of qverify.toml.

    Learning the others' limits is slow under qemu. Small floats are sent only if they are named.
    """
    report = report_of(qverify, "check", "--impl", "highway", "--profile", profile, "--cases", "20")
    lines = []
    for op in (row["op"] for row in report["results"] if row["cases"]["skipped"] < 10):
        lines.append(f"[implementation.supports.{op}]")
        for trait, values in report["coverage"][op].items():
            if trait in ("input", "output", "scale_type") and "float8_e4m3fn" in values:
                lines.append(f"{trait} = {json.dumps(list(values))}")
    return "\n".join(lines)


def passes(qverify: str, machine: Machine, profiles: dict[str, str], cases: int) -> bool:
    label = f"{machine.target}, {machine.bits} bits, by {machine.toolchain.name}"
    settings = BUILD / f"{machine.toolchain.name}-{machine.target}-{machine.bits}.toml"
    entry = f'[[implementation]]\nname = "emulated"\nrun = {json.dumps(machine.implementation())}'
    command = [qverify, "check", "--config", str(settings), "--cases", str(cases)]
    passed = 0
    for seed, (profile, declared) in enumerate(profiles.items()):
        settings.write_text(f"version = 1\n{entry}\n{declared}\n")
        options = ["--profile", profile, "--seed", str(seed), "--timeout", "1m", "--json", "-"]
        result = subprocess.run([*command, *options], capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(f"{result.stderr}\nFAIL {label}, under {profile}", flush=True)
            return False
        passed += json.loads(result.stdout)["cases"]["passed"]
    print(f"{label}: {passed} cases passed under {len(profiles)} profiles", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("qverify")
    parser.add_argument("--all", action="store_true", help="every machine and every profile")
    parser.add_argument("--cases", type=int, default=40, help="for each operator and profile")
    options = parser.parse_args()

    machines = [machine for machine in MACHINES if options.all or machine.in_ci]
    for toolchain in dict.fromkeys(machine.toolchain for machine in machines):
        build(toolchain, [machine for machine in machines if machine.toolchain == toolchain])
    builtin = [profile["name"] for profile in report_of(options.qverify, "profiles")["profiles"]]
    names = builtin if options.all else CI_PROFILES
    profiles = {name: text for name in names if (text := declaration(options.qverify, name))}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda m: passes(options.qverify, m, profiles, options.cases), machines)
        failed = list(results).count(False)
    print(f"\ncross: {len(machines) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
