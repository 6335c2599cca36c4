"""From a model's dump, `identify` writes a profile that reproduces it, or names what fits none."""

import random

import pytest
from small_networks import CLASSIFIER, classifier
from whole_runs import assert_same, dump_of, save

ROUNDINGS = ["even", "away", "up", "truncate"]
RESCALINGS = [
    {"multiplier": "q31", "steps": "single"},
    {"multiplier": "q31", "steps": "double"},
    {"multiplier": "q15", "steps": "single"},
    {"multiplier": "ratio", "steps": "float32", "ratio": "float32", "product": "float32"},
]


@pytest.fixture
def network(tmp_path):
    return classifier(tmp_path / "net.tflite")


def random_profile(seed):
    rng = random.Random(seed)
    rules = {op: rng.choice(RESCALINGS) for op in ("conv2d", "depthwise_conv2d", "fully_connected")}
    rules["add"] = {"form": rng.choice(["common-scale", "common-shift", "exact"])}
    lines = []
    for op, knobs in rules.items():
        settings = knobs | {"rounding": rng.choice(ROUNDINGS)}
        lines += [f"[[{op}]]", *(f'{knob} = "{setting}"' for knob, setting in settings.items())]
    return "\n".join(lines)


def assert_reproduced(qverify, model, dump, report):
    profile = ["--profile", report["profile_file"]]
    assert_same(dump_of(qverify, model, "--input", "chip.npz", *profile), dump)
    assert "misfits" not in report


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_the_profile_reproduces_the_dump_of_a_random_arithmetic(qverify, network, seed):
    (qverify.folder / "secret.toml").write_text(random_profile(seed))
    dump = dump_of(qverify, network, "--profile", "secret.toml", "--seed", seed, out="chip.npz")
    (qverify.folder / "secret.toml").unlink()
    report = qverify.report("identify", network, "--dump", "chip.npz")
    assert_reproduced(qverify, network, dump, report)


def test_a_known_runtime_gets_a_profile_too(qverify):
    network = classifier(qverify.folder / "tail.tflite", first_node=3)
    dump = dump_of(qverify, network, "--profile", "xnnpack", out="chip.npz")
    report = qverify.report("identify", network, "--dump", "chip.npz")
    assert "xnnpack" in report["matches"]
    assert_reproduced(qverify, network, dump, report)


# One of two convolutions, the only addition, and the reshape.
@pytest.mark.parametrize("node", [pytest.param(2, marks=pytest.mark.long), 3, 4])
def test_a_fault_in_one_layer_is_named_and_gets_no_profile(qverify, network, node):
    (qverify.folder / "secret.toml").write_text(random_profile(0))
    dump = dump_of(qverify, network, "--profile", "secret.toml")
    dump[CLASSIFIER[node]].flat[5] ^= 16
    # The layers after it compute rightly, from the wrong code.
    rest = classifier(qverify.folder / "rest.tflite", first_node=node + 1)
    known = {name: dump[name] for name in ["image", *CLASSIFIER[: node + 1]]}
    dump = dump_of(qverify, rest, "--profile", "secret.toml", inputs=known)
    report = qverify.report(
        "identify", network, "--dump", save(qverify, "chip.npz", dump), status=1
    )
    assert [name.split()[0] for name in report["misfits"]] == [f"node{node}"]
    assert "profile_file" not in report


def test_a_narrow_multiplier_is_not_taken_for_a_float_sum(qverify, network):
    (qverify.folder / "secret.toml").write_text(
        'extends = "litert"\n[[conv2d]]\nmultiplier = "q15"\nrounding = "even"'
    )
    dump_of(qverify, network, "--profile", "secret.toml", out="chip.npz")
    report = qverify.report("model", network, "--dump", "chip.npz", status=1)
    assert "onnxruntime-float" not in " ".join(report["conclusion"][:3])
