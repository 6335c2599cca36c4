qverify_library(formats
  case_file.cc
  data_folders.cc
  internal/base64.cc
  internal/case_json.cc
  internal/case_splitter.cc
  internal/input_file.cc
  internal/json.cc
  internal/json_parser.cc
  internal/npy.cc
  internal/npy_header.cc
  internal/tensor_json.cc
  npy_writer.cc
  server.cc
  wire.cc)
target_link_libraries(qverify_formats PUBLIC qverify_core PRIVATE nlohmann_json::nlohmann_json)

qverify_test(formats
  SOURCES case_file_test.cc internal/tensor_json_test.cc wire_test.cc
  LIBRARIES qverify_formats)
