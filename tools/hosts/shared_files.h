// Large tensors, passed to a program in files that both sides can map.

#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "core/formats/wire.h"
#include "core/implementation.h"

namespace qverify::hosts {

// Each run calls ask(question), with the data and the first output spelled as files.
// Throws InputError if there is no room for them.
std::unique_ptr<Repeater> RepeatThroughFiles(Question question, const OutputSpec& output,
                                             std::function<Reply(const Question&)> ask);

// For both sides. The file exists, and has that size. These throw InputError.
void ReadSharedFile(const std::string& path, std::span<std::byte> bytes);
void WriteSharedFile(const std::string& path, std::span<const std::byte> bytes);

}  // namespace qverify::hosts
