set(QVERIFY_INSTRUMENTATION
  -O1 -gline-tables-only -UNDEBUG -fno-omit-frame-pointer
  -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
  # It needs every class to be instrumented.
  -fno-sanitize=vptr)
qverify_header_set(instrumented HEADERS ${QVERIFY_PROJECT_HEADERS} OPTIONS ${QVERIFY_INSTRUMENTATION})

# Usage: qverify_link_instrumented(PROGRAM NAME)
# Compiles the library qverify_NAME again, under the sanitizers and with coverage. The objects
# define all that the library does, so the linker takes nothing from the library itself.
function(qverify_link_instrumented program name)
  set(original qverify_${name})
  set(twin instrumented_${name})
  get_target_property(folder ${original} SOURCE_DIR)
  get_target_property(listed ${original} SOURCES)
  list(FILTER listed INCLUDE REGEX "\\.cc$")
  add_library(${twin} OBJECT)
  foreach(source IN LISTS listed)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
    target_sources(${twin} PRIVATE ${source})
  endforeach()
  foreach(property COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_LIBRARIES UNITY_BUILD)
    get_target_property(value ${original} ${property})
    if(NOT value STREQUAL "value-NOTFOUND")
      set_property(TARGET ${twin} PROPERTY ${property} ${value})
    endif()
  endforeach()
  target_compile_options(${twin} PRIVATE ${QVERIFY_INSTRUMENTATION})
  # Optimizing these under the sanitizers takes minutes, and few of the fuzzer's inputs reach far into them.
  if(name MATCHES "^(api|config|hosts|reports)$")
    target_compile_options(${twin} PRIVATE -O0)
  endif()
  # The values that a parser compares with lead the fuzzer to magic words. Elsewhere they are not in
  # its input, and tracing them would take a quarter of the time.
  if(NOT name MATCHES "^(config|formats|model_files|reports)$")
    target_compile_options(${twin} PRIVATE -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth)
  endif()
  qverify_use_headers(${twin} instrumented)
  # The linter reads each source once.
  set_target_properties(${twin} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  # For its generated headers.
  add_dependencies(${twin} ${original})
  target_link_libraries(${program} PRIVATE ${twin})
endfunction()

# Usage: qverify_sanitized_test(TEST NAME...)
# Links the program TEST_test again, with the instrumented objects of those libraries.
function(qverify_sanitized_test test)
  set(program sanitized_${test}_test)
  get_target_property(libraries ${test}_test LINK_LIBRARIES)
  list(TRANSFORM ARGN PREPEND instrumented_)
  add_executable(${program} $<FILTER:$<TARGET_OBJECTS:${test}_test>,INCLUDE,\\.o$>)
  target_link_libraries(${program} PRIVATE ${ARGN} ${libraries})
  target_link_options(${program} PRIVATE -fsanitize=fuzzer-no-link,address,undefined)
  add_test(NAME ${program} COMMAND ${program} --gtest_brief=1)
  set_tests_properties(${program} PROPERTIES COST 50)
endfunction()
