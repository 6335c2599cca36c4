import subprocess

import pytest

# For each example, a change that breaks it, and what the diagnosis should then say.
BREAKS = {
    "c": ("kernel.c", "-((half - high) >> -shift)", "(high + half) >> -shift", "rounding = up"),
    "python": ("kernel.py", ")) + zero_point", "))", "zero point ignored"),
    "rust": ("kernel.rs", "code) - zero_point", "code) + zero_point", "sign of the zero point"),
}


@pytest.mark.parametrize("language", BREAKS)
def test_the_example_passes_by_the_printed_steps_and_fails_once_broken(qverify, language):
    said = qverify.run("init", language, "my kernel").stdout
    change_folder, *builds, check = [line.strip() for line in said.splitlines() if line[0] == " "]
    assert (change_folder, check) == ("cd 'my kernel'", "qverify check")
    qverify.folder /= "my kernel"

    def build_and_check(status):
        for command in builds:
            subprocess.run(
                command.replace("cc ", "clang "), shell=True, cwd=qverify.folder, check=True
            )
        return qverify.report("check", "--cases", 300, status=status)

    name, right, wrong, diagnosis = BREAKS[language]
    source = qverify.folder / name
    assert len(source.read_text().splitlines()) < 60
    assert build_and_check(0)["cases"]["passed"] > 270
    source.write_text(source.read_text().replace(right, wrong))
    [found] = build_and_check(1)["counterexamples"]
    assert diagnosis in found["diagnosis"]
    assert found["replay"].endswith("--impl kernel --config qverify.toml")


def test_nothing_is_overwritten_without_force(qverify):
    (qverify.folder / "qverify.toml").write_text("mine")
    result = qverify.run("init", "c")
    assert (result.returncode, "exists already" in result.stderr) == (2, True)
    assert [path.name for path in qverify.folder.iterdir()] == ["qverify.toml"]
    assert qverify.run("init", "c", "--force").returncode == 0


@pytest.mark.parametrize(
    ("language", "op"), [("c", "requantize"), ("python", "quantize"), ("rust", "dequantize")]
)
def test_an_example_may_be_asked_for_by_its_operator(qverify, language, op):
    assert qverify.run("init", language, "--op", op).returncode == 0
    assert op in (qverify.folder / "qverify.toml").read_text()
    assert "the examples are" in qverify.run("init", language, "--op", "tanh").stderr
