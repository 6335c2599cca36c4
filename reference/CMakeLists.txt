qverify_library(reference FOLDERS . fast operators)
target_link_libraries(qverify_reference PUBLIC qverify_core Boost::headers)

qverify_library(bounds FOLDERS bounds bounds/operators breakpoints)
target_link_libraries(qverify_bounds PUBLIC qverify_reference)

qverify_test(bounds
  SOURCES bounds/operators/convolution_test.cc bounds/elementwise_test.cc breakpoints/staircase_test.cc
  LIBRARIES qverify_bounds qverify_formats qverify_gate)
qverify_test(reference
  SOURCES domains_test.cc error_bound_test.cc fast/conv_test.cc fast/shortcut_test.cc
    float_sum_test.cc functions_test.cc rounding_test.cc vectors_test.cc
  LIBRARIES qverify_reference qverify_formats qverify_gate MPFR::mpfr)
