qverify_library(reports
  benchmarks_section.cc
  bounds_json.cc
  bounds_text.cc
  compare_text.cc
  coverage_section.cc
  explanation_text.cc
  failures_section.cc
  findings_json.cc
  identify_text.cc
  json.cc
  model_text.cc
  page.cc
  proofs_json.cc
  proofs_section.cc
  report_text.cc
  results_section.cc)
target_link_libraries(qverify_reports
  PUBLIC qverify_core
  PRIVATE qverify_formats nlohmann_json::nlohmann_json)
