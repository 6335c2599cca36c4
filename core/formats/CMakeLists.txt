qverify_library(formats FOLDERS . internal)
target_link_libraries(qverify_formats PUBLIC qverify_core PRIVATE nlohmann_json::nlohmann_json)

qverify_test(formats
  SOURCES case_file_test.cc internal/tensor_json_test.cc wire_test.cc
  LIBRARIES qverify_formats)
