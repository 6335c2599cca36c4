import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from onnx_builder import OnnxGraph

CHECK = [
    "check",
    "--impl",
    "lib:kernel.so",
    "--profile",
    "onnx",
    "--op",
    "dequantize",
    "--cases",
    150,
]


@pytest.fixture
def build(compile_c, root):
    def run(fault):
        source = root / "tools/hosts/test_kernel.c"
        compile_c(
            "-shared",
            "-fPIC",
            f"-I{root}/tools/plugin",
            f'-DFAULT="{fault}"',
            source,
            "-o",
            "kernel.so",
        )

    return run


@pytest.mark.parametrize("fault", ["none", "chatter", "scratch"])
def test_a_right_library_passes_whatever_it_prints(qverify, build, fault):
    build(fault)
    assert qverify.report(*CHECK)["cases"]["passed"] > 130


@pytest.mark.parametrize(
    ("fault", "kind", "said", "elements"),
    [
        ("write_past", "memory", "wrote past the end of 'y', by 4 bytes", 5),
        ("write_before", "memory", "wrote before the start of 'y', by 4 bytes", 5),
        ("read_past", "memory", "read past the end of 'x', by 1 byte", 5),
        ("scratch_write_past", "memory", "wrote past the end of 'scratch', by 3 bytes", 5),
        ("scratch_write_before", "memory", "wrote before the start of 'scratch', by 1 byte", 5),
        ("scratch_read_past", "memory", "read past the end of 'scratch', by 1 byte", 5),
        ("scratch_unset", "wrong", "is 1234567", 1),
        ("write_input", "memory", "wrote to the input 'x'", 5),
        ("skip_tail", "memory", "unwritten: 1 of the 1", 1),
        ("abort", "crash", "SIGABRT", 5),
        ("needs_alignment", "crash", "SIGABRT", 5),
        ("alignment_matters", "wrong", "is 1234567", 5),
        ("error", "error", "out of tiles", 5),
    ],
)
def test_each_fault_is_caught_named_and_shrunk(qverify, build, fault, kind, said, elements):
    build(fault)
    [found] = qverify.report(*CHECK, status=1)["counterexamples"]
    assert found["kind"] == kind
    assert said in found["diagnosis"]
    assert elements <= len(found["inputs"]["x"]["values"]) <= elements + 1
    assert qverify.run(*shlex.split(found["replay"])[1:]).returncode == 1


@pytest.mark.parametrize(
    "command",
    [
        ["prove", "cases.jsonl", "--impl"],
        ["compare", "onnx", "cases.jsonl"],
        ["record", "--op", "dequantize", "--cases", 30, "--impl"],
    ],
    ids=lambda command: command[0],
)
def test_no_command_overlooks_the_run_on_misaligned_buffers(qverify, build, command):
    x = {"dtype": "int8", "shape": [5], "values": [1, 2, 3, 4, 5]}
    qverify.write_cases("cases.jsonl", {"op": "dequantize", "inputs": {"x": x, "scale": 0.5}})
    for fault, status in ("alignment_matters", 1), ("none", 0):
        build(fault)
        result = qverify.run(*command, "lib:kernel.so", "--profile", "onnx", "--out", fault)
        assert result.returncode == status, result.stderr


def test_a_model_is_not_run_by_a_kernel_that_depends_on_alignment(qverify, build):
    graph = OnnxGraph()
    graph.node("DequantizeLinear", ["x", 0.5], "y")
    model = graph.save(qverify.folder / "net.onnx", {"x": np.zeros(5, np.int8)}, ["y"])
    command = ["run", model, "--impl", "lib:kernel.so", "--out", "dump.npz"]
    build("alignment_matters")
    assert "change with the buffers' alignment" in qverify.run(*command).stderr
    assert not (qverify.folder / "dump.npz").exists()
    build("none")
    assert qverify.run(*command).returncode == 0


def test_invalid_cases_that_cannot_be_sent_are_no_pass(qverify, build):
    build("none")
    [reason] = qverify.report(*CHECK, "--invalid", status=3)["unjudged"]
    assert "no invalid case was sent" in reason


def test_what_is_no_plug_in_cannot_start(qverify, build, compile_c):
    def refusal():
        result = qverify.run(*CHECK)
        assert result.returncode == 2
        return result.stderr

    assert "No such file" in refusal()
    (qverify.folder / "other.c").write_text("int other(void) { return 0; }\n")
    compile_c("-shared", "other.c", "-o", "kernel.so")
    assert "does not export qv_abi_version" in refusal()
    build("version")
    assert "is for version 2" in refusal()


@pytest.mark.parametrize("compiler", ["clang", pytest.param("gcc", marks=pytest.mark.long)])
def test_a_library_with_address_sanitizer_needs_no_preloading(qverify, root, compiler):
    if compiler == "gcc" and not gcc_has_asan():
        pytest.skip("this machine has no GCC with AddressSanitizer")

    def build(fault):
        flags = ["-g", "-fsanitize=address", "-shared", "-fPIC", f'-DFAULT="{fault}"']
        sources = [f"-I{root}/tools/plugin", root / "tools/hosts/test_kernel.c"]
        subprocess.run(
            [compiler, *flags, *sources, "-o", "kernel.so"], cwd=qverify.folder, check=True
        )

    build("none")
    assert qverify.report(*CHECK)["cases"]["passed"] == 150
    build("stack")
    result = qverify.run(*CHECK[:-1], 3, "--shrink-calls", 0)
    assert result.returncode == 1
    assert (
        "memory fault: AddressSanitizer found a stack-buffer-overflow: it wrote 1 byte"
        in result.stdout
    )
    assert re.search(r"\| +#0 .* in overrun_stack", result.stdout)


def gcc_has_asan():
    command = ["gcc", "-print-file-name=libasan.so"]
    return shutil.which("gcc") and subprocess.check_output(command).startswith(b"/")
