
#include <iostream>
#include <map>

#include "core/input_error.h"
#include "core/support/text.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/files.h"

namespace qverify::cli {

namespace {

struct InitOptions : Options {
  FilesOfRun Files() const override { return {.uses_configuration = false}; }

  std::optional<std::string> language;
  std::optional<std::string> op;
  bool force = false;
};

// Its configuration declares its operator, or gives that a profile.
bool IsUsualExample(const std::string& language, const std::string& op) {
  const std::string settings = TemplatesOf(language, "").at("qverify.toml");
  return settings.find("supports." + op + "]") != std::string::npos ||
         settings.find("[profiles]\n" + op + " =") != std::string::npos;
}

int RunInit(const InitOptions& options) {
  const std::map<std::string, std::string> builds = {
      {"c", "cc -std=c99 -O2 -shared -fPIC kernel.c -o libkernel.so"},
      {"python", ""},
      {"rust", "rustc -O --edition 2021 --crate-type cdylib kernel.rs"}};
  const std::string language = options.language.value_or("python");
  const auto build = builds.find(Lowercase(language));
  if (build == builds.end())
    throw InputError(UnknownChoice("language", language, {"c", "python", "rust"}));
  const std::string op = Lowercase(options.op.value_or(""));
  const bool is_usual = op.empty() || IsUsualExample(build->first, op);
  const Files files =
      TemplatesOf(build->first + (is_usual ? "" : "-" + op), options.out.value_or(""));
  if (files.empty())
    throw InputError(
        "--op",
        "the examples are requantize and conv2d in c, quantize in python, and dequantize in rust");
  WriteFiles(files, options.force);
  for (const auto& file : files) std::cout << "Wrote " << Printable(file.first.string()) << "\n";
  std::cout << "Check it as it is, and then put your own kernel in its place:\n";
  if (options.out) std::cout << "  cd " << Printable(ShellWord(*options.out)) << "\n";
  if (!build->second.empty()) std::cout << "  " << build->second << "\n";
  std::cout << "  qverify check\n";
  return kExitPass;
}

}  // namespace

void DeclareInit(CommandLine& line) {
  auto [options, flags] =
      line.Add("init", "Write a working example kernel, and a qverify.toml", RunInit);
  flags.Text("LANGUAGE", "LANGUAGE", options.language, "c, python (the default) or rust")
      .Text("DIR,--out", "DIR", options.out, "Where to write them (default: here)")
      .Text("--op", "OP", options.op,
            "conv2d, for a convolution with scratch in c (default: requantize in c, quantize in "
            "python, dequantize in rust)")
      .Force(options.force)
      .Examples(R"(
  qverify init c my-kernel
  qverify init c my-convolution --op conv2d)");
}

}  // namespace qverify::cli
