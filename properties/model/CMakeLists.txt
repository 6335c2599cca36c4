qverify_library(layers
  check_layers.cc
  divergence.cc
  dumped_layer.cc
  export.cc
  judge_dumps.cc
  layers.cc
  likeness.cc
  reading.cc
  two_dumps.cc)
target_link_libraries(qverify_layers PUBLIC qverify_identify qverify_model_files)
