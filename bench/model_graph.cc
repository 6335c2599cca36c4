#include "bench/model_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "bench/operators/channels_last.h"
#include "core/formats/model/moves.h"
#include "optimized/implementation.h"
#include "optimized/moves.h"
#include "properties/model/execute.h"
#include "properties/model/forms.h"
#include "properties/model/reinterpretation.h"

namespace qverify::bench {
namespace {

using optimized::PreparedCall;

// How a tensor is kept, where that suits its readers better than the file's way.
struct Keeping {
  auto operator<=>(const Keeping&) const = default;

  bool is_channels_last = false;
  bool has_other_sign = false;
};

Tensor WithOtherSign(const Tensor& codes) {
  return model::Reinterpretation{.codes = model::Reinterpretation::Codes::kOtherType}.Apply(codes);
}

// Copies of a tensor share its bytes, even in another shape.
bool IsCopyOf(const Tensor& a, const Tensor& b) { return a.bytes().data() == b.bytes().data(); }

class GraphBuilder {
 public:
  GraphBuilder(const Model& model, const model::ModelPlan& plan, const Tensors& trace,
               kernels::Target target)
      : plan_(plan), trace_(trace), target_(target) {
    for (const ModelTensor& input : model.inputs) Define(input.name, {});
    for (const Layer& layer : model.layers) {
      if (model::IsRun(layer)) Add(layer);
    }
    for (const ModelTensor& output : model.outputs)
      built_.graph.outputs.push_back(ValueOf(output.name));
  }

  ModelGraph Finish() && { return std::move(built_); }

 private:
  struct Home {
    Keeping keeping;
    std::map<Keeping, size_t> values;
  };

  Tensor Kept(const std::string& name, Keeping keeping) const {
    const Tensor tensor = keeping.has_other_sign ? WithOtherSign(trace_.at(name)) : trace_.at(name);
    return keeping.is_channels_last ? Permuted(tensor, {0, 2, 3, 1}) : tensor;
  }

  size_t NewValue(Tensor tensor) {
    built_.graph.values.push_back(std::move(tensor));
    return built_.graph.values.size() - 1;
  }

  size_t Define(const std::string& name, Keeping keeping) {
    return homes_.try_emplace(name, keeping).first->second.values[keeping] =
               NewValue(Kept(name, keeping));
  }

  // Converts the tensor, if nobody has yet needed it kept that way.
  size_t ValueOf(const std::string& name, Keeping keeping = {}) {
    Home& home = homes_.at(name);
    if (home.values.contains(keeping)) return home.values.at(keeping);
    if (keeping.has_other_sign != home.keeping.has_other_sign) {
      const size_t from = ValueOf(name, {keeping.is_channels_last, !keeping.has_other_sign});
      const Tensor codes = built_.graph.values[from];
      AddStep("the change of sign of " + name,
              optimized::LookupCall(codes, WithOtherSign(EveryByte(codes.dtype())), target_),
              {from}, {Define(name, keeping)});
      return home.values.at(keeping);
    }
    const size_t from = home.values.at(home.keeping);
    const Shape order = keeping.is_channels_last ? Shape{0, 2, 3, 1} : Shape{0, 3, 1, 2};
    auto call = optimized::CopyingCall(
        [&](const TensorList& in) { return TensorList{Permuted(in[0], order)}; },
        {Kept(name, home.keeping)});
    if (!call) return home.values[keeping] = from;
    AddStep("the transposition of " + name, *std::move(call), {from}, {Define(name, keeping)});
    return home.values.at(keeping);
  }

  void AddStep(std::string name, PreparedCall call, std::vector<size_t> inputs,
               std::vector<size_t> outputs) {
    built_.graph.steps.push_back(
        {std::move(name), std::move(call), std::move(inputs), std::move(outputs)});
  }

  void AddStep(const Layer& layer, PreparedCall call, std::vector<size_t> inputs,
               Keeping keeping = {}) {
    std::vector<size_t> outputs;
    outputs.reserve(layer.outputs.size());
    for (const ModelTensor& output : layer.outputs) outputs.push_back(Define(output.name, keeping));
    AddStep(fmt::format("{} ({})", layer.name, layer.kind), std::move(call), std::move(inputs),
            std::move(outputs));
  }

  TensorList Traced(const std::vector<ModelTensor>& tensors) const {
    TensorList all;
    for (const ModelTensor& tensor : tensors) all.push_back(trace_.at(tensor.name));
    return all;
  }

  void Add(const Layer& layer) {
    const auto is_constant = [&](const ModelTensor& input) {
      return constants_.contains(input.name);
    };
    if (layer.motion.kind == Motion::Kind::kReadsShape ||
        std::ranges::all_of(layer.inputs, is_constant)) {
      for (const ModelTensor& output : layer.outputs)
        Define(*constants_.insert(output.name).first, {});
      return;
    }
    if (layer.move ? AddMove(layer) : AddCase(layer)) return;
    ++built_.unplanned;
    std::vector<size_t> inputs;
    inputs.reserve(layer.inputs.size());
    for (const ModelTensor& input : layer.inputs) inputs.push_back(ValueOf(input.name));
    AddStep(layer,
            optimized::UnplannedCall(layer.move ? layer.move : PreparingEachTime(layer),
                                     Traced(layer.inputs), Traced(layer.outputs)),
            inputs);
  }

  // These two say false for a layer that cannot be planned.

