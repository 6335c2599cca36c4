// One run of a model: its dump, and the model with what that dump settles.

#pragma once

#include <filesystem>

#include "core/formats/model/dump.h"
#include "core/implementation.h"
#include "core/model.h"

namespace qverify::model {

struct DumpedRun {
  Model model;
  Dump dump;
  // These are known for a run that qverify made itself.
  ProfilePtr profile;  // The one that it means to follow.
  std::string version;
};

// Reads the model's file again, with the shapes, the types and the overridden constants of the dump
// at `path`. Throws InputError.
DumpedRun OpenRun(const Model& model, const std::filesystem::path& path,
                  const Implementation& reference);

// Throws InputError if the two have a result from one and the same file, which would agree with
// itself. They may share the model's inputs.
void RequireTwoRuns(const DumpedRun& first, const DumpedRun& second);

}  // namespace qverify::model
