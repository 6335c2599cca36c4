// The tensors that one run of a model saved, matched to the model's by their names.

#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/formats/model/array_file.h"
#include "core/model.h"

namespace qverify {

struct Dump {
  std::string name;
  std::map<std::string, ArrayFile, std::less<>> arrays;  // By the name of the model's tensor.
  std::vector<std::string> unmatched;                    // The places of the others.
};

// `path` is a folder, which is searched with its subfolders, or an .npz file. Throws InputError if
// nothing matches, or a match is ambiguous.
Dump OpenDump(const std::filesystem::path& path, const Model& model);

// The same, but it is no error if nothing matches.
Dump MatchArrays(const std::filesystem::path& path, const Model& model);

}  // namespace qverify
