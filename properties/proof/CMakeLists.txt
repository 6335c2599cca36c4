qverify_library(proof
  call.cc
  compare_profiles.cc
  counterexample.cc
  expected.cc
  join.cc
  plain_repeater.cc
  planner.cc
  prove.cc
  sweep.cc
  tally.cc)
target_link_libraries(qverify_proof PUBLIC qverify_gate PRIVATE Threads::Threads)

qverify_test(proof SOURCES prove_test.cc LIBRARIES qverify_proof qverify_formats qverify_optimized)
