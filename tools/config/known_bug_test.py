"""Waivers for known bugs, and their drafts."""

import pytest

CHECK = ["check", "--op", "conv2d_transpose", "--cases", 300]


def configure(qverify, waiver, fault="scratch-by-height-stride"):
    (qverify.folder / "qverify.toml").write_text(
        f'[[implementation]]\nname = "kernel"\nrun = "fault:{fault}"\n'
        f'[[waiver]]\nop = "conv2d_transpose"\nreason = "Upstream bug."\n{waiver}\n'
    )


@pytest.mark.parametrize(
    "fault", ["scratch-by-height-stride", "top-padding-off-stride", "dilation-ignored"]
)
def test_a_draft_waives_the_bug_and_goes_stale_when_it_is_fixed(qverify, fault):
    result = qverify.run(*CHECK, "--impl", f"fault:{fault}", "--draft", "qverify.toml")
    assert result.returncode == 1
    draft = (qverify.folder / "qverify.toml").read_text()
    assert "known_bug = [" in draft
    [waiver] = qverify.report(*CHECK, "--seed", 1)["waivers"]
    assert len(waiver["excused"]) == min(waiver["waived"], 100) > 5

    (qverify.folder / "qverify.toml").write_text(draft.replace(f"fault:{fault}", "fault:none"))
    result = qverify.run(*CHECK)
    assert result.returncode == 1
    assert "no longer fires): 300 passed" in result.stdout.splitlines()[0]


@pytest.mark.parametrize(
    ("waiver", "status"),
    [
        ('when = { gap_w = { min = 1 } }\nknown_bug = ["memory"]', 0),
        ('when = [{ stride_w = 2 }, { stride_w = { min = 3 } }]\nknown_bug = "Memory"', 0),
        ('when = { gap_w = { min = 1 } }\nknown_bug = ["wrong", "crash"]', 1),
        ('when = { gap_w = { min = 2 } }\nknown_bug = ["memory"]', 1),
    ],
)
def test_it_excuses_only_its_kinds_under_its_condition(qverify, waiver, status):
    configure(qverify, waiver)
    assert qverify.run(*CHECK, "--shrink-calls", 0).returncode == status


@pytest.mark.parametrize(
    ("waiver", "said"),
    [
        ('known_bug = ["memory"]', "needs a `when`"),
        ('when = [{ batch = 2 }, {}]\nknown_bug = ["memory"]', "needs a `when`"),
        ("when = { batch = 2 }\nknown_bug = []", "known_bug: is an empty list"),
        ('when = []\nknown_bug = ["memory"]', "when: is an empty list"),
        ('when = { batch = 2 }\nknown_bug = ["anything"]', "the choices are wrong, error"),
    ],
)
def test_one_that_is_too_wide_or_unclear_is_refused(qverify, waiver, said):
    configure(qverify, waiver)
    result = qverify.run(*CHECK)
    assert result.returncode == 2
    assert said in result.stderr


def test_excused_crashes_do_not_cut_the_check_short(qverify, proxy):
    impl = proxy('import os\nif len(case["inputs"]["x"]["shape"]) == 2: os._exit(9)')
    (qverify.folder / "waiver.toml").write_text(
        '[[waiver]]\nop = "quantize"\nreason = "Upstream bug."\n'
        'when = { rank = 2 }\nknown_bug = ["crash"]\n'
    )
    options = ["--impl", impl, "--config", "waiver.toml", "--profile", "onnx", "--op", "quantize"]
    report = qverify.report("check", *options, "--cases", 230)
    assert report["cases"]["passed"] == 230
    assert report["waivers"][0]["waived"] > 50
    assert {failure["kind"] for failure in report["waivers"][0]["excused"]} == {"crash"}


def test_a_draft_without_a_waiver_does_not_announce_one(qverify):
    result = qverify.run(*CHECK, "--impl", "fault:keeps-weights", "--draft", "qverify.toml")
    assert "with no waiver" in result.stdout
    assert "[[waiver]]" not in (qverify.folder / "qverify.toml").read_text()
