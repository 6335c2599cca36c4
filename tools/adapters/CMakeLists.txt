# The folders themselves change when a file is added.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS . ../python/qverify)
file(GLOB_RECURSE own RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py *.txt *.rs Cargo.toml)
list(FILTER own EXCLUDE REGEX "_test\\.py$|^CMakeLists|/target/")
list(TRANSFORM own REPLACE "^.+$" "\\0=${CMAKE_CURRENT_SOURCE_DIR}/\\0")
set(python ${PROJECT_SOURCE_DIR}/tools/python)
file(GLOB package RELATIVE ${python} ${python}/qverify/*.py)
list(TRANSFORM package REPLACE "^.+$" "\\0=${python}/\\0")
qverify_embed_files(sources.cc tools/adapters/sources.h qverify::adapters::Sources ${own} ${package})

qverify_library(adapters COLD ${CMAKE_CURRENT_BINARY_DIR}/sources.cc adapters.cc)
target_link_libraries(qverify_adapters PUBLIC qverify_formats)

qverify_pytest(adapters_test.py)
qverify_pytest(whole_models_test.py)
