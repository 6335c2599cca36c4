// The child process in which a lib: implementation runs.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/implementation.h"

namespace qverify::hosts {

// The hidden command of qverify that calls ServeLibrary().
inline constexpr std::string_view kLibraryCommand = "internal-host-library";

// Loads the library, and answers the wire protocol with it until the input ends. Throws InputError
// before it reads anything if the library is not a plug-in.
void ServeLibrary(const std::string& path);

// The same library in this process, where a fuzzer can see its coverage. A crash is fatal.
std::unique_ptr<Implementation> LoadLibrary(const std::string& path);

}  // namespace qverify::hosts
