#include "tools/cli/output/provenance.h"

#include <boost/hash2/sha2.hpp>
#include <fstream>
#include <string>

#include "core/formats/model/mapped_file.h"
#include "tools/cli/version.h"

namespace qverify::cli {
namespace {

// Empty on a CPU that gives none, as Arm's do not.
std::string CpuName() {
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(": ") + 2);
  }
  return "";
}

}  // namespace

void AddProvenance(ModelFindings& findings) {
  findings.release = kRelease;
  findings.cpu = CpuName();
  if (findings.path.empty()) return;
  const internal::MappedFile file(findings.path);
  boost::hash2::sha2_256 hash;
  hash.update(file.bytes().data(), file.bytes().size());
  findings.sha256 = to_string(hash.result());
}

}  // namespace qverify::cli
