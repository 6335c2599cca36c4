qverify_library(judge judge.cc)
target_link_libraries(qverify_judge PUBLIC qverify_core)

add_subdirectory(generators)
add_subdirectory(laws)

qverify_library(gate
  axis_change.cc
  check.cc
  check_parts.cc
  coverage.cc
  diagnosis/causes.cc
  diagnosis/conv_misreadings.cc
  diagnosis/excerpt.cc
  diagnosis/figures.cc
  diagnosis/hypothesis.cc
  diagnosis/investigation.cc
  diagnosis/misreading.cc
  diagnosis/other_arithmetics.cc
  diagnosis/output_hypotheses.cc
  diagnosis/picture.cc
  diagnosis/regions.cc
  diagnosis/roles.cc
  diagnosis/time_limit.cc
  diagnosis/trigger.cc
  diagnosis/witness.cc
  draw_trial.cc
  draws.cc
  gate.cc
  judged_share.cc
  observation.cc
  parallel.cc
  probe/limits.cc
  probe/probe.cc
  stream.cc
  subject.cc
  suite.cc
  throughput.cc
  trial.cc
  waiver.cc)
target_link_libraries(qverify_gate
  PUBLIC qverify_bounds qverify_generators qverify_judge
  PRIVATE Threads::Threads)

add_subdirectory(faults)
add_subdirectory(identify)
add_subdirectory(compare)
add_subdirectory(model)
add_subdirectory(proof)

qverify_test(gate
  SOURCES diagnosis/diagnosis_test.cc gate_test.cc probe/probe_test.cc
  LIBRARIES qverify_gate qverify_formats qverify_reports)
