qverify_library(compare comparer.cc generated.cc)
target_link_libraries(qverify_compare PUBLIC qverify_identify)
