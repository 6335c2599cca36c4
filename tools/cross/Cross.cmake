# A build of the kernels for another architecture, which cross.py configures. It needs no foreign
# library: all are used as headers, from the folder QVERIFY_CROSS_HEADERS.
#
# QVERIFY_CROSS_VARIANTS lists values of -march. Each gives the program bin/serve-VALUE.

foreach(library IN ITEMS
    fmt::fmt hwy::hwy hwy::hwy_contrib nlohmann_json::nlohmann_json Threads::Threads
    tomlplusplus::tomlplusplus)
  add_library(${library} INTERFACE IMPORTED)
endforeach()
include_directories(SYSTEM ${QVERIFY_CROSS_HEADERS})
add_compile_definitions(FMT_HEADER_ONLY HWY_HEADER_ONLY HWY_COMPILE_ONLY_STATIC)

include(cmake/Settings.cmake)
include(cmake/EmbedFiles.cmake)
include(cmake/PrecompiledHeaders.cmake)
include(cmake/Testing.cmake)
include(cmake/UnityBuild.cmake)
add_subdirectory(core EXCLUDE_FROM_ALL)
add_subdirectory(optimized EXCLUDE_FROM_ALL)

# Reading cases takes little time even unoptimized, and compiles twice as fast.
target_compile_options(qverify_core PRIVATE -O0)
target_compile_options(qverify_formats PRIVATE -O0)

# Only the sources that depend on the target are compiled for each variant.
get_target_property(sources qverify_kernels SOURCES)
set(per_target "")
set(common "")
foreach(source IN LISTS sources)
  cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/optimized/kernels)
  file(STRINGS ${source} uses REGEX "<hwy/(foreach_target|targets)\\.h>")
  if(uses)
    list(APPEND per_target ${source})
  elseif(NOT source MATCHES "thread_pool")
    list(APPEND common ${source})
  endif()
endforeach()
set_property(TARGET qverify_kernels PROPERTY SOURCES ${common})

add_library(serve_main OBJECT tools/cross/serve_main.cc)
target_link_libraries(serve_main PUBLIC qverify_formats qverify_optimized)
foreach(march IN LISTS QVERIFY_CROSS_VARIANTS)
  add_executable(serve-${march} ${per_target})
  set_target_properties(serve-${march} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(serve-${march} PRIVATE -march=${march})
  target_link_options(serve-${march} PRIVATE -static)
  # Before glibc 2.34, libstdc++ refers to the threads weakly, which takes nothing from an archive.
  target_link_libraries(serve-${march} PRIVATE serve_main $<LINK_LIBRARY:WHOLE_ARCHIVE,pthread>)
endforeach()
