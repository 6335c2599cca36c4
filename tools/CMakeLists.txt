qverify_library(hosts
  hosts/board_log.cc
  hosts/c_cases.cc
  hosts/conditions.cc
  hosts/conversation.cc
  hosts/files.cc
  hosts/fuzzer.cc
  hosts/guarded_buffer.cc
  hosts/library.cc
  hosts/process.cc
  hosts/program.cc
  hosts/question.cc
  hosts/sanitizer_report.cc
  hosts/shared_files.cc
  hosts/split_command.cc
  hosts/taken_cases.cc)
target_link_libraries(qverify_hosts
  PUBLIC qverify_formats qverify_gate
  PRIVATE tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})

qverify_library(config config/config.cc config/draft.cc config/impl_spec.cc config/subjects.cc)
target_link_libraries(qverify_config
  PUBLIC qverify_hosts
  PRIVATE qverify_adapters qverify_faults qverify_optimized tomlplusplus::tomlplusplus)

qverify_library(saved HEADER_SET json saved/counterexample_file.cc saved/join.cc saved/share.cc
  saved/values.cc)
target_link_libraries(qverify_saved PUBLIC qverify_hosts qverify_proof qverify_reports)

qverify_library(campaign HEADER_SET json
  campaign/folder.cc
  campaign/job.cc
  campaign/schedule.cc
  campaign/supervisor.cc
  campaign/triage.cc
  campaign/upkeep.cc
  campaign/worker.cc)
target_link_libraries(qverify_campaign PUBLIC qverify_config qverify_saved)

set(examples ${PROJECT_SOURCE_DIR}/examples)
set(plugin ${CMAKE_CURRENT_SOURCE_DIR}/plugin)
qverify_embed_files(templates.cc tools/cli/templates.h qverify::cli::Templates
  board/cases.h=${plugin}/cases.h
  board/qverify.h=${plugin}/qverify.h
  board/runner.c=${plugin}/runner.c
  c/kernel.c=${examples}/c/kernel.c
  c/qverify.h=${plugin}/qverify.h
  c/qverify.toml=${examples}/c/qverify.toml
  python/kernel.py=${examples}/python/kernel.py
  python/qverify.toml=${examples}/python/qverify.toml
  rust/kernel.rs=${examples}/rust/kernel.rs
  rust/qverify.toml=${examples}/rust/qverify.toml)

configure_file(cli/version.h.in cli/version.h)

add_executable(qverify
  ${CMAKE_CURRENT_BINARY_DIR}/templates.cc
  cli/bench.cc
  cli/bounds.cc
  cli/check.cc
  cli/command_line.cc
  cli/compare.cc
  cli/destinations.cc
  cli/explain.cc
  cli/failure_files.cc
  cli/files.cc
  cli/fuzz.cc
  cli/given_cases.cc
  cli/identify.cc
  cli/init.cc
  cli/install.cc
  cli/main.cc
  cli/merge.cc
  cli/model.cc
  cli/model_source.cc
  cli/output.cc
  cli/profile_source.cc
  cli/profiles.cc
  cli/prove.cc
  cli/record.cc
  cli/replay.cc
  cli/report.cc
  cli/resume_file.cc
  cli/saved_reports.cc
  cli/serve.cc
  cli/settings.cc
  cli/shards.cc
  cli/subjects.cc)
target_link_libraries(qverify PRIVATE
  qverify_adapters qverify_bench qverify_campaign qverify_compare qverify_layers qverify_optimized
  qverify_peers CLI11::CLI11)
target_include_directories(qverify PRIVATE ${PROJECT_BINARY_DIR})
set_source_files_properties(cli/command_line.cc PROPERTIES
  # Parsing arguments takes no time, but optimizing CLI11 does.
  COMPILE_OPTIONS -O0
  SKIP_PRECOMPILE_HEADERS ON)
qverify_use_headers(qverify common)

add_subdirectory(adapters)
add_subdirectory(peers)
if(QVERIFY_BUILD_PYTHON)
  add_subdirectory(python)
endif()

qverify_pytest(cli/bounds_test.py)
qverify_pytest(cli/merge_test.py)
qverify_pytest(cli/check_test.py)
qverify_pytest(cli/compare_test.py)
qverify_pytest(cli/dumps_test.py)
qverify_pytest(cli/identify_test.py)
qverify_pytest(cli/model_files_test.py)
qverify_pytest(cli/model_share_test.py)
qverify_pytest(cli/model_test.py)
qverify_pytest(cli/two_dumps_test.py)
qverify_pytest(cli/prove_test.py)
qverify_pytest(cli/main_test.py)
qverify_pytest(cli/profiles_test.py)
qverify_pytest(cli/init_test.py)
qverify_pytest(cli/record_test.py)
qverify_pytest(cli/replay_test.py)
qverify_pytest(cli/rerun_test.py)
qverify_pytest(cli/outputs_test.py)
qverify_pytest(cli/data_root_test.py)
qverify_pytest(cli/large_failures_test.py)
qverify_pytest(cli/release_test.py)
qverify_pytest(hosts/declines_test.py)
if(QVERIFY_BUILD_FUZZERS AND NOT QVERIFY_COVERAGE)
  qverify_pytest(campaign/campaign_test.py)
endif()
qverify_pytest(config/config_test.py)
qverify_pytest(hosts/library_test.py)
qverify_pytest(hosts/program_test.py)
qverify_pytest(dev/check_includes_test.py)
qverify_pytest(dev/conformance_test.py)
qverify_pytest(dev/mutants_test.py)
qverify_pytest(dev/profile_page_test.py)

# The C sources that users are handed, and the program of a cross build, are compiled here too, for
# the warnings and the linter.
if(QVERIFY_BUILD_TESTS)
  enable_language(C)
  add_library(cross_sources OBJECT cross/serve_main.cc)
  target_link_libraries(cross_sources PRIVATE qverify_formats qverify_optimized)
  add_library(package_sources OBJECT ${examples}/cmake/use_kernels.cc ${examples}/cmake/use_reference.cc)
  target_link_libraries(package_sources PRIVATE qverify_api qverify_reference)
  set_target_properties(package_sources PROPERTIES UNITY_BUILD OFF)
  add_library(plugin_sources OBJECT plugin/runner.c ${examples}/c/kernel.c
    ${examples}/fuzzing/overrun.c hosts/test_kernel.c)
  set_target_properties(plugin_sources PROPERTIES UNITY_BUILD OFF)
  target_include_directories(plugin_sources PRIVATE plugin)
  target_compile_options(plugin_sources PRIVATE -std=c99 -pedantic)
endif()
