qverify_library(faults
  caches.cc
  conv2d_transpose.cc
  fake_quant.cc
  fake_quant_min_max.cc
  faults.cc
  layers.cc
  on_codes.cc
  quantize.cc
  small_floats.cc)
target_link_libraries(qverify_faults PUBLIC qverify_core)

qverify_pytest(faults_test.py)
qverify_pytest(triggers_test.py)
