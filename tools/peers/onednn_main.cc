// Times oneDNN for `qverify bench --peers`: qverify_onednn [TARGET]
// It is held to the instructions of that Highway target. docs/speed.md describes the protocol.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "core/formats/wire.h"
#include "core/support/timing.h"
#include "tools/peers/onednn_variants.h"

namespace qverify::peers {
namespace {

using nlohmann::json;

constexpr double kTrialSeconds = 0.06;
constexpr std::string_view kOutputFile = "onednn.out";

void HoldTo(const std::string& target) {
  const std::map<std::string, dnnl::cpu_isa> sets = {{"sse2", dnnl::cpu_isa::sse41},
                                                     {"ssse3", dnnl::cpu_isa::sse41},
                                                     {"sse4", dnnl::cpu_isa::sse41},
                                                     {"avx2", dnnl::cpu_isa::avx2},
                                                     {"avx3", dnnl::cpu_isa::avx512_core}};
  if (sets.contains(target)) dnnl::set_max_cpu_isa(sets.at(target));
}

double SecondsOf(const Variant& variant, int64_t calls) {
  return Local([&] { variant.Run(); })(calls);
}

// The seconds of its fastest call. The first also touches its memory, so there are at least two.
double Trial(const Variant& variant) {
  double fastest = SecondsOf(variant, 1);
  for (double spent = 0; spent < kTrialSeconds;) {
    const double seconds = SecondsOf(variant, 1);
    fastest = std::min(fastest, seconds);
    spent += seconds;
  }
  return fastest;
}

void WriteOutput(const Variant& variant) {
  const dnnl::memory& y = variant.arguments.at(DNNL_ARG_DST);
  std::ofstream(std::string(kOutputFile), std::ios::binary)
      .write(static_cast<const char*>(y.get_data_handle()),
             static_cast<std::streamsize>(y.get_desc().get_size()));
}

class Server {
 public:
  json Answer(const std::string& line) {
    const json request = json::parse(line);
    if (request.at("op") == "hello") {
      const dnnl::version_t& version = *dnnl::version();
      return {
          {"version", fmt::format("oneDNN {}.{}.{}", version.major, version.minor, version.patch)}};
    }
    if (request.at("op") == "time") {
      return {{"seconds", SecondsOf(fastest_.value(), request.at("calls"))}};
    }
    const Request parsed = ParseRequest(line, "/");
    return parsed.input ? Prepare(*parsed.input) : json{{"unsupported", parsed.error}};
  }

 private:
  json Prepare(const Case& input) {
    fastest_.reset();
    double least_seconds = std::numeric_limits<double>::infinity();
    ForEachVariant(input, [&](Variant variant) {
      const double seconds = Trial(variant);
      if (seconds >= least_seconds) return;
      least_seconds = seconds;
      fastest_ = std::move(variant);
    });
    if (!fastest_) return {{"unsupported", "it has no optimized implementation of this"}};
    json reply = {{"variant", fastest_->name}};
    if (fastest_->is_same) {
      WriteOutput(*fastest_);
      reply["output"] = kOutputFile;
    }
    return reply;
  }

  std::optional<Variant> fastest_;
};

void Serve() {
  Server server;
  for (std::string line; std::getline(std::cin, line);) {
    try {
      std::cout << server.Answer(line) << '\n';
    } catch (const std::exception& error) {
      std::cout << json{{"unsupported", error.what()}} << '\n';
    }
    std::cout.flush();
  }
}

}  // namespace
}  // namespace qverify::peers

int main(int argc, char** argv) try {
  if (argc > 1) qverify::peers::HoldTo(argv[1]);
  qverify::peers::Serve();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
