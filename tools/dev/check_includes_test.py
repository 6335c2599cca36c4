import pytest
from check_includes import faults


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("reference/real.cc", "optimized/kernels/quantize.h"),
        ("reference/real.cc", "hwy/highway.h"),
        ("optimized/operators/quantize.cc", "reference/real.h"),
        ("optimized/operators/quantize.cc", "boost/multiprecision/cpp_int.hpp"),
        ("optimized/kernels/quantize.cc", "core/tensor.h"),
        ("optimized/kernels/quantize.cc", "optimized/implementation.h"),
        ("optimized/kernels/quantize.cc", "fmt/format.h"),
        ("properties/gate/gate.cc", "optimized/implementation.h"),
        ("properties/diagnosis/causes.cc", "properties/faults/bug.h"),
        ("reports/json.cc", "properties/judge/judge.h"),
        ("unlisted/new.cc", "core/case.h"),
    ],
)
def test_forbidden(source, header):
    assert faults(source, f'#include "{header}"\n') == [f"{source} may not include {header}"]


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("optimized/kernels/quantize.cc", "core/arithmetic.h"),
        ("optimized/kernels/quantize.cc", "vector"),
        ("optimized/memory_test.cc", "reference/reference.h"),
        ("tools/cli/commands/check.cc", "bench/bench.h"),
    ],
)
def test_allowed(source, header):
    assert faults(source, f"#include <{header}>\n") == []
