# What `cmake --install`, CPack and the wheel hold. Each carries the shared libraries that it needs,
# so it runs without the build environment.

set(programs qverify)
if(TARGET qverify-fuzzer)
  list(APPEND programs qverify-fuzzer)
endif()

# Usage: qverify_bundle(DESTINATION CXX_DESTINATION)
# Copies each library that the program loads under the name by which it is loaded, since a wheel
# holds no links. The C++ runtime goes to the second folder.
function(qverify_bundle destination cxx_destination)
  string(CONFIGURE [[
    file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:qverify>"
      RESOLVED_DEPENDENCIES_VAR libraries
      PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread)\\.")
    foreach(library IN LISTS libraries)
      cmake_path(GET library FILENAME name)
      set(folder "@destination@")
      if(name MATCHES "^lib(stdc\\+\\+|gcc_s)\\.")
        set(folder "@cxx_destination@")
      endif()
      file(REAL_PATH "${library}" original)
      file(INSTALL "${original}" DESTINATION "${CMAKE_INSTALL_PREFIX}/${folder}" RENAME "${name}")
    endforeach()
  ]] code @ONLY)
  install(CODE "${code}")
  install(FILES ${PROJECT_SOURCE_DIR}/cmake/package/NOTICE.md DESTINATION ${destination})
endfunction()

# Usage: qverify_install_headers(HEADER...)
# Installs these, and every header of the project that they include.
function(qverify_install_headers)
  set(waiting ${ARGN})
  set(done "")
  while(waiting)
    list(POP_FRONT waiting header)
    list(APPEND done ${header})
    cmake_path(GET header PARENT_PATH folder)
    install(FILES ${header} DESTINATION include/qverify/${folder})
    file(STRINGS ${header} included REGEX "^#include \"")
    list(TRANSFORM included REPLACE "^#include \"([^\"]*)\".*" "\\1")
    list(APPEND waiting ${included})
    list(REMOVE_DUPLICATES waiting)
    list(REMOVE_ITEM waiting ${done})
  endwhile()
endfunction()

# Usage: qverify_install_binary(TARGET DESTINATION RPATH)
# The installed file looks for libraries in RPATH alone. install(TARGETS) would keep the folder that
# conda's clang adds by itself, and would have the built file search the working folder.
function(qverify_install_binary target destination rpath)
  set_property(TARGET ${target} PROPERTY BUILD_RPATH ${rpath})
  # An RPATH, unlike a RUNPATH, also holds for the libraries that the libraries load.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  install(PROGRAMS $<TARGET_FILE:${target}> DESTINATION ${destination})
  string(CONFIGURE [[
    file(RPATH_SET NEW_RPATH "@rpath@"
      FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/@destination@/$<TARGET_FILE_NAME:@target@>")
  ]] code @ONLY)
  install(CODE "${code}")
endfunction()

if(SKBUILD)
  add_dependencies(_native ${programs})
  qverify_install_binary(_native qverify $ORIGIN/lib)
  foreach(program IN LISTS programs)
    qverify_install_binary(${program} qverify/bin $ORIGIN/../lib:$ORIGIN/../lib/c++)
  endforeach()
  qverify_bundle(qverify/lib qverify/lib/c++)
  return()
endif()

foreach(program IN LISTS programs)
  qverify_install_binary(${program} bin $ORIGIN/../lib/qverify:$ORIGIN/../lib/qverify/c++)
endforeach()
qverify_bundle(lib/qverify lib/qverify/c++)

install(TARGETS qverify_api qverify_core qverify_formats qverify_kernels qverify_optimized
  qverify_reference ARCHIVE DESTINATION lib/qverify)
file(GLOB kernel_headers RELATIVE ${PROJECT_SOURCE_DIR} optimized/kernels/*.h)
qverify_install_headers(${kernel_headers} optimized/api/api.h reference/reference.h core/input_error.h)
install(FILES tools/plugin/qverify.h DESTINATION include/qverify/plugin)

include(CMakePackageConfigHelpers)
try_run(ran compiled SOURCE_FROM_CONTENT release.cc
  "#include <cstdio>\n#include <version>\nint main() { std::printf(\"%d\", _GLIBCXX_RELEASE); }"
  RUN_OUTPUT_VARIABLE QVERIFY_LIBSTDCXX_RELEASE)
configure_file(cmake/package/qverifyConfig.cmake.in qverifyConfig.cmake @ONLY)
write_basic_package_version_file(qverifyConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/qverifyConfig.cmake
  ${PROJECT_BINARY_DIR}/qverifyConfigVersion.cmake
  cmake/package/qverifyFunctions.cmake
  DESTINATION lib/cmake/qverify)

install(FILES LICENSE README.md DESTINATION share/qverify)
install(DIRECTORY docs examples DESTINATION share/qverify REGEX "__pycache__|guides_test" EXCLUDE)
install(DIRECTORY reports/published reports/schemas DESTINATION share/qverify/reports)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME qverify-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
