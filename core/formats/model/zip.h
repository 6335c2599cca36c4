// The archives that .npz files are. Functions throw InputError, without the file's name.

#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/formats/internal/input_file.h"

namespace qverify::internal {

std::vector<std::string> ZipMembers(const std::filesystem::path& path);

// Inflates only as much as is read.
std::unique_ptr<ByteSource> OpenZipMember(const std::filesystem::path& path, unsigned index);

}  // namespace qverify::internal
