#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/case.h"
#include "core/guard.h"
#include "core/profile.h"
#include "core/tensor.h"

namespace qverify {

// An implementation's answer to one case.
struct Reply {
  enum class Kind : uint8_t {
    kOutputs,
    kUnsupported,  // It does not offer this case: skipped, never passed.
    kError,        // It tried and failed.
    kCrash,
    kHang,
    kMalformed,     // What it said is no reply.
    kMemory,        // It went outside its buffers, or left outputs unwritten.
    kInconsistent,  // It declined a case that it had taken.
  };

  static Reply Outputs(Tensors outputs) { return {Kind::kOutputs, std::move(outputs)}; }
  static Reply Unsupported(std::string why) { return {Kind::kUnsupported, {}, std::move(why)}; }
  static Reply Error(std::string what) { return {Kind::kError, {}, std::move(what)}; }

  Kind kind = Kind::kError;
  Tensors outputs;
  std::string message;
  std::optional<double> seconds;  // The kernel's own time, where it is known.
  std::string log;                // The end of what it wrote to standard error.
  // Those of further runs on other buffers, where they were not the same. They must pass too.
  std::vector<Tensors> other_outputs;
};

// What an implementation says that it takes, for each operator that it offers.
using Supports = std::map<std::string, Condition, std::less<>>;

// What an implementation says about itself. Each may be empty.
struct Introduction {
  std::string version;
  std::string profile;  // The built-in one that it means to follow.
  std::string models;   // The format whose models it runs whole: "tflite" or "onnx".
};

// One case, to be run again and again on other values of x.
class Repeater {
 public:
  virtual ~Repeater() = default;

  // The bytes of x, and of an output. What a run leaves unwritten stays as it was.
  virtual std::span<std::byte> x() = 0;
  virtual std::span<std::byte> y(size_t output) = 0;

  // Gives a reply only if there are no outputs.
  virtual std::optional<Reply> Run() = 0;
};

// Anything that answers cases: the reference, a Highway target, another program.
class Implementation {
 public:
  virtual ~Implementation() = default;

  // As --impl spells it, such as "highway:avx2".
  virtual std::string name() const = 0;

  // May be called from several threads at once.
  virtual Reply Run(const Case& input, const Profile& profile) const = 0;

  // A quicker way to run many cases like this one. Null if Run() is the only way. The Repeater
  // refers to the implementation and the profile.
  virtual std::unique_ptr<Repeater> Repeat(const Case& /*input*/,
                                           const Profile& /*profile*/) const {
    return nullptr;
  }

  // For an outside one: another, which can run at the same time. Null if there can be only one.
  virtual std::unique_ptr<Implementation> Twin() const { return nullptr; }

  // Whether it is somebody else's code. That may have state, so it is asked in order; and it is
  // asked only about cases whose every output is defined, since it may do anything on the rest.
  virtual bool is_outside() const { return false; }

  // Absent if it does not say.
  virtual std::optional<Supports> supports() const { return std::nullopt; }

  virtual Introduction introduction() const { return {}; }

  // Runs a whole model, and writes its dump. `files` has the paths that docs/case-format.md lists.
  // A reply of outputs has none, but may have a message.
  virtual Reply DumpModel(const Attrs& /*files*/) const {
    return Reply::Unsupported("it runs no whole model");
  }

  // Makes the next Run() independent of all earlier ones.
  virtual void Restart() const {}

  // Ends its process. Gives a crash if that, or an earlier one, ended badly after its last reply.
  virtual std::optional<Reply> Finish() const { return std::nullopt; }

  // Passes on a case that is not valid. Absent if only validated cases can reach it.
  virtual std::optional<Reply> RunInvalid(const CaseData& /*invalid*/,
                                          const Profile& /*profile*/) const {
    return std::nullopt;
  }
};

}  // namespace qverify
