qverify_library(gate FOLDERS . diagnosis gate generators generators/internal judge operators
  operators/on_codes operators/shared operators/small_floats operators/weighted probe)
target_link_libraries(qverify_gate PUBLIC qverify_bounds PRIVATE Threads::Threads)

qverify_library(identify FOLDERS identify)
target_link_libraries(qverify_identify PUBLIC qverify_gate)

qverify_library(compare COLD FOLDERS compare)
target_link_libraries(qverify_compare PUBLIC qverify_identify)

qverify_library(layers FOLDERS model)
target_link_libraries(qverify_layers PUBLIC qverify_identify qverify_model_files)

qverify_library(proof FOLDERS proof)
target_link_libraries(qverify_proof PUBLIC qverify_gate PRIVATE Threads::Threads)

if(QVERIFY_BUILD_TESTS OR QVERIFY_BUILD_FUZZERS)
  qverify_library(laws FOLDERS laws laws/operators)
  target_link_libraries(qverify_laws PUBLIC qverify_gate PRIVATE qverify_formats)
endif()

add_subdirectory(faults)

qverify_test(gate
  SOURCES diagnosis/diagnosis_test.cc gate/gate_test.cc gate/stream_test.cc probe/probe_test.cc
  LIBRARIES qverify_gate qverify_formats qverify_reports)
qverify_test(generators
  SOURCES generators/generate_test.cc generators/sensitivity_test.cc generators/shrink_test.cc
    generators/traits_test.cc
  LIBRARIES qverify_gate)
qverify_test(identify SOURCES identify/identify_test.cc LIBRARIES qverify_identify)
qverify_test(laws SOURCES laws/laws_test.cc LIBRARIES qverify_laws qverify_optimized rapidcheck)
qverify_test(proof SOURCES proof/prove_test.cc LIBRARIES qverify_proof qverify_formats qverify_optimized)
