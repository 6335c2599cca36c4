// The numbers of the fields of an .onnx file that qverify reads, by message.

#pragma once

#include <cstdint>
#include <optional>

#include "core/dtype.h"

namespace qverify::internal::onnx {

namespace model {

enum : uint8_t { kGraph = 7, kOpsets = 8, kFunctions = 25 };
}

namespace opset {

enum : uint8_t { kDomain = 1, kVersion = 2 };
}

namespace function {

enum : uint8_t { kName = 1, kNodes = 7 };
}

namespace graph {

enum : uint8_t { kNodes = 1, kInitializers = 5, kInputs = 11, kOutputs = 12, kValues = 13 };
}

namespace node {

enum : uint8_t { kInputs = 1, kOutputs = 2, kName = 3, kKind = 4, kAttributes = 5, kDomain = 7 };
}

namespace attribute {

enum : uint8_t {
  kName = 1,
  kFloat = 2,
  kInt = 3,
  kText = 4,
  kTensor = 5,
  kGraph = 6,
  kFloats = 7,
  kInts = 8
};
}

namespace tensor {

enum : uint8_t {
  kShape = 1,
  kType = 2,
  kFloats = 4,
  kInt32s = 5,  // Also narrower integers, the bits of 16-bit floats, and packed bytes.
  kInt64s = 7,
  kName = 8,
  kRaw = 9,
  kExternal = 13,
  kIsExternal = 14,
};
}

namespace entry {

enum : uint8_t { kKey = 1, kValue = 2 };
}

namespace value {

enum : uint8_t { kName = 1, kType = 2 };
}

namespace type {

enum : uint8_t { kTensor = 1 };
}

namespace tensor_type {

enum : uint8_t { kElement = 1, kShape = 2 };
}

namespace shape {

enum : uint8_t { kExtents = 1 };
}

namespace extent {

enum : uint8_t { kValue = 1 };
}

// Absent for a type that qverify lacks.
constexpr std::optional<DType> ElementType(int64_t code) {
  switch (code) {
    case 1:
      return DType::kFloat32;
    case 2:
      return DType::kUInt8;
    case 3:
      return DType::kInt8;
    case 4:
      return DType::kUInt16;
    case 5:
      return DType::kInt16;
    case 6:
      return DType::kInt32;
    case 7:
      return DType::kInt64;
    case 10:
      return DType::kFloat16;
    case 16:
      return DType::kBFloat16;
    case 17:
      return DType::kFloat8E4M3Fn;
    case 18:
      return DType::kFloat8E4M3Fnuz;
    case 19:
      return DType::kFloat8E5M2;
    case 20:
      return DType::kFloat8E5M2Fnuz;
    case 21:
      return DType::kUInt4;
    case 22:
      return DType::kInt4;
    case 23:
      return DType::kFloat4E2M1Fn;
    case 24:
      return DType::kFloat8E8M0Fnu;
    case 25:
      return DType::kUInt2;
    case 26:
      return DType::kInt2;
    case 27:
      return DType::kFloat6E2M3Fn;
    case 28:
      return DType::kFloat6E3M2Fn;
    default:
      return std::nullopt;
  }
}

}  // namespace qverify::internal::onnx
