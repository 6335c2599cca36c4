if(NOT QVERIFY_BUILD_TESTS AND NOT QVERIFY_BUILD_FUZZERS)
  return()
endif()

qverify_library(laws agreement.cc ../operators/conv2d_transpose/laws.cc counterexample.cc ../operators/shared/elementwise_laws.cc observe.cc)
target_link_libraries(qverify_laws
  PUBLIC qverify_generators
  PRIVATE qverify_formats qverify_judge qverify_reference)

qverify_test(laws
  SOURCES laws_test.cc
  LIBRARIES qverify_laws qverify_optimized qverify_reference rapidcheck)
