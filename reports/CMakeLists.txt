qverify_embed_files(style.cc reports/html/style.h qverify::reports::StyleSheets
  report.css=${CMAKE_CURRENT_SOURCE_DIR}/html/report.css)

qverify_library(reports COLD
  ${CMAKE_CURRENT_BINARY_DIR}/style.cc
  FOLDERS . html json sections)
target_link_libraries(qverify_reports
  PUBLIC qverify_core nlohmann_json::nlohmann_json
  PRIVATE qverify_formats pugixml::pugixml)

qverify_pytest(baseline_test.py)
qverify_pytest(render_test.py)
qverify_pytest(terminal_test.py)
qverify_pytest(model_page_test.py)
