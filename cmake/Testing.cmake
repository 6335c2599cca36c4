if(QVERIFY_BUILD_TESTS)
  enable_testing()
  include(GoogleTest)
  find_package(GTest CONFIG REQUIRED)
  find_package(rapidcheck CONFIG REQUIRED)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  find_library(MPFR_LIBRARY mpfr REQUIRED)
  find_path(MPFR_INCLUDE_DIR mpfr.h REQUIRED)
  add_library(MPFR::mpfr UNKNOWN IMPORTED)
  set_target_properties(MPFR::mpfr PROPERTIES
    IMPORTED_LOCATION ${MPFR_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${MPFR_INCLUDE_DIR})
  qverify_header_set(test HEADERS ${QVERIFY_PROJECT_HEADERS} <gmock/gmock.h> LIBRARIES GTest::gmock)
endif()

# Usage: qverify_test(NAME SOURCES file... LIBRARIES target...)
# Adds the GoogleTest program NAME_test, if tests are being built.
function(qverify_test name)
  if(NOT QVERIFY_BUILD_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name}_test PRIVATE QVERIFY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # The time goes into the libraries under test, and unoptimized tests compile twice as fast.
  target_compile_options(${name}_test PRIVATE -O0)
  qverify_use_headers(${name}_test test)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST)
endfunction()

# Usage: qverify_pytest(FILE)
# Adds a test that runs the pytest file FILE, with the built program's path in $QVERIFY.
function(qverify_pytest file)
  if(NOT QVERIFY_BUILD_TESTS)
    return()
  endif()
  cmake_path(GET file STEM name)
  add_test(NAME ${name}
    COMMAND Python3::Interpreter -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/${file}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # They are the slow ones, so they start first. pytest exits with 5 if all are marked as long.
  set_tests_properties(${name} PROPERTIES COST 100 SKIP_RETURN_CODE 5
    ENVIRONMENT "QVERIFY=$<TARGET_FILE:qverify>;PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endfunction()
