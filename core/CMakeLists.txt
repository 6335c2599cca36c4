file(GLOB profiles ${CMAKE_CURRENT_SOURCE_DIR}/profiles/*.toml)
# The folder itself changes when a file is added. CONFIGURE_DEPENDS would run on every build.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS profiles)
list(TRANSFORM profiles REPLACE "^.*/(.*)\\.toml$" "\\1")
list(SORT profiles)
list(TRANSFORM profiles REPLACE "^.+$" "\\0=${CMAKE_CURRENT_SOURCE_DIR}/profiles/\\0.toml")
qverify_embed_files(builtin_texts.cc core/profile_file/builtin_texts.h qverify::BuiltinProfileTexts
  ${profiles})

qverify_library(core ${CMAKE_CURRENT_BINARY_DIR}/builtin_texts.cc
  FOLDERS . numbers operators profile_file report support)
target_link_libraries(qverify_core PUBLIC fmt::fmt PRIVATE tomlplusplus::tomlplusplus)

add_subdirectory(formats)

qverify_test(core SOURCES case_test.cc support/interrupt_test.cc profile_test.cc LIBRARIES qverify_core)
qverify_pytest(profiles/small_float_witnesses_test.py)
qverify_pytest(profiles/witnesses_test.py)
