#ifndef QVERIFY_FUZZ_FEATURES_H_
#define QVERIFY_FUZZ_FEATURES_H_

#include "core/case.h"
#include "core/profile.h"
namespace qverify::fuzz {
void NoteFeatures(const Case& input, const Profile& profile);
}

#endif  // QVERIFY_FUZZ_FEATURES_H_
