qverify_library(judge judge/judge.cc)
target_link_libraries(qverify_judge PUBLIC qverify_core)

add_subdirectory(generators)
add_subdirectory(laws)

qverify_library(gate
  judge/knob_change.cc
  gate/check.cc
  gate/check_parts.cc
  gate/coverage.cc
  diagnosis/causes.cc
  operators/conv2d_transpose/misreadings.cc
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
  diagnosis/questioner.cc
  gate/draw_trial.cc
  gate/draws.cc
  gate/gate.cc
  gate/judged_share.cc
  judge/observation.cc
  gate/parallel.cc
  probe/limits.cc
  probe/probe.cc
  gate/stream.cc
  gate/subject.cc
  gate/suite.cc
  gate/throughput.cc
  judge/trial.cc
  judge/waiver.cc)
target_link_libraries(qverify_gate
  PUBLIC qverify_bounds qverify_generators qverify_judge
  PRIVATE Threads::Threads)

add_subdirectory(faults)
add_subdirectory(identify)
add_subdirectory(compare)
add_subdirectory(model)
add_subdirectory(proof)

qverify_test(gate
  SOURCES diagnosis/diagnosis_test.cc gate/gate_test.cc probe/probe_test.cc
  LIBRARIES qverify_gate qverify_formats qverify_reports)
