#include "core/formats/model/npz_writer.h"

#include <miniz.h>
#include <fstream>
#include <vector>

#include <utility>

#include "core/formats/npy_writer.h"
#include "core/input_error.h"

namespace qverify {

struct NpzWriter::Archive : mz_zip_archive {
  Archive() : mz_zip_archive() {}
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive() { mz_zip_end(this); }

  // miniz refuses a name that starts with a slash, as most do in a model from PyTorch. Such a
  // member is written with another first letter, which is put right at the end.
  std::vector<mz_uint> slashed;
};

NpzWriter::NpzWriter(std::filesystem::path path)
    : path_(std::move(path)), archive_(std::make_unique<Archive>()) {
  Require(mz_zip_writer_init_file(archive_.get(), path_.c_str(), 0));
}

NpzWriter::~NpzWriter() = default;

void NpzWriter::Add(const std::string& name, const Tensor& tensor) {
  const std::string bytes = NpyBytes(tensor);
  std::string member = name + ".npy";
  if (member.front() == '/') {
    member.front() = '_';
    archive_->slashed.push_back(archive_->m_total_files);
  }
  // A fixed date, so that the same tensors give the same file.
  MZ_TIME_T date = 1'000'000'000;
  Require(mz_zip_writer_add_mem_ex_v2(archive_.get(), member.c_str(), bytes.data(), bytes.size(),
                                      nullptr, 0, MZ_NO_COMPRESSION, 0, 0, &date, nullptr, 0,
                                      nullptr, 0));
}

void NpzWriter::Finish() {
  Require(mz_zip_writer_finalize_archive(archive_.get()));
  Require(mz_zip_writer_end(archive_.get()));

  // The name follows the fixed fields of a member's own header, and of its entry in the directory.
  constexpr mz_uint64 kHeaderBytes = 30;
  constexpr mz_uint64 kEntryBytes = 46;
  Require(mz_zip_reader_init_file(archive_.get(), path_.c_str(), 0));
  std::fstream file(path_, std::ios::in | std::ios::out | std::ios::binary);
  for (const mz_uint index : archive_->slashed) {
    mz_zip_archive_file_stat member;
    Require(mz_zip_reader_file_stat(archive_.get(), index, &member));
    for (const mz_uint64 place :
         {member.m_local_header_ofs + kHeaderBytes,
          archive_->m_central_directory_file_ofs + member.m_central_dir_ofs + kEntryBytes})
      file.seekp(static_cast<std::streamoff>(place)).put('/');
  }
  if (!file.flush()) throw InputError(path_.string(), "cannot be written");
}

void NpzWriter::Require(int succeeded) const {
  if (succeeded == 0)
    throw InputError(path_.string(),
                     std::string("cannot be written: ") +
                         mz_zip_get_error_string(mz_zip_get_last_error(archive_.get())));
}

}  // namespace qverify
