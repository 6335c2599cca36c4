#include "optimized/network.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>

namespace qverify::optimized {
namespace {

constexpr size_t kLineBytes = 64;

size_t WholeLines(size_t bytes) { return (bytes + kLineBytes - 1) / kLineBytes * kLineBytes; }

// Gives the lowest place that is free, so that a run keeps to the same few cache lines.
class Arena {
 public:
  size_t Take(size_t bytes) {
    bytes = WholeLines(std::max<size_t>(bytes, 1));
    size_t place = 0;
    for (const auto& [begin, end] : taken_) {
      if (begin - place >= bytes) break;
      place = end;
    }
    taken_[place] = place + bytes;
    size_ = std::max(size_, place + bytes);
    return place;
  }
  void Release(size_t place) { taken_.erase(place); }
  size_t size() const { return size_; }

 private:
  std::map<size_t, size_t> taken_;
  size_t size_ = 0;
};

// For each step, the values that are not needed after it.
std::vector<std::vector<size_t>> LastUses(const Graph& graph) {
  std::map<size_t, size_t> last_steps;
  for (size_t place = 0; place < graph.steps.size(); ++place) {
    for (const size_t value : graph.steps[place].outputs) last_steps[value] = place;
    for (const size_t value : graph.steps[place].inputs) {
      if (last_steps.contains(value)) last_steps[value] = place;
    }
  }
  for (const size_t value : graph.outputs) last_steps.erase(value);
  std::vector<std::vector<size_t>> ending(graph.steps.size());
  for (const auto& [value, place] : last_steps) ending[place].push_back(value);
  return ending;
}

}  // namespace

Network::Network(const Graph& graph, kernels::Threads* threads) : graph_(graph) {
  std::vector<bool> is_written(graph.values.size());
  size_t scratch_bytes = 0;
  for (const Graph::Step& step : graph.steps) {
    for (const size_t value : step.outputs) is_written[value] = true;
    scratch_bytes = std::max(
        scratch_bytes, step.call.scratch_bytes() * (threads == nullptr ? 1 : threads->count()));
  }
  Arena arena;
  const size_t scratch = arena.Take(scratch_bytes);
  std::vector<size_t> places(graph.values.size());
  const auto take = [&](size_t value) {
    places[value] = arena.Take(graph.values[value].bytes().size());
  };
  for (size_t value = 0; value < places.size(); ++value) {
    if (!is_written[value]) take(value);
  }
  const std::vector<std::vector<size_t>> ending = LastUses(graph);
  for (size_t place = 0; place < graph.steps.size(); ++place) {
    std::ranges::for_each(graph.steps[place].outputs, take);
    for (const size_t value : ending[place]) arena.Release(places[value]);
  }

  memory_.resize(arena.size() + kLineBytes);
  const std::span<std::byte> aligned =
      std::span(memory_).subspan(-reinterpret_cast<uintptr_t>(memory_.data()) % kLineBytes);
  const auto bytes_of = [&](size_t value) {
    return aligned.subspan(places[value], graph.values[value].bytes().size());
  };
  for (size_t value = 0; value < places.size(); ++value) {
    if (!is_written[value]) std::ranges::copy(graph.values[value].bytes(), bytes_of(value).begin());
  }
  for (const Graph::Step& step : graph.steps) {
    Buffers& buffers = buffers_.emplace_back(
        Buffers{.scratch = aligned.subspan(scratch, scratch_bytes), .threads = threads});
    for (const size_t value : step.inputs)
      buffers.inputs.push_back({graph.values[value].dtype(), bytes_of(value)});
    for (const size_t value : step.outputs)
      buffers.outputs.push_back({graph.values[value].dtype(), bytes_of(value)});
  }
}

void Network::Run() const {
  for (size_t place = 0; place < buffers_.size(); ++place)
    static_cast<void>(graph_.steps[place].call.Run(buffers_[place]));
}

std::optional<std::string> Network::Check() const {
  for (size_t place = 0; place < buffers_.size(); ++place) {
    const Graph::Step& step = graph_.steps[place];
    const kernels::Status status = step.call.Run(buffers_[place]);
    if (!status.ok()) return fmt::format("{} failed: {}", step.name, status.message());
    for (size_t k = 0; k < step.outputs.size(); ++k) {
      if (!std::ranges::equal(buffers_[place].outputs[k].bytes,
                              graph_.values[step.outputs[k]].bytes()))
        return step.name + " differs from the reference";
    }
  }
  return std::nullopt;
}

}  // namespace qverify::optimized
