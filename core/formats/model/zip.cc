#include "core/formats/model/zip.h"

#include <miniz.h>

#include <utility>

#include "core/input_error.h"

namespace qverify::internal {
namespace {

class Archive {
 public:
  explicit Archive(const std::filesystem::path& path) {
    const mz_uint flags = MZ_ZIP_FLAG_DO_NOT_SORT_CENTRAL_DIRECTORY;
    if (mz_zip_reader_init_file(&zip_, path.c_str(), flags) == 0) Fail();
  }
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive() { mz_zip_reader_end(&zip_); }

  mz_zip_archive* get() { return &zip_; }

  [[noreturn]] void Fail() {
    throw InputError("is cut short, damaged or not an .npz file",
                     mz_zip_get_error_string(mz_zip_get_last_error(&zip_)));
  }

 private:
  mz_zip_archive zip_ = {};
};

class Member final : public ByteSource {
 public:
  Member(const std::filesystem::path& path, unsigned index) : archive_(path) {
    // Deflate cannot do better, so a larger size is false, and must not be allocated.
    constexpr uint64_t kBestRatio = 1033;
    mz_zip_archive_file_stat stat;
    if (mz_zip_reader_file_stat(archive_.get(), index, &stat) == 0) archive_.Fail();
    remaining_ = stat.m_uncomp_size;
    if (remaining_ / kBestRatio > stat.m_comp_size)
      throw InputError("is damaged: it cannot hold as many bytes as it states");
    state_ = mz_zip_reader_extract_iter_new(archive_.get(), index, 0);
    if (state_ == nullptr) archive_.Fail();
  }
  ~Member() override {
    if (state_ != nullptr) mz_zip_reader_extract_iter_free(state_);
  }

  uint64_t remaining() const override { return remaining_; }

  std::vector<std::byte> Read(size_t count) override {
    if (count > remaining_) throw InputError("is cut short");
    if (count == 0) return {};
    std::vector<std::byte> bytes(count);
    if (mz_zip_reader_extract_iter_read(state_, bytes.data(), count) != count)
      throw InputError("is cut short or damaged");
    remaining_ -= count;
    if (remaining_ == 0) Finish();
    return bytes;
  }

 private:
  // The checksum is compared only once the end of the stream has been seen.
  void Finish() {
    std::byte beyond{};
    const bool is_longer = mz_zip_reader_extract_iter_read(state_, &beyond, 1) != 0;
    const bool is_sound = mz_zip_reader_extract_iter_free(std::exchange(state_, nullptr)) != 0;
    if (is_longer || !is_sound) throw InputError("is damaged: its checksum is wrong");
  }

  Archive archive_;
  mz_zip_reader_extract_iter_state* state_ = nullptr;
  uint64_t remaining_ = 0;
};

}  // namespace

std::vector<std::string> ZipMembers(const std::filesystem::path& path) {
  Archive archive(path);
  std::vector<std::string> names(mz_zip_reader_get_num_files(archive.get()));
  for (mz_uint i = 0; i < names.size(); ++i) {
    // The length counts the closing NUL.
    const mz_uint length = mz_zip_reader_get_filename(archive.get(), i, nullptr, 0);
    if (length == 0) archive.Fail();
    names[i].resize(length - 1);
    mz_zip_reader_get_filename(archive.get(), i, names[i].data(), length);
  }
  return names;
}

std::unique_ptr<ByteSource> OpenZipMember(const std::filesystem::path& path, unsigned index) {
  return std::make_unique<Member>(path, index);
}

}  // namespace qverify::internal
