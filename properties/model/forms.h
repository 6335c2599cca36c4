// A layer's case as a runtime really runs it: rewritten, fused or left to other kernels.

#pragma once

#include <string>
#include <vector>

#include "core/model.h"
#include "core/profile.h"

namespace qverify::model {

struct Form {
  // Throws InputError.
  Form(CaseData stored, Rewrite own_rewrite, ProfilePtr own_profile);

  // From the tensors of a layer to the outputs of this case, and back. Both throw InputError.
  Tensors CaseOutputs(const TensorList& tensors) const;
  TensorList LayerOutputs(const Layer& layer, const Tensors& outputs) const;

  // For example "with int8 rewritten to uint8". Empty if the case is the file's.
  std::string Changes() const;

  Rewrite rewrite;
  Case input;
  ProfilePtr profile;
};

// Each takes the case that the file has for the layer, and throws InputError.

// That case, if the profile can take it. Or else the nearest that it or its fallback can.
Form StoredForm(const Layer& layer, const CaseData& stored, const ProfilePtr& profile);

// Those in which the profile's runtime may run it, the usual one first.
std::vector<Form> FormsUnder(const Layer& layer, const CaseData& stored, const ProfilePtr& profile);

// One for each case that any runtime may make of it, under `profile`.
std::vector<Form> AllForms(const Layer& layer, const CaseData& stored, const ProfilePtr& profile);

}  // namespace qverify::model
