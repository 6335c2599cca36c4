qverify_library(reference
  error_bound.cc
  evaluation.cc
  float_sum.cc
  operators/choose_qparams.cc
  operators/conv2d_transpose.cc
  operators/conv_float.cc
  operators/conv_scatter.cc
  operators/dequantize.cc
  operators/fake_quant.cc
  operators/fake_quant_min_max.cc
  operators/level.cc
  operators/quantize.cc
  operators/requantize.cc
  operators/rescaler.cc
  parameters.cc
  real.cc
  reference.cc
  rounding.cc
  steps.cc)
target_link_libraries(qverify_reference PUBLIC qverify_core Boost::headers)

qverify_test(reference
  SOURCES vectors_test.cc
  LIBRARIES qverify_reference qverify_formats qverify_judge)
