import pytest
from check_generic import faults, names_in


@pytest.fixture
def names(root):
    return names_in(root / "core/operators")


def test_it_knows_every_operator(qverify, names):
    ops = {op for profile in qverify.report("profiles")["profiles"] for op in profile["ops"]}
    assert {f'"{op}"' for op in ops} <= names


@pytest.mark.parametrize(
    "code",
    [
        'if (op.name == "fake_quant_grad") return;',
        'inputs.at("b_zero_point");',
        'inputs.find("gradients");',
        "std::get_if<TransposedConvOp>(&operation);",
        "if constexpr (requires { op.forward; }) return;",
    ],
)
def test_only_an_operators_own_files_may_know_it(names, code):
    assert len(faults("properties/gate/gate.cc", code, names)) == 1
    assert faults("properties/gate/gate.cc", "// " + code, names) == []
    assert faults("properties/operators/add.cc", code, names) == []
