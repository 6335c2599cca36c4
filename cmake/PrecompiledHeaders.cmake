# Most of a small file's time in the compiler and in clang-tidy goes into other people's headers, so
# the presets precompile those. A plain build does not, which keeps each file's own includes honest.

set(QVERIFY_COMMON_HEADERS
  <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <optional> <set> <span>
  <string> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)

# Usage: qverify_header_set(NAME HEADERS header... LIBRARIES target... OPTIONS flag...)
function(qverify_header_set name)
  if(NOT QVERIFY_PRECOMPILE_HEADERS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARIES;OPTIONS")
  file(CONFIGURE OUTPUT empty.cc CONTENT "")
  add_library(${name}_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cc)
  set_target_properties(${name}_headers PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(${name}_headers PRIVATE fmt::fmt ${arg_LIBRARIES})
  target_compile_options(${name}_headers PRIVATE ${arg_OPTIONS})
  target_precompile_headers(${name}_headers PRIVATE ${QVERIFY_COMMON_HEADERS} ${arg_HEADERS})
endfunction()

# Usage: qverify_use_headers(TARGET NAME)
function(qverify_use_headers target name)
  if(QVERIFY_PRECOMPILE_HEADERS)
    target_link_libraries(${target} PRIVATE fmt::fmt)
    set_target_properties(${target} PROPERTIES PRECOMPILE_HEADERS_REUSE_FROM ${name}_headers)
  endif()
endfunction()

qverify_header_set(common)
if(TARGET nlohmann_json::nlohmann_json)
  qverify_header_set(json HEADERS <nlohmann/json.hpp> LIBRARIES nlohmann_json::nlohmann_json
    OPTIONS -O1)
endif()
if(TARGET Boost::headers)
  qverify_header_set(boost HEADERS <boost/multiprecision/cpp_int.hpp> LIBRARIES Boost::headers)
endif()
