import json
import shlex
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

OPTIONS = ["--profile", "onnx", "--op", "quantize", "--cases", 60]

# Mischief for cases of rank 3 alone.
ON_RANK_3 = 'if len(case["inputs"].get("x", {}).get("shape", [])) != 3: return None\n'


def check(qverify, impl, *options, status=0):
    return qverify.report("check", "--impl", impl, *OPTIONS, *options, status=status)


def script(qverify, text):
    (qverify.folder / "my kernel.py").write_text(textwrap.dedent(text))
    return f"cmd:{shlex.quote(sys.executable)} 'my kernel.py'"


def has_ended(pid):
    for _ in range(200):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] == "Z":
                return True
        except OSError:
            return True
        time.sleep(0.05)
    return False


def test_one_process_gets_every_case_spelled_out(qverify, proxy):
    impl = proxy('print(json.dumps([os.getpid(), case]), file=open("seen.jsonl", "a"))')
    qverify.report(
        "check", "--impl", impl, "--profile", "tflite", "--op", "requantize", "--cases", 40
    )
    pids, requests = zip(*map(json.loads, (qverify.folder / "seen.jsonl").open()), strict=True)
    assert len(set(pids)) == 1
    assert requests[0]["op"] == "hello"
    assert len({request["id"] for request in requests}) == len(requests) > 40
    for request in requests[1:]:
        assert request["profile"] == "tflite"
        assert {"dtype", "qmin", "qmax"} <= set(request["attrs"])
        assert set(request["derived"]) == {"multiplier", "shift"}
        assert len(request["inputs"]) == 5
        assert all("base64" in tensor for tensor in request["inputs"].values())


def test_log_lines_and_a_flood_of_standard_error_are_tolerated(qverify, proxy):
    impl = proxy('print("cycle 17 {\\n\\n " + "x" * 99999); print("e" * 99999, file=sys.stderr)')
    assert check(qverify, impl)["cases"] == {"passed": 60, "failed": 0, "skipped": 0}


@pytest.mark.parametrize(
    ("mischief", "kind", "said"),
    [
        ('print("bad tile", file=sys.stderr); os.abort()', "crash", "SIGABRT"),
        ('print("bad tile", file=sys.stderr); os._exit(0)', "crash", "exited with status 0"),
        ('print("bad tile", file=sys.stderr); time.sleep(999)', "hang", "no reply within 2 s"),
        ('print("bad tile", file=sys.stderr); return {"error": "no memory"}', "error", "no memory"),
        ('print("{bad tile"); return right', "malformed", "bad JSON"),
        ('return {"result": 1}', "malformed", "exactly one of"),
        ('return {**right, "id": "other"}', "malformed", "but the request had"),
        ('right["outputs"]["y"]["base64"] += "AAAA"', "malformed", "outputs.y"),
        (
            """print('{"outputs": "', end="")\nwhile True: print("9" * 99999, end="")""",
            "malformed",
            "cut off",
        ),
        ('while True: print("tick\\n" * 99999)', "malformed", "cut off"),
        ('return {"outputs": {}}', "wrong", "output y is missing"),
    ],
)
def test_each_way_to_fail_is_told_apart_and_survived(qverify, proxy, mischief, kind, said):
    impl = proxy(ON_RANK_3 + mischief)
    report = check(qverify, impl, "--timeout", "2s", "--shrink-calls", 600, status=1)
    assert report["cases"]["passed"] > 10
    [found] = report["counterexamples"]
    assert (found["kind"], found["intermittent"]) == (kind, False)
    assert said in found["diagnosis"]
    assert len(found["inputs"]["x"]["shape"]) == 3
    assert ("bad tile" in found.get("stderr", "")) == ("sys.stderr" in mischief)
    saved = json.loads((qverify.folder / found["file"]).read_text())
    assert qverify.run(*shlex.split(saved["replay"])[1:]).returncode == 1


def test_a_failure_that_a_fresh_process_does_not_have_is_intermittent(qverify, proxy):
    impl = proxy('if count % 7 == 6: return {"error": "worn out"}')
    [found] = check(qverify, impl, status=1)["counterexamples"]
    assert found["intermittent"]
    assert "0 of 4 fresh processes" in found["diagnosis"]


def test_a_program_that_crashes_on_the_greeting_still_works(qverify, proxy):
    assert check(qverify, proxy('case["inputs"]["x"]'))["cases"]["passed"] == 60


def test_a_program_that_never_flushes_is_told_so(qverify):
    impl = script(qverify, "import sys, time\nfor line in sys.stdin: pass")
    report = check(qverify, impl, "--timeout", "300ms", "--start-timeout", "500ms", status=1)
    assert "flush" in report["counterexamples"][0]["diagnosis"]


@pytest.mark.parametrize(
    ("impl", "said"),
    [
        ("cmd:./no-such-program", "No such file"),
        ("cmd:", "the command is empty"),
        ("cmd:'open", "not closed"),
        (f"cmd:{sys.executable} -c 'import no_such_module'", "No module named"),
        ("cmd:sleep 999", "read no request within 1 s"),
    ],
)
def test_what_cannot_start_is_bad_usage(qverify, impl, said):
    result = qverify.run("check", "--impl", impl, *OPTIONS, "--start-timeout", "1s")
    assert result.returncode == 2
    assert said in result.stderr


