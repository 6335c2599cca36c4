#include "core/formats/server.h"

#include <iostream>

#include "core/formats/wire.h"
#include "core/input_error.h"

namespace qverify {

void ServeStandardInput(
    const std::function<Reply(const Case& input, const std::string& profile)>& answer,
    const std::filesystem::path& data_root) {
  const auto reply_to = [&](const Request& request) {
    if (request.hello) return Reply::Unsupported("there is nothing to negotiate");
    if (!request.input) return Reply::Error(request.error);
    try {
      return answer(*request.input, request.profile);
    } catch (const InputError& error) {
      return Reply::Error(error.what());
    }
  };
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const Request request = ParseRequest(line, data_root);
    std::cout << ReplyJson(reply_to(request), request.id) << '\n' << std::flush;
    if (!std::cout) throw InputError("cannot write to standard output");
  }
}

}  // namespace qverify
