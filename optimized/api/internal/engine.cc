#include "optimized/api/internal/engine.h"

#include <utility>

#include "core/input_error.h"
#include "core/profile.h"
#include "optimized/operators/bind.h"

namespace qverify::api::internal {
namespace {

std::string_view StandardProfile(const Operation& operation) {
  if (std::holds_alternative<TransposedConvOp>(operation)) return "tflite";
  const bool has_min_max = std::holds_alternative<MinMaxOp>(operation) ||
                           std::holds_alternative<MinMaxGradOp>(operation);
  return has_min_max ? "tensorflow" : "pytorch";
}

Result<Arithmetic> Corrected(const Choice& choice) {
  if (choice.Corrected().body) {
    return Status::Unsupported("the profile's arithmetic depends on an element's position");
  }
  return choice.Corrected().arithmetic;
}

}  // namespace

Result<Case> MakeCase(CaseData data, std::initializer_list<FieldRule> rules) {
  try {
    return Case(std::move(data));
  } catch (const InputError& error) {
    const std::string_view problem = error.what();
    for (const FieldRule& rule : rules) {
      if (problem.starts_with(rule.field)) return Status::Invalid(rule.message);
    }
    return Status::Invalid("the arguments do not suit the operator");
  }
}

Result<Arithmetic> ArithmeticFor(const Case& input, const Profile& profile) {
  const Choice* choice = profile.Choose(input);
  return choice != nullptr ? Corrected(*choice) : StandardArithmetic(input);
}

Result<Arithmetic> StandardArithmetic(const Case& input) {
  const Choice* choice = BuiltinProfile(StandardProfile(input.operation()))->Choose(input);
  if (choice == nullptr) return Status::Unsupported("the profile has no rule for these arguments");
  return Corrected(*choice);
}

Result<Tensors> Run(const Case& input, const Arithmetic& arithmetic, Target target) {
  const optimized::internal::Binding kernel =
      optimized::internal::BindAny(input, arithmetic, target);
  if (!kernel.ok()) return kernel.status();

  // The kernel reads the caller's tensors and writes the results' own storage, so nothing is
  // copied.
  const std::vector<OutputSpec>& specs = input.outputs();
  std::vector<std::vector<std::byte>> storage(specs.size());
  std::vector<std::byte> scratch(kernel->scratch_bytes);
  optimized::Buffers buffers = {.scratch = scratch};
  for (const Tensor& data : kernel->inputs) buffers.inputs.push_back({data.dtype(), data.bytes()});
  for (size_t i = 0; i < specs.size(); ++i) {
    storage[i].resize(ElementCount(specs[i].shape) * Bytes(specs[i].dtype));
    buffers.outputs.push_back({specs[i].dtype, storage[i]});
  }
  if (const Status status = kernel->run(buffers); !status.ok()) return status;

  Tensors outputs;
  for (size_t i = 0; i < specs.size(); ++i) {
    outputs.emplace(specs[i].name, Tensor(specs[i].dtype, specs[i].shape, std::move(storage[i])));
  }
  return outputs;
}

Result<Tensor> Compute(CaseData data, std::initializer_list<FieldRule> rules,
                       const Device& device) {
  const Result<Case> input = MakeCase(std::move(data), rules);
  if (!input.ok()) return input.status();
  const Result<Arithmetic> arithmetic = ArithmeticFor(*input, device.profile());
  if (!arithmetic.ok()) return arithmetic.status();
  const Result<Tensors> outputs = Run(*input, *arithmetic, device.target());
  if (!outputs.ok()) return outputs.status();
  return outputs->begin()->second;
}

}  // namespace qverify::api::internal
