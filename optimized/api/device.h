#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "optimized/api/basics.h"

namespace qverify {

struct Profile;
}

namespace qverify::api {

// ToRSh's backends. Their profiles are torsh, pytorch-fbgemm, pytorch-qnnpack and xnnpack.
enum class Backend : uint8_t { kNative, kFbgemm, kQnnpack, kXnnpack };

// Where and how tensors are computed. The target decides the speed, and the profile the bits.
class Device {
 public:
  // These two have Burn's arithmetic.
  Device();
  explicit Device(Target target);

  explicit Device(Backend backend, Target target = Target::Best());

  // A built-in profile by its name, or a profile file by its path.
  static Result<Device> WithProfile(const std::string& name_or_path,
                                    Target target = Target::Best());

  Target target() const { return target_; }
  const Profile& profile() const { return *profile_; }

  bool operator==(const Device&) const = default;

 private:
  Device(std::shared_ptr<const Profile> profile, Target target);

  std::shared_ptr<const Profile> profile_;
  Target target_;
};

}  // namespace qverify::api
