cmake_minimum_required(VERSION 3.25)
project(qverify VERSION 0.1.0 LANGUAGES CXX)

option(QVERIFY_BUILD_TESTS "Build the tests (GoogleTest, RapidCheck, MPFR, pytest)" OFF)
option(QVERIFY_BUILD_BENCHMARKS "Build the Google Benchmark program" OFF)
option(QVERIFY_BUILD_FUZZERS "Build the libFuzzer targets (clang)" OFF)
option(QVERIFY_SANITIZE "Build under ASan and UBSan, with three Highway targets" OFF)

include(cmake/Settings.cmake)
include(cmake/Testing.cmake)

find_package(hwy 1.3 CONFIG REQUIRED)
find_package(Boost 1.79 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(tomlplusplus 3.3 CONFIG REQUIRED)
find_package(CLI11 2.1 CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(core)
add_subdirectory(reference)
add_subdirectory(optimized)
add_subdirectory(properties)
add_subdirectory(bench)
