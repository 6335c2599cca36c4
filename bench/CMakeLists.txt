qverify_library(bench operators/channels_last.cc operators/network_layers.cc
  FOLDERS . operators/conv2d_transpose)
target_link_libraries(qverify_bench PUBLIC qverify::core PRIVATE qverify_layers qverify::optimized qverify::gate hwy::hwy)
set_source_files_properties(limits.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS "${QVERIFY_HIGHWAY_DEFINITIONS}")

qverify_test(bench
  SOURCES bench_test.cc
  LIBRARIES qverify::bench qverify::optimized qverify::reference)

if(QVERIFY_BUILD_TESTS)
  add_executable(reference_benchmark operators/reference_benchmark.cc)
  target_link_libraries(reference_benchmark PRIVATE qverify::bench qverify::gate)
  qverify_use_headers(reference_benchmark project)
endif()
