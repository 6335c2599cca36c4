add_subdirectory(kernels)

qverify_library(optimized FOLDERS . internal operators)
target_link_libraries(qverify_optimized PUBLIC qverify_core qverify_kernels)

add_subdirectory(api)

qverify_test(optimized
  SOURCES implementation_test.cc kernels/layers/scalars_test.cc memory_test.cc network_test.cc
  LIBRARIES qverify_optimized qverify::gate qverify::reference)
qverify_test(conv_reference
  SOURCES operators/conv2d_transpose_test.cc
  LIBRARIES qverify::optimized qverify::gate qverify::reference)
