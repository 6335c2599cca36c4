// Starts the peers of a benchmark, each as a program of its own.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bench/peer.h"

namespace qverify::peers {

struct Selection {
  std::vector<std::string> names;  // Empty for those of `usual` that are installed.
  std::vector<std::string> usual = {
      "onednn",     "xnnpack", "litert",    "pytorch", "onnxruntime", "onnxruntime-same-signs",
      "tensorflow", "torchao", "ml_dtypes", "ggml"};
  std::string python = "python3";
  // A Highway target to which oneDNN is held. The others cannot be, and stay out unless named.
  std::string target;
};

struct Started {
  std::vector<std::unique_ptr<bench::Peer>> peers;
  std::vector<std::string> notes;  // Their versions, and why the others are absent.
};

// Throws InputError for an unknown name, a named peer that cannot start, or if none can.
Started Start(const Selection& selection);

}  // namespace qverify::peers
