#pragma once

#include <string_view>

namespace qverify {

// A text file that cmake/EmbedFiles.cmake has compiled in.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace qverify
