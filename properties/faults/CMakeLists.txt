qverify_library(faults
  conv2d_transpose.cc
  fake_quant.cc
  fake_quant_min_max.cc
  faults.cc
  quantize.cc)
target_link_libraries(qverify_faults PUBLIC qverify_core)
