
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

int RunInit(const InitOptions& options) {
  struct Example {
    std::string op;
    std::string build;
  };
  const std::map<std::string, Example> examples = {
      {"c", {"requantize", "cc -std=c99 -O2 -shared -fPIC kernel.c -o libkernel.so"}},
      {"python", {"quantize", ""}},
      {"rust", {"dequantize", "rustc -O --edition 2021 --crate-type cdylib kernel.rs"}}};
  const std::string language = options.language.value_or("python");
  const auto found = examples.find(Lowercase(language));
  if (found == examples.end())
    throw InputError(UnknownChoice("language", language, {"c", "python", "rust"}));
  const auto& [name, example] = *found;
  const std::string op = Lowercase(options.op.value_or(example.op));
  const Files files =
      TemplatesOf(name + (op == example.op ? "" : "-" + op), options.out.value_or(""));
  if (files.empty())
    throw InputError(
        "--op",
        "the examples are requantize and conv2d in c, quantize in python, and dequantize in rust");
  WriteFiles(files, options.force);
  for (const auto& file : files) std::cout << "Wrote " << Printable(file.first.string()) << "\n";
  std::cout << "Check it as it is, and then put your own kernel in its place:\n";
  if (options.out) std::cout << "  cd " << Printable(ShellWord(*options.out)) << "\n";
  if (!example.build.empty()) std::cout << "  " << example.build << "\n";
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
