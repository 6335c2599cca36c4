qverify_library(reports
  benchmarks_section.cc
  coverage_section.cc
  explanation_text.cc
  failures_section.cc
  json.cc
  page.cc
  report_text.cc
  results_section.cc)
target_link_libraries(qverify_reports
  PUBLIC qverify_core
  PRIVATE qverify_formats nlohmann_json::nlohmann_json)
