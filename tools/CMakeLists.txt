qverify_library(hosts FOLDERS hosts)
target_link_libraries(qverify_hosts
  PUBLIC qverify_formats qverify_gate
  PRIVATE tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})

qverify_library(config COLD FOLDERS config)
target_link_libraries(qverify_config
  PUBLIC qverify_hosts
  PRIVATE qverify_adapters qverify_faults qverify_optimized tomlplusplus::tomlplusplus)

qverify_library(saved COLD FOLDERS saved)
target_link_libraries(qverify_saved PUBLIC qverify_hosts qverify_proof qverify_reports)

qverify_library(campaign COLD FOLDERS campaign)
target_link_libraries(qverify_campaign PUBLIC qverify_config qverify_saved)

set(examples ${PROJECT_SOURCE_DIR}/examples)
set(plugin ${CMAKE_CURRENT_SOURCE_DIR}/plugin)
qverify_embed_files(templates.cc tools/cli/output/templates.h qverify::cli::Templates
  board/cases.h=${plugin}/cases.h
  board/qverify.h=${plugin}/qverify.h
  board/runner.c=${plugin}/runner.c
  c/kernel.c=${examples}/c/kernel.c
  c/qverify.h=${plugin}/qverify.h
  c/qverify.toml=${examples}/c/qverify.toml
  c-conv2d/kernel.c=${examples}/c-conv2d/kernel.c
  c-conv2d/qverify.h=${plugin}/qverify.h
  c-conv2d/qverify.toml=${examples}/c-conv2d/qverify.toml
  python/kernel.py=${examples}/python/kernel.py
  python/qverify.toml=${examples}/python/qverify.toml
  rust/kernel.rs=${examples}/rust/kernel.rs
  rust/qverify.toml=${examples}/rust/qverify.toml)

configure_file(cli/version.h.in cli/version.h)

qverify_library(commands COLD ${CMAKE_CURRENT_BINARY_DIR}/templates.cc
  FOLDERS cli cli/arguments cli/commands cli/output)
target_link_libraries(qverify_commands PRIVATE
  qverify_adapters qverify_bench qverify_campaign qverify_compare qverify_layers qverify_optimized
  qverify_peers CLI11::CLI11)
target_include_directories(qverify_commands PRIVATE ${PROJECT_BINARY_DIR})

# The linker keeps the first copy of each inline function, so the optimized objects come first.
set(hot kernels reference core formats optimized bounds gate proof layers model_files hosts)
list(TRANSFORM hot REPLACE ".+" "$<TARGET_OBJECTS:qverify_\\0>")
add_executable(qverify ${hot})
target_link_libraries(qverify PRIVATE qverify_commands)
target_link_options(qverify PRIVATE LINKER:--export-dynamic-symbol=qv_scratch)

add_subdirectory(adapters)
add_subdirectory(peers)
if(QVERIFY_BUILD_PYTHON)
  add_subdirectory(python)
endif()

qverify_pytest(cli/commands/bounds_test.py)
qverify_pytest(cli/commands/merge_test.py)
qverify_pytest(cli/commands/check_test.py)
qverify_pytest(cli/commands/compare_test.py)
qverify_pytest(cli/commands/dumps_test.py)
qverify_pytest(cli/commands/identify_test.py)
qverify_pytest(cli/commands/model_files_test.py)
qverify_pytest(cli/commands/model_share_test.py)
qverify_pytest(cli/commands/model_test.py)
qverify_pytest(cli/commands/two_dumps_test.py)
qverify_pytest(cli/commands/run_test.py)
qverify_pytest(cli/commands/tflite_moves_test.py)
qverify_pytest(cli/commands/onnx_moves_test.py)
qverify_pytest(cli/commands/onnx_groups_test.py)
qverify_pytest(cli/commands/live_models_test.py)
qverify_pytest(cli/commands/model_costs_test.py)
qverify_pytest(cli/commands/unknown_chip_test.py)
qverify_pytest(cli/commands/bench_models_test.py)
qverify_pytest(cli/commands/prove_test.py)
qverify_pytest(cli/networks_test.py)
qverify_pytest(cli/small_floats_test.py)
qverify_pytest(cli/main_test.py)
qverify_pytest(cli/help_test.py)
qverify_pytest(cli/commands/profiles_test.py)
qverify_pytest(cli/commands/init_test.py)
qverify_pytest(cli/commands/record_test.py)
qverify_pytest(cli/commands/replay_test.py)
qverify_pytest(cli/output/rerun_test.py)
qverify_pytest(cli/output/outputs_test.py)
qverify_pytest(cli/arguments/data_root_test.py)
qverify_pytest(cli/output/large_failures_test.py)
qverify_pytest(cli/release_test.py)
qverify_pytest(hosts/declines_test.py)
if(QVERIFY_BUILD_FUZZERS AND NOT QVERIFY_COVERAGE)
  qverify_pytest(campaign/campaign_test.py)
endif()
qverify_pytest(config/config_test.py)
qverify_pytest(config/known_bug_test.py)
qverify_pytest(hosts/board_test.py)
qverify_pytest(hosts/library_test.py)
qverify_pytest(hosts/program_test.py)
qverify_pytest(dev/check_generic_test.py)
qverify_pytest(dev/check_includes_test.py)
qverify_pytest(dev/conformance_test.py)
qverify_pytest(dev/mutants_test.py)
qverify_pytest(dev/manual_test.py)
qverify_pytest(env/toolchain_test.py)

# The C sources that users are handed, and the program of a cross build, are compiled here too, for
# the warnings and the linter.
if(QVERIFY_BUILD_TESTS)
  enable_language(C)
  add_executable(fault_survey survey/main.cc survey/truth.cc survey/uniform.cc)
  target_link_libraries(fault_survey PRIVATE qverify_faults qverify_hosts tomlplusplus::tomlplusplus)
  qverify_use_headers(fault_survey project)
  add_library(cross_sources OBJECT cross/serve_main.cc)
  target_link_libraries(cross_sources PRIVATE qverify_formats qverify_optimized)
  add_library(package_sources OBJECT ${examples}/cmake/use_kernels.cc ${examples}/cmake/use_reference.cc)
  target_link_libraries(package_sources PRIVATE qverify_api qverify_reference)
  set_target_properties(package_sources PROPERTIES UNITY_BUILD OFF)
  add_library(plugin_sources OBJECT plugin/runner.c ${examples}/c/kernel.c
    ${examples}/c-conv2d/kernel.c ${examples}/fuzzing/overrun.c hosts/test_kernel.c)
  set_target_properties(plugin_sources PROPERTIES UNITY_BUILD OFF)
  target_include_directories(plugin_sources PRIVATE plugin)
  target_compile_options(plugin_sources PRIVATE -std=c99 -pedantic)
endif()
