if(NOT QVERIFY_BUILD_FUZZERS)
  return()
endif()

include(Instrument.cmake)

set(seeds "")
foreach(entry
    beside=testdata/models/branches.weights
    burn-json=testdata/burn_serialized.txt
    configuration=examples/*/qverify.toml
    configuration=fuzz/seed.toml
    npz=testdata/models/*.npz
    onnx=testdata/models/*.onnx
    reports=testdata/reports/*.json
    tflite=testdata/models/*.tflite)
  string(REPLACE "=" ";" entry ${entry})
  list(POP_FRONT entry target pattern)
  file(GLOB files ${PROJECT_SOURCE_DIR}/${pattern})
  list(TRANSFORM files REPLACE "^.*/([^/]*)$" "${target}/\\1=\\0")
  list(APPEND seeds ${files})
endforeach()
qverify_embed_files(seed_files.cc fuzz/seed_files.h qverify::fuzz::SeedFiles ${seeds})

add_executable(qverify-fuzzer
  ${CMAKE_CURRENT_BINARY_DIR}/seed_files.cc
  api_target.cc
  main.cc
  mutate.cc
  operator_target.cc
  parser_targets.cc
  seeds.cc
  session.cc)
qverify_use_headers(qverify-fuzzer project)
target_link_libraries(qverify-fuzzer PRIVATE qverify_api qverify_campaign qverify_laws qverify_model_files)
target_link_options(qverify-fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
# A user's instrumented library calls the sanitizers' functions in this program.
set_target_properties(qverify-fuzzer PROPERTIES ENABLE_EXPORTS ON)

# There it only runs a corpus, through the libraries that count lines.
if(QVERIFY_COVERAGE)
  return()
endif()

# The code under test. The reference and the generators stay as they are: coverage of them would
# reward long numbers, and they would take most of the time.
foreach(library api config core faults formats hosts kernels model_files optimized reports)
  qverify_link_instrumented(qverify-fuzzer ${library})
endforeach()

# The unit tests of the parsers and the kernels run on those objects too, which takes no compiling.
if(QVERIFY_BUILD_TESTS AND NOT QVERIFY_SANITIZE)
  qverify_sanitized_test(core core)
  qverify_sanitized_test(formats core formats)
  qverify_sanitized_test(model_files core formats model_files)
  qverify_sanitized_test(kernels kernels)
  qverify_sanitized_test(optimized core kernels optimized)
endif()
