# Compiler settings that hold for every target of the project.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# A program could not share the libraries' precompiled headers if it had -fPIE in place of -fPIC.
set(CMAKE_CXX_COMPILE_OPTIONS_PIE ${CMAKE_CXX_COMPILE_OPTIONS_PIC})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Both compilers fuse a * b + c by default, which changes results. Never add -ffast-math or
# -march=native either.
add_compile_options(-ffp-contract=off)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# g++ 12 crashes in this pass on the kernels for SVE2. They are vectorized by hand.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)

if(QVERIFY_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

if(QVERIFY_COVERAGE)
  add_link_options(-fprofile-instr-generate)
endif()

# Instrumenting every target takes too long, so a sanitized build names some.
if(QVERIFY_X86_TARGETS AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(QVERIFY_HIGHWAY_DEFINITIONS "HWY_DISABLED_TARGETS=(~(${QVERIFY_X86_TARGETS}|HWY_SSE2))")
else()
  # These add no instruction that the kernels use, and their CPUs run AVX3_DL.
  set(QVERIFY_HIGHWAY_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")
endif()

# Usage: qverify_sources(VARIABLE FOLDER...)
# Sets VARIABLE to the sources that lie directly in the folders, without their tests.
function(qverify_sources variable)
  list(TRANSFORM ARGN APPEND /*.cc OUTPUT_VARIABLE patterns)
  file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  list(FILTER sources EXCLUDE REGEX "_test\\.cc$")
  # A folder itself changes when a file is added. CONFIGURE_DEPENDS would run on every build.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Usage: qverify_library(NAME [SOURCE...] [COLD] [FOLDERS FOLDER...])
# Adds the static library qverify_NAME, whose headers are included by their path from the root.
# A COLD one takes no time to run, so it is not optimized, and compiles in a third of the time.
function(qverify_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COLD" "" "FOLDERS")
  if(arg_FOLDERS)
    qverify_sources(found ${arg_FOLDERS})
  endif()
  add_library(qverify_${name} STATIC ${arg_UNPARSED_ARGUMENTS} ${found})
  if(name STREQUAL "kernels")
    qverify_use_headers(qverify_${name} kernel)
  else()
    qverify_use_headers(qverify_${name} project)
  endif()
  if(arg_COLD)
    target_compile_options(qverify_${name} PRIVATE -O0)
  endif()
  if(QVERIFY_COVERAGE AND name MATCHES "^(bounds|kernels|reference)$")
    target_compile_options(qverify_${name} PRIVATE
      -fprofile-instr-generate -fprofile-update=atomic -fcoverage-mapping)
  endif()
  add_library(qverify::${name} ALIAS qverify_${name})
  target_include_directories(qverify_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_features(qverify_${name} PUBLIC cxx_std_20)
endfunction()
