qverify_embed_files(style.cc reports/html/style.h qverify::reports::StyleSheets
  report.css=${CMAKE_CURRENT_SOURCE_DIR}/html/report.css)

qverify_library(reports HEADER_SET json
  ${CMAKE_CURRENT_BINARY_DIR}/style.cc
  baseline.cc
  html/bar_charts.cc
  html/failure_charts.cc
  html/html.cc
  html/markup.cc
  html/result_charts.cc
  json/benchmarks.cc
  json/bounds.cc
  json/explanations.cc
  json/findings.cc
  json/proofs.cc
  json/report.cc
  junit.cc
  markdown.cc
  page.cc
  read.cc
  render.cc
  sections/benchmarks.cc
  sections/bounds.cc
  sections/campaign.cc
  sections/comparisons.cc
  sections/coverage.cc
  sections/explanations.cc
  sections/failures.cc
  sections/identifications.cc
  sections/layers.cc
  sections/pages.cc
  sections/proofs.cc
  sections/results.cc
  sections/verdict.cc
  terminal.cc)
target_link_libraries(qverify_reports
  PUBLIC qverify_core nlohmann_json::nlohmann_json
  PRIVATE qverify_formats pugixml::pugixml)

qverify_pytest(baseline_test.py)
qverify_pytest(render_test.py)
