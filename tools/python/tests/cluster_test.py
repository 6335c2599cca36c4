"""`qverify campaign`, on clusters that these tests start on loopback."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from client import without_timings
from distributed import LocalCluster

CAMPAIGN = [sys.executable, "-m", "qverify", "campaign"]
PLANTED = ["--impl", "highway@xnnpack", "--profile", "tflite", "--op", "requantize"]

# The first shard to get this far names itself, and stays until it is killed.
STALL_ONCE = """
import os, pathlib, time
if os.path.exists("armed") and count == 3:
    try:
        os.rename("armed", "fired")
        pathlib.Path("pid").write_text(f"{os.getpid()}\\n")
        time.sleep(600)
    except FileNotFoundError:
        pass
"""


def campaign(folder, *arguments, status=0, env=None):
    command = [*CAMPAIGN, *map(str, arguments), "--json", "-"]
    result = subprocess.run(
        command, cwd=folder, env=env, capture_output=True, text=True, check=False
    )
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout) if result.stdout else result.stderr


@pytest.fixture(scope="module")
def scheduler():
    """Its workers run in another folder than the command, and so have none of its files."""
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        yield ["--scheduler", cluster.scheduler_address]


def test_a_lost_workers_shard_is_run_again(qverify, proxy):
    check = ["check", "--impl", proxy(STALL_ONCE), "--profile", "tflite", "--op", "quantize"]
    check += ["--cases", "80", "--timeout", "10m"]
    undisturbed = qverify.report(*check)

    (qverify.folder / "armed").touch()
    pid = qverify.folder / "pid"
    command = [*CAMPAIGN, "--workers", "2", "--shards", "4", *check, "--json", "-"]
    with subprocess.Popen(command, cwd=qverify.folder, stdout=subprocess.PIPE) as process:
        while not (pid.exists() and pid.read_text().endswith("\n")):
            assert process.poll() is None
            time.sleep(0.05)
        client = psutil.Process(process.pid)
        addresses = listening_addresses([client, *client.children()])
        stalled = psutil.Process(int(pid.read_text()))
        [worker] = set(stalled.parents()) & set(client.children())
        worker.kill()
        disturbed = json.loads(process.communicate()[0])
    assert process.returncode == 0
    assert without_timings(disturbed) == without_timings(undisturbed)
    assert addresses == {"127.0.0.1"}
    assert not stalled.is_running() or stalled.status() == psutil.STATUS_ZOMBIE


def listening_addresses(processes):
    sockets = [one for process in processes for one in process.net_connections()]
    return {one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN}


TELL_VARIABLES = """
names = ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "MALLOC_TRIM_THRESHOLD_", "PYTHONHASHSEED"]
if case["op"] == "hello":
    return {"version": " ".join(os.environ.get(name, "unset") for name in names)}
