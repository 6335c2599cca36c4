// Somebody else's kernels, to be timed beside ours.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/case.h"
#include "core/support/timing.h"

namespace qverify::bench {

class Peer {
 public:
  struct Prepared {
    Contender time;
    std::string variant;  // Which of its implementations is the fastest here.
    // The first output. Absent if it cannot express the case, and only does as much work.
    std::optional<Tensor> output;
    bool is_wrong = false;  // By its own check of such work.
  };

  virtual ~Peer() = default;

  virtual std::string name() const = 0;

  // Whether each call goes through an interpreter, whose time should not count.
  virtual bool is_interpreted() const = 0;

  // Packs the weights. The case replaces the last one of the same slot. This, and the contender,
  // throw InputError if the peer declines or fails.
  virtual Prepared Prepare(const Case& input, std::string_view slot) = 0;

  // Likewise, for a whole model whose first output is like `output`. It replaces the last one on as
  // many threads.
  virtual Prepared PrepareModel(const std::string& path, const Tensors& inputs,
                                const OutputSpec& output, size_t threads) = 0;
};

}  // namespace qverify::bench
