qverify_library(kernels
  internal/exact_rounding.cc
  internal/multiplier.cc
  internal/wide_stages.cc
  target.cc)
target_link_libraries(qverify_kernels PRIVATE hwy::hwy)

if(QVERIFY_SANITIZE AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # One target of each vector width. Instrumenting all eight takes too long.
  target_compile_definitions(qverify_kernels PRIVATE
    "HWY_DISABLED_TARGETS=(~(HWY_AVX3_DL|HWY_AVX2|HWY_SSE2))")
endif()

include(conv/sources.cmake OPTIONAL)
