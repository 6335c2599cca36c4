#include "core/formats/model/npz_writer.h"

#include <miniz.h>

#include <utility>

#include "core/formats/npy_writer.h"
#include "core/input_error.h"

namespace qverify {

struct NpzWriter::Archive : mz_zip_archive {
  Archive() : mz_zip_archive() {}
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive() { mz_zip_writer_end(this); }
};

NpzWriter::NpzWriter(std::filesystem::path path)
    : path_(std::move(path)), archive_(std::make_unique<Archive>()) {
  Require(mz_zip_writer_init_file(archive_.get(), path_.c_str(), 0));
}

NpzWriter::~NpzWriter() = default;

void NpzWriter::Add(const std::string& name, const Tensor& tensor) {
  const std::string bytes = NpyBytes(tensor);
  // A fixed date, so that the same tensors give the same file.
  MZ_TIME_T date = 1'000'000'000;
  Require(mz_zip_writer_add_mem_ex_v2(archive_.get(), (name + ".npy").c_str(), bytes.data(),
                                      bytes.size(), nullptr, 0, MZ_NO_COMPRESSION, 0, 0, &date,
                                      nullptr, 0, nullptr, 0));
}

void NpzWriter::Finish() {
  Require(mz_zip_writer_finalize_archive(archive_.get()));
  Require(mz_zip_writer_end(archive_.get()));
}

void NpzWriter::Require(int succeeded) const {
  if (succeeded == 0)
    throw InputError(path_.string(),
                     std::string("cannot be written: ") +
                         mz_zip_get_error_string(mz_zip_get_last_error(archive_.get())));
}

}  // namespace qverify
