"""What a change of profile costs a model, as `model --run` says and as separate runs show."""

import numpy as np
import pytest
from small_networks import IMAGE, TELLING, classifier
from whole_runs import answer_of, codes, dump_of

IMAGES = codes(np.int8, 8, *IMAGE, seed=3)
OPS = {"node1": "depthwise_conv2d", "node5": "fully_connected"}


@pytest.fixture
def network(qverify):
    """With a profile for each node of OPS, in which that truncates, and one in which both do."""
    rules = {node: f'[[{op}]]\nrounding = "truncate"\n' for node, op in OPS.items()}
    for name, own in (rules | {"both": "".join(rules.values())}).items():
        (qverify.folder / f"{name}.toml").write_text('extends = "litert"\n' + own)
    np.save(qverify.folder / "images.npy", IMAGES)
    return classifier(qverify.folder / "net.tflite")


def scores_under(qverify, network, profile):
    dumps = [dump_of(qverify, network, "--profile", profile, inputs={"image": x}) for x in IMAGES]
    return np.concatenate([dump["scores"] for dump in dumps]).astype(int)


def counted(one, other):
    return {
        "inputs": len(one),
        "outputs": (one != other).any(1).sum(),
        "labels": (one.argmax(1) != other.argmax(1)).sum(),
        "elements": (one != other).sum(),
        "steps": np.abs(one - other).max(),
    }


def stated(changes):
    return {
        "inputs": changes["inputs"],
        "outputs": changes["outputs_differ"],
        "labels": changes["labels_differ"],
        "elements": changes["difference"]["differing"],
        "steps": changes["difference"]["steps"],
    }


def cost(qverify, network, *options, second="both.toml", status=1):
    arguments = ["model", network, "--run", "litert", "--run", second, *options]
    return qverify.report(*arguments, status=status)


def test_the_counts_and_the_switches_are_those_of_separate_runs(qverify, network):
    before, after = (scores_under(qverify, network, name) for name in ("litert", "both.toml"))
    report = cost(qverify, network, "--input", "images.npy", "--switches", len(IMAGES))
    want = counted(before, after)
    assert want["labels"] > 0
    assert stated(report["output_changes"]) == want
    assert report["conclusion"][0].startswith(f"The outputs differ on {want['outputs']} of 8 ")
    assert f"The top label changes on {want['labels']}" in report["conclusion"][0]

    differ = (before != after).any(1)
    assert {one["layer"]: stated(one) for one in report["switches"]} == {
        node: counted(before[differ], scores_under(qverify, network, f"{node}.toml")[differ])
        for node in OPS
    }


def test_the_counts_do_not_depend_on_threads_or_on_how_inputs_are_given(qverify, network):
    for place, image in enumerate(IMAGES):
        np.save(qverify.folder / f"{place}.npy", image)
    np.save(qverify.folder / "batch.npy", IMAGES[:, 0])
    files = [f"--input={place}.npy" for place in range(len(IMAGES))]
    one = cost(qverify, network, "--input", "images.npy", "--jobs", 1)
    for options in [*files, "--jobs", 3], ["--input", "batch.npy"]:
        other = cost(qverify, network, *options)
        for key in "output_changes", "switches", "conclusion":
            assert other[key] == one[key]


def test_a_program_costs_what_its_profile_does(qverify, network):
    program = f"cmd:{qverify.program} serve --profile xnnpack"
    by_name, by_program = (
        cost(qverify, network, "--cases", 4, second=second) for second in ("xnnpack", program)
    )
    assert by_program["output_changes"] == by_name["output_changes"]


def test_noise_is_seeded_and_begins_with_that_of_run(qverify, network):
    first, again, other = (cost(qverify, network, "--cases", 5, "--seed", s) for s in (3, 3, 4))
    assert first["output_changes"]["inputs"] == 5
    assert first["output_changes"] == again["output_changes"] != other["output_changes"]
    before, after = (
        dump_of(qverify, network, "--profile", name, "--seed", 3)["scores"].astype(int)
        for name in ("litert", "both.toml")
    )
    assert stated(cost(qverify, network, "--seed", 3)["output_changes"]) == counted(before, after)


def test_switches_limits_the_inputs_on_which_layers_are_switched(qverify, network):
    report = cost(qverify, network, "--cases", 5, "--switches", 2)
    assert [one["inputs"] for one in report["switches"]] == [2, 2]
    assert "switches" not in cost(qverify, network, "--cases", 5, "--switches", 0)


def test_the_same_arithmetic_costs_nothing(qverify, network):
    report = cost(qverify, network, "--cases", 5, second="litert", status=0)
    assert answer_of(report).startswith("The outputs agree on all 5 inputs.")
    assert "switches" not in report


def test_one_input_that_differs_among_many_that_agree_fails(qverify, network):
    images = np.full((6, *IMAGE), -1, np.int8)
    images[4] = TELLING["image"]
    np.save(qverify.folder / "few.npy", images)
    report = cost(qverify, network, "--input", "few.npy", second="xnnpack")
    assert report["output_changes"]["outputs_differ"] == 1
    assert "input 5" in answer_of(report)
