file(GLOB profiles ${CMAKE_CURRENT_SOURCE_DIR}/profiles/*.toml)
# The folder itself changes when a file is added. CONFIGURE_DEPENDS would run on every build.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS profiles)
list(TRANSFORM profiles REPLACE "^.*/(.*)\\.toml$" "\\1")
list(SORT profiles)
list(TRANSFORM profiles REPLACE "^.+$" "\\0=${CMAKE_CURRENT_SOURCE_DIR}/profiles/\\0.toml")
qverify_embed_files(builtin_texts.cc core/profile_file/builtin_texts.h qverify::BuiltinProfileTexts
  ${profiles})

qverify_library(core
  ${CMAKE_CURRENT_BINARY_DIR}/builtin_texts.cc
  axes.cc
  campaign.cc
  case.cc
  comparison.cc
  domain.cc
  float_bits.cc
  guard.cc
  identification.cc
  input_files.cc
  interrupt.cc
  model.cc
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
  profile_file/conditions.cc
  profile_file/load.cc
  profile_file/rule.cc
  profile_file/toml_fields.cc
  profile_file/write.cc
  proof.cc
  report.cc
  scalar_function.cc
  stretch.cc
  tensor.cc
  text.cc)
target_link_libraries(qverify_core PUBLIC fmt::fmt PRIVATE tomlplusplus::tomlplusplus)

add_subdirectory(formats)

qverify_test(core SOURCES case_test.cc interrupt_test.cc profile_test.cc LIBRARIES qverify_core)
qverify_pytest(profiles/witnesses_test.py)
