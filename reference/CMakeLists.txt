qverify_library(reference HEADER_SET boost
  error_bound.cc
  evaluation.cc
  explain.cc
  float_sum.cc
  formulas.cc
  inspect.cc
  operators/choose_qparams.cc
  operators/conv2d_transpose.cc
  operators/conv_band.cc
  operators/conv_codes.cc
  operators/conv_float.cc
  operators/conv_float_grid.cc
  operators/conv_scatter.cc
  operators/dequantize.cc
  operators/fake_quant.cc
  operators/fake_quant_min_max.cc
  operators/level.cc
  operators/quantize.cc
  operators/requantize.cc
  operators/rescaler.cc
  oracle.cc
  parameters.cc
  real.cc
  reference.cc
  rounding.cc
  steps.cc)
target_link_libraries(qverify_reference PUBLIC qverify_core Boost::headers)

qverify_library(bounds HEADER_SET boost
  bounds/accumulators.cc
  bounds/bounds.cc
  bounds/conv_errors.cc
  bounds/conv_inputs.cc
  bounds/conv_terms.cc
  bounds/elementwise.cc
  bounds/findings.cc
  bounds/gradients.cc
  bounds/grid.cc
  bounds/hazards.cc
  bounds/survey.cc
  breakpoints/bisection.cc
  breakpoints/integer_oracle.cc
  breakpoints/places.cc
  breakpoints/pointwise.cc
  breakpoints/staircase.cc)
target_link_libraries(qverify_bounds PUBLIC qverify_reference)

qverify_test(bounds
  SOURCES bounds/convolution_test.cc bounds/elementwise_test.cc breakpoints/staircase_test.cc
  LIBRARIES qverify_bounds qverify_formats qverify_generators)
qverify_test(reference
  SOURCES domains_test.cc error_bound_test.cc float_sum_test.cc operators/conv_test.cc
    rounding_test.cc vectors_test.cc
  LIBRARIES qverify_reference qverify_formats qverify_generators qverify_judge MPFR::mpfr)
