qverify_library(kernels HEADER_SET none
  choose_qparams.cc
  dequantize.cc
  fake_quant.cc
  fake_quant_min_max.cc
  internal/arguments.cc
  internal/exact_rounding.cc
  internal/fake_quant_stages.cc
  internal/float_stages.cc
  internal/fused_stages.cc
  internal/multiplier.cc
  internal/walk.cc
  internal/wide_stages.cc
  layout.cc
  quantize.cc
  requantize.cc
  target.cc
  thread_pool.cc)
target_link_libraries(qverify_kernels PRIVATE hwy::hwy hwy::hwy_contrib Threads::Threads)
target_compile_definitions(qverify_kernels PRIVATE ${QVERIFY_HIGHWAY_DEFINITIONS})

qverify_test(kernels
  SOURCES fake_quant_test.cc internal/float_stages_test.cc layout_test.cc quantize_test.cc
    requantize_test.cc target_test.cc
  LIBRARIES qverify_kernels)

include(conv/sources.cmake)
