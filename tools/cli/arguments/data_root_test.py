"""A case reads only the files of its own folder."""

import json

import pytest
from client import dequantize

SECRET = bytes([71, 72, 73, 74])


def case_of(path):
    x = {"dtype": "uint8", "shape": [4], "raw": str(path)}
    return {**dequantize(x), "profile": "onnx", "outputs": {"y": list(SECRET)}}


@pytest.fixture
def secret(qverify):
    (qverify.folder / "cases/data").mkdir(parents=True)
    (qverify.folder / "cases/data/own").write_bytes(SECRET)
    (qverify.folder / "cases/link").symlink_to("../secret")
    (qverify.folder / "cases/door").symlink_to("..")
    (qverify.folder / "secret").write_bytes(SECRET)
    return qverify.folder / "secret"


def assert_refused(result):
    assert (result.returncode, result.stdout) == (2, "")
    assert "--data-root" in result.stderr


@pytest.mark.parametrize("path", ["../secret", "{}", "link", "door/secret", "data/../../secret"])
def test_a_path_may_not_leave_the_folder(qverify, secret, path):
    name = qverify.write_cases("cases/c.json", case_of(path.format(secret)))
    assert_refused(qverify.run("replay", name))
    assert_refused(qverify.run("replay", name, "--data-root", "cases/data"))
    assert qverify.run("replay", name, "--data-root", ".").returncode == 0


@pytest.mark.parametrize("path", ["data/own", "data/../data/own", "{}/cases/data/own"])
def test_any_path_within_it_is_read(qverify, secret, path):
    name = qverify.write_cases("cases/c.json", case_of(path.format(secret.parent)))
    assert qverify.run("replay", name).returncode == 0


@pytest.mark.parametrize(
    "command", ["explain", "bounds", "prove", "identify", "compare onnx exact"]
)
@pytest.mark.usefixtures("secret")
def test_every_command_that_reads_cases_is_confined(qverify, command):
    arguments = [*command.split(), qverify.write_cases("cases/c.json", case_of("../secret"))]
    assert_refused(qverify.run(*arguments))
    assert qverify.run(*arguments, "--data-root", ".").returncode == 0


@pytest.mark.usefixtures("secret")
def test_so_are_outputs_and_invalid_cases(qverify):
    inside = case_of("data/own")
    for case in [
        inside | {"outputs": {"y": {"npy": "../secret"}}},
        {**dequantize(case_of("../secret")["inputs"]["x"], axis=9), "invalid": True},
    ]:
        assert_refused(qverify.run("replay", qverify.write_cases("cases/c.json", case)))


def test_so_are_a_boards_log_and_standard_input(qverify, secret):
    qverify.folder /= "cases"
    reply = {"outputs": {"y": case_of(secret)["inputs"]["x"]}}
    files = [qverify.write_cases("c.json", case_of("data/own")), qverify.write_cases("log", reply)]
    [found] = qverify.report("replay", files[0], "--log", files[1], status=1)["counterexamples"]
    assert (found["kind"], found["actual"]) == ("malformed", {})
    assert_refused(qverify.run("replay", "-", stdin=json.dumps(case_of(secret))))
    assert "--data-root" in qverify.serve([case_of(secret)])[0]["error"]
    assert "outputs" in qverify.serve([case_of(secret)], "--data-root", "..")[0]