def test_no_shell_reads_the_command(qverify):
    impl = script(qverify, "import sys\nopen('words', 'w').write(repr(sys.argv[1:]))")
    qverify.run("check", "--impl", impl + r""" "a \" b" c\ d '$HOME' ; > * '' """, *OPTIONS)
    assert (qverify.folder / "words").read_text() == repr(
        ['a " b', "c d", "$HOME", ";", ">", "*", ""]
    )


def test_without_a_profile_it_points_to_identify(qverify, proxy):
    result = qverify.run("check", "--impl", proxy())
    assert result.returncode == 2
    assert "identify" in result.stderr


def test_refusing_everything_is_no_pass(qverify, proxy):
    report = check(qverify, proxy('return {"unsupported": "never"}'), status=3)
    assert list(report["skips"]) == ["declined: never"]


def test_generation_and_shrinking_stay_inside_the_greeting(qverify, proxy):
    impl = proxy(
        """
        if case["op"] == "hello":
            rows = {"rank": 2, "last_extent": {"multiple_of": 8}, "bytes": {"max": 900}}
            return {"supports": {"quantize": {"output": ["uint8", "int4"], **rows}}}
        shape = case["inputs"]["x"]["shape"]
        if len(shape) != 2 or shape[1] % 8 or case["attrs"]["dtype"] not in ("uint8", "int4"):
            open("trespass", "w")
        """,
        serve="--impl fault:ties-away",
    )
    [found] = qverify.report("check", "--impl", impl, "--profile", "onnx", "--cases", 60, status=1)[
        "counterexamples"
    ]
    assert found["inputs"]["x"]["shape"] == [1, 8]
    assert not (qverify.folder / "trespass").exists()


def test_a_bad_greeting_names_the_key(qverify, proxy):
    result = qverify.run(
        "check", "--impl", proxy('return {"supports": {"quantize": {"rnak": 2}}}'), *OPTIONS
    )
    assert result.returncode == 2
    assert "its greeting:1: supports.quantize: unknown key 'rnak'" in result.stderr


def test_invalid_cases_must_be_refused(qverify, proxy):
    every_operator = ["check", "--profile", "pytorch", "--cases", 20, "--invalid", "--impl"]
    report = qverify.report(*every_operator, proxy('assert "invalid" not in case'))
    assert all(row["cases"]["passed"] == 60 for row in report["results"] if not row["profile"])

    lax = proxy('if "is above qmax" in right.get("error", ""): return {"outputs": {}}')
    assert check(qverify, lax)["verdict"] == "pass"
    [found] = check(qverify, lax, "--invalid", status=1)["counterexamples"]
    assert (found["kind"], found["invalid"]) == ("accepted-invalid", True)
    assert found["attrs"]["qmin"] > found["attrs"]["qmax"]
    assert qverify.run(*shlex.split(found["replay"])[1:]).returncode == 1
    assert qverify.run("replay", found["file"]).returncode == 0


@pytest.mark.parametrize(
    ("stop", "serve", "status"),
    [
        (signal.SIGINT, "--impl fault:ties-away", 1),
        (signal.SIGTERM, "", 128 + signal.SIGTERM),
        (signal.SIGKILL, "", -signal.SIGKILL),
    ],
)
def test_a_signal_leaves_no_child_and_loses_no_finding(qverify, proxy, stop, serve, status):
    impl = proxy(
        """
        if count == 50:
            grandchild = subprocess.Popen(["sleep", "999"])
            print(os.getpid(), grandchild.pid, file=open("new", "w"))
            os.rename("new", "pids")
            time.sleep(999)
        """,
        serve,
    )
    command = [
        qverify.program,
        "check",
        "--impl",
        impl,
        *OPTIONS,
        "--timeout",
        "1h",
        "--json",
        "r.json",
    ]
    pids = qverify.folder / "pids"
    with subprocess.Popen(map(str, command), cwd=qverify.folder, stdout=subprocess.DEVNULL) as run:
        while not pids.exists() and run.poll() is None:
            time.sleep(0.02)
        run.send_signal(stop)
    assert run.returncode == status
    assert all(has_ended(pid) for pid in pids.read_text().split())
    if stop != signal.SIGKILL:
        assert json.loads((qverify.folder / "r.json").read_text())["interrupted"]
    assert len(list(qverify.folder.glob("qverify-failures/*.json"))) == (status == 1)


def test_the_numpy_example_passes_on_nearly_all_of_the_budget(qverify, root):
    impl = "cmd:" + shlex.join([sys.executable, str(root / "examples/numpy/kernels.py")])
    report = qverify.report("check", "--impl", impl, "--profile", "tflite", "--cases", 300)
    passed = {row["op"] for row in report["results"] if row["cases"]["passed"] > 270}
    assert passed == {"quantize", "dequantize", "requantize", "conv2d_transpose"}
