"""The terminal's text, as a maintainer who has never seen qverify reads it."""

import re

from client import quantize, tensor


def test_the_verdict_and_the_failure_come_first_and_need_no_glossary(qverify):
    text = qverify.run("check", "--impl", "fault:output-padding-left-blank", "--cases", 300).stdout
    lines = text.splitlines()
    assert lines[0] == lines[-1]
    assert lines[0].startswith("FAIL: ")
    assert lines[2].startswith("FAIL conv2d_transpose under tflite")
    assert "(top, left, bottom, right)" in text
    assert "The errors are no tolerance" in text
    for word in ["clamped", "one of two", "enclosed", " tap ", "phase", "Nothing fits"]:
        assert word not in text


def test_a_large_error_bound_has_its_reason(qverify):
    text = qverify.run(
        "check", "--impl", "reference", "--profile", "tflite-single", "--op", "requantize"
    ).stdout
    assert "above one step where the profile itself is that rough" in text
    assert re.search("requantize under tflite-single, most of all where .*left_shift is", text)


def test_a_long_row_is_shown_where_it_differs(qverify):
    right = list(range(100))
    wrong = [*right[:70], 0, *right[71:]]
    recorded = quantize(right) | {"profile": "onnx", "outputs": {"y": tensor("int8", wrong)}}
    text = qverify.run("replay", qverify.write_cases("long.json", recorded)).stdout
    assert "from element 66: 66 67 68 69 70 71" in text
    assert "from element 66: 66 67 68 69 0 71" in text
