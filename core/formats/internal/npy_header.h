// The header of a .npy file: a magic string, a version and a Python dictionary.
#pragma once

#include <cstddef>
#include <string>

#include "core/formats/internal/input_file.h"
#include "core/tensor.h"

namespace qverify::internal {

struct NpyHeader {
  std::string descr;  // Such as "<f4".
  // 'f' for floats, 'c' for pairs of them, 'i' and 'u' for integers, 'b' for bool, and 'V' for
  // opaque bytes.
  char kind = 'f';
  size_t width = 4;  // Bytes an element.
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
};

// Leaves `file` at the first element. Throws InputError.
NpyHeader ReadNpyHeader(ByteSource& file);

}  // namespace qverify::internal
