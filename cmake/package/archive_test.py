"""The archive, and the example projects that use it, away from the build environment."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from client import Qverify

SYSTEM = {"PATH": "/usr/bin:/bin"}


def run(*command, **settings):
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, check=False, **settings)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("an archive")
    run(
        "cpack",
        "--config",
        Path(os.environ["QVERIFY"]).parents[1] / "CPackConfig.cmake",
        cwd=folder,
    )
    [archive] = folder.glob("qverify-*.tar.gz")
    run("tar", "xf", archive, cwd=folder)
    shutil.rmtree(folder / "_CPack_Packages")
    return folder / archive.name.removesuffix(".tar.gz")


def build(prefix, example, folder, **compilers):
    shutil.copytree(prefix / "share/qverify/examples", folder / "my examples")
    project = folder / "my examples" / example
    options = [f"-DCMAKE_{language}_COMPILER={path}" for language, path in compilers.items()]
    run("cmake", "-B", "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", *options, cwd=project)
    run("cmake", "--build", "build", cwd=project)
    return project


def test_nothing_in_it_leads_back_to_the_checkout(prefix, root):
    for program in (prefix / "bin").iterdir():
        loaded = run("ldd", program, env=SYSTEM)
        assert str(prefix) in loaded
        assert str(root) not in loaded
        assert "not found" not in loaded
        assert str(root) not in run("llvm-readelf", "--dynamic", program)
    for file in (prefix / "lib/cmake/qverify").iterdir():
        assert str(root) not in file.read_text()


def test_the_programs_run_on_their_own(prefix, tmp_path):
    qverify = prefix / "bin/qverify"
    assert run(qverify, "--version", env=SYSTEM).split()[1] in prefix.name
    assert "PASS" in run(qverify, "check", "--cases", 20, env=SYSTEM, cwd=tmp_path)
    assert "PASS" in run(
        qverify, "fuzz", "--target", "npy", "--cases", 50, env=SYSTEM, cwd=tmp_path
    )


def test_an_outside_project_uses_each_part(prefix, tmp_path):
    # The system's compiler, where there is one, is the harder test: it is seldom ours.
    c = shutil.which("gcc", path=SYSTEM["PATH"]) or "clang"
    cxx = shutil.which("g++", path=SYSTEM["PATH"]) or "clang++"
    project = build(prefix, "cmake", tmp_path, C=c, CXX=cxx)
    assert "out of 3" in run("ctest", "--output-on-failure", cwd=project / "build")
    assert "libfmt" not in run("ldd", project / "build/use_kernels")

    kernel = project / "../c/kernel.c"
    kernel.write_text(kernel.read_text().replace("(1 << 30)", "0"))
    run("cmake", "--build", "build", cwd=project)
    assert subprocess.run(["ctest", "-Q", "-R", "gate"], cwd=project / "build").returncode != 0
    assert "<failure" in (project / "build/gate.xml").read_text()


@pytest.mark.long
def test_the_fuzzer_finds_an_overrun_of_one_byte_in_an_instrumented_kernel(prefix, tmp_path):
    project = build(prefix, "fuzzing", tmp_path, C="clang")
    qverify = Qverify(prefix / "bin/qverify", project)
    options = ["--cases", 300, "--shrink-calls", 40, "--jobs", 1]
    report = qverify.report("fuzz", *options, status=1)
    [finding] = report["campaign"]["findings"]
    assert "heap-buffer-overflow" in finding["cause"]
    assert "WRITE of size 1" in report["counterexamples"][0]["stderr"]

    kernel = project / "overrun.c"
    kernel.write_text(kernel.read_text().replace("scratch[count] = 0", "*why = NULL"))
    run("cmake", "--build", "build", cwd=project)
    campaign = qverify.report("fuzz", *options)["campaign"]
    assert campaign["findings"][0]["fixed"]
    assert campaign["targets"][0]["edges"] > 0
