qverify_library(generators
  dice.cc
  generate.cc
  internal/aim.cc
  internal/numbers.cc
  internal/outline.cc
  internal/parameters.cc
  internal/patterns.cc
  ../operators/shared/ratios.cc
  internal/real_data.cc
  ../operators/shared/scaled_inputs.cc
  internal/shrinking.cc
  internal/tensor_edits.cc
  internal/trait_makers.cc
  invalid.cc
  layer_data.cc
  mend.cc
  ../operators/choose_qparams.cc
  ../operators/conv2d_transpose.cc
  ../operators/conv2d_transpose/geometry.cc
  ../operators/conv2d_transpose/outline.cc
  ../operators/conv2d_transpose/shrink.cc
  ../operators/conv2d_transpose/traits.cc
  ../operators/conv2d_transpose/values.cc
  ../operators/dequantize.cc
  ../operators/fake_quant.cc
  ../operators/fake_quant_min_max.cc
  ../operators/quantize.cc
  ../operators/requantize.cc
  random_profile.cc
  shrink.cc
  traits.cc)
target_link_libraries(qverify_generators PUBLIC qverify_core PRIVATE qverify_reference)

qverify_test(generators
  SOURCES generate_test.cc sensitivity_test.cc shrink_test.cc traits_test.cc
  LIBRARIES qverify_generators qverify_judge qverify_reference)
