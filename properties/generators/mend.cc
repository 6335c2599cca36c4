#include "properties/generators/mend.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/tensor_edits.h"

namespace qverify {
namespace {

// For each place, itself if it is sound, or else the last sound one before it, or the first of all.
std::vector<size_t> Donors(const std::vector<bool>& sound) {
  auto donor = static_cast<size_t>(std::ranges::find(sound, true) - sound.begin());
  std::vector<size_t> donors(sound.size());
  for (size_t i = 0; i < sound.size(); ++i) {
    if (sound[i]) donor = i;
    donors[i] = donor;
  }
  return donors;
}

}  // namespace

std::optional<Case> Mended(const Case& input, const Expectation& expectation) {
  const ExpectedTensor& output = expectation.outputs.front();
  const Shape& shape = output.value.shape();
  const std::vector<size_t> entries = generators::ParameterEntries(shape, input.placement());
  std::vector<bool> sound_elements(entries.size());
  std::vector<bool> sound_entries;
  for (size_t i = 0; i < entries.size(); ++i) {
    sound_elements[i] = output.allowed[i] != Allowed::kUndefined;
    if (!expectation.corrected.empty() &&
        expectation.corrected[0].allowed[i] == Allowed::kUndefined) {
      sound_elements[i] = false;
    }
    sound_entries.resize(std::max(sound_entries.size(), entries[i] + 1));
    if (sound_elements[i]) sound_entries[entries[i]] = true;
  }
  if (std::ranges::count(sound_elements, true) == 0) return std::nullopt;
  CaseData data = input.data();
  for (auto& [name, tensor] : data.inputs) {
    if (tensor.shape() == shape) {
      tensor = generators::Taken(tensor, Donors(sound_elements));
    } else if (tensor.size() == sound_entries.size()) {
      tensor = generators::Taken(tensor, Donors(sound_entries));
    }
  }
  return Case::IfValid(std::move(data));
}

}  // namespace qverify
