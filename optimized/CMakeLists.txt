add_subdirectory(kernels)

qverify_library(optimized
  choose_qparams.cc
  conv2d_transpose.cc
  fake_quant.cc
  implementation.cc
  internal/checked_run.cc
  internal/fenced_memory.cc
  prepared_call.cc
  quantize.cc)
target_link_libraries(qverify_optimized PUBLIC qverify_core qverify_kernels)

add_subdirectory(api)

qverify_test(optimized SOURCES implementation_test.cc memory_test.cc LIBRARIES qverify_optimized)
qverify_test(conv_reference
  SOURCES conv2d_transpose_test.cc
  LIBRARIES qverify::optimized qverify::generators qverify::judge qverify::reference)
