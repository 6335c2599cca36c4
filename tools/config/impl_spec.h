#pragma once

#include <string>
#include <vector>

#include "core/profile.h"
#include "properties/gate/subject.h"
#include "tools/hosts/program.h"

namespace qverify::config {

// The value of --impl: KIND[:ARGUMENT], and for those that follow any profile, [@PROFILE].
struct ImplSpec {
  // A path in @PROFILE is relative to `folder`. Throws InputError.
  static ImplSpec Parse(const std::string& text, const std::filesystem::path& folder = {});

  // Whether this could only be the name of an implementation in qverify.toml.
  static bool IsName(const std::string& text);

  // More than one for "highway:all". Starts a program or a library. Throws InputError.
  Implementations Make(hosts::HostSettings host = {}) const;

  // What it is judged by, unless the user says otherwise.
  ProfilesByOp OwnProfiles() const;

  // The files that a cmd: or lib: names, and that exist.
  std::vector<std::filesystem::path> Files(const std::filesystem::path& folder) const;

  std::string kind;
  std::string argument;
  ProfilePtr own_profile;  // Its arithmetic, whatever it is judged by. May be null.
};

// Notes as inputs the files that a value of --impl may depend on, so that no output replaces one.
// What is wrong with the value is left for ImplSpec to say.
void NoteFilesOf(const std::string& impl, const std::filesystem::path& folder);

}  // namespace qverify::config
