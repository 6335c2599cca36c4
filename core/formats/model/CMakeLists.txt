set(schema ${CMAKE_CURRENT_SOURCE_DIR}/tflite.fbs)
add_custom_command(OUTPUT tflite_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR} ${schema}
  DEPENDS ${schema})

qverify_library(model_files
  ${CMAKE_CURRENT_BINARY_DIR}/tflite_generated.h FOLDERS .)
target_include_directories(qverify_model_files SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(qverify_model_files
  PUBLIC qverify_formats
  PRIVATE flatbuffers::flatbuffers miniz::miniz)

qverify_test(model_files
  SOURCES array_file_test.cc model_file_test.cc protobuf_test.cc
  LIBRARIES qverify_model_files qverify_reference)