  bool AddMove(const Layer& layer) {
    if (layer.motion.kind == Motion::Kind::kCopies) return AddCopy(layer);
    if (layer.motion.kind != Motion::Kind::kFindsExtreme) return false;
    auto call = optimized::ExtremeCall(layer.motion, Traced(layer.inputs).at(0),
                                       Traced(layer.outputs).at(0), target_);
    if (!call) return false;
    AddStep(layer, *std::move(call), {ValueOf(layer.inputs[0].name)});
    return true;
  }

  bool AddCase(const Layer& layer) {
    const CaseData stored = layer.bind(Traced(layer.inputs));
    const model::Form form = model::FormsUnder(layer, stored, plan_.ProfileOf(layer)).front();
    // The tensor of the model that each input of the case is, unless that is a constant.
    std::map<std::string, std::string> computed;
    for (const ModelTensor& input : layer.inputs) {
      if (constants_.contains(input.name)) continue;
      for (const auto& [name, tensor] : stored.inputs) {
        if (IsCopyOf(tensor, trace_.at(input.name))) computed[name] = input.name;
      }
      if (std::ranges::none_of(stored.inputs, [&](const auto& own) {
            return IsCopyOf(own.second, trace_.at(input.name));
          }))
        return false;
    }
    const bool comes_channels_last = homes_.at(computed.begin()->second).keeping.is_channels_last;
    const std::optional<Case> turned =
        layer.has_one_spatial_axis ? std::nullopt
                                   : ChannelsLast(form.input, *form.profile, comes_channels_last);
    const Case& input = turned ? *turned : form.input;
    PreparedCall call = Prepared(layer, input, *form.profile, target_);

    const Keeping kept = {turned.has_value(), form.rewrite.is_unsigned};
    const auto is_read = [&](const auto& own) {
      return std::ranges::any_of(call.inputs(), [&](const Tensor& read) {
        return IsCopyOf(read, *input.Find(own.first));
      });
    };
    const auto has_type = [&](const OutputSpec& spec, const ModelTensor& output) {
      return spec.dtype == Kept(output.name, kept).dtype();
    };
    if (!std::ranges::all_of(computed, is_read) ||
        !std::ranges::equal(call.outputs(), layer.outputs, has_type))
      return false;
    std::vector<size_t> inputs;
    for (const Tensor& read : call.inputs()) {
      const auto own = std::ranges::find_if(
          computed, [&](const auto& each) { return IsCopyOf(read, *input.Find(each.first)); });
      inputs.push_back(
          own == computed.end()
              ? NewValue(read)
              : ValueOf(own->second, {turned && comes_channels_last,
                                      read.dtype() != trace_.at(own->second).dtype()}));
    }
    AddStep(layer, std::move(call), inputs, kept);
    return true;
  }

  bool AddCopy(const Layer& layer) {
    const Motion& motion = layer.motion;
    TensorList operands = Traced(layer.inputs);
    for (size_t place = 0; place < operands.size(); ++place) {
      const bool is_source = motion.sources.contains(place);
      if (is_source ? Bits(operands[place].dtype()) < 8
                    : !constants_.contains(layer.inputs[place].name))
        return false;
    }
    TensorList sources;
    std::vector<size_t> inputs;
    for (const auto& [place, table] : motion.sources) {
      sources.push_back(table ? LookedUp(operands[place], *table) : operands[place]);
      inputs.push_back(ValueOf(layer.inputs[place].name));
      if (!table) continue;
      const size_t before = std::exchange(inputs.back(), NewValue(sources.back()));
      AddStep("a table of " + layer.name, optimized::LookupCall(operands[place], *table, target_),
              {before}, {inputs.back()});
    }
    const auto copy = [&](const TensorList& probes) {
      auto probe = probes.begin();
      for (const auto& source : motion.sources) operands[source.first] = *probe++;
      return motion.after_tables(operands);
    };
    if (std::optional<PreparedCall> call = optimized::CopyingCall(copy, sources)) {
      AddStep(layer, *std::move(call), inputs);
    } else {
      homes_[layer.outputs[0].name].values[{}] = inputs[0];
    }
    return true;
  }

  static PreparedCall Prepared(const Layer& layer, const Case& input, const Profile& profile,
                               kernels::Target target) {
    std::variant<PreparedCall, Reply> prepared = optimized::Prepare(input, profile, target);
    if (const auto* declined = std::get_if<Reply>(&prepared))
      throw model::Stopped(fmt::format("the kernels do not take {} ({}): {}", layer.name,
                                       layer.kind, declined->message));
    return std::get<PreparedCall>(std::move(prepared));
  }

  optimized::TensorFunction PreparingEachTime(const Layer& layer) const {
    return [&layer, profile = plan_.ProfileOf(layer), target = target_](const TensorList& inputs) {
      const model::Form form = model::FormsUnder(layer, layer.bind(inputs), profile).front();
      PreparedCall call = Prepared(layer, form.input, *form.profile, target);
      if (const kernels::Status status = call.Run(); !status.ok())
        throw model::Stopped(std::string(status.message()), /*of_failure=*/true);
      return form.LayerOutputs(layer, call.Outputs());
    };
  }

  const model::ModelPlan& plan_;
  const Tensors& trace_;
  kernels::Target target_;
  ModelGraph built_;
  std::map<std::string, Home> homes_;
  std::set<std::string> constants_;  // What follows from the shapes alone.
};

}  // namespace

ModelGraph GraphOf(const Model& model, const model::ModelPlan& plan, const Tensors& trace,
                   kernels::Target target) {
  return GraphBuilder(model, plan, trace, target).Finish();
}

}  // namespace qverify::bench
