#include "tools/cli/output/saved_reports.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "core/input_error.h"
#include "reports/render.h"
#include "tools/cli/output/destinations.h"
#include "tools/cli/output/files.h"

namespace qverify::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostReportBytes = size_t{1} << 30;
constexpr size_t kBytesOfAPiece = size_t{1} << 20;

std::string NextPiece(std::istream& stream) {
  std::string piece(kBytesOfAPiece, '\0');
  piece.resize(stream.read(piece.data(), std::ssize(piece)).gcount());
  return piece;
}

bool HoldsRendering(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return false;
  std::ifstream stream(file, std::ios::binary);
  return reports::IsRendering(NextPiece(stream));
}

}  // namespace

std::string ReadReportText(const std::string& file) {
  return Within(file, [&] {
    const fs::path path = file == "-" ? "/dev/stdin" : file;
    const auto limit = [](uintmax_t bytes) {
      if (bytes > kMostReportBytes) throw InputError("is over 1 GiB, too large for a report");
    };
    if (fs::is_directory(path)) throw InputError("is a folder");
    if (fs::is_regular_file(path)) limit(fs::file_size(path));
    std::ifstream stream(path, std::ios::binary);
    if (!stream) throw InputError("cannot read", std::generic_category().message(errno));
    std::string text = NextPiece(stream);
    reports::CheckStartOfReport(text);
    while (stream) {
      text += NextPiece(stream);
      limit(text.size());
    }
    return text;
  });
}

void RemoveEarlierReports(const std::vector<std::string>& arguments) {
  std::vector<std::string> renderings;
  std::vector<std::string> others = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word == "-h" || word == "--help") return;
    const size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    const bool follows_flag = i > 0 && IsRenderingFlag(arguments[i - 1]);
    const bool has_flag = equals != std::string::npos && IsRenderingFlag(word.substr(0, equals));
    (follows_flag || has_flag ? renderings : others).push_back(word.substr(equals + 1));
  }
  for (const std::string& file : renderings) {
    std::error_code ignored;
    const auto is_same = [&](const std::string& other) {
      return fs::equivalent(file, other, ignored);
    };
    if (file != "-" && std::ranges::none_of(others, is_same) && HoldsRendering(file))
      fs::remove(PlaceOf(file), ignored);
  }
}

}  // namespace qverify::cli
