import json
import os
import resource
import signal
import subprocess
import time

import pytest

PLANTED = ["--impl", "highway@xnnpack", "--profile", "tflite", "--op", "requantize"]
QUANTIZE = ["--op", "quantize", "--jobs", "1"]


def state(folder):
    return (folder / "qverify-campaign/campaign.json").read_text()


def corpus(folder):
    return {path.name: path.read_bytes() for path in folder.glob("qverify-campaign/corpus/*/*")}


def executions(report):
    return sum(target["executions"] for target in report["campaign"]["targets"])


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def start(qverify, *options, **settings):
    command = [qverify.program, "fuzz", *options]
    return subprocess.Popen(command, cwd=qverify.folder, stdout=subprocess.DEVNULL, **settings)


def test_every_target_passes_briefly(qverify):
    report = qverify.report("fuzz", "--cases", 200)
    assert len(report["campaign"]["targets"]) == 27 + 12
    assert all(row["cases"]["passed"] > 0 for row in report["results"])
    assert all(target["edges"] > 0 for target in report["campaign"]["targets"])


def test_what_campaigns_have_found_stays_fixed(qverify, root):
    inputs = sorted((root / "testdata/regressions").glob("*.input"))
    assert qverify.report("fuzz", "--rerun", *inputs)["cases"]["passed"] == len(inputs) > 0


def test_findings_are_distinct_cases_that_replay_and_promote(qverify):
    report = qverify.report("fuzz", *PLANTED, "--cases", 600, status=1)
    causes = [finding["cause"] for finding in report["campaign"]["findings"]]
    assert len(set(causes)) == len(causes) > 0
    assert all(found["diagnosis"] for found in report["counterexamples"])

    assert qverify.run("fuzz", "--promote", "regressions").returncode == 0
    cases = list((qverify.folder / "regressions").glob("*.json"))
    replayed = qverify.report("replay", *cases, "--impl", "highway@xnnpack", status=1)
    assert replayed["cases"]["failed"] == len(causes)
    assert qverify.report("replay", *cases, "--impl", "highway")["cases"]["passed"] == len(causes)


def test_a_killed_campaign_resumes_with_nothing_lost(qverify):
    with start(qverify, *PLANTED, start_new_session=True) as process:
        try:
            wait_until(lambda: corpus(qverify.folder) and ".json" in state(qverify.folder))
            assert "is in use" in qverify.run("fuzz", *PLANTED).stderr
            assert qverify.report("fuzz", "--summary", status=1)["counterexamples"]
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    inputs = corpus(qverify.folder)
    before = qverify.report("fuzz", "--summary", status=1)

    after = qverify.report("fuzz", *PLANTED, "--cases", 50, status=1)
    assert inputs.items() <= corpus(qverify.folder).items()
    assert executions(after) == executions(before) + 50
    assert before["counterexamples"]
    assert all(found in after["counterexamples"] for found in before["counterexamples"])
    assert not list(qverify.folder.glob("qverify-campaign/work/*"))


@pytest.mark.parametrize("most_bytes", [0, 300, 2000])
def test_a_campaign_survives_writes_that_fail(qverify, most_bytes):
    def fail_as_a_full_disk_does():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    before = qverify.report("fuzz", *PLANTED, "--cases", 200, status=1)
    inputs = corpus(qverify.folder)
    settings = {"preexec_fn": fail_as_a_full_disk_does, "stderr": subprocess.PIPE}
    process = start(qverify, *PLANTED, "--cases", "200", **settings)
    assert b"cannot write" in process.communicate()[1]
    assert process.returncode == 2

    after = qverify.report("fuzz", *PLANTED, "--cases", 20, status=1)
    assert inputs.items() <= corpus(qverify.folder).items()
    assert all(found in after["counterexamples"] for found in before["counterexamples"])


def test_minimizing_keeps_a_subset_and_absorbing_counts_once(qverify):
    first = qverify.report("fuzz", *QUANTIZE, "--cases", 300)
    other = qverify.report("fuzz", *QUANTIZE, "--cases", 200, "--seed", 1, "--out", "other")
    for _ in range(2):
        joined = qverify.report("fuzz", "--absorb", "other")
        assert executions(joined) == executions(first) + executions(other)
    inputs = corpus(qverify.folder)
    qverify.report("fuzz", *QUANTIZE, "--minimize")
    assert set() < corpus(qverify.folder).keys() < inputs.keys()


def test_a_finding_is_marked_once_the_kernel_is_fixed(qverify, proxy):
    options = ["--profile", "tflite", *QUANTIZE, "--cases", 20, "--shrink-calls", 10]
    qverify.report("fuzz", "--impl", proxy("return {'error': 'no'}"), *options, status=1)
    report = qverify.report("fuzz", "--impl", proxy(), *options)
    assert {finding["fixed"] for finding in report["campaign"]["findings"]} == {True}
    assert "no coverage" in report["notes"][0]


