target_sources(qverify_kernels PRIVATE
  conv/axis.cc
  conv/band.cc
  conv/block_plan.cc
  conv/block_run.cc
  conv/channel_lanes.cc
  conv/conv_layer.cc
  conv/depthwise.cc
  conv/epilogue.cc
  conv/finish.cc
  conv/move.cc
  conv/multiply.cc
  conv/one_row.cc
  conv/operands.cc
  conv/panel.cc
  conv/pixel_lanes.cc
  conv/pixel_run.cc
  conv/place.cc
  conv/placers.cc
  conv/plan.cc
  conv/setup.cc
  conv/staging.cc
  conv/strip.cc
  conv/validate.cc)

qverify_test(conv
  SOURCES conv/conv2d_transpose_test.cc
  LIBRARIES qverify::kernels)
