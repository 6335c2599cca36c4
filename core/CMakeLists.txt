include(profile_file/EmbedProfiles.cmake)
qverify_embed_profiles(${CMAKE_CURRENT_SOURCE_DIR}/profiles builtin_texts.cc)

qverify_library(core
  ${CMAKE_CURRENT_BINARY_DIR}/builtin_texts.cc
  axes.cc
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
  profile.cc
  profile_file/load.cc
  profile_file/rule.cc
  profile_file/toml_fields.cc
  report.cc
  tensor.cc
  text.cc)
target_link_libraries(qverify_core PUBLIC fmt::fmt PRIVATE tomlplusplus::tomlplusplus)

add_subdirectory(formats)

qverify_test(core SOURCES case_test.cc profile_test.cc LIBRARIES qverify_core)
qverify_pytest(profiles/witnesses_test.py)
