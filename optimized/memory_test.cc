// A run of a kernel touches nothing beyond its buffers, and allocates nothing.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <new>
#include <optional>
#include <string>

#include "optimized/implementation.h"
#include "properties/generators/generate.h"

namespace {

std::atomic<size_t> allocations = 0;

void* CountedAllocation(size_t size, size_t alignment) {
  ++allocations;
  void* memory = std::aligned_alloc(alignment, (size / alignment + 1) * alignment);
  if (memory == nullptr) std::abort();
  return memory;
}

}  // namespace

void* operator new(size_t size) { return CountedAllocation(size, alignof(std::max_align_t)); }
void* operator new(size_t size, const std::nothrow_t&) noexcept { return operator new(size); }
void* operator new(size_t size, std::align_val_t alignment) {
  return CountedAllocation(size, static_cast<size_t>(alignment));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { std::free(memory); }

namespace qverify::optimized {
namespace {

using enum DType;

// Memory between two pages that cannot be touched.
class GuardedPages {
 public:
  GuardedPages() {
    void* mapping =
        mmap(nullptr, kUsable + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    begin_ = static_cast<std::byte*>(mapping) + page_;
    if (mprotect(begin_, kUsable, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  }
  ~GuardedPages() { munmap(begin_ - page_, kUsable + 2 * page_); }
  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;

  // A buffer that is `gap` bytes from the guard before it, or from the one after it.
  std::span<std::byte> Place(size_t size, bool at_end, size_t gap) const {
    return std::span(begin_, kUsable).subspan(at_end ? kUsable - size - gap : gap, size);
  }

 private:
  static constexpr size_t kUsable = size_t{1} << 26;

  size_t page_ = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  std::byte* begin_ = nullptr;
};

// One route through the stages.
struct Route {
  std::string op;
  std::string profile;
  DType input;
  std::optional<DType> output;
};

void PrintTo(const Route& route, std::ostream* out) {
  *out << route.op << '_' << route.profile << '_' << Name(route.input);
  if (route.output) *out << '_' << Name(*route.output);
}

Tensor Ramp(DType dtype, const Shape& shape, uint64_t first) {
  std::vector<int64_t> values(ElementCount(shape));
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int64_t>(first + i % 97);
  if (!IsFloat(dtype)) return Tensor::OfInts(dtype, shape, values);
  return Tensor::OfFloats(dtype, shape, {values.begin(), values.end()});
}

Case CaseOf(const Route& route, int64_t length, bool per_axis) {
  const Shape parameters = per_axis ? Shape{length} : Shape{};
  const Tensor scale = Ramp(kFloat32, parameters, 2);
  const Tensor zero = Ramp(kFloat32, parameters, 0);
  CaseData data = {route.op, {{"axis", int64_t{0}}}, {{"x", Ramp(route.input, {length}, 3)}}};
  if (route.output) data.attrs["dtype"] = std::string(Name(*route.output));
  if (route.op.ends_with("grad")) data.inputs["gradients"] = data.inputs["x"];
  if (route.op.starts_with("fake_quant_min_max")) {
    data.attrs["form"] = "vars";
    data.inputs.insert({{"min", zero}, {"max", scale}});
  } else if (route.op.starts_with("fake_quant")) {
    data.attrs.insert({{"qmin", int64_t{0}}, {"qmax", int64_t{15}}, {"learnable", true}});
    data.inputs.insert({{"scale", scale}, {"zero_point", zero}});
  } else if (route.op == "requantize") {
    data.inputs.insert({{"input_scale", Tensor::Scalar(1.0F)}, {"output_scale", scale}});
  } else {
    data.inputs["scale"] = scale;
  }
  return Case(std::move(data));
}

Tensors RunGuarded(const PreparedCall& call, bool at_end, size_t gap) {
  static const std::array<GuardedPages, 6> pages;
  size_t used = 0;
  const size_t before_buffers = allocations;
  const Buffers buffers =
      call.MakeBuffers([&](size_t size) { return pages.at(used++).Place(size, at_end, gap); });
  const size_t before_run = allocations;
  const kernels::Status status = call.Run(buffers);
  EXPECT_EQ(allocations, before_run);
  EXPECT_GT(before_run, before_buffers) << "allocations are not being counted";
  EXPECT_TRUE(status.ok()) << status.message();
  return call.Outputs(buffers);
}

class Memory : public testing::TestWithParam<Route> {
 protected:
  // Touches both guards, and takes one misalignment that moves with the length.
  static void Check(int64_t length, bool per_axis) {
    const Case input = CaseOf(GetParam(), length, per_axis);
    const ProfilePtr profile = BuiltinProfile(GetParam().profile);
    std::optional<Tensors> wanted;
    for (const kernels::Target target : kernels::Target::Supported()) {
      const auto call = std::get<PreparedCall>(Prepare(input, *profile, target));
      const Tensors outputs = RunGuarded(call, /*at_end=*/true, 0);
      if (!wanted) wanted = outputs;
      const bool same = outputs == *wanted && RunGuarded(call, /*at_end=*/false, 0) == *wanted &&
                        RunGuarded(call, /*at_end=*/false, length % 64) == *wanted;
      ASSERT_TRUE(same) << target.name() << ", length " << length;
    }
  }
};

TEST_P(Memory, StaysInItsBuffersAndAllocatesNothing) {
  for (const bool per_axis : {false, true}) {
    for (int64_t length = 0; length <= 129; ++length) Check(length, per_axis);
    for (const int64_t length : {511, 512, 513, 1089}) Check(length, per_axis);
  }
}

INSTANTIATE_TEST_SUITE_P(Elementwise, Memory,
                         testing::ValuesIn(std::vector<Route>{
                             {"quantize", "tflite", kFloat32, kInt8},
                             {"quantize", "pytorch", kBFloat16, kUInt16},
                             {"quantize", "onnx", kFloat16, kUInt8},
                             {"quantize", "exact", kFloat32, kInt64},
                             {"dequantize", "tflite", kInt8, kFloat32},
                             {"dequantize", "tflite", kUInt16, kFloat16},
                             {"dequantize", "exact", kInt64, kBFloat16},
                             {"dequantize", "exact", kInt32, kFloat32},
                             {"requantize", "tflite", kUInt8, kInt8},
                             {"requantize", "tflite", kInt32, kInt8},
                             {"requantize", "tflite", kInt16, kInt16},
                             {"requantize", "exact", kInt8, kInt16},
                             {"requantize", "exact", kInt16, kInt32},
                             {"fake_quant", "pytorch", kFloat32},
                             {"fake_quant", "pytorch", kFloat16},
                             {"fake_quant_grad", "pytorch", kFloat32},
                             {"fake_quant_grad", "pytorch", kBFloat16},
                             {"fake_quant_min_max", "tensorflow", kFloat32},
                             {"fake_quant_min_max_grad", "tensorflow", kFloat32},
                         }),
                         testing::PrintToStringParamName());

TEST(LayersOfNetworks, StayInTheirBuffersAndAllocateNothing) {
  const Profile& profile = *BuiltinProfile("litert");
  for (const Operator& op : AllOperators()) {
    if (profile.RulesFor(op.name).empty()) continue;
    int runs = 0;
    for (uint64_t index = 0; index < 20; ++index) {
      const Case input = Generate(op, profile, /*seed=*/1, index);
      for (const kernels::Target target : kernels::Target::Supported()) {
        const auto prepared = Prepare(input, profile, target);
        const auto* call = std::get_if<PreparedCall>(&prepared);
        if (call == nullptr) continue;
        ASSERT_EQ(RunGuarded(*call, /*at_end=*/true, 0), RunGuarded(*call, /*at_end=*/false, 0))
            << op.name << " " << index << " on " << target.name();
        ++runs;
      }
    }
    EXPECT_GT(runs, 10) << op.name;
  }
}

}  // namespace
}  // namespace qverify::optimized
