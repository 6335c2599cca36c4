qverify_library(api
  basics.cc
  burn_json.cc
  config.cc
  conv2d_transpose.cc
  device.cc
  fake_quant.cc
  internal/any_strategy.cc
  internal/elementwise.cc
  internal/engine.cc
  internal/histogram.cc
  internal/min_max.cc
  internal/packing.cc
  internal/range_search.cc
  observer.cc
  quantized_tensor.cc
  quantizer.cc
  scheme.cc)
target_link_libraries(qverify_api
  PUBLIC qverify_core qverify_kernels
  PRIVATE qverify_formats qverify_optimized hwy::hwy)
# The same Highway targets as the kernels.
target_compile_definitions(qverify_api PRIVATE $<TARGET_PROPERTY:qverify_kernels,COMPILE_DEFINITIONS>)

qverify_test(api
  SOURCES
    observer_test.cc
    operator_properties_test.cc
    operators_test.cc
    quantized_tensor_test.cc
    quantizer_test.cc
    strategy_test.cc
    tensor_properties_test.cc
  LIBRARIES qverify_api qverify_formats qverify_reference rapidcheck)

if(QVERIFY_BUILD_TESTS)
  add_executable(api_example example.cc)
  target_link_libraries(api_example PRIVATE qverify_api)
  add_test(NAME api_example COMMAND api_example)
endif()
