qverify_library(core
  case.cc
  float_bits.cc
  operator.cc
  operators/choose_qparams.cc
  operators/conv2d_transpose.cc
  operators/dequantize.cc
  operators/fake_quant.cc
  operators/fake_quant_min_max.cc
  operators/quantize.cc
  operators/requantize.cc
  operators/validator.cc
  tensor.cc
  text.cc)
target_link_libraries(qverify_core PUBLIC fmt::fmt)

add_subdirectory(formats)
