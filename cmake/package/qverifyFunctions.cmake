# The functions that find_package(qverify) defines.

# Usage: qverify_add_test(NAME [TARGET target | IMPL spec] [PROFILE profile] [OPS op...]
#                         [CONFIG qverify.toml] [CASES count] [ARGS word...])
# Adds a test that runs `qverify check`. Relative paths start in the current source folder. It
# leaves NAME.json, NAME.xml, NAME.html and NAME-failures/ in the current binary folder.
function(qverify_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET;IMPL;PROFILE;CONFIG;CASES" "OPS;ARGS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "qverify_add_test(${name}): cannot make sense of "
      "${arg_UNPARSED_ARGUMENTS}${arg_KEYWORDS_MISSING_VALUES}")
  endif()
  if(DEFINED arg_TARGET AND DEFINED arg_IMPL)
    message(FATAL_ERROR "qverify_add_test(${name}): give TARGET or IMPL, not both")
  endif()
  set(listed "")
  if(DEFINED arg_CONFIG)
    file(STRINGS "${arg_CONFIG}" listed REGEX "^[ \t[]*implementation")
  endif()
  # Or else it would check qverify's own kernels, and pass.
  if(NOT DEFINED arg_TARGET AND NOT DEFINED arg_IMPL AND listed STREQUAL "")
    message(FATAL_ERROR
      "qverify_add_test(${name}): needs TARGET, IMPL, or a CONFIG with an implementation")
  endif()
  if(DEFINED arg_TARGET)
    _qverify_impl_of(${arg_TARGET} arg_IMPL)
  endif()

  set(options "")
  foreach(keyword IMPL PROFILE CONFIG CASES)
    string(TOLOWER ${keyword} flag)
    if(DEFINED arg_${keyword})
      list(APPEND options --${flag} "${arg_${keyword}}")
    endif()
  endforeach()
  list(TRANSFORM arg_OPS PREPEND --op=)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  add_test(NAME ${name}
    COMMAND qverify::cli check ${options} ${arg_OPS} ${arg_ARGS} --out "${stem}-failures"
      --json "${stem}.json" --junit "${stem}.xml" --html "${stem}.html"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

function(_qverify_impl_of target result)
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(SHARED|MODULE)_LIBRARY$")
    set(${result} "lib:$<TARGET_FILE:${target}>" PARENT_SCOPE)
  elseif(type STREQUAL "EXECUTABLE")
    set(${result} "cmd:\"$<TARGET_FILE:${target}>\"" PARENT_SCOPE)
  else()
    message(FATAL_ERROR "qverify_add_test: ${target} is neither a shared library nor a program")
  endif()
endfunction()

# Usage: qverify_instrument(TARGET)
# Builds a plug-in, or a library that it links, with the coverage that guides `qverify fuzz`, under
# ASan and UBSan. Their runtime is in qverify-fuzzer, which loads the plug-in.
function(qverify_instrument target)
  if(NOT "${CMAKE_C_COMPILER_ID}${CMAKE_CXX_COMPILER_ID}" MATCHES "^(Clang)+$")
    message(FATAL_ERROR "qverify_instrument(${target}) needs clang, for libFuzzer's coverage")
  endif()
  target_compile_options(${target} PRIVATE -g -fno-omit-frame-pointer
    -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -fno-sanitize=vptr,function)
endfunction()