"""


@pytest.mark.parametrize("is_local", [True, False])
def test_dask_does_not_change_the_kernels_environment(qverify, proxy, scheduler, is_local):
    cluster = ["--workers", 1] if is_local else [*scheduler, "--send", "mischief.py"]
    check = ["check", "--impl", proxy(TELL_VARIABLES), "--profile", "onnx", "--cases", 2]
    env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH")} | {"MKL_NUM_THREADS": "3"}
    report = campaign(qverify.folder, *cluster, "--shards", 1, *check, env=env)
    assert report["implementations"][0]["version"] == "unset 3 unset unset"


# The first process to start cannot, and the others answer uint8 with an error.
ONE_CANNOT_START = """#!/bin/sh
mkdir started 2> /dev/null && exit 1
exec "$@"
"""


@pytest.mark.parametrize("command", ["check", "fuzz"])
def test_a_shard_that_cannot_start_does_not_cost_the_others(qverify, proxy, command):
    (qverify.folder / "start.sh").write_text(ONE_CANNOT_START)
    impl = proxy('if case["attrs"].get("dtype") == "uint8": return {"error": "no uint8"}')
    options = ["--impl", impl.replace("cmd:", "cmd:sh start.sh "), "--profile", "onnx"]
    options += ["--op", "quantize", "--cases", 60]
    report = campaign(qverify.folder, "--workers", 1, "--shards", 2, command, *options, status=1)
    assert "no uint8" in report["counterexamples"][0]["reason"]


@pytest.mark.long
def test_a_lost_scheduler_is_no_mismatch(qverify, proxy):
    (qverify.folder / "armed").touch()
    check = ["check", "--impl", proxy(STALL_ONCE), "--profile", "tflite", "--timeout", "10m"]
    stall = qverify.folder / "mischief.py"
    stall.write_text(f"os.chdir({str(qverify.folder)!r})\n" + STALL_ONCE.replace("os, ", ""))
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        options = ["--scheduler", cluster.scheduler_address, "--send", "mischief.py"]
        process = subprocess.Popen(
            [*CAMPAIGN, *options, *check],
            cwd=qverify.folder,
            env=os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"},
            stderr=subprocess.PIPE,
            text=True,
        )
        while not (qverify.folder / "pid").exists() and process.poll() is None:
            time.sleep(0.05)
        cluster.sync(cluster.scheduler.close)
        errors = process.communicate()[1]
    assert (process.returncode, "Traceback" in errors) == (2, False), errors
    assert "the scheduler was lost" in errors


def test_the_outputs_of_a_campaign_are_guarded_too(qverify):
    kernel, report = qverify.folder / "kernel.py", qverify.folder / "r.xml"
    kernel.write_text("mine")
    check = ["check", "--impl", "cmd:python kernel.py", "--profile", "onnx"]
    assert "is an input" in campaign(qverify.folder, *check, "--junit", kernel, status=2)
    assert kernel.read_text() == "mine"
    qverify.run("check", "--impl", "reference", "--cases", 1, "--junit", report)
    campaign(qverify.folder, "--workers", "many", "check", "--junit", report, status=2)
    assert not report.exists()


@pytest.mark.parametrize("subfolder", [".", "src"])
def test_a_configuration_and_its_files_travel(qverify, compile_c, scheduler, subfolder):
    qverify.run("init", "c")
    compile_c("-shared", "-fPIC", "kernel.c", "-o", "libkernel.so")
    qverify.folder /= subfolder
    qverify.folder.mkdir(exist_ok=True)
    merged = campaign(qverify.folder, *scheduler, "check", "--cases", 100)
    assert without_timings(merged) == without_timings(qverify.report("check", "--cases", 100))


def test_a_proof_fails_as_it_would_on_one_machine(qverify, scheduler):
    values = ["x=int16", "dtype=int8", "input_scale=0.003", "output_scale=1"]
    prove = ["prove", *PLANTED, *(f"--set={value}" for value in values)]
    merged = campaign(qverify.folder, *scheduler, *prove, status=1)
    assert Path(qverify.folder, merged["counterexamples"][0]["file"]).exists()
    assert without_timings(merged) == without_timings(qverify.report(*prove, status=1))


def test_fuzzing_goes_in_rounds_into_one_campaign(qverify, scheduler):
    report = campaign(qverify.folder, *scheduler, "fuzz", *PLANTED, "--cases", 400, status=1)
    [target] = report["campaign"]["targets"]
    assert target["executions"] == 2 * 400
    assert target["corpus"] == len(list(qverify.folder.glob("qverify-campaign/corpus/*/*"))) > 0
    causes = [finding["cause"] for finding in report["campaign"]["findings"]]
    assert len(set(causes)) == len(causes)
    assert all(Path(qverify.folder, found["file"]).exists() for found in report["counterexamples"])


def test_fuzzing_that_checks_nothing_is_no_pass(qverify, proxy):
    impl = proxy("return {'unsupported': 'no'}")
    fuzz = ["fuzz", "--impl", impl, "--profile", "tflite", "--op", "quantize", "--cases", 10]
    report = campaign(qverify.folder, "--workers", 1, "--rounds", 1, *fuzz, status=3)
    assert report["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "--profile", "tfilte"], "tfilte"),
        (["check", "--shard", "1/2"], "--shard has no place here"),
        (["--send", "absent", "check"], "there is no absent"),
        (["fuzz", "--time", "soon"], "is not a time"),
    ],
)
def test_bad_usage_names_its_cause(tmp_path, scheduler, arguments, message):
    assert message in campaign(tmp_path, *scheduler, *arguments, status=2)
