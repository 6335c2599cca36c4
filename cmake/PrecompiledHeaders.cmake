# Most of a small file's time in the compiler and in clang-tidy goes into headers, so the presets
# precompile those. A plain build does not, which keeps each file's own includes honest.

set(QVERIFY_PROJECT_HEADERS ${PROJECT_SOURCE_DIR}/cmake/precompiled.h)
set(QVERIFY_KERNEL_HEADERS
  <algorithm> <array> <cmath> <functional> <memory> <optional> <span> <string> <variant> <vector>)

# Usage: qverify_header_set(NAME HEADERS header... LIBRARIES target... OPTIONS flag...)
function(qverify_header_set name)
  if(NOT QVERIFY_PRECOMPILE_HEADERS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARIES;OPTIONS")
  file(CONFIGURE OUTPUT empty.cc CONTENT "")
  add_library(${name}_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cc)
  set_target_properties(${name}_headers PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${name}_headers PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_headers PRIVATE
    fmt::fmt nlohmann_json::nlohmann_json $<TARGET_NAME_IF_EXISTS:Boost::headers> ${arg_LIBRARIES})
  target_compile_options(${name}_headers PRIVATE ${arg_OPTIONS})
  target_precompile_headers(${name}_headers PRIVATE ${arg_HEADERS})
endfunction()

# Usage: qverify_use_headers(TARGET NAME)
function(qverify_use_headers target name)
  if(QVERIFY_PRECOMPILE_HEADERS)
    target_link_libraries(${target} PRIVATE fmt::fmt)
    set_target_properties(${target} PROPERTIES PRECOMPILE_HEADERS_REUSE_FROM ${name}_headers)
    # So that one set serves each level of optimization. Ninja knows when it is out of date.
    target_compile_options(${target} PRIVATE "SHELL:-Xclang -fno-validate-pch")
  endif()
endfunction()

qverify_header_set(project HEADERS ${QVERIFY_PROJECT_HEADERS})
qverify_header_set(kernel HEADERS ${QVERIFY_KERNEL_HEADERS})
