add_executable(qverify
  cli/bench.cc
  cli/check.cc
  cli/explain.cc
  cli/impl_spec.cc
  cli/main.cc
  cli/output.cc
  cli/profile_source.cc
  cli/profiles.cc
  cli/replay.cc
  cli/serve.cc)
target_link_libraries(qverify PRIVATE
  qverify_bench qverify_formats qverify_gate qverify_optimized qverify_reports CLI11::CLI11)
set_source_files_properties(cli/main.cc PROPERTIES
  COMPILE_DEFINITIONS QVERIFY_VERSION="${PROJECT_VERSION}"
  # Parsing arguments takes no time, but optimizing CLI11 does.
  COMPILE_OPTIONS -O0
  SKIP_PRECOMPILE_HEADERS ON)
qverify_use_headers(qverify common)

qverify_pytest(cli/check_test.py)
qverify_pytest(cli/main_test.py)
qverify_pytest(cli/profiles_test.py)
qverify_pytest(cli/replay_test.py)
qverify_pytest(dev/check_includes_test.py)
qverify_pytest(dev/profile_page_test.py)
