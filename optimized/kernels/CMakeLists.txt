qverify_library(kernels
  choose_qparams.cc
  dequantize.cc
  fake_quant.cc
  fake_quant_min_max.cc
  floats/block_scales.cc
  floats/dequantize.cc
  floats/quantize.cc
  floats/quantize_blocks.cc
  floats/stages.cc
  internal/arguments.cc
  internal/byte_line.cc
  internal/byte_map.cc
  internal/dequantize_stage.cc
  internal/exact_rounding.cc
  internal/fake_quant_stages.cc
  internal/float_stages.cc
  internal/min_max_stages.cc
  internal/multiplier.cc
  internal/pieces.cc
  internal/quantize_stage.cc
  internal/requantize_stage.cc
  internal/walk.cc
  internal/wide_stages.cc
  layers/activation.cc
  layers/averages.cc
  layers/binary.cc
  layers/combination.cc
  layers/plan.cc
  layers/pool.cc
  layers/resize.cc
  layers/scalars.cc
  layers/softmax.cc
  layers/stages.cc
  layout.cc
  quantize.cc
  requantize.cc
  target.cc
  thread_pool.cc)
target_link_libraries(qverify_kernels PRIVATE hwy::hwy hwy::hwy_contrib Threads::Threads)
target_compile_definitions(qverify_kernels PRIVATE ${QVERIFY_HIGHWAY_DEFINITIONS})

qverify_test(kernels
  SOURCES fake_quant_test.cc internal/float_stages_test.cc large_test.cc layers/layers_test.cc
    layout_test.cc quantize_test.cc requantize_test.cc target_test.cc
  LIBRARIES qverify_kernels)

include(conv/sources.cmake)

set_target_properties(qverify_kernels PROPERTIES UNITY_BUILD OFF)
if(CMAKE_UNITY_BUILD)
  qverify_merge_vector_sources(qverify_kernels)
endif()
