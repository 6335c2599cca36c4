"""`qverify campaign`, on clusters that these tests start on loopback."""

import json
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


def campaign(folder, *arguments, status=0):
    command = [*CAMPAIGN, *map(str, arguments), "--json", "-"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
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


def test_a_configuration_and_its_files_travel(qverify, compile_c, scheduler):
    qverify.run("init", "c")
    compile_c("-shared", "-fPIC", "kernel.c", "-o", "libkernel.so")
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
