// Both sides of the wire protocol, as docs/case-format.md describes it.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.h"
#include "core/formats/data_folders.h"
#include "core/implementation.h"

namespace qverify {

// Exactly one of `input`, `hello` and `error` is set.
struct Request {
  std::string id;       // JSON text. Empty if there is none, or the line breaks off before it.
  std::string profile;  // Empty if there is none.
  std::optional<Case> input;
  Tensors derived;          // Empty unless they were asked for.
  std::string output_file;  // Where the first output goes, if not into the reply.
  bool hello = false;
  std::string error;  // What is wrong with the request.
};

enum class Derived : uint8_t { kIgnore, kRead };

// A bad line yields `error`, not an exception. Paths of tensors are relative to the working folder,
// and their files must lie in it or in `data_root`.
Request ParseRequest(std::string_view line, const std::filesystem::path& data_root = {},
                     Derived derived = Derived::kIgnore);

// One line, without its end. `id` is that of the Request.
std::string ReplyJson(const Reply& reply, std::string_view id);

// The "op" of a request to run a whole model.
inline constexpr std::string_view kModelRequest = "model";

// A case as an implementation gets it.
struct Question {
  std::string id;  // JSON text.
  std::string profile;
  CaseData input;
  Tensors derived;

  // Only a recorded suite has these.
  std::string source;
  Tensors outputs;
  std::string npy_folder;  // If set, tensors are spelled as the files NAME.npy in it.
  // The inputs that are spelled as files of raw bytes, with their paths.
  std::map<std::string, std::string> input_files;
  std::string output_file;
};

// One line, without its end.
std::string RequestJson(const Question& question);

std::string GreetingJson(std::string_view id);

// The reply to a greeting of a program that takes shared files.
std::string OfferOfFilesJson(std::string_view id);
bool OffersFiles(std::string_view line);

Introduction IntroductionIn(std::string_view reply_to_greeting);

// The JSON text of the "id" of a request or reply. Empty if it has none.
std::string IdOf(std::string_view line);

// Reads the reply to the request `id`, whose outputs should be `wanted`. A bad line gives a reply
// of the kind kMalformed.
Reply ParseReply(std::string_view line, std::string_view id, const std::vector<OutputSpec>& wanted,
                 const DataFolders& folders = {});

// The "supports" of the reply to a greeting, as a TOML document with that one key. Empty if the
// reply has none.
std::string SupportsToml(std::string_view line);

}  // namespace qverify
