// The compiled part of the Python package, qverify._native.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "core/input_error.h"
#include "core/operator.h"
#include "core/support/text.h"
#include "optimized/implementation.h"
#include "reference/reference.h"

namespace qverify::python {
namespace {

namespace nb = nanobind;

using GivenBytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using GivenTensors = std::map<std::string, std::tuple<std::string, Shape, GivenBytes>>;
using GivenAttr = std::variant<bool, int64_t, double, std::string, std::vector<int64_t>>;
using GivenAttrs = std::map<std::string, GivenAttr>;
using ReturnedTensor = std::tuple<std::string, Shape, nb::ndarray<nb::numpy, uint8_t>>;

struct Answer {
  std::vector<Tensor> outputs;
  std::string undefined_because;
  std::string refusal;
};

Attr AttrOf(const AttrSpec& spec, const GivenAttr& given) {
  const auto* integer = std::get_if<int64_t>(&given);
  if (spec.kind == AttrKind::kFloat && integer != nullptr) return static_cast<float>(*integer);
  if (given.index() != static_cast<size_t>(spec.kind))
    throw InputError(spec.name, "has a value of the wrong type");
  return std::visit(
      []<class Value>(const Value& value) -> Attr {
        return static_cast<std::conditional_t<std::is_same_v<Value, double>, float, Value>>(value);
      },
      given);
}

Case CaseOf(const std::string& name, const GivenAttrs& attrs, const GivenTensors& inputs) {
  const Operator& op = OperatorNamed(name);
  CaseData data = {name};
  for (const auto& [key, value] : attrs) data.attrs[key] = AttrOf(op.AttrNamed(key), value);
  for (const auto& [key, tensor] : inputs) {
    op.InputNamed(key);
    const auto& [dtype, shape, bytes] = tensor;
    const auto* first = reinterpret_cast<const std::byte*>(bytes.data());
    data.inputs[key] = Within(
        key, [&] { return Tensor(ParseDType(dtype), shape, {first, first + bytes.size()}); });
  }
  return Case(std::move(data));
}

std::vector<Tensor> InOrder(const Tensors& outputs, const Case& input) {
  std::vector<Tensor> ordered(input.outputs().size());
  std::ranges::transform(input.outputs(), ordered.begin(),
                         [&](const OutputSpec& spec) { return outputs.find(spec.name)->second; });
  return ordered;
}

Answer ByReference(const Case& input, const Profile& profile) {
  const auto result = reference::Expect(input, profile);
  const auto* expectation = std::get_if<Expectation>(&result);
  if (expectation == nullptr) return {.refusal = std::get<reference::Unsupported>(result).why};
  return {InOrder(expectation->Values(), input), expectation->undefined_because};
}

kernels::Target TargetOf(const std::string& implementation) {
  std::vector<std::string> names = {"reference", "highway"};
  for (const kernels::Target target : kernels::Target::Supported()) {
    names.push_back(std::string("highway:") + target.name());
    if (implementation == "highway" || implementation == names.back()) return target;
  }
  throw InputError(UnknownChoice("implementation", implementation, {names.begin(), names.end()}));
}

Answer ByKernels(const Case& input, const Profile& profile, kernels::Target target) {
  auto prepared = optimized::Prepare(input, profile, target);
  if (const auto* declined = std::get_if<Reply>(&prepared)) return {.refusal = declined->message};
  auto& call = std::get<optimized::PreparedCall>(prepared);
  if (const kernels::Status status = call.Run(); !status.ok())
    throw InputError(std::string(status.message()));
  return {InOrder(call.Outputs(), input)};
}

// The array owns the tensor, which nothing else shares by now, so it may be written.
ReturnedTensor Returned(const Tensor& tensor) {
  auto* owned = new Tensor(tensor);
  const nb::capsule owner(owned, [](void* kept) noexcept { delete static_cast<Tensor*>(kept); });
  auto* bytes = const_cast<std::byte*>(owned->bytes().data());
  return {
      std::string(Name(tensor.dtype())), tensor.shape(), {bytes, {owned->bytes().size()}, owner}};
}

std::pair<std::vector<ReturnedTensor>, std::string> Run(const std::string& implementation,
                                                        const std::string& op,
                                                        const GivenAttrs& attrs,
                                                        const GivenTensors& inputs,
                                                        const std::string& profile_name) {
  Answer answer;
  try {
    const nb::gil_scoped_release without_gil;
    const Case input = CaseOf(op, attrs, inputs);
    const ProfilePtr profile = LoadProfile(profile_name);
    answer = implementation == "reference" ? ByReference(input, *profile)
                                           : ByKernels(input, *profile, TargetOf(implementation));
  } catch (const InputError& error) {
    throw nb::value_error(error.what());
  }
  if (answer.outputs.empty()) {
    const nb::object unsupported = nb::module_::import_("qverify._wire").attr("Unsupported");
    PyErr_SetString(unsupported.ptr(), answer.refusal.c_str());
    throw nb::python_error();
  }
  std::vector<ReturnedTensor> outputs(answer.outputs.size());
  std::ranges::transform(answer.outputs, outputs.begin(), Returned);
  return {outputs, answer.undefined_because};
}

}  // namespace
}  // namespace qverify::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it so.
NB_MODULE(_native, module) { module.def("run", qverify::python::Run); }
