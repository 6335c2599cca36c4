qverify_library(bench
  bench.cc
  buffer.cc
  check.cc
  elementwise.cc
  operators/conv2d_transpose/layer.cc
  operators/conv2d_transpose/layers.cc
  limits.cc
  operators/conv2d_transpose/plain_conv.cc
  race.cc
  operators/conv2d_transpose/random_layers.cc
  suite.cc
  )
target_link_libraries(qverify_bench
  PUBLIC qverify::core
  PRIVATE qverify::optimized qverify::judge qverify::reference hwy::hwy)
set_source_files_properties(limits.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS "${QVERIFY_HIGHWAY_DEFINITIONS}")

qverify_test(bench
  SOURCES bench_test.cc
  LIBRARIES qverify::bench qverify::optimized qverify::reference)

if(QVERIFY_BUILD_BENCHMARKS)
  find_package(benchmark CONFIG REQUIRED)
  add_executable(qverify_benchmarks google_benchmark.cc reference_benchmark.cc)
  target_link_libraries(qverify_benchmarks
    PRIVATE qverify::bench qverify::judge qverify::optimized qverify::reference benchmark::benchmark)
  if(QVERIFY_BUILD_TESTS)
    add_test(NAME GoogleBenchmark.RunsTheSmallWorkloads
      COMMAND qverify_benchmarks --benchmark_filter=seed_|_16k --benchmark_min_time=1x)
    set_tests_properties(GoogleBenchmark.RunsTheSmallWorkloads
      PROPERTIES FAIL_REGULAR_EXPRESSION "ERROR OCCURRED")
  endif()
endif()
