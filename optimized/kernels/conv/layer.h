// The geometry of a layer, arranged to answer which inputs an output reads.
#pragma once

#include <cstdint>

#include "optimized/kernels/conv/axis.h"
#include "optimized/kernels/conv_layer.h"

namespace qverify::kernels::internal::conv {

struct Layer {
  Layer(const ConvGeometry& geometry, Direction direction)
      : batch(geometry.batch),
        input_channels(geometry.input_channels),
        output_channels(geometry.output_channels),
        group_inputs(input_channels / geometry.groups),
        group_outputs(output_channels / geometry.groups),
        rows(geometry.height, direction),
        columns(geometry.width, direction) {}

  // The first input channel that an output channel reads.
  int64_t FirstInputOf(int64_t output_channel) const {
    return output_channel / group_outputs * group_inputs;
  }

  int64_t OutputPixels() const { return batch * rows.output() * columns.output(); }

  int64_t batch;
  int64_t input_channels;
  int64_t output_channels;
  int64_t group_inputs;
  int64_t group_outputs;
  PhasedAxis rows;
  PhasedAxis columns;
};

}  // namespace qverify::kernels::internal::conv
