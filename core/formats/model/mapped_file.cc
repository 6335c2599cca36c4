#include "core/formats/model/mapped_file.h"

#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "core/formats/internal/input_file.h"
#include "core/input_error.h"

namespace qverify::internal {

MappedFile::MappedFile(const std::filesystem::path& path) {
  const InputFile file = InputFile::Regular(path);
  if (file.remaining() == 0) return;
  void* start = mmap(nullptr, file.remaining(), PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED)
    throw InputError("cannot be read", std::generic_category().message(errno));
  bytes_ = {static_cast<const char*>(start), file.remaining()};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace qverify::internal
