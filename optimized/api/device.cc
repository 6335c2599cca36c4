#include "optimized/api/device.h"

#include <array>
#include <string_view>
#include <utility>

#include "core/input_error.h"
#include "core/profile.h"

namespace qverify::api {
namespace {

// In the order of Backend.
constexpr std::array<std::string_view, 4> kBackendProfiles = {"torsh", "pytorch-fbgemm",
                                                              "pytorch-qnnpack", "xnnpack"};

}  // namespace

Device::Device() : Device(Target::Best()) {}

Device::Device(Target target) : Device(BuiltinProfile("burn"), target) {}

Device::Device(Backend backend, Target target)
    : Device(BuiltinProfile(kBackendProfiles[static_cast<size_t>(backend)]), target) {}

Device::Device(ProfilePtr profile, Target target) : profile_(std::move(profile)), target_(target) {}

Result<Device> Device::WithProfile(const std::string& name_or_path, Target target) {
  try {
    return Device(LoadProfile(name_or_path), target);
  } catch (const InputError&) {
    return Status::Invalid(
        "not a built-in profile or a sound file; `qverify profiles NAME` says why");
  }
}

}  // namespace qverify::api
