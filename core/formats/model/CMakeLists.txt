set(schema ${CMAKE_CURRENT_SOURCE_DIR}/tflite.fbs)
add_custom_command(OUTPUT tflite_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR} ${schema}
  DEPENDS ${schema})

qverify_library(model_files
  ${CMAKE_CURRENT_BINARY_DIR}/tflite_generated.h
  array_file.cc
  dump.cc
  layer_work.cc
  mapped_file.cc
  model_file.cc
  onnx.cc
  onnx_conv.cc
  onnx_conv_geometry.cc
  onnx_graph.cc
  onnx_nested.cc
  onnx_tensor.cc
  packing.cc
  protobuf.cc
  readers.cc
  tflite.cc
  tflite_conv.cc
  tflite_graph.cc
  tflite_shapes.cc
  zip.cc)
target_include_directories(qverify_model_files SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(qverify_model_files
  PUBLIC qverify_formats
  PRIVATE flatbuffers::flatbuffers miniz::miniz)
