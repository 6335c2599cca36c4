qverify_library(layers
  any_numbers.cc
  check_layers.cc
  divergence.cc
  dumped_layer.cc
  export.cc
  judge_dumps.cc
  layers.cc
  likeness.cc
  reinterpretation.cc
  run.cc
  share.cc
  two_dumps.cc)
target_link_libraries(qverify_layers PUBLIC qverify_identify qverify_model_files)
