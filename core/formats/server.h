// The answering side of the wire protocol.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "core/case.h"
#include "core/implementation.h"

namespace qverify {

// Answers each line of standard input, until that ends. An InputError from `answer` becomes the
// reply. Throws InputError if it cannot write.
void ServeStandardInput(
    const std::function<Reply(const Case& input, const std::string& profile)>& answer,
    const std::filesystem::path& data_root = {});

}  // namespace qverify
