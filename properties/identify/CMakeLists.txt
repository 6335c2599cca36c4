qverify_library(identify
  box.cc
  breadth.cc
  contrast.cc
  evidence.cc
  field.cc
  identify.cc
  inquiry.cc
  separators.cc
  space.cc
  variants.cc)
target_link_libraries(qverify_identify PUBLIC qverify_gate)

qverify_test(identify SOURCES identify_test.cc LIBRARIES qverify_identify)
