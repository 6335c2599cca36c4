if(NOT QVERIFY_BUILD_FUZZERS)
  return()
endif()

# Coverage guides the search through the kernels and the generators. In the reference it would only
# reward long numbers.
foreach(library kernels generators)
  target_compile_options(qverify_${library} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()
qverify_header_set(instrumented OPTIONS -fsanitize=fuzzer-no-link)
qverify_use_headers(qverify_generators instrumented)
qverify_use_headers(qverify_kernels instrumented)

qverify_library(fuzz fuzz_operators.cc)
target_link_libraries(qverify_fuzz PRIVATE qverify_laws qverify_optimized)

add_custom_target(fuzzers)

# Adds the program FAMILY_fuzzer, and a brief run of it as a test.
function(qverify_fuzzer family)
  add_executable(${family}_fuzzer ${family}_fuzzer.cc)
  target_link_libraries(${family}_fuzzer PRIVATE qverify_fuzz)
  target_link_options(${family}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${family}_fuzzer)
  add_test(NAME fuzz.${family}
    COMMAND ${family}_fuzzer -seed=1 -max_total_time=10 -max_len=384)
  set_tests_properties(fuzz.${family} PROPERTIES LABELS fuzz)
endfunction()

qverify_fuzzer(quantize)
qverify_fuzzer(requantize)
qverify_fuzzer(fake_quant)
qverify_fuzzer(conv2d_transpose)
