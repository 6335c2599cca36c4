# Small files spend most of their time in the compiler, and in clang-tidy, on the same templates over
# again. So the presets compile each target's sources of one folder as one file. The names that are
# private to those sources must therefore differ, except in operators/, whose files share one pattern.

function(qverify_group_sources target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
    cmake_path(GET source PARENT_PATH parent)
    cmake_path(GET parent FILENAME group)
    if(NOT group STREQUAL "operators")
      set_property(SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

function(qverify_group_targets folder)
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  get_property(subfolders DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  foreach(target IN LISTS targets)
    get_target_property(is_unity ${target} UNITY_BUILD)
    if(is_unity)
      qverify_group_sources(${target})
    endif()
  endforeach()
  foreach(subfolder IN LISTS subfolders)
    qverify_group_targets(${subfolder})
  endforeach()
endfunction()

cmake_language(DEFER CALL qverify_group_targets ${PROJECT_SOURCE_DIR})
