#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/case.h"
#include "core/guard.h"
#include "core/operations.h"

namespace qverify {

// A vector loop that computes differently from its scalar tail. It covers the first
// count - count % multiple elements (in NHWC order, for a convolution) or output channels.
struct Body {
  enum class Unit : uint8_t { kElements, kChannels };

  Unit unit = Unit::kElements;
  int64_t multiple = 1;
  Arithmetic arithmetic;

  bool operator==(const Body&) const = default;
};

// The separator between names, where a result shows several defects.
inline constexpr std::string_view kBetweenDefects = ", ";

// A known fault of the framework, which the rule's own arithmetic imitates.
struct Defect {
  std::string name;
  Arithmetic arithmetic;  // With the fault undone.
  std::optional<Body> body;
  // Where the rule imitates several faults, each is one knob's, and `name` lists them all.
  struct Part {
    std::string knob;
    std::string name;
    Arithmetic alone;  // With the other faults undone.

    bool operator==(const Part&) const = default;
  };
  std::vector<Part> parts;

  // The names of the parts that show alone; or if none does, `name`.
  std::string NameWhere(const std::function<bool(const Arithmetic& alone)>& shows) const;

  bool operator==(const Defect&) const = default;
};

// How a profile computes one case.
struct Choice {
  Arithmetic arithmetic;  // Outside the body, if there is one.
  std::optional<Body> body;
  std::optional<Defect> defect;

  // How it would compute without its defect, if it has one.
  Choice Corrected() const { return defect ? Choice{defect->arithmetic, defect->body} : *this; }

  bool operator==(const Choice&) const = default;
};

struct Rule {
  std::string op;
  Condition guards;
  Choice choice;

  // Whether it takes every case that a later rule of its operator could.
  bool Hides(const Rule& later) const {
    return guards.empty() && choice.arithmetic.index() == later.choice.arithmetic.index();
  }

  bool operator==(const Rule&) const = default;
};

// Whose rules say how the nodes of a model are run: which are fused, rewritten or left to other
// kernels. docs/model-layers.md has them.
enum class GraphRules : uint8_t { kNone, kXnnpack, kOnnxRuntimeX86, kOnnxRuntimeArm };

// One framework's arithmetic, as data.
struct Profile {
  std::string name;
  std::string path;  // Of a user's file; empty for a built-in profile.
  std::string description;
  std::string source;    // The framework that it describes.
  std::string version;   // Of that framework.
  std::string evidence;  // "run", "read" or "definition"; may be empty in a user's file.
  std::vector<Rule> rules;
  std::shared_ptr<const Profile> parent;
  GraphRules graph = GraphRules::kNone;
  std::string fallback;  // The built-in profile of the nodes that those rules leave. May be empty.

  // By the first rule of the case's format whose guards all hold, here or else in the parent. Null
  // if there is none.
  const Choice* Choose(const Case& input) const;

  // The rules for an operator in the order in which they are tried, the parent's included.
  std::vector<const Rule*> RulesFor(std::string_view op) const;
  std::vector<const Rule*> RulesFor(std::string_view op, const Format& format) const;

  // What --profile takes to name this profile.
  const std::string& Spelling() const { return path.empty() ? name : path; }
};

using ProfilePtr = std::shared_ptr<const Profile>;

// The profiles of core/profiles/, in order of their names.
const std::vector<ProfilePtr>& BuiltinProfiles();

// Throws InputError, listing the choices.
ProfilePtr BuiltinProfile(std::string_view name);

// Whether this is the path of a file, rather than the name of a built-in profile.
bool NamesProfileFile(std::string_view name_or_path);

// A built-in profile, or the TOML file at that path. Throws InputError.
ProfilePtr LoadProfile(const std::string& name_or_path);

// Reads the text of a profile file; `path` appears in messages, and locates a parent's file.
// Throws InputError.
ProfilePtr ParseProfile(std::string_view toml, const std::string& path);

}  // namespace qverify
