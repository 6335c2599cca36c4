qverify_library(judge judge.cc)
target_link_libraries(qverify_judge PUBLIC qverify_core)

add_subdirectory(generators)
add_subdirectory(laws)

qverify_library(gate check.cc counterexample.cc diagnosis.cc gate.cc trial.cc)
target_link_libraries(qverify_gate
  PUBLIC qverify_judge qverify_reference
  PRIVATE qverify_generators Threads::Threads)

qverify_test(gate SOURCES gate_test.cc LIBRARIES qverify_gate qverify_formats qverify_reports)
