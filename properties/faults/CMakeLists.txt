qverify_library(faults
  conv2d_transpose.cc
  fake_quant.cc
  fake_quant_min_max.cc
  faults.cc
  quantize.cc)
target_link_libraries(qverify_faults PUBLIC qverify_core)

if(QVERIFY_BUILD_TESTS)
  add_executable(fault_survey survey.cc uniform.cc)
  target_link_libraries(fault_survey PRIVATE qverify_faults qverify_gate)
  qverify_use_headers(fault_survey common)
endif()

qverify_pytest(faults_test.py)
qverify_pytest(triggers_test.py)
