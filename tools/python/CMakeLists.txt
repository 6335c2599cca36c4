find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own library is made by the same call, and is not ours to warn about or to merge.
block()
  set(CMAKE_UNITY_BUILD OFF)
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  nanobind_add_module(_native NB_SUPPRESS_WARNINGS native.cc)
endblock()
target_link_libraries(_native PRIVATE qverify_optimized qverify_reference)
# The process may have loaded an older libstdc++ than the compiler's.
target_link_options(_native PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)

# build/PRESET/python/ is a package that can be imported, for the tests.
set(package ${PROJECT_BINARY_DIR}/python/qverify)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
file(GLOB modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/qverify qverify/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/qverify/${module} ${package}/${module} SYMBOLIC)
endforeach()

add_custom_command(OUTPUT ${package}/_signatures.json
  COMMAND qverify --signatures > ${package}/_signatures.json DEPENDS qverify)
add_custom_target(signatures ALL DEPENDS ${package}/_signatures.json)
if(SKBUILD)
  install(FILES ${package}/_signatures.json DESTINATION qverify)
endif()

# Beside the sources, the test would import those in place of the built package.
qverify_pytest(tests/add_test.py)
qverify_pytest(tests/package_test.py)
qverify_pytest(tests/models_test.py)
qverify_pytest(tests/small_floats_test.py)
qverify_pytest(tests/runtimes_test.py)
qverify_pytest(tests/cluster_test.py)