def test_a_finding_that_needs_an_earlier_call_stays_open(qverify, proxy):
    keeps_outputs = """
    if "outputs" not in right: return
    kept = globals().setdefault("kept", {})
    return right | {"outputs": kept.setdefault(json.dumps(case["attrs"]), right["outputs"])}
    """
    options = ["--impl", proxy(keeps_outputs), "--profile", "tflite", *QUANTIZE]
    before = qverify.report("fuzz", *options, "--cases", 100, status=1)
    assert any("earlier_calls" in found for found in before["counterexamples"])
    after = qverify.report("fuzz", *options, "--cases", 1, status=1)
    assert not any(finding["fixed"] for finding in after["campaign"]["findings"])


def test_a_folder_of_something_else_is_left_alone(qverify):
    qverify.report("fuzz", *QUANTIZE, "--cases", 20)
    saved = state(qverify.folder)
    result = qverify.run("fuzz", *PLANTED, "--cases", 20)
    assert (result.returncode, state(qverify.folder)) == (2, saved)
    assert "is a campaign of highway:all" in result.stderr
    assert "holds other files" in qverify.run("fuzz", "--out", ".").stderr

    (qverify.folder / "qverify-campaign/campaign.json").write_text(saved[:-20])
    result = qverify.run("fuzz", *QUANTIZE, "--cases", 20)
    assert (result.returncode, state(qverify.folder)) == (2, saved[:-20])


def test_a_stored_campaign_opens(qverify, root):
    stored = root / "testdata/campaign"
    assert qverify.run("fuzz", "--absorb", stored).returncode == 1
    report = qverify.report("fuzz", *PLANTED, "--cases", 20, status=1)
    [case] = (json.loads(path.read_text()) for path in stored.glob("findings/*.json"))
    assert report["counterexamples"][0]["inputs"] == case["inputs"]


@pytest.fixture
def plugin(qverify, compile_c):
    """Builds the C example with coverage, and with `statement` at the start of each call."""
    qverify.run("init", "c")
    source = (qverify.folder / "kernel.c").read_text()

    def build(statement=""):
        start = "const char** why) {"
        edited = "#include <stdlib.h>\n" + source.replace(start, start + statement)
        (qverify.folder / "kernel.c").write_text(edited)
        compile_c("-fsanitize=fuzzer-no-link", "-fPIC", "-c", "kernel.c")
        compile_c("-shared", "kernel.o", "-o", "libkernel.so")

    return build


def test_failing_inputs_count_before_they_are_examined(qverify, plugin):
    plugin("if (c->outputs[0].count > 3) return QV_OK;")
    with start(qverify, "--jobs", "1", start_new_session=True) as process:
        try:
            wait_until(lambda: list(qverify.folder.glob("qverify-campaign/work/*/failed/*[0-9]")))
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    qverify.report("fuzz", "--summary", status=1)
    result = qverify.run("fuzz", "--out", "other", "--absorb", "qverify-campaign")
    assert result.returncode != 0

    plugin()
    findings = qverify.report("fuzz", "--cases", 20)["campaign"]["findings"]
    assert {finding["fixed"] for finding in findings} == {True}


def test_a_kernel_that_ends_its_process_is_no_pass(qverify, plugin):
    plugin("static int calls; if (++calls == 211) _Exit(0);")
    result = qverify.run("fuzz", "--cases", 200)
    assert (result.returncode, "exited with status 0" in result.stderr) == (2, True)


def test_declining_every_case_is_no_pass_no_fix_and_no_loss_of_the_corpus(qverify, plugin):
    plugin()
    qverify.report("fuzz", "--cases", 30)
    inputs = corpus(qverify.folder)
    (qverify.folder / "requantize-a.input").write_bytes(next(iter(inputs.values())))
    plugin("if (c != NULL) return QV_UNSUPPORTED;")
    qverify.report("fuzz", "--cases", 30, status=3)
    assert qverify.report("fuzz", "--rerun", "requantize-a.input", status=3)["cases"]["skipped"]
    assert qverify.run("fuzz", "--minimize").returncode == 2
    assert corpus(qverify.folder) == inputs


def test_a_declared_operator_must_be_checked(qverify, plugin):
    plugin()
    with (qverify.folder / "qverify.toml").open("a") as settings:
        settings.write("[implementation.supports.dequantize]\n")
    assert qverify.report("fuzz", "--cases", 30, status=3)["requirements"][0]["op"] == "dequantize"


def test_a_finding_stays_open_where_its_target_cannot_be_run(qverify):
    settings = (
        'version = 1\nprofiles.default = "tflite"\n[[implementation]]\nname = "k"\nrun = "{}"'
    )
    options = ["--op", "requantize", "--cases", 60]
    (qverify.folder / "qverify.toml").write_text(settings.format("highway:all@xnnpack"))
    qverify.report("fuzz", *options, status=1)
    (qverify.folder / "qverify.toml").write_text(settings.format("highway:sse2"))
    qverify.report("fuzz", *options, status=1)
